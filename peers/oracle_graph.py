"""Checks that NetworkX and rdflib read the exports of `build_graph` back whole.

The three exports must agree on every entity, fact, mark and source, each source must be the bytes
that it cites, and what the two libraries write must be read again. Build the example first.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import networkx
import rdflib
from rdflib.namespace import RDF, RDFS, SKOS

import harness

KELM = rdflib.Namespace("urn:kelm:v1:")
MARKS = ("negated", "hedged", "conditional", "reported", "resolved")
MARKUP = "</data> ]]> & \"quoted\" 'too' \\frac{a}{b} \U0001fa90 <!--"
Contents = tuple[Counter[Any], Counter[Any]]


def check(holds: bool, what: str) -> None:
    """Stop at the first difference."""
    if not holds:
        raise SystemExit(f"FAILED: {what}")
    print(f"ok: {what}")


def from_networkx(graph: Any, name: str) -> Contents:
    """The entities and facts of either format. GraphML holds its lists as JSON text."""

    def listed(value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    entities = Counter(
        (node[name], node["kind"], frozenset(listed(node["aliases"])))
        for node in graph.nodes.values()
    )
    facts = Counter(
        (
            (graph.nodes[subject][name], edge["relation"], graph.nodes[target][name]),
            (edge["sentence"], round(edge["confidence"], 3), *(edge[mark] for mark in MARKS)),
            frozenset((s["doc"], s["start"], s["end"], s["text"]) for s in listed(edge["sources"])),
        )
        for subject, target, edge in graph.edges(data=True)
    )
    return entities, facts


def from_rdf(graph: Any) -> Contents:
    """The entities and facts of the Turtle export."""

    def value(node: Any, predicate: Any) -> Any:
        return graph.value(node, predicate).toPython()

    entities = Counter(
        (value(node, RDFS.label), str(kind), frozenset(map(str, graph[node : SKOS.altLabel])))
        for node, kind in graph.subject_objects(KELM.kind)
    )
    facts: Counter[Any] = Counter()
    asserted = set()
    for fact in graph.subjects(RDF.type, RDF.Statement):
        triple = tuple(graph.value(fact, part) for part in (RDF.subject, RDF.predicate, RDF.object))
        marks = [(fact, KELM[mark], None) in graph for mark in MARKS]
        if not any(marks[:4]):
            asserted.add(triple)
        sources = frozenset(
            tuple(value(source, KELM[field]) for field in ("document", "start", "end", "text"))
            for source in graph[fact : KELM.source]
        )
        said = (value(fact, KELM.sentence), float(value(fact, KELM.confidence)), *marks)
        facts[tuple(value(part, RDFS.label) for part in triple), said, sources] += 1
    stated = {triple for triple in graph if triple[1].startswith("urn:kelm:relation:")}
    check(stated == asserted, "Turtle states the plain assertions, and only those, as triples")
    return entities, facts


def main() -> None:
    """Export one graph three ways and compare."""
    settings = harness.settings()
    documents = [{**row, "id": str(number)} for number, row in enumerate(settings.documents())]
    documents.append({"id": MARKUP, "title": MARKUP, "text": f"Io orbits Jupiter,\r\nand {MARKUP}"})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def build(*arguments: object, out: str = "again.json") -> dict[str, Any]:
            arguments += ("--out", folder / out, "--json")
            return harness.example("build_graph", settings.threads, *arguments).rows()[0]

        corpus = harness.write_rows(folder / "corpus.jsonl", documents)
        exports = ("--out", folder / "g.graphml", "--out", folder / "g.ttl")
        size = build(corpus, *exports, "--min-confidence", 0.3, out="g.json")
        graph = networkx.node_link_graph(json.loads((folder / "g.json").read_text()))
        expected = entities, facts = from_networkx(graph, "name")
        counts = (size["entities"], size["facts"])
        check((entities.total(), facts.total()) == counts, f"JSON has (entities, facts) = {counts}")
        texts = {row["id"]: row["text"].encode() for row in documents}
        sources = {source for _, _, cited in facts for source in cited}
        cites = all(texts[doc][start:end].decode() == text for doc, start, end, text in sources)
        check(cites and any(MARKUP in source[3] for source in sources), "sources cite their bytes")
        graphml = networkx.read_graphml(folder / "g.graphml", force_multigraph=True)
        check(from_networkx(graphml, "label") == expected, "GraphML has the same")
        rdf = rdflib.Graph().parse(folder / "g.ttl")
        check(from_rdf(rdf) == expected, "Turtle has the same")

        (folder / "networkx.json").write_text(json.dumps(networkx.node_link_data(graph)))
        build("--graph", folder / "networkx.json")
        same = (folder / "again.json").read_bytes() == (folder / "g.json").read_bytes()
        check(same, "the file that NetworkX writes loads as the same graph")
        rdf.serialize(folder / "rdflib.nt", format="nt", encoding="utf-8")
        for file in ("networkx.json", "rdflib.nt"):
            again = build("--import", folder / file)
            check((again["entities"], again["sentences"]) == counts, f"{file} imports whole")


if __name__ == "__main__":
    main()
