"""Parsing beside spaCy: the same model, components, texts and number of cores."""

import os
import sys
import time
from typing import Any

import harness
import oracle_parse

# Larger batches make spaCy no faster, and would leave all the articles to one process.
ARTICLE_BATCH, SENTENCE_BATCH = 4, 256


def compare(name: str, texts: list[str], batch: int, threads: int, *, entities: bool) -> None:
    """Report tokens a second, without loading or output. spaCy's cores are processes."""
    ours = oracle_parse.parse_text(texts, threads, *([] if entities else ["--no-entities"]))
    rows = ours.rows()
    nlp = oracle_parse.load_spacy(entities=entities)
    nlp("A first call sets up spaCy's buffers.")
    start = time.perf_counter()
    texts = [row["text"] for row in rows]
    docs: list[Any] = list(nlp.pipe(texts, batch_size=batch, n_process=threads))
    seconds = time.perf_counter() - start
    agreement = oracle_parse.agreement(map(oracle_parse.spacy_tokens, docs), rows)
    cores = "1 core" if threads == 1 else f"{threads} cores"
    harness.report(
        f"parse {name}, {'with' if entities else 'no'} entities, {cores}",
        "tokens/s",
        ours.rate("parse"),
        "spaCy",
        agreement.tokens / seconds,
        quality=str(agreement),
    )


def compare_start(threads: int) -> None:
    """Report the time from starting a process to one parsed sentence."""
    sentence = "Ceres was discovered in 1801."
    ours = oracle_parse.parse_text([sentence], threads)
    script = "import spacy, sys; spacy.load(sys.argv[1])(sys.argv[2])"
    peer = harness.run(sys.executable, "-c", script, harness.spacy_model(), sentence)
    feature = "start, load the parser and parse a sentence"
    harness.report(feature, "s", ours.seconds, "spaCy", peer.seconds, lower_is_better=True)


def main() -> None:
    """Run every comparison."""
    settings = harness.settings()
    # spaCy scales by processes, each of which gets one core.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", BLIS_NUM_THREADS="1")
    compare_start(settings.threads)
    articles = [row["text"] for row in settings.documents()]
    for threads in sorted({1, settings.threads}):
        compare("articles", articles, ARTICLE_BATCH, threads, entities=True)
    compare("articles", articles, ARTICLE_BATCH, 1, entities=False)
    if path := settings.data_set("ud-english/en_ewt-ud-dev.conllu"):
        compare("web sentences", oracle_parse.read_texts(path), SENTENCE_BATCH, 1, entities=True)


if __name__ == "__main__":
    main()
