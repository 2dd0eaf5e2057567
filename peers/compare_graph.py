"""Text to saved graph: `build_graph` beside spaCy with textacy and NetworkX, and spaCy alone.

The peers run one process a thread, with spaCy's names on as in ours. Their start-up (imports and
loading the model) is not counted; ours is.
"""

import json
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness

Triple = tuple[str, str, str, str]
pipeline: Any = None


def start(ready: Any) -> None:
    """Load the model in a worker."""
    global pipeline
    import spacy
    import textacy.extract  # noqa: F401

    pipeline = spacy.load(harness.spacy_model())
    pipeline("Warm up.")
    ready.wait()


def parse(text: str) -> list[Any]:
    """Paragraphs in a batch, which is faster than the whole text at once."""
    return list(pipeline.pipe(part for part in text.split("\n\n") if not part.startswith("==")))


def parse_only(text: str) -> list[Triple]:
    """Parse and keep nothing."""
    parse(text)
    return []


def extract(text: str) -> list[Triple]:
    """Subject, verb, object and sentence."""
    from textacy.extract import subject_verb_object_triples

    def words(tokens: list[Any]) -> str:
        return " ".join(token.text for token in tokens)

    return [
        (words(subject), words(verb), words(target), verb[0].sent.text)
        for doc in parse(text)
        for subject, verb, target in subject_verb_object_triples(doc)
    ]


def save(found: list[list[Triple]], path: Path) -> int:
    """Write the node-link file, and return its number of edges."""
    import networkx

    graph = networkx.MultiDiGraph()
    for number, triples in enumerate(found):
        for subject, verb, target, sentence in triples:
            graph.add_edge(subject, target, relation=verb, sentence=sentence, doc=number)
    path.write_text(json.dumps(networkx.node_link_data(graph)))
    return int(graph.number_of_edges())


def main() -> None:
    """Run all three on the same documents."""
    settings = harness.settings()
    documents = settings.documents()
    texts = sorted((document["text"] for document in documents), key=len, reverse=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = harness.write_rows(folder / "corpus.jsonl", documents)
        arguments = (corpus, "--out", folder / "ours.json", "--json")
        ours = harness.example("build_graph", settings.threads, *arguments)
        import networkx

        loaded = networkx.node_link_graph(json.loads((folder / "ours.json").read_text()))
        if loaded.number_of_edges() != ours.rows()[0]["facts"]:
            raise SystemExit("NetworkX does not read every fact of the saved graph")

        context = multiprocessing.get_context("spawn")
        ready = context.Barrier(settings.threads + 1)
        with context.Pool(settings.threads, start, (ready,)) as pool:
            ready.wait(timeout=600)

            def timed(work: Callable[[str], list[Triple]]) -> tuple[float, int]:
                began = time.perf_counter()
                edges = save(pool.map(work, texts, chunksize=1), folder / "peer.json")
                return time.perf_counter() - began, edges

            (parsing, _), (building, edges) = timed(parse_only), timed(extract)

    ours_made = f"{loaded.number_of_edges():,} facts in {ours.peak_mb:.0f} MB"
    for peer, seconds, quality in (
        ("spaCy, textacy, NetworkX", building, f"{ours_made}; peer {edges:,} triples"),
        ("spaCy, parsing only", parsing, "NetworkX loads our file"),
    ):
        harness.report(
            "text to saved graph",
            "s",
            ours.seconds,
            peer,
            seconds,
            lower_is_better=True,
            quality=quality,
        )


if __name__ == "__main__":
    main()
