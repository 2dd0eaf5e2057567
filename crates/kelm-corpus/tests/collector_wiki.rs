//! The collector against a real MediaWiki. Each test makes pages of its own.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use kelm_corpus::{Collector, CollectorOptions, Error, Progress, Value};

use crate::folder::*;

fn options() -> CollectorOptions {
    CollectorOptions {
        api: std::env::var("KELM_TEST_MEDIAWIKI").expect("`cargo xtask test --services` sets it"),
        contact: "tests@kelm.example".into(),
        interval: 0.0,
        ..CollectorOptions::default()
    }
}

fn collector() -> Collector {
    Collector::new(options()).unwrap()
}

/// Saves a page and returns its revision.
fn edit(title: &str, text: &str) -> Value {
    let form = [
        ("action", "edit"),
        ("format", "json"),
        ("token", "+\\"),
        ("title", title),
        ("text", text),
    ];
    let reply: Value = ureq::post(options().api)
        .send_form(form)
        .unwrap()
        .body_mut()
        .read_json()
        .unwrap();
    assert_eq!(reply["edit"]["result"], "Success", "{reply}");
    reply["edit"]["newrevid"].clone()
}

#[test]
#[ignore = "needs MediaWiki: cargo xtask test --services"]
fn service_walks_a_category_tree_in_small_batches() {
    let revision = edit(
        "Ceres",
        "Ceres is a [[planet]] {{convert|940|km}} wide.<ref>x</ref> [[Category:Belt & ring]] [[Category:Inner]]",
    );
    edit("Pallas", "Pallas is tilted. [[Category:Belt & ring]]");
    edit("Vesta", "Vesta is bright. [[Category:Inner]]");
    edit("Help:Belt", "Not an article. [[Category:Belt & ring]]");
    edit("1 Ceres", "#REDIRECT [[Ceres]] [[Category:Belt & ring]]");
    edit("Cerere", "#REDIRECT [[Ceres]]");
    edit("A899 OF", "#REDIRECT [[Ceres]]");
    edit("Occator", "#REDIRECT [[Ceres#Craters]]");
    edit("Category:Inner", "[[Category:Belt & ring]]");
    edit("Category:Belt & ring", "[[Category:Inner]]");
    let collect = |name, limit, depth| {
        let folder = Folder::new();
        let options = CollectorOptions {
            batch_size: 2,
            depth,
            ..options()
        };
        Collector::new(options)
            .unwrap()
            .category(name, limit, folder.path().join("out.jsonl"))
            .unwrap();
        folder.read().documents
    };
    let documents = collect("belt_& ring", 10, None);
    assert_eq!(ids(&documents), ["Ceres", "Pallas", "Vesta"]);
    assert_eq!(documents[0].text, "Ceres is a planet 940 kilometres wide.");
    assert_eq!(documents[0].aliases, ["1 Ceres", "A899 OF", "Cerere"]);
    assert_eq!(documents[0].links[0].target, "Planet");
    assert_eq!(documents[0].metadata["revision_id"], revision);
    assert_eq!(collect("Category:Belt & ring", 2, None), documents[..2]);
    assert_eq!(collect("Belt & ring", 10, Some(0)), documents[..2]);
}

#[test]
#[ignore = "needs MediaWiki: cargo xtask test --services"]
fn service_resumes_and_fetches_only_what_changed() {
    for moon in ["Callisto", "Europa", "Io"] {
        edit(moon, &format!("{moon} is a moon. [[Category:Moons]]"));
    }
    let folder = Folder::new();
    let out = folder.path().join("moons.jsonl.gz");
    let stop = Progress::new(|step| {
        if step.done < 2 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    let mut interrupted = Collector::new(CollectorOptions {
        batch_size: 2,
        ..options()
    })
    .unwrap()
    .with_progress(stop);
    assert_eq!(
        interrupted
            .category("Moons", 10, &out)
            .unwrap_err()
            .to_string(),
        "cancelled"
    );
    assert_eq!(ids(&folder.read().documents), ["Callisto", "Europa"]);

    edit("Europa", "Europa is icy. [[Category:Moons]]");
    let resumed = collector().category("Moons", 10, &out).unwrap();
    assert_eq!(
        (resumed.unchanged, resumed.fetched, resumed.total),
        (1, 2, 3)
    );
    assert_eq!(folder.read().documents[1].text, "Europa is icy.");
}

#[test]
#[ignore = "needs MediaWiki: cargo xtask test --services"]
fn service_names_missing_pages_and_keeps_the_others() {
    edit("Comète Halley", "Halley returns.");
    edit("1P", "#REDIRECT [[Comète Halley]]");
    edit("Halley", "#REDIRECT [[1P]]");
    edit("Loop A", "#REDIRECT [[Loop B]]");
    edit("Loop B", "#REDIRECT [[Loop A]]");
    // More than one request may name.
    let absent: Vec<String> = (0..55).map(|n| format!("Absent {n}")).collect();
    let wrong = ["Loop A", "A|B", "A[B"];
    let missing: Vec<&str> = wrong
        .into_iter()
        .chain(absent.iter().map(String::as_str))
        .collect();
    let folder = Folder::new();
    let titles = [&["halley", "come\u{300}te_Halley"], &missing[..]].concat();
    match collector().titles(titles, folder.path().join("out.jsonl")) {
        Err(Error::MissingPages { titles, .. }) => assert_eq!(titles, missing),
        other => panic!("{other:?}"),
    }
    assert_eq!(ids(&folder.read().documents), ["Comète Halley"]);
}

#[test]
#[ignore = "needs MediaWiki: cargo xtask test --services"]
fn service_refuses_wrong_categories_addresses_and_files() {
    let folder = Folder::new();
    let out = folder.path().join("out.jsonl");
    for name in ["No such", "A|B", ""] {
        let message = collector().category(name, 5, &out).unwrap_err().to_string();
        assert!(
            message.contains(&format!("has no category {name:?}")),
            "{message}"
        );
    }
    edit("Category:Void", "Nothing here.");
    assert!(matches!(
        collector().category("Void", 5, &out),
        Err(Error::EmptyCategory { .. })
    ));
    let page = CollectorOptions {
        api: options().api.replace("api.php", "absent.php"),
        ..options()
    };
    let message = Collector::new(page)
        .unwrap()
        .category("Void", 5, &out)
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("give the address of the wiki's api.php"),
        "{message}"
    );
    assert!(!out.exists());

    let notes = folder.write("notes.jsonl", r#"{"id": "a", "text": "Mine."}"#);
    assert!(matches!(
        collector().titles(["Main Page"], &notes),
        Err(Error::ForeignOutput { .. })
    ));
    assert_eq!(folder.read().documents[0].text, "Mine.");
}

#[test]
#[ignore = "needs MediaWiki: cargo xtask test --services"]
fn service_waits_while_the_database_lags() {
    let lagging = CollectorOptions {
        max_lag: -2,
        retries: 1,
        ..options()
    };
    let (folder, start) = (Folder::new(), Instant::now());
    let error = Collector::new(lagging)
        .unwrap()
        .titles(["Main Page"], folder.path().join("out.jsonl"))
        .unwrap_err();
    assert!(error.to_string().contains("database lags"), "{error}");
    assert!(
        start.elapsed() >= Duration::from_secs(5),
        "Retry-After asks for 5 s"
    );
}
