//! The review page in a real browser.

#[path = "../../../tests/chromium/mod.rs"]
mod chromium;

use onto_align::{Alignment, DefaultMatcher, Matcher};
use serde_json::json;

use crate::{pairs, samples, with_file};

const HOSTILE: &str = "</script><img src=x onerror=alert(1)>";

#[test]
#[ignore = "needs Chromium, on PATH or in KELM_CHROMIUM; run `cargo xtask test --services`"]
fn service_the_review_page_exports_decisions_that_the_next_run_keeps() {
    let [source, target] = samples();
    let mut alignment = DefaultMatcher::default().align(&source, &target).unwrap();
    alignment.mappings[0].source_label = HOSTILE.into();
    let page = with_file("review.html", "", |path| {
        alignment.write(&path, &source, &target).unwrap();
        std::fs::read_to_string(path).unwrap()
    });
    let seen = chromium::run(&page, include_str!("browser.js"));

    assert_eq!(
        [&seen["errors"], &seen["injected"], &seen["rejected"]],
        [&json!([]), &json!(0), &json!(["nausea"])]
    );
    let confidences: Vec<f64> = serde_json::from_value(seen["confidences"].clone()).unwrap();
    assert!(confidences.len() == alignment.mappings.len() && confidences.is_sorted());
    for expected in [
        HOSTILE,
        "Fewer than three bowel movements a week.",
        "Is a: Altered bowel habit",
    ] {
        assert!(
            seen["text"].as_str().unwrap().contains(expected),
            "{expected}"
        );
    }
    let decisions = with_file(
        "decisions.sssom.tsv",
        seen["exported"].as_str().unwrap(),
        Alignment::read,
    )
    .unwrap();
    let next = pairs(
        &DefaultMatcher::default()
            .with_known(decisions)
            .align(&source, &target)
            .unwrap(),
    );
    assert!(
        next.contains(&"dry cough=Chronic cough".into()) && !next.contains(&"nausea=Nausea".into()),
        "{next:?}"
    );
}
