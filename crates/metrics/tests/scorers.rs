//! The scorers of answers, and the tables and sets beside them.

use std::sync::Arc;

use metrics::*;

fn value(scorer: impl Scorer, answer: &str, reference: &str) -> f64 {
    scorer
        .score(&[Case::new(answer).with_reference(reference)])
        .unwrap()[0]
        .value
}

#[test]
fn exact_match_ignores_form_but_not_meaning() {
    for (answer, reference) in [
        ("The Moon.", "moon"),
        ("“gamma-ray  burst”", "Gamma ray burst"),
        ("A", "a"),
        ("−5", "-5"),
    ] {
        assert_eq!(value(ExactMatch, answer, reference), 1.0, "{answer}");
    }
    for (answer, reference) in [
        ("3.5", "35"),
        ("-5", "5"),
        (".5", "5"),
        ("C++", "C"),
        ("vitamin A", "vitamin"),
        ("", "a"),
    ] {
        assert_eq!(value(ExactMatch, answer, reference), 0.0, "{answer}");
    }
}

#[test]
fn word_f1_matches_each_word_once() {
    assert_eq!(
        value(WordF1, "red red red giant", "red giant star cluster"),
        0.5
    );
}

#[test]
fn a_shared_scorer_names_the_reference_that_matched() -> Result<()> {
    let scorer: Arc<dyn Scorer> = Arc::new(ReciprocalRank);
    let cases = [
        Case::ranked(["corn", "grain", "plants"])
            .with_reference("plants")
            .with_reference("grain"),
        Case::new("x").with_reference("y"),
    ];
    assert_eq!(
        scorer.score(&cases)?,
        [
            Score::new(0.5).with_evidence(Evidence::Reference(1)),
            Score::new(0.0)
        ]
    );
    assert_eq!(
        scorer.summarize(&cases)?.to_string(),
        "0.250 [0.000, 0.500]"
    );
    assert!(scorer.score(&[Case::new("no reference")]).is_err());
    Ok(())
}

#[test]
fn a_confusion_matrix_prints_gold_labels_as_rows() -> Result<()> {
    let table = ConfusionMatrix::new(&["no", "no", "yes"], &["yes", "yes", "yes"])?.to_string();
    assert_eq!(
        table,
        "gold \\ predicted  no  yes\nno                 0    2\nyes                0    1"
    );
    Ok(())
}

#[test]
fn sets_count_a_repeat_once() -> Result<()> {
    assert_eq!(
        PrecisionRecall::of_sets([1, 2, 3, 4], [1, 1, 9])?,
        PrecisionRecall::new(0.5, 0.25)
    );
    Ok(())
}
