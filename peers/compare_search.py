"""Indexing and search beside the same stages in Python: spaCy, bm25s and sentence-transformers."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import harness

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
Rows = list[dict[str, Any]]
Rankings = list[list[str]]


class Collection:
    """Documents, queries and judgments: those of a set under `--data`, else the samples'."""

    def __init__(self, settings: harness.Settings, name: str, qrels: str, work: Path) -> None:
        """Without the set, each document's first words are a query that it answers."""
        self.relevant: dict[str, set[str]] = {}
        if folder := settings.data_set(name):
            self.name, self.documents = name, harness.read_rows(folder / "corpus.jsonl.gz")
            for line in (folder / qrels).read_text().splitlines()[1:]:
                query, document, _ = line.split("\t")
                self.relevant.setdefault(query, set()).add(document)
            queries = harness.read_rows(folder / "queries.jsonl")
            self.queries = [row for row in queries if row["_id"] in self.relevant]
        else:
            self.name = "samples"
            self.documents = [{"_id": row["title"], **row} for row in settings.documents()]
            self.queries = [{"_id": row["_id"], "text": row["text"][:80]} for row in self.documents]
            self.relevant = {row["_id"]: {row["_id"]} for row in self.queries}
        self.texts = [f"{row['title']}: {row['text']}" for row in self.documents]
        self.questions = [row["text"] for row in self.queries]
        self.top = min(10, len(self.texts))
        self.corpus = harness.write_rows(work / f"{name}.jsonl", self.documents)
        self.query_file = harness.write_rows(work / f"{name}-queries.jsonl", self.queries)

    def search(self, threads: int, *options: object) -> harness.Run:
        """Run our example on it."""
        files = ["--corpus", self.corpus, "--queries", self.query_file]
        return harness.example("search", threads, *files, "--json", *options)

    def quality(self, ours: harness.Run, peer: Any) -> str:
        """Both recalls; `peer` has the documents' numbers for each query."""
        rankings = (
            [[hit["doc"] for hit in row["hits"]] for row in ours.rows()],
            [[self.documents[number]["_id"] for number in row] for row in peer],
        )
        return "recall@5 {:.3f} against {:.3f}".format(*map(self.recall, rankings))

    def recall(self, rankings: Rankings) -> float:
        """The mean share of the relevant documents among the first five."""
        wanted = (self.relevant[row["_id"]] for row in self.queries)
        pairs = zip(wanted, rankings, strict=True)
        return statistics.mean(len(gold & set(found[:5])) / len(gold) for gold, found in pairs)


def seconds_in(run: harness.Run, *stages: str) -> float:
    """The time of some stages together."""
    return sum(run.stages[stage]["seconds"] for stage in stages)


def bm25_terms(texts: list[str]) -> Any:
    """English stems without stop words, as bm25s wants them."""
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)


def compare_lexical(collection: Collection, threads: int) -> None:
    """Report BM25's indexing and queries; the peer gets the better of one thread and all."""
    import bm25s

    bm25 = bm25s.BM25()
    ours = collection.search(threads, "--retriever", "lexical")
    start = time.perf_counter()
    bm25.index(bm25_terms(collection.texts), show_progress=False)
    indexing = time.perf_counter() - start
    times = []
    for pool in (0, threads):
        start = time.perf_counter()
        terms = bm25_terms(collection.questions)
        found, _ = bm25.retrieve(terms, k=collection.top, n_threads=pool, show_progress=False)
        times.append(time.perf_counter() - start)
    feature = f"lexical {{}}, {collection.name}"
    own = seconds_in(ours, "index")
    harness.report(feature.format("indexing"), "s", own, "bm25s", indexing, lower_is_better=True)
    harness.report(
        feature.format("search"),
        "queries/s",
        ours.rate("search"),
        "bm25s",
        len(found) / min(times),
        quality=collection.quality(ours, found),
    )


def compare_default(collection: Collection, threads: int, work: Path) -> None:
    """Report the whole default retriever, which also reranks and walks; the peer does neither."""
    import bm25s
    import numpy as np
    import spacy
    from sentence_transformers import SentenceTransformer

    ours = collection.search(threads, "--index", work / "index")
    nlp, model = spacy.load(harness.spacy_model()), SentenceTransformer(EMBEDDER, device="cpu")
    start = time.perf_counter()
    for _ in nlp.pipe(collection.texts, batch_size=64, n_process=threads):
        pass
    bm25 = bm25s.BM25()
    bm25.index(bm25_terms(collection.texts), show_progress=False)
    vectors = model.encode(collection.texts, normalize_embeddings=True)
    dense = model.encode(collection.questions, normalize_embeddings=True) @ vectors.T
    terms = bm25s.tokenization.convert_tokenized_to_string_list(bm25_terms(collection.questions))
    lexical = np.array([bm25.get_scores(row) for row in terms])
    fused = dense / dense.max(1, keepdims=True) + lexical / lexical.max(1, keepdims=True)
    found = np.argsort(-fused)[:, : collection.top]
    seconds = time.perf_counter() - start
    harness.report(
        f"index and search, {collection.name}",
        "s",
        seconds_in(ours, "index", "search"),
        "spaCy, bm25s, sentence-transformers",
        seconds,
        lower_is_better=True,
        quality=collection.quality(ours, found),
    )

    changed = {**collection.documents[0], "text": collection.documents[0]["text"] + " It is new."}
    harness.write_rows(collection.corpus, [changed, *collection.documents[1:]])
    query = ["--corpus", collection.corpus, "--index", work / "index", "new"]
    update = seconds_in(harness.example("search", threads, *query), "index")
    feature, rebuild = f"update one document, {collection.name}", seconds_in(ours, "index")
    harness.report(feature, "s", update, "our own rebuild", rebuild, lower_is_better=True)


def main() -> None:
    """Run every comparison."""
    settings = harness.settings()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        compare_lexical(Collection(settings, "scifact", "qrels-test.tsv", work), settings.threads)
        multihop = Collection(settings, "multihop-musique", "qrels.tsv", work)
        compare_default(multihop, settings.threads, work)


if __name__ == "__main__":
    main()
