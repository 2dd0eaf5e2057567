//! The page in a real browser.

#[path = "../../../tests/chromium/mod.rs"]
mod chromium;

use kg_build::Format;
use serde_json::json;

use crate::{BUILDER, HOSTILE, samples, with_hostile_text, written};

#[test]
#[ignore = "needs Chromium, on PATH or in KELM_CHROMIUM; run `cargo xtask test --services`"]
fn service_the_page_searches_zooms_and_shows_sources_on_a_click() {
    let graph = with_hostile_text(BUILDER.build(&samples()).unwrap());
    let seen = chromium::run(&written(&graph, Format::Html), include_str!("browser.js"));

    let text = |name: &str| seen[name].as_str().unwrap();
    assert_eq!(
        (&seen["errors"], &seen["zoomed"], &seen["injected"]),
        (&json!([]), &json!(true), &json!(0))
    );
    assert_eq!(text("byAlias"), "Jet Propulsion Laboratory");
    assert!(text("inCapitals").starts_with("Ole Rømer"));
    assert_eq!(text("clicked"), "Vesta");
    for expected in [
        "Heinrich Olbers discovered Vesta in 1807.",
        "Heinrich Olbers, a physician from Bremen, discovered",
        "vesta.md",
        "negated",
        HOSTILE,
    ] {
        assert!(text("facts").contains(expected), "{expected}");
    }
    let neighbours = graph.neighbours(graph.find("Vesta").unwrap().id());
    assert!(
        neighbours
            .iter()
            .any(|entity| entity.name() == text("neighbour")),
        "{seen}"
    );
    assert_eq!(
        (text("overview"), text("title")),
        ("Knowledge graph", "Knowledge graph")
    );
}
