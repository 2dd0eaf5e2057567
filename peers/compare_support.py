"""Support scores beside the same model in transformers, and the quality figures of the docs.

The figures that have no peer go to standard error.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import harness

SETTINGS = harness.settings()
MODEL = "FacebookAI/roberta-large-mnli"
Row = dict[str, Any]


def note(text: str) -> None:
    """Print a figure outside the table."""
    print(text, file=sys.stderr)


def check(folder: Path, cases: list[Row], *options: str) -> harness.Run:
    """Run check_answer."""
    path = harness.write_rows(folder / "cases.jsonl", cases)
    return harness.example("check_answer", SETTINGS.threads, "--cases", path, "--json", *options)


def peer(cases: list[Row]) -> tuple[list[bool], float]:
    """Whether the whole source entails each answer, and cases a second, in sorted batches."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    # Emulated bf16 is many times slower than fp32.
    kind = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    model = AutoModelForSequenceClassification.from_pretrained(MODEL, dtype=kind).eval()
    order = sorted(range(len(cases)), key=lambda i: len(cases[i]["source"] + cases[i]["answer"]))
    entailed = [False] * len(cases)
    start = time.perf_counter()
    with torch.inference_mode():
        for at in range(0, len(order), 16):
            batch = order[at : at + 16]
            texts = [[cases[i][field] for i in batch] for field in ("source", "answer")]
            inputs = tokenizer(*texts, padding=True, truncation="only_first", return_tensors="pt")
            for i, label in zip(batch, model(**inputs).logits.argmax(1).tolist(), strict=True):
                entailed[i] = model.config.id2label[label] == "ENTAILMENT"
    return entailed, len(cases) / (time.perf_counter() - start)


def changed_answers(folder: Path) -> None:
    """True answers, and the same with a number, a name or a negation changed."""
    kinds = ["true", "number", "name", "negation"]
    rows = harness.read_rows(harness.ROOT / "crates/metrics/tests/changed_answers.jsonl")
    cases = [{"source": row["source"], "answer": row[kind]} for kind in kinds for row in rows]

    def tally(accepted: list[bool]) -> str:
        counts = [sum(accepted[at : at + len(rows)]) for at in range(0, len(cases), len(rows))]
        return ", ".join(f"{kind} {count}" for kind, count in zip(kinds, counts, strict=True))

    def supported(run: harness.Run) -> list[bool]:
        return [all(s["verdict"] == "supported" for s in row["sentences"]) for row in run.rows()]

    ours, (theirs, rate) = check(folder, cases), peer(cases)
    quality = f"accepted of {len(rows)}: {tally(supported(ours))}; peer: {tally(theirs)}"
    name = "transformers"
    harness.report("Support", "answers/s", ours.rate("check"), name, rate, quality=quality)
    note(f"no model, accepted: {tally(supported(check(folder, cases, '--lexical')))}")


def cross_validated(sentences: list[Row], labels: list[bool], groups: list[int]) -> list[float]:
    """Each sentence's support under weights fitted on other summaries, as in signals.rs."""
    import numpy as np
    from scipy.special import logit
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold

    def signal(name: str) -> Any:
        return np.array([s["signals"][name] or 0.0 for s in sentences])

    entailment, contradiction = (
        logit(signal(name).clip(1e-4, 1 - 1e-4)) for name in ("entailment", "contradiction")
    )
    x, y = np.c_[entailment, contradiction * signal("together") ** 4], np.array(labels)
    judged = np.array([s["signals"]["entailment"] is not None for s in sentences])
    clean = np.array([not s["mismatches"] for s in sentences])
    weights = 2 / np.bincount(groups)[groups]

    def fit(rows: Any) -> Any:
        rows = rows[(judged & clean)[rows]]
        return LogisticRegression(C=10).fit(x[rows], y[rows], weights[rows])

    scores = np.zeros(len(y))
    for train, test in GroupKFold(10).split(x, y, groups):
        scores[test] = fit(train).predict_proba(x[test])[:, 1]
    whole = fit(np.arange(len(y)))
    note(f"weights on all of qags: {whole.intercept_.round(2)} {whole.coef_[0].round(2)}")
    scores = np.where(entailment < 0, scores.clip(max=0.49), scores) * np.where(clean, 1, 0.25)
    return list(np.where(judged, scores, [s["support"] for s in sentences]))


def qags(folder: Path, data: Path) -> None:
    """Spearman's correlation with people, over all summaries and over each half."""
    from scipy.stats import spearmanr

    sets = {name: harness.read_rows(data / f"mturk_{name}.jsonl.gz") for name in ("cnndm", "xsum")}
    summaries = [(name, i % 2, row) for name, rows in sets.items() for i, row in enumerate(rows)]
    cases, people = [], []
    for number, (_, _, row) in enumerate(summaries):
        parts = row["summary_sentences"]
        votes = [[r["response"] == "yes" for r in part["responses"]] for part in parts]
        people.append([2 * sum(vote) > len(vote) for vote in votes])
        answer = "\n\n".join(part["sentence"] for part in parts)
        cases.append({"id": number, "source": row["article"], "answer": answer})

    def correlate(title: str, scores: list[float]) -> None:
        for name in sets:
            figures = []
            for halves in ((0, 1), (0,), (1,)):
                kept = [i for i, s in enumerate(summaries) if s[0] == name and s[1] in halves]
                human = [sum(people[i]) / len(people[i]) for i in kept]
                figures.append(spearmanr([scores[i] for i in kept], human)[0])
            note(f"qags {name}, {title}: " + "{:.3f} (even {:.3f}, odd {:.3f})".format(*figures))

    correlate("no model", [row["support"] for row in check(folder, cases, "--lexical").rows()])
    rows = check(folder, cases).rows()
    correlate("as shipped", [row["support"] for row in rows])
    sentences, labels, groups = [], [], []
    for row, case in zip(rows, cases, strict=True):
        for sentence in row["sentences"]:
            before = case["answer"].encode()[: sentence["range"]["start"]]
            sentences.append(sentence)
            labels.append(people[row["id"]][before.count(b"\n\n")])
            groups.append(row["id"])
    totals = [0.0] * len(rows)
    for group, score in zip(groups, cross_validated(sentences, labels, groups), strict=True):
        totals[group] += score / len(rows[group]["sentences"])
    correlate("cross-validated", totals)


def sciq(folder: Path, data: Path) -> None:
    """The default generator, with and without each question's paragraph."""
    rows = [row for row in harness.read_rows(data) if row["support"].strip()]
    texts = sorted({row["support"] for row in rows})
    # Removing a tenth of the paragraphs at a time leaves each question most of its distractors.
    fold = {text: i % 10 for i, text in enumerate(texts)}
    documents = [{"id": i, "text": text, "fold": fold[text]} for i, text in enumerate(texts)]
    corpus = harness.write_rows(folder / "sciq.jsonl", documents)

    def ask(asked: list[Row], *options: str) -> list[Row]:
        questions = [{"id": row["id"], "text": row["question"]} for row in asked]
        path = harness.write_rows(folder / "questions.jsonl", questions)
        source = ["--corpus", corpus, "--index", folder / "index", "--questions", path]
        replies = harness.example("chat", SETTINGS.threads, *source, "--json", *options).rows()
        for row, reply in zip(asked, replies, strict=True):
            said = " ".join(sentence["text"] for sentence in reply["sentences"])
            reply["right"] = row["correct_answer"].lower() in said.lower()
        return replies

    def shares(replies: list[Row]) -> str:
        keys = ("right", "refused", "disagreements")
        return json.dumps(
            {k: round(sum(bool(r[k]) for r in replies) / len(replies), 3) for k in keys}
        )

    replies = ask(rows)
    note(f"sciq: {shares(replies)}; even {shares(replies[::2])}; odd {shares(replies[1::2])}")
    removed = []
    for n in range(10):
        removed += ask([r for r in rows if fold[r["support"]] == n], "--filter", f"fold!={n}")
    note(f"sciq without the paragraph: {shares(removed)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        changed_answers(Path(scratch))
        if found := SETTINGS.data_set("qags"):
            qags(Path(scratch), found)
        if found := SETTINGS.data_set("science-cloze/sciq.jsonl.gz"):
            sciq(Path(scratch), found)
