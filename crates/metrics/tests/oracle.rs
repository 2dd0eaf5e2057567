//! Agreement with scikit-learn, SciPy and trec_eval. `peers/oracle_metrics.py` writes the cases.

use std::collections::BTreeMap;

use metrics::*;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn cases(kind: &str) -> Vec<Value> {
    let cases: Vec<Value> = field(
        &serde_json::from_str(include_str!("oracle.json")).unwrap(),
        kind,
    );
    assert!(!cases.is_empty());
    cases
}

fn field<T: DeserializeOwned>(case: &Value, name: &str) -> T {
    serde_json::from_value(case[name].clone()).unwrap()
}

#[track_caller]
fn check_within(tolerance: f64, case: &Value, name: &str, ours: &[f64]) {
    let theirs: Vec<f64> = if case[name].is_array() {
        field(case, name)
    } else {
        vec![field(case, name)]
    };
    let close = ours.len() == theirs.len()
        && ours
            .iter()
            .zip(&theirs)
            .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "{name}: ours {ours:?}, theirs {theirs:?}");
}

#[track_caller]
fn check(case: &Value, name: &str, ours: &[f64]) {
    check_within(1e-9, case, name, ours);
}

#[test]
fn label_scores_match_scikit_learn() -> Result<()> {
    for case in &cases("labels") {
        let (gold, predicted): (Vec<u8>, Vec<u8>) = (field(case, "gold"), field(case, "predicted"));
        let matrix = &ConfusionMatrix::new(&gold, &predicted)?;
        let cells = matrix.labels().flat_map(|row| {
            matrix
                .labels()
                .map(move |column| matrix.count(row, column) as f64)
        });
        check(case, "matrix", &cells.collect::<Vec<_>>());
        check(case, "accuracy", &[accuracy(&gold, &predicted)?]);
        for (name, scores) in [
            ("first_label", matrix.binary(&gold[0])?),
            ("micro", matrix.micro_average()),
            ("micro_without_0", matrix.micro_average_without(&0)),
            ("macro", matrix.macro_average()),
        ] {
            check(case, name, &[scores.precision, scores.recall, scores.f1]);
        }
    }
    Ok(())
}

#[test]
fn scores_of_numbers_match_scipy_and_scikit_learn() -> Result<()> {
    for case in &cases("pairs") {
        let (x, y): (Vec<f64>, Vec<f64>) = (field(case, "x"), field(case, "y"));
        let (right, other): (Vec<bool>, Vec<bool>) = (field(case, "right"), field(case, "other"));
        let log_probabilities: Vec<f64> = x.iter().map(|x| (0.01 + 0.98 * x).ln()).collect();
        for (name, ours) in [
            ("pearson", pearson(&x, &y)),
            ("spearman", spearman(&x, &y)),
            ("kendall", kendall_tau(&x, &y)),
            ("cosine", cosine(&x, &y)),
            ("dot", dot_product(&x, &y)),
            ("euclidean", euclidean_distance(&x, &y)),
            ("auc", roc_auc(&right, &x)),
            ("calibration", calibration_error(&right, &x, 4)),
            ("perplexity", perplexity(&log_probabilities)),
            ("t_test", paired_t_test(&x, &y)),
            ("mcnemar", mcnemar_test(&right, &other)),
        ] {
            check(case, name, &[ours?]);
        }
        let ranks: Result<Vec<f64>> = (0..x.len())
            .map(|gold| Ok(rank_of(gold, &x)? as f64))
            .collect();
        check(case, "ranks", &ranks?);
        let wilson =
            Interval::of_proportion(right.iter().filter(|&&is| is).count(), right.len(), 0.9)?;
        check(case, "wilson", &[wilson.low, wilson.high]);
    }
    Ok(())
}

#[test]
fn resampling_matches_scipy_within_its_noise() -> Result<()> {
    let bootstrap = Bootstrap {
        resamples: 100_000,
        ..Bootstrap::default()
    };
    for case in &cases("pairs") {
        let (x, y): (Vec<f64>, Vec<f64>) = (field(case, "x"), field(case, "y"));
        let Comparison {
            difference,
            p_value,
        } = bootstrap.compare(&x, &y)?;
        let exact = x.len() <= 12;
        check_within(
            if exact { 1e-9 } else { 0.01 },
            case,
            "permutation",
            &[p_value],
        );
        // Means of numbers with one digit lie on a grid, so a quantile can jump by a whole step.
        let noise = 0.02 * (difference.high - difference.low) + 0.1 / x.len() as f64;
        check_within(noise, case, "bootstrap", &[difference.low, difference.high]);

        let differences: Vec<f64> = x.iter().zip(&y).map(|(x, y)| x - y).collect();
        assert_eq!(bootstrap.statistic(&differences, mean)?, difference);
    }
    Ok(())
}

#[test]
fn retrieval_measures_match_trec_eval() -> Result<()> {
    for case in &cases("retrieval") {
        let (mut qrels, mut run) = (Qrels::new(), Run::new());
        for (query, grades) in field::<BTreeMap<String, BTreeMap<String, i32>>>(case, "qrels") {
            for (document, grade) in grades {
                qrels.insert(&query, document, grade);
            }
        }
        for (query, hits) in field::<BTreeMap<String, BTreeMap<String, f64>>>(case, "run") {
            run.insert_scored(query, hits)?;
        }
        check(
            &case["scores"],
            "recip_rank",
            &Measure::ReciprocalRank(usize::MAX).per_query(&qrels, &run)?,
        );
        for k in [1, 3, 10] {
            for (name, measure) in [
                ("ndcg_cut", Measure::Ndcg(k)),
                ("recall", Measure::Recall(k)),
                ("P", Measure::Precision(k)),
                ("success", Measure::Hits(k)),
                ("map_cut", Measure::AveragePrecision(k)),
            ] {
                check(
                    &case["scores"],
                    &format!("{name}_{k}"),
                    &measure.per_query(&qrels, &run)?,
                );
            }
        }
    }
    Ok(())
}

/// The figures are those of `scipy.stats.t.interval`.
#[test]
fn students_interval_of_three_values() {
    let found = Interval::of_mean(&[1.0, 2.0, 6.0], 0.95).unwrap();
    assert!(
        (found.low + 3.5724).abs() < 1e-3 && (found.high - 9.5724).abs() < 1e-3,
        "{found}"
    );
    assert!(Interval::of_mean(&[1.0], 0.95).is_err());
}

#[test]
fn a_comparison_by_the_mean_agrees_with_the_exact_test() {
    let first = [0.9, 0.4, 0.7, 0.8, 0.3, 0.6, 0.9, 0.5, 0.7];
    let second = [0.5, 0.5, 0.4, 0.7, 0.4, 0.2, 0.6, 0.5, 0.5];
    let exact = Bootstrap::default().compare(&first, &second).unwrap();
    let drawn = Bootstrap::default()
        .compare_by(&first, &second, mean)
        .unwrap();
    assert!(
        (drawn.p_value - exact.p_value).abs() < 0.01,
        "{drawn:?} {exact:?}"
    );
    assert!((drawn.difference.low - exact.difference.low).abs() < 1e-9);
}
