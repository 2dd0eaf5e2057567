use std::sync::Arc;

use svo_extract::{
    Argument, ClauseExtractor, Doc, Extractor, Phrase, PlainSvo, Relation, Spans, Triple,
};

use crate::{PARSER, extract, lines, parse};

#[test]
fn the_plain_rule_takes_only_subject_verb_and_direct_object() {
    let doc = parse(
        "The old space probe took two pictures of Mars. Mars is red. It was seen by the probe.",
    );
    let triples = PlainSvo.extract(&doc);
    assert_eq!(
        lines(&triples, Spans::Compact),
        ["space probe | took | pictures"]
    );
    assert_eq!(
        lines(&triples, Spans::Full),
        ["The old space probe | took | two pictures of Mars"]
    );
}

/// Reads every document as three words.
struct ThreeWords;

impl Extractor for ThreeWords {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        let phrase = |index| Phrase::new(doc.token(index).text(), doc.token(index).range());
        let relation = Relation {
            surface: phrase(1),
            normalised: doc.token(1).lemma().into(),
        };
        vec![Triple::new(
            0..doc.text().len(),
            Argument::new(0, phrase(0)),
            relation,
            Argument::new(2, phrase(2)),
        )]
    }
}

#[test]
fn an_outside_extractor_works_through_pointers() {
    let shared: Arc<dyn Extractor> = Arc::new(Box::new(&ThreeWords));
    assert_eq!(
        lines(
            &Extractor::extract(&shared, &parse("Io orbits Jupiter")),
            Spans::Full
        ),
        ["Io | orbits | Jupiter"]
    );
}

const TEXT: &str = "Hall, an American astronomer, said that Mars may have two moons in low orbits.";

#[test]
fn triples_survive_json() {
    let triples = extract(TEXT);
    assert!(
        triples
            .iter()
            .any(|triple| triple.modality.source.is_some())
    );
    assert_eq!(
        serde_json::from_str::<Vec<Triple>>(&serde_json::to_string(&triples).unwrap()).unwrap(),
        triples
    );
}

#[test]
fn named_entities_change_nothing() {
    let doc = PARSER.clone().with_entities(false).parse(TEXT).unwrap();
    assert_eq!(ClauseExtractor::new().extract(&doc), extract(TEXT));
}
