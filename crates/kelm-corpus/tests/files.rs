//! Folders, ids, plain text and Markdown.

use std::ops::ControlFlow;

use kelm_corpus::{Corpus, Document, Documents, Progress, SkipReason};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::folder::*;

#[test]
fn a_folder_gives_ids_by_path_and_lists_what_it_skips() {
    let folder = Folder::new();
    folder.write("b/Notes.TXT.gz", "Ceres is round.");
    folder.write("a.md.bz2", "Vesta is not.");
    folder.write(".git/config", "x");
    folder.write("blank.txt", " \n");
    folder.write("data.txt", b"\x7FELF\0\x01");
    folder.write("labels.jsonl", "{\"label\": 1}\n");
    folder.write("photo.png", b"\x89PNG");
    let corpus = folder.read();
    assert_eq!(ids(&corpus.documents), ["a.md.bz2", "b/Notes.TXT.gz"]);
    let reasons: Vec<_> = corpus.skipped.iter().map(|s| s.reason.clone()).collect();
    let png = SkipReason::Unsupported(".png".into());
    assert_eq!(
        reasons,
        [
            SkipReason::Hidden,
            SkipReason::Empty,
            SkipReason::NotText,
            SkipReason::NoTextField,
            png
        ]
    );
    assert_eq!(corpus.skipped_notes().len(), 5);
}

#[test]
fn names_grow_until_they_differ_and_a_file_is_read_once() {
    let folder = Folder::new();
    let first = folder.write("one/readme.md", "A.");
    folder.write("two/readme.md", "B.");
    folder.write("two/other.md", "C.");
    let inputs = [
        folder.path().join("one"),
        folder.path().join("one/../two"),
        first,
    ];
    let corpus = Corpus::read(inputs).unwrap();
    assert_eq!(
        ids(&corpus.documents),
        ["one/readme.md", "other.md", "two/readme.md"]
    );
}

#[test]
fn bad_inputs_get_one_message() {
    let message = error("model.bin", b"\0\x01\x02");
    assert!(message.contains("model.bin: it is binary"), "{message}");
    let folder = Folder::new();
    let empty = Corpus::read([folder.path()]).unwrap_err().to_string();
    assert!(empty.starts_with("no documents in"), "{empty}");
    let missing = Corpus::read([folder.path().join("absent")])
        .unwrap_err()
        .to_string();
    assert!(missing.contains("absent"), "{missing}");
}

#[cfg(not(feature = "formats"))]
#[test]
fn heavy_formats_name_their_feature() {
    assert!(error("a.pdf", "%PDF-1.4").contains("feature `formats`"));
}

#[test]
fn text_reads_alike_however_it_is_saved() {
    let text = "Ceres is round.\nIt is icy.\n\n== Orbit ==\n\nIt takes 4.6 years.\n";
    let clean = read("a.txt", text);
    assert_eq!(
        paragraphs(&clean[0]),
        ["Ceres is round.\nIt is icy.", "It takes 4.6 years."]
    );
    assert_eq!(heading_of(&clean[0], "Ceres"), None);
    assert_eq!(heading_of(&clean[0], "4.6").unwrap(), "Orbit");
    assert_eq!(read("a.txt", text.replace('\n', "\r\n")), clean);
    assert_eq!(read("a.txt", text.replace('\n', "\r")), clean);
    assert_eq!(read("a.txt", format!("\u{FEFF}{text}")), clean);
    assert_eq!(read("a.txt", utf16(text)), clean);
}

#[test]
fn markdown_becomes_prose_with_its_front_matter() {
    let source = "---\nteam: sky\nyear: 2015\ntags: [a, b]\naliases: [1 Ceres]\n---\n# Ceres\n\n\
        It is *round* and [icy](http://x.example)![photo](a.png),\nat 9×10<sup>20</sup> kg.~~ It is flat.~~\n\n\
        - one\n  - two\n\n## Data\n\n| Body | Radius |\n|---|---|\n| Ceres | 470 km |\n\n\
        <div><!-- a < b -->Tom &amp; Ann<script>x()</script></div>\n\n```\nlet a = 1;\n```\n";
    let document = read("a.md", source.replace(".~~ It", ". ~~It")).remove(0);
    assert_eq!(document.title.as_deref(), Some("Ceres"));
    assert_eq!(
        json!(document.metadata),
        json!({"team": "sky", "year": 2015, "tags": ["a", "b"]})
    );
    assert_eq!(document.aliases, ["1 Ceres"]);
    let expected = [
        "It is round and icy, at 9×10²⁰ kg.",
        "one",
        "two",
        "Body: Ceres; Radius: 470 km",
        "Tom & Ann",
        "let a = 1;",
    ];
    assert_eq!(paragraphs(&document), expected);
    assert_eq!(heading_of(&document, "470").unwrap(), "Data");
}

#[test]
fn text_between_two_rules_is_not_front_matter() {
    let document = read("a.md", "---\n\nCeres is round.\n\n---\n\nVesta is not.").remove(0);
    assert_eq!(paragraphs(&document), ["Ceres is round.", "Vesta is not."]);
}

#[test]
fn reading_can_be_cancelled() {
    let folder = Folder::new();
    folder.write("a.txt", "A.");
    let stop = Progress::new(|_| ControlFlow::Break(()));
    let documents = Documents::open([folder.path()])
        .unwrap()
        .with_progress(stop);
    let messages: Vec<_> = documents.map(|d| d.unwrap_err().to_string()).collect();
    assert_eq!(messages, ["cancelled"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn paragraphs_and_headings_cover_all_the_text(text in "(== é ==|[aé=. \n\r\u{A0}]){0,40}") {
        let document = Document::new("d", text.clone());
        check_ranges(&document);
        let headings = document.sections.iter().filter_map(|s| s.heading_range.clone());
        let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        let covered: usize = document.paragraphs().chain(headings).map(|r| visible(&text[r])).sum();
        prop_assert_eq!(covered, visible(&text));
    }
}
