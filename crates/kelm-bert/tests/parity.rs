//! Every head against transformers and sentence-transformers.

use std::path::Path;

use kelm_bert::{AnswerFinder, Cloze, Embedder, NextSentence, Pair, PairClassifier, Precision};
use ndarray::Array2;

use crate::models::{self, Case, Reference, greatest_difference, load};

fn difference(reference: &Reference, case: &Case, model: &Path, precision: Precision) -> f32 {
    let bert = load(model, precision).cutting_long_text();
    let pairs: Vec<Pair> = reference
        .pairs
        .iter()
        .map(|(a, b)| Pair::new(a, b))
        .collect();
    let column = |values: Vec<f32>| Array2::from_shape_vec((values.len(), 1), values).unwrap();
    let found = match case.head.as_str() {
        "MaskedLM" => {
            let clozes = reference
                .clozes
                .iter()
                .map(|(text, context)| Cloze::new(text).with_context(context));
            bert.mask_logits(&clozes.collect::<Vec<_>>()).unwrap()
        }
        "NextSentencePrediction" => column(bert.follows(&pairs).unwrap()),
        "SequenceClassification" => bert.classify(&pairs).unwrap(),
        "QuestionAnswering" => column(
            bert.find_answers(&pairs, 1)
                .unwrap()
                .iter()
                .map(|spans| spans[0].logit)
                .collect(),
        ),
        _ => bert
            .embed(
                &reference
                    .texts
                    .iter()
                    .map(String::as_str)
                    .collect::<Vec<_>>(),
            )
            .unwrap(),
    };
    let kept = found.slice(ndarray::s![.., ..;case.stride]);
    greatest_difference(kept, case.rows.iter().flatten())
}

fn check_hub_models(wanted: impl Fn(&str) -> bool) {
    let reference = models::hub();
    let cases: Vec<&Case> = reference
        .cases
        .iter()
        .filter(|case| wanted(&case.model))
        .collect();
    assert!(!cases.is_empty());
    for case in cases {
        let found = difference(&reference, case, case.model.as_ref(), Precision::Fp32);
        println!("{} {}: {found:e}", case.model, case.head);
        assert!(found < 1e-3, "{} {}: {found}", case.model, case.head);
    }
}

fn is_rarely_used(model: &str) -> bool {
    model.contains("large") || model.ends_with("bert-base-cased")
}

#[test]
fn published_models_match_in_fp32() {
    check_hub_models(|model| !is_rarely_used(model));
}

#[test]
#[ignore = "downloads 3 GB"]
fn large_and_cased_models_match_in_fp32() {
    check_hub_models(is_rarely_used);
}

#[test]
fn every_family_and_head_matches_in_every_precision() {
    let reference = models::tiny();
    for (number, case) in reference.cases.iter().enumerate() {
        let folder = case.folder();
        for (precision, tolerance) in [
            (Precision::Fp32, 1e-4),
            (Precision::Bf16, 0.05),
            (Precision::Auto, 0.15),
        ] {
            let found = difference(&reference, case, folder.path(), precision);
            assert!(
                found < tolerance,
                "case {number}, {} {} in {precision}: {found}",
                case.model,
                case.head
            );
        }
    }
}

#[test]
fn old_tensor_names_load() {
    let case = models::tiny_bert("MaskedLM");
    let folder = case.folder_with(|name, _| {
        *name = name
            .replace("Norm.weight", "Norm.gamma")
            .replace("Norm.bias", "Norm.beta");
    });
    assert!(difference(&models::tiny(), &case, folder.path(), Precision::Fp32) < 1e-4);
}
