"""Triples beside textacy: the same parser model, texts and scorers, on one core."""

import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import harness

BATCH = 64


def load_spacy() -> Any:  # noqa: ANN401
    """Load the components that textacy reads."""
    import spacy

    nlp = spacy.load(harness.spacy_model(), exclude=["ner"])
    nlp("A first call sets up spaCy's buffers.")
    return nlp


def words(tokens: list[Any]) -> str:
    """Join tokens with the source's own spacing, as our triples have it."""
    pairs = zip(tokens, [*tokens[1:], None], strict=True)
    return "".join(t.text + (t.whitespace_ if n and n.i == t.i + 1 else " ") for t, n in pairs)[:-1]


def textacy_rows(docs: Iterable[Any]) -> list[dict[str, Any]]:
    """Run textacy's extractor, and give rows as `extract_triples` does."""
    from textacy.extract import subject_verb_object_triples

    return [
        {"doc": number, "subject": words(s), "relation": words(v), "object": words(o)}
        for number, doc in enumerate(docs, 1)
        for s, v, o in subject_verb_object_triples(doc)
    ]


def compare_quality(name: str, lines: list[str], gold: Path, spans: str, folder: Path) -> None:
    """Report F1 on one benchmark."""
    sentences = folder / "sentences.txt"
    sentences.write_text("\n".join(lines) + "\n")

    def score(rows: list[dict[str, Any]]) -> dict[str, Any]:
        triples = harness.write_rows(folder / "triples.jsonl", rows)
        args = (triples, "--sentences", sentences, "--gold", gold, "--json")
        return harness.example("score_triples", 1, *args).rows()[0]

    def run(*options: str) -> list[dict[str, Any]]:
        args = (sentences, "--lines", "--json", *options)
        return harness.example("extract_triples", 1, *args).rows()

    ours, plain = score(run("--spans", spans)), score(run("--plain", "--spans", "full"))
    peer = score(textacy_rows(load_spacy().pipe(lines)))
    quality = f"precision {ours['precision']:.3f}, recall {ours['recall']:.3f}"
    quality += f"; our plain rule has F1 {plain['f1']:.3f}"
    feature = f"triples on {name}, {spans} spans"
    harness.report(feature, "F1", ours["f1"], "textacy", peer["f1"], quality=quality)


def compare_speed(paragraphs: list[str], folder: Path) -> None:
    """Report tokens a second from text to triples, without loading or output."""
    path = folder / "paragraphs.txt"
    path.write_text("\n".join(paragraphs) + "\n")
    ours = harness.example("extract_triples", 1, path, "--lines", "--json")
    nlp = load_spacy()
    textacy_rows([])
    start = time.perf_counter()
    docs = list(nlp.pipe(paragraphs, batch_size=BATCH))
    parsed = time.perf_counter()
    triples = textacy_rows(docs)
    end = time.perf_counter()
    tokens = sum(map(len, docs))
    seconds = ours.stages["parse"]["seconds"] + ours.stages["extract"]["seconds"]
    counts = f"{len(ours.rows()):,} triples against {len(triples):,}"
    for feature, rate, peer_seconds in [
        ("text to triples, 1 core", tokens / seconds, end - start),
        ("parsed text to triples, 1 core", ours.rate("extract"), end - parsed),
    ]:
        harness.report(feature, "tokens/s", rate, "textacy", tokens / peer_seconds, quality=counts)


def main() -> None:
    """Run every comparison that the data allows."""
    settings = harness.settings()
    texts = (row["text"] for row in settings.documents())
    paragraphs = [line for text in texts for line in text.splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare_speed(paragraphs, folder)
        if gold := settings.data_set("benchie/gold.txt"):
            headers = [line for line in gold.read_text().splitlines() if line[:8] == "sent_id:"]
            lines = [header.split("\t")[1] for header in headers]
            compare_quality("BenchIE", lines, gold, "compact", folder)
        if gold := settings.data_set("carb/dev.tsv"):
            lines = gold.with_suffix(".txt").read_text().splitlines()
            compare_quality("CaRB", lines, gold, "full", folder)


if __name__ == "__main__":
    main()
