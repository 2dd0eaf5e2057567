"""Closed-book fill-mask with BERT-base, beside OpenVINO, ONNX Runtime and transformers."""

import random
import re
import sys
from typing import Any

import bert_runtimes as bert
import harness

PEERS = ["OpenVINO", "ONNX Runtime fp32", "ONNX Runtime int8", "transformers bf16"]
# A peer counts if it keeps this share of fp32's first answers.
LEAST_AGREEMENT = 0.96


def clozes(settings: harness.Settings, count: int) -> tuple[list[str], list[str]]:
    """Sentences with one word blanked at random, and those words."""
    draw = random.Random(0)
    texts, words = [], []
    for sentence in bert.sentences(settings, count):
        if found := list(re.finditer(r"\b[A-Za-z]+\b", sentence)):
            word = draw.choice(found)
            texts.append(f"{sentence[: word.start()]}[MASK]{sentence[word.end() :]}")
            words.append(word.group().lower())
    return texts, words


def share_equal(first: list[Any], second: list[Any]) -> float:
    """The share of places at which two lists agree."""
    return sum(a == b for a, b in zip(first, second, strict=True)) / len(first)


def main() -> None:
    """Find the peers that count, then race the fastest of them."""
    settings = harness.settings()
    threads = settings.threads
    texts, words = clozes(settings, 1000)
    exact = bert.our_results(bert.ours("fill", threads, texts, "--precision", "fp32"))

    peers = {name: bert.runtime(name, "fill", threads) for name in PEERS}
    trial = bert.race("fill", threads, texts[:128], [], peers, warm_up=8)
    kept = {name: share_equal(timing.results, exact[:128]) for name, timing in trial.items()}
    for name, timing in trial.items():
        print(f"{name}: {timing.rate:.0f} texts/s, {kept[name]:.1%} kept", file=sys.stderr)
    # So few texts misjudge a peer by two points, and the doubt goes to the peer.
    counted = [name for name in peers if kept[name] >= LEAST_AGREEMENT - 0.02]
    best = max(counted, key=lambda name: trial[name].rate)

    timings = bert.race("fill", threads, texts, ["auto", "int8"], {best: peers[best]}, rounds=2)
    for precision in ("auto", "int8"):
        answers = timings[precision].results
        quality = (
            f"first answers equal to fp32's: {share_equal(answers, exact):.1%} of {len(texts)}"
            f" (peer {share_equal(timings[best].results, exact):.1%});"
            f" correct: {share_equal(answers, words):.1%} (fp32 {share_equal(exact, words):.1%})"
        )
        rates = timings[precision].rate, timings[best].rate
        harness.report(f"fill, {precision}", "texts/s", rates[0], best, rates[1], quality=quality)
    compiled = {name: peers[name] for name in counted if "transformers" not in name}
    bert.compare_lengths(settings, "fill", compiled, [8, 32, 128, 512], pieces=2048)
    bert.compare_start("fill", threads, list(compiled))


if __name__ == "__main__":
    main()
