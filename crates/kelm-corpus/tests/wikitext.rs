//! Wikitext to prose.

use kelm_corpus::Document;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::folder::*;

fn page(wikitext: &str) -> Document {
    let document = Document::from_wikitext("Ceres", wikitext);
    check_ranges(&document);
    document
}

fn gaps(document: &Document) -> Vec<&str> {
    document
        .gaps
        .iter()
        .map(|gap| &document.text[gap.clone()])
        .collect()
}

#[test]
fn markup_goes_and_values_stay() {
    for (wikitext, prose) in [
        (
            "At {{convert|940|km|mi|0}}, it is wide.",
            "At 940 kilometres, it is wide.",
        ),
        (
            "{{cvt|2|to|5|m|sp=us}} or {{convert|6|ft|4|in|cm|0}}",
            "2 to 5 meters or 6 feet 4 inches",
        ),
        (
            "a {{convert|1.5|mi|adj=on}} road at {{convert|-38|C|F}}",
            "a 1.5-mile road at -38 °C",
        ),
        (
            "{{convert|3|e6acre}}, {{convert|9|km/s}}, {{convert|4|MW}}",
            "3 million acres, 9 kilometres per second, 4 MW",
        ),
        (
            "{{val|9.39|0.01|e=20|u=kg}} and {{formatnum:{{nowrap|12000}}}}",
            "9.39±0.01×10²⁰ kg and 12000",
        ),
        (
            "{{As of|2015|3}}, {{frac|1|1|2}} of {{chem|H|3|O|+}}",
            "As of March 2015, 1 1/2 of H3O⁺",
        ),
        (
            "'''Ceres''' ({{IPAc-en|s|ɪər}}; {{lang-it|Cerere}}) is",
            "Ceres (Cerere) is",
        ),
        (
            "''Dawn'''s goal ({{respell|SEER}}), {{PAGENAME}}",
            "Dawn's goal, Ceres",
        ),
        (
            "Icy.<ref name=a>{{cite|x}}</ref><ref name=b/>{{when|date=May 2020}} Cold<!-- x -->.",
            "Icy. Cold.",
        ),
        (
            "{{Planet facts\n| mass = {{x}}\n}}\n[[File:A.jpg|thumb|A [[b]] [http://c d]]]\nRound.",
            "Round.",
        ),
        (
            "[https://x.example The site] says 5&nbsp;km &lt; 6<br/>km __NOTOC__",
            "The site says 5 km < 6 km",
        ),
        (
            "<nowiki>[[a]] ''b''</nowiki> is <math>E = mc^2 + \\frac{\\pi}{2}</math>",
            "[[a]] ''b'' is E = mc² + π/2",
        ),
    ] {
        let document = page(wikitext);
        assert_eq!(document.text, prose);
        assert_eq!(gaps(&document), [""; 0], "{wikitext}");
    }
}

#[test]
fn only_the_sentence_that_lost_something_is_a_gap() {
    let document =
        page("It is round. Dr. Lee paid {{Inflation|US|5}} in the U.S. Then he left. It is cold.");
    assert_eq!(gaps(&document), ["Dr. Lee paid in the U.S. Then he left."]);
    assert!(document.overlaps_gap(13..15) && !document.overlaps_gap(0..12));
    let formula = page("It is round. Its area is\n:<math>\\oint x</math>\nIt is cold.");
    assert_eq!(gaps(&formula), ["Its area is"]);
    assert_eq!(gaps(&page("It is\n{{size}}\nwide.")), ["It is wide."]);
    assert_eq!(
        gaps(&page("It is {{convert|9|km|disp=number}} mi wide.")).len(),
        1
    );
}

#[test]
fn links_keep_their_anchors_and_targets() {
    let document = page(
        "A [[dwarf_planet#Size|''dwarf'' body]] of [[asteroid]]s, [[wikt:belt|belt]].\n[[Category:Dwarf planets|C]]\n[[de:Ceres]]",
    );
    assert_eq!(document.text, "A dwarf body of asteroids, belt.");
    let links: Vec<_> = (document.links.iter())
        .map(|link| (&document.text[link.anchor.clone()], &*link.target))
        .collect();
    assert_eq!(
        links,
        [("dwarf body", "Dwarf planet"), ("asteroids", "Asteroid")]
    );
    assert_eq!(document.metadata["categories"], json!(["Dwarf planets"]));
}

#[test]
fn blocks_are_paragraphs() {
    let document = page(
        "One\nline.\n== Belt ==\n=== Bodies ===\n* Ceres\n** Vesta\n{| class=\"wikitable\"\n\
        ! rowspan=2 | Belt !! colspan=2 | Size\n|-\n! km !! mi\n|-\n| rowspan=\"2\" | Main || 940 || 580\n|-\n| 525\n| 326\n|}\n\
        == Notes ==\n{{reflist}}\n== See also ==\n* [[Pallas]]",
    );
    let rows = [
        "Belt: Main; Size km: 940; Size mi: 580",
        "Belt: Main; Size km: 525; Size mi: 326",
    ];
    assert_eq!(
        paragraphs(&document),
        ["One line.", "Ceres", "Vesta", rows[0], rows[1]]
    );
    assert_eq!(document.sections.len(), 2);
    assert_eq!(heading_of(&document, "Vesta").unwrap(), "Bodies");
}

#[test]
fn brackets_that_never_close_do_not_take_the_rest_of_the_page() {
    for opening in ["{{a|[[", "<ref>", "[http://", "&", "<sup>", "{{{"] {
        let document = page(&format!("{}\n\nIt is round.", opening.repeat(20_000)));
        assert!(document.text.ends_with("It is round."), "{opening}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_markup_gives_valid_ranges(pieces in prop::collection::vec(prop::sample::select(vec![
        "{{", "}}", "{{{", "[[", "]]", "[", "]", "|", "=", "==", "\n", "\n*", "\n{|", "\n|}", "\n|-", "\n!", "''", "'''s ", "(", ")", ",", ". ", " ",
        "é", "Word", "5", "{{x}}", "{{sfn}}", "[[é]]", "convert", "val", "lang", "IPAc-en", "File:", "<ref>", "</ref>", "<sup>", "</sup>", "<p>",
        "<math>", "</math>", "\\frac", "\\é", "^", "&amp;", "&#xFDD1;", "\u{F0000}", "\u{AD}", "[http://é ", "__", "rowspan=2",
    ]), 0..30)) {
        let document = page(&pieces.concat());
        let is_mark = |c| matches!(c, '\u{FDD0}'..='\u{FDEF}' | '\u{F0000}'..);
        prop_assert!(!document.text.contains(is_mark));
    }
}
