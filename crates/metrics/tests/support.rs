//! Support and the Hallucination Index.

use std::sync::Arc;

use kelm_lm::ndarray::{Array2, array};
use kelm_lm::{Embedder, Model};
use metrics::{
    Case, HallucinationIndex, IndexTerms, MismatchKind, Scorer, SentenceSupport, SupportScorer,
    Verdict, is_refusal, split_sentences,
};
use proptest::prelude::*;

const SOURCE: &str = "Dr. Lenz counted 1,400 trout in 2019. Take 200 mg a day.\n\nThe lake does not freeze. It lies in Austria.";

fn check(answer: &str) -> SentenceSupport {
    SupportScorer::lexical()
        .check_pairs(&[(SOURCE, answer)])
        .unwrap()
        .remove(0)
        .sentences
        .remove(0)
}

#[test]
fn another_spelling_of_the_same_fact_is_supported() {
    for answer in [
        "Dr. Lenz counted 1400 trout in 2019 [2].",
        "Lenz counted over 1,000 trout in 2019.",
        "Take two hundred milligrams a day.",
        "The lake doesn't freeze.",
        "Take 0.2 g a day.",
        "According to the provided passages, it lies in Austria.",
        "Passage 2 states that the lake does not freeze.",
    ] {
        assert_eq!(check(answer).verdict, Verdict::Supported, "{answer}");
    }
}

#[test]
fn a_change_is_named_with_the_sentence_that_decides() {
    for (answer, kind, evidence) in [
        (
            "Dr. Lenz counted 1,500 trout in 2019.",
            MismatchKind::Number,
            "Dr. Lenz counted 1,400 trout in 2019.",
        ),
        (
            "Take 200 g a day.",
            MismatchKind::Number,
            "Take 200 mg a day.",
        ),
        (
            "It lies in Australia.",
            MismatchKind::Name,
            "It lies in Austria.",
        ),
        (
            "The lake freezes.",
            MismatchKind::Negation,
            "The lake does not freeze.",
        ),
    ] {
        let checked = check(answer);
        assert_eq!(
            (checked.verdict, checked.mismatches[0].kind),
            (Verdict::Contradicted, kind),
            "{answer}"
        );
        assert_eq!(&SOURCE[checked.evidence.unwrap().range], evidence);
    }
}

#[test]
fn nothing_is_supported_by_silence() {
    assert_eq!(
        (
            check("Bananas grow fast.").verdict,
            check("Bananas grow fast.").evidence
        ),
        (Verdict::NotFound, None)
    );
    let checked = SupportScorer::lexical()
        .check_pairs(&[("", "It froze."), (SOURCE, ""), (SOURCE, "I don't know.")])
        .unwrap();
    assert!(
        checked
            .iter()
            .all(|answer| answer.support < 0.5 && !answer.is_supported())
    );
    assert!(checked[2].refusal && !is_refusal("The lake does not contain salt."));
}

#[test]
fn a_question_in_the_source_is_read_with_its_reply() {
    let source = "Can I heat milk?\nNo. It burns.\n\nWhen does the help desk close?\nAt 17:30.";
    let pairs = [
        "You cannot heat milk.",
        "The help desk closes at 5:30 pm.",
        "The help desk closes at 5:30 am.",
    ]
    .map(|answer| (source, answer));
    let checked = SupportScorer::lexical().check_pairs(&pairs).unwrap();
    let verdicts: Vec<_> = checked
        .iter()
        .map(|answer| answer.sentences[0].verdict)
        .collect();
    assert_eq!(
        verdicts,
        [
            Verdict::Supported,
            Verdict::Supported,
            Verdict::Contradicted
        ]
    );
}

#[test]
fn a_quotation_needs_no_model() {
    let scorer = SupportScorer::on_demand(|| Err(kelm_lm::Error::model("not there")));
    assert!(
        scorer
            .check_pairs(&[(SOURCE, "Take 200 mg a day.")])
            .unwrap()[0]
            .is_supported()
    );
    assert!(
        scorer
            .check_pairs(&[(SOURCE, "Take it daily.")])
            .unwrap_err()
            .to_string()
            .contains("not there")
    );
}

#[test]
fn lists_and_wrapped_lines_are_split_as_a_reader_would() {
    let text = "# Trip\nJ. Smith flew to the U.S. Embassy and\nwaited. Take vitamin D. Bring:\n- a hat\n2. Boots";
    let sentences: Vec<_> = split_sentences(text)
        .into_iter()
        .map(|range| &text[range])
        .collect();
    assert_eq!(
        sentences,
        [
            "Trip",
            "J. Smith flew to the U.S. Embassy and\nwaited.",
            "Take vitamin D.",
            "Bring:",
            "a hat",
            "Boots"
        ]
    );
}

#[cfg(feature = "bert")]
#[test]
fn the_default_model_accepts_paraphrase_and_catches_nine_changes_in_ten() {
    let rows: Vec<serde_json::Value> = include_str!("changed_answers.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let scorer = SupportScorer::load_default().unwrap();
    let supported = |fields: &[&str]| {
        let pairs = rows.iter().flat_map(|row| {
            fields.iter().map(|field| {
                (
                    row["source"].as_str().unwrap(),
                    row[field].as_str().unwrap(),
                )
            })
        });
        let checked = scorer.check_pairs(&pairs.collect::<Vec<_>>()).unwrap();
        checked
            .iter()
            .filter(|answer| answer.is_supported())
            .count() as f64
            / checked.len() as f64
    };
    assert!(supported(&["true"]) >= 0.85);
    assert!(supported(&["number", "name", "negation"]) <= 0.1);
}

/// Reads a text such as "3 4" as a vector.
struct Coordinates;

impl Model for Coordinates {
    fn identity(&self) -> &str {
        "coordinates"
    }
    fn window(&self) -> usize {
        2
    }
    fn count_pieces(&self, _: &str) -> kelm_lm::Result<usize> {
        Ok(2)
    }
}

impl Embedder for Coordinates {
    fn embed(&self, texts: &[&str]) -> kelm_lm::Result<Array2<f32>> {
        Ok(Array2::from_shape_fn((texts.len(), 2), |(row, column)| {
            texts[row].split(' ').nth(column).unwrap().parse().unwrap()
        }))
    }
}

#[test]
fn the_index_is_the_mean_of_its_terms_in_each_form() {
    let index = HallucinationIndex::new(Arc::new(Coordinates));
    let case = Case::new("3 4")
        .with_question("3 0")
        .with_reference("-1 0")
        .with_reference("0 4");
    let forms = index.measure(std::slice::from_ref(&case)).unwrap()[0];
    let found = [forms.cosine, forms.dot, forms.euclidean].map(|terms| {
        [
            terms.contextual_similarity,
            terms.factual_accuracy,
            terms.hallucination_index,
        ]
    });
    let error = Array2::from(found.to_vec())
        - array![[60.0, 80.0, 70.0], [9.0, 16.0, 12.5], [4.0, 3.0, 3.5]];
    assert!(error.iter().all(|error| error.abs() < 1e-9), "{found:?}");
    assert!(index.score(&[Case::new("3 4")]).is_err());
    // The paper's tables 2 to 4.
    assert!((IndexTerms::new(68.4832, 89.4618).hallucination_index - 78.9725).abs() < 1e-9);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn ranges_and_scores_hold_for_any_text(texts in prop::array::uniform2("(not|Ann|\\?|pm|É|語|it|lake|one|U.S|n’t|1|000|£|m|about|\\[1\\]|[-.,:'\n]| | |\\. ){0,40}")) {
        let [source, answer] = &texts;
        for sentence in &SupportScorer::lexical().check_pairs(&[(source, answer)]).unwrap()[0].sentences {
            prop_assert_eq!(&answer[sentence.range.clone()], &sentence.text);
            prop_assert!((0.0..=1.0).contains(&sentence.support));
            prop_assert_eq!(sentence.support >= 0.5, sentence.verdict == Verdict::Supported);
            prop_assert!(sentence.evidence.iter().all(|found| source[found.range.clone()] == found.text));
        }
    }
}
