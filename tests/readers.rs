//! The readers on what the fuzzer starts from and has found, and on input past their limits.

#[path = "../fuzz/src/readers.rs"]
mod readers;

use std::process::Command;
use std::{env, fs};

use anyhow::Result;

#[test]
fn seeds_are_read_and_findings_break_nothing() -> Result<()> {
    let mut seeds = 0;
    for folder in fs::read_dir("fuzz/inputs")?.flatten() {
        let name = folder.file_name().to_string_lossy().into_owned();
        for file in fs::read_dir(folder.path())?.flatten() {
            let result = readers::read(&name, &fs::read(file.path())?);
            if file.file_name().to_string_lossy().starts_with("seed") {
                assert!(result.is_ok(), "{:?}: {result:?}", file.path());
                seeds += 1;
            }
        }
    }
    assert!(seeds > 30);
    Ok(())
}

/// Each reader's name, an input past its limit, and words of the refusal.
fn excesses() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let nested = |head: &str, open: &str| (head.to_owned() + &open.repeat(1_000_000)).into_bytes();
    let rdf = "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns='urn:a:'>";
    let entities: String = (1..12)
        .map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10)))
        .collect();
    let laughs = format!(
        "<?xml version='1.0'?><!DOCTYPE rdf:RDF [<!ENTITY e0 'ha'>{entities}]>{rdf}<a><b>&e11;</b></a></rdf:RDF>"
    );
    let folder = tempfile::tempdir().unwrap();
    let megabyte = folder.path().join("megabyte.gz");
    kelm_io::write_atomic(&megabyte, |out| out.write_all(&[b'a'; 1 << 20])).unwrap();
    let ten_gigabytes = || fs::read(&megabyte).unwrap().repeat(10_000);
    vec![
        ("document-txt.gz", ten_gigabytes(), "256 MiB"),
        ("document-jsonl.gz", ten_gigabytes(), "256 MiB"),
        ("document-csv.gz", ten_gigabytes(), "256 MiB"),
        ("document-xml.gz", ten_gigabytes(), "256 MiB"),
        ("document-pdf.gz", ten_gigabytes(), "1 GiB"),
        ("ontology-ttl.gz", ten_gigabytes(), "maximal size"),
        ("ontology-csv.gz", ten_gigabytes(), "256 MiB"),
        ("mappings-tsv.gz", ten_gigabytes(), "256 MiB"),
        ("graph-tsv.gz", ten_gigabytes(), "256 MiB"),
        ("qrels-tsv.gz", ten_gigabytes(), "256 MiB"),
        (
            "document-jsonl",
            nested("{\"text\": \"a\", \"b\": ", "["),
            "recursion",
        ),
        ("document-xml", nested("<Document>", "<a>"), "deep"),
        ("document-html", nested("", "<div>"), "deep"),
        (
            "word-docx",
            nested("<document><body>", "<tbl><tr><tc>"),
            "deep",
        ),
        // RDF may nest to any depth.
        ("ontology-owl", nested(rdf, "<a><b>"), "cut off"),
        ("ontology-owl", laughs.into(), "entit"),
        (
            "ontology-owx",
            nested("<Ontology xmlns='urn:a'>", "<ObjectComplementOf>"),
            "deep",
        ),
        (
            "ontology-ofn",
            nested("Ontology(", "ObjectComplementOf("),
            "deep",
        ),
    ]
}

#[test]
fn input_past_a_limit_is_refused_under_a_cap_on_memory_and_time() -> Result<()> {
    const CAPPED: &str = "KELM_TEST_CAPPED";
    if env::var_os(CAPPED).is_none() {
        let mut capped = Command::new("sh");
        capped
            .args(["-c", "ulimit -d 2600000; ulimit -t 60; exec \"$@\"", "sh"])
            .arg(env::current_exe()?);
        assert!(
            capped
                .args(["input_past_a_limit", "--nocapture"])
                .env(CAPPED, "1")
                .status()?
                .success()
        );
        return Ok(());
    }
    let mut missed = Vec::new();
    for (name, input, words) in excesses() {
        let refusal = readers::read(name, &input)
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default();
        if !refusal.contains(words) {
            missed.push(format!("{name}: {refusal:.300}"));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
    Ok(())
}
