"""Write what scikit-learn, SciPy and trec_eval give on seeded random cases.

The tests of `metrics` read the result. Run: python peers/oracle_metrics.py
"""

import json
from typing import Any

import numpy as np
import pytrec_eval
from scipy import stats
from scipy.spatial import distance
from sklearn import metrics
from sklearn.calibration import calibration_curve

from harness import ROOT

Case = dict[str, Any]
SIZES = [4, 7, 12, 25, 60]
random = np.random.default_rng(4)


def numbers(size: int, digits: int) -> Any:
    """Numbers between 0 and 1; few digits make many ties."""
    return random.random(size).round(digits)


def labels(size: int, classes: int) -> Case:
    gold, guess = random.integers(classes, size=(2, size))
    predicted = np.where(random.random(size) < 0.5, gold, guess)

    def scores(average: str, only: list[int] | None = None) -> Any:
        return metrics.precision_recall_fscore_support(
            gold, predicted, average=average, labels=only, zero_division=0
        )[:3]

    return {
        "gold": gold,
        "predicted": predicted,
        "accuracy": metrics.accuracy_score(gold, predicted),
        "matrix": metrics.confusion_matrix(gold, predicted).ravel(),
        "first_label": scores("macro", [gold[0]]),
        "micro": scores("micro"),
        "micro_without_0": scores("micro", list(range(1, classes))),
        "macro": scores("macro"),
    }


def pairs(size: int, digits: int) -> Case:
    x = numbers(size, digits)
    y = (0.4 * x + 0.6 * numbers(size, digits)).round(digits)
    right, other = random.random((2, size)) < x
    right[:2] = True, False
    # calibration_curve leaves out the sizes of its bins.
    accuracy, confidence = calibration_curve(right, x, n_bins=4)
    sizes = np.unique(np.searchsorted([0.25, 0.5, 0.75], x), return_counts=True)[1]
    wins, losses = int((right & ~other).sum()), int((~right & other).sum())
    words = np.stack([1 - (0.01 + 0.98 * x), 0.01 + 0.98 * x], axis=1)
    case = {
        "x": x,
        "y": y,
        "right": right,
        "other": other,
        "pearson": stats.pearsonr(x, y).statistic,
        "spearman": stats.spearmanr(x, y).statistic,
        "kendall": stats.kendalltau(x, y).statistic,
        "cosine": 1 - distance.cosine(x, y),
        "dot": x @ y,
        "euclidean": distance.euclidean(x, y),
        "auc": metrics.roc_auc_score(right, x),
        "calibration": np.abs(accuracy - confidence) @ sizes / size,
        "perplexity": np.exp(metrics.log_loss([1] * size, words, labels=[0, 1])),
        "ranks": stats.rankdata(-x, method="max"),
        "t_test": stats.ttest_rel(x, y).pvalue,
        "mcnemar": stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1,
        "wilson": stats.binomtest(int(right.sum()), size).proportion_ci(0.9, "wilson"),
        "permutation": stats.permutation_test(
            (x - y,), np.mean, permutation_type="samples", n_resamples=200_000, rng=random
        ).pvalue,
    }
    interval = stats.bootstrap(
        (x - y,), np.mean, method="percentile", n_resamples=10**5, rng=random
    )
    return case | {"bootstrap": interval.confidence_interval}


def retrieval(documents: int) -> Case:
    def some(values: Any) -> dict[str, Any]:
        count = random.integers(1, min(documents, 14) + 1)
        return {f"d{d}": values[d].item() for d in random.choice(documents, count, replace=False)}

    queries = [f"q{number}" for number in range(5)]
    qrels = {query: some(random.integers(-1, 4, size=documents)) for query in queries}
    run = {query: some(numbers(documents, 1)) for query in queries}
    names = {f"{name}.1,3,10" for name in ("ndcg_cut", "recall", "P", "success", "map_cut")}
    scores = pytrec_eval.RelevanceEvaluator(qrels, names | {"recip_rank"}).evaluate(run)
    by_name = {name: [scores[query][name] for query in queries] for name in scores["q0"]}
    return {"qrels": qrels, "run": run, "scores": by_name}


def main() -> None:
    cases = {
        "labels": [labels(size, classes) for size in SIZES for classes in (2, 6)],
        "pairs": [pairs(size, digits) for size in SIZES for digits in (1, 4)],
        "retrieval": [retrieval(size) for size in SIZES[:4]],
    }
    text = json.dumps(cases, separators=(",", ":"), default=lambda array: array.tolist())
    (ROOT / "crates/metrics/tests/oracle.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
