"""Sentence embeddings with MiniLM, beside sentence-transformers, OpenVINO and ONNX Runtime."""

from typing import Any

import bert_runtimes as bert
import harness

PEERS = ["sentence-transformers", "OpenVINO", "ONNX Runtime fp32"]


def mean_cosine(first: list[Any], second: list[Any]) -> float:
    """The mean cosine between the vectors at the same places of two lists."""
    import numpy as np

    a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (first, second))
    return float((a * b).sum(axis=1).mean())


def main() -> None:
    """Race every peer on real sentences, then the two compiled ones at fixed lengths."""
    settings = harness.settings()
    threads = settings.threads
    texts = bert.sentences(settings, 1000)
    peers = {name: bert.runtime(name, "embed", threads) for name in PEERS}
    timings = bert.race("embed", threads, texts, ["auto"], peers, rounds=2)
    ours, exact = timings["auto"], timings["sentence-transformers"].results
    for name in PEERS:
        quality = (
            f"mean cosine to fp32: {mean_cosine(ours.results, exact):.5f}"
            f" (peer {mean_cosine(timings[name].results, exact):.5f})"
        )
        harness.report("embed", "texts/s", ours.rate, name, timings[name].rate, quality=quality)
    del peers["sentence-transformers"]
    bert.compare_lengths(settings, "embed", peers, [8, 32, 128, 512], 8192, bert.exported("embed"))
    bert.compare_start("embed", threads, list(peers))


if __name__ == "__main__":
    main()
