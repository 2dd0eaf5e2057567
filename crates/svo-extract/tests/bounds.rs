use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use svo_extract::{ClauseExtractor, Extractor, Phrase, PlainSvo, Spans, Triple};

use crate::{extract, find, parse};

fn extractors() -> [Box<dyn Extractor>; 3] {
    let all = |spans| Box::new(ClauseExtractor::for_spans(spans).with_min_confidence(0.0));
    [all(Spans::Compact), all(Spans::Full), Box::new(PlainSvo)]
}

fn phrases(triple: &Triple) -> Vec<&Phrase> {
    let (subject, object) = (&triple.subject, &triple.object);
    let mut phrases = vec![
        &subject.compact,
        &subject.full,
        &triple.relation.surface,
        &object.compact,
        &object.full,
    ];
    phrases.extend(triple.qualifiers.iter().map(|qualifier| &qualifier.phrase));
    phrases.extend(&triple.modality.source);
    phrases
}

/// Checks that every phrase is made of the words at its ranges, and of implied ones.
fn assert_grounded(text: &str, triple: &Triple) {
    assert!((0.0..=1.0).contains(&triple.confidence));
    for phrase in phrases(triple) {
        let mut rest = phrase.text.as_str();
        let mut implied = String::new();
        for range in &phrase.ranges {
            assert!(triple.sentence.start <= range.start && range.end <= triple.sentence.end);
            let piece = text[range.clone()]
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            let (before, after) = rest
                .split_once(&piece)
                .unwrap_or_else(|| panic!("{piece:?} is not in {phrase:?}"));
            implied += before;
            rest = after;
        }
        assert!(
            implied.len() + rest.len() <= phrase.ranges.len() + 12,
            "{phrase:?} in {text:?}"
        );
    }
}

const PIECES: [&str; 44] = [
    "the moon",
    "Saturn",
    "a café",
    "Zoë's ship",
    "it",
    "no rings",
    "3.5 km",
    "1801",
    "stars",
    "is",
    "has",
    "orbits",
    "was found",
    "said that",
    "wants to see",
    "may",
    "not",
    "moving",
    "red",
    "larger than",
    "of",
    "in",
    "by",
    "such as",
    "and",
    "or",
    "but",
    "which",
    "whose",
    "that",
    "if",
    "where",
    ",",
    ",",
    ".",
    "(",
    ")",
    "\"",
    "well-known",
    "—",
    ";",
    "\n",
    "\n\n",
    "百武",
];

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_phrases_that_stand_at_their_ranges(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..30)) {
        let text = format!("The probe found {}", pieces.join(" "));
        let doc = parse(&text);
        for triple in extractors().iter().flat_map(|extractor| extractor.extract(&doc)) {
            assert_grounded(&text, &triple);
            prop_assert!(triple.subject.head < doc.len() && triple.object.head < doc.len());
        }
    }
}

#[test]
fn phrases_keep_the_spacing_of_the_source() {
    find(
        "The well-known firm did n't pay $ 5 million .",
        "The well-known firm | did n't pay | $ 5 million",
    );
    let text = "The firm paid the\nworkers' wages.";
    let triple = find(text, "The firm | paid | the workers' wages");
    assert_eq!(
        &text[triple.object.compact.extent().unwrap()],
        "the\nworkers' wages"
    );
    assert_eq!(extract(""), []);
    assert_eq!(extract(" \n\n\t"), []);
}

#[test]
fn output_grows_no_faster_than_a_sentence_without_end() {
    for (opening, piece) in [
        ("The box holds ", "nails, screws, "),
        ("This is ", "the cat that chased the rat that ate "),
        ("He saw ", "the top of the side of "),
        ("She said ", "that he said that they think "),
        (
            "Ann, Bob and Eve ",
            "bought and sold ships, boats and rafts in Rome, Oslo and Bern and ",
        ),
        ("It is ", "(a moon (a rock "),
    ] {
        let sizes = [500, 2000].map(|repeats| {
            let doc = parse(&format!("{opening}{}gold.", piece.repeat(repeats)));
            let triples: Vec<_> = extractors()
                .iter()
                .flat_map(|extractor| extractor.extract(&doc))
                .collect();
            triples
                .iter()
                .flat_map(phrases)
                .map(|phrase| phrase.text.len())
                .sum::<usize>()
        });
        assert!(sizes[1] <= 6 * sizes[0], "{piece}: {sizes:?}");
    }
}
