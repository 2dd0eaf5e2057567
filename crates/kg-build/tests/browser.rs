//! The page in a real browser.

use std::process::Command;

use kg_build::Format;
use serde_json::{Value, json};

use crate::{BUILDER, HOSTILE, samples, with_hostile_text, written};

#[test]
#[ignore = "needs Chromium, on PATH or in KELM_CHROMIUM; run `cargo xtask test --services`"]
fn service_the_page_searches_zooms_and_shows_sources_on_a_click() {
    let graph = with_hostile_text(BUILDER.build(&samples()).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("graph.html");
    let script = concat!("<script>", include_str!("browser.js"), "</script></body>");
    std::fs::write(
        &page,
        written(&graph, Format::Html).replace("</body>", script),
    )
    .unwrap();

    // Chromium will not start its sandbox as root.
    let is_root = Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    let output = Command::new(std::env::var_os("KELM_CHROMIUM").unwrap_or("chromium".into()))
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
        ])
        .args([
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1300,800",
            "--virtual-time-budget=20000",
            "--dump-dom",
        ])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(format!("file://{}", page.display()))
        .output()
        .unwrap_or_else(|cause| panic!("cannot start Chromium: {cause}"));
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom
        .split("<pre id=\"seen\">")
        .nth(1)
        .and_then(|rest| rest.split("</pre>").next());
    let seen = seen.unwrap_or_else(|| {
        panic!(
            "the script did not finish: {}",
            String::from_utf8_lossy(&output.stderr)
        )
    });
    let seen: Value =
        serde_json::from_str(&percent_encoding::percent_decode_str(seen).decode_utf8_lossy())
            .unwrap();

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
