//! Input without a meaningful score is an error, never NaN or a panic.

use metrics::*;
use proptest::prelude::*;

type OfPairs = fn(&[f64], &[f64]) -> Result<f64>;

const OF_PAIRS: [OfPairs; 8] = [
    pearson,
    spearman,
    kendall_tau,
    cosine,
    dot_product,
    euclidean_distance,
    paired_t_test,
    |a, b| {
        Ok(Bootstrap {
            resamples: 20,
            ..Bootstrap::default()
        }
        .compare(a, b)?
        .p_value)
    },
];

#[test]
fn empty_mismatched_and_non_finite_lists_are_told_apart() {
    for score in OF_PAIRS {
        assert!(matches!(score(&[], &[]), Err(Error::Empty { .. })));
        assert!(matches!(
            score(&[1.0], &[1.0, 2.0]),
            Err(Error::LengthMismatch {
                left: 1,
                right: 2,
                ..
            })
        ));
        assert!(matches!(
            score(&[1.0, 2.0], &[0.0, f64::NAN]),
            Err(Error::NotFinite { index: 1, .. })
        ));
        assert!(matches!(
            score(&[f64::INFINITY, 2.0], &[0.0, 1.0]),
            Err(Error::NotFinite { index: 0, .. })
        ));
    }
    assert!(matches!(accuracy::<u8>(&[], &[]), Err(Error::Empty { .. })));
    assert!(matches!(
        mean_reciprocal_rank::<usize>(&[]),
        Err(Error::Empty { .. })
    ));
    assert!(matches!(
        ConfusionMatrix::new(&[1], &[]),
        Err(Error::LengthMismatch { .. })
    ));
}

#[test]
fn undefined_scores_say_why() {
    let bootstrap = |confidence, resamples| {
        Bootstrap {
            confidence,
            resamples,
            seed: 0,
        }
        .mean(&[1.0])
        .map(|i| i.low)
    };
    for (result, reason) in [
        (spearman(&[1.0, 2.0], &[3.0, 3.0]), "second list are equal"),
        (cosine(&[0.0], &[1.0]), "all zeros"),
        (
            roc_auc(&[true, true], &[0.1, 0.2]),
            "both positive and negative",
        ),
        (perplexity(&[0.3]), "pass log-probabilities"),
        (
            calibration_error(&[true], &[73.0], 10),
            "not between 0 and 1",
        ),
        (mean_reciprocal_rank(&[1, 0]), "ranks start at 1"),
        (hits_at(0, &[1]), "at least 1"),
        (bootstrap(95.0, 10), "such as 0.95"),
        (bootstrap(0.95, 0), "number of resamples"),
        (
            Measure::Ndcg(10).score(&[("a".to_owned(), 1)].into(), &["a", "a"]),
            "ranked twice",
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_skipped_query_scores_zero_and_foreign_ids_are_an_error() -> Result<()> {
    let (mut qrels, mut run) = (Qrels::new(), Run::new());
    qrels.insert("1", "a", 1);
    qrels.insert("2", "b", 1);
    run.insert("q1", ["a"]);
    assert!(
        Measure::Recall(5)
            .mean(&qrels, &run)
            .unwrap_err()
            .to_string()
            .contains("same ids")
    );
    run.insert("1", ["a"]);
    assert_eq!(Measure::Recall(5).per_query(&qrels, &run)?, [1.0, 0.0]);
    Ok(())
}

#[test]
fn a_confidence_on_an_edge_goes_to_the_lower_bin() -> Result<()> {
    // 0.28 * 25 rounds to just above 7.
    let error = calibration_error(&[true, false], &[0.28, 0.27], 25)?;
    assert!((error - 0.225).abs() < 1e-12);
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn any_numbers_give_a_finite_score_or_an_error(points in prop::collection::vec((prop::num::f64::ANY, any::<f64>()), 0..12)) {
        let (x, y): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
        for result in OF_PAIRS.map(|score| score(&x, &y)).into_iter().chain([perplexity(&x), mean(&y)]) {
            prop_assert!(result.map_or(true, f64::is_finite));
        }
    }

    #[test]
    fn mean_reciprocal_rank_lies_within_the_bounds_that_accuracy_sets(ranks in prop::collection::vec(prop::option::of(1..9usize), 1..30)) {
        let (accuracy, reciprocal) = (hits_at(1, &ranks)?, mean_reciprocal_rank(&ranks)?);
        prop_assert!(accuracy <= reciprocal && reciprocal <= (1.0 + accuracy) / 2.0 + 1e-12);
    }
}
