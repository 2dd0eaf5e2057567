//! Agreement with spaCy 3.8.21, whose output `peers/oracle_parse.py write` stores.

use kelm_parse::Token;
use serde_json::json;

use crate::{PARSER, texts};

fn reference_line(token: Token) -> String {
    let entity = token.entity_span().map_or("O".into(), |entity| {
        let place = if entity.token_range().start == token.index() {
            'B'
        } else {
            'I'
        };
        format!("{place}-{}", entity.kind())
    });
    format!(
        "{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{entity}",
        json!(token.text()),
        json!(token.lemma()),
        token.tag(),
        token.pos(),
        token.morph(),
        token.dep(),
        token.head().index(),
        token.sentence().token_range().start,
    )
}

#[test]
fn every_annotation_equals_spacys() {
    let mut texts = texts();
    texts.push(texts.join(" "));
    let references: Vec<_> = include_str!("data/parses.tsv").split("\n\n").collect();
    assert_eq!(references.len(), texts.len());
    for (doc, reference) in PARSER.parse_all(&texts).unwrap().iter().zip(references) {
        for (token, expected) in doc.tokens().zip(reference.lines()) {
            assert_eq!(reference_line(token), expected, "in {:?}", token.sentence());
        }
        assert_eq!(doc.len(), reference.lines().count());
    }
}

#[test]
fn awkward_words_split_as_in_spacy() {
    let words: Vec<_> = include_str!("data/words.txt").split_whitespace().collect();
    let splits: Vec<_> = include_str!("data/splits.txt").lines().collect();
    assert_eq!(words.len(), splits.len());
    for (doc, expected) in PARSER.parse_all(&words).unwrap().iter().zip(splits) {
        assert_eq!(
            doc.tokens().map(Token::text).collect::<Vec<_>>().join(" "),
            expected
        );
    }
}
