//! What holds for the parse of any text.

use kelm_parse::{Doc, Error, Parser, Token};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{PARSER, texts};

fn assert_well_formed(doc: &Doc, text: &str) {
    assert_eq!(doc.text(), text);
    let mut done = 0;
    for token in doc.tokens() {
        assert!(matches!(&text[done..token.range().start], "" | " "));
        assert!(!token.text().is_empty() && !token.lemma().is_empty());
        assert_eq!(token.lower(), token.text().to_lowercase());
        assert!(token.children().all(|child| child.head() == token));
        assert!(token.children().map(Token::index).is_sorted());
        let left = token.children().map(|child| child.left_edge().index());
        let right = token.children().map(|child| child.right_edge().index());
        assert_eq!(
            token.left_edge().index(),
            left.fold(token.index(), usize::min)
        );
        assert_eq!(
            token.right_edge().index(),
            right.fold(token.index(), usize::max)
        );
        assert_eq!(
            token.entity(),
            token.entity_span().map(|entity| entity.kind())
        );
        done = token.range().end;
    }
    assert!(matches!(&text[done..], "" | " "));

    let (mut next, mut entities) = (0, 0);
    for sentence in doc.sentences() {
        let tokens = sentence.token_range();
        assert_eq!(tokens.start, next);
        next = tokens.end;
        let (mut pending, mut reached) = (vec![sentence.root()], 0);
        while let Some(token) = pending.pop() {
            assert!(tokens.contains(&token.index()));
            pending.extend(token.children());
            reached += 1;
        }
        assert_eq!(reached, tokens.len());
        assert!(
            sentence
                .entities()
                .all(|entity| entity.token_range().end <= tokens.end)
        );
        entities += sentence.entities().count();
    }
    assert_eq!((next, entities), (doc.len(), doc.entities().len()));
}

fn piece() -> impl Strategy<Value = String> {
    let words: Vec<String> = texts().join(" ").split(' ').map(str::to_owned).collect();
    prop_oneof![
        6 => prop::sample::select(words).prop_map(|word| word + " "),
        2 => "[ -~\t\n]{1,6}",
        1 => any::<char>().prop_map(String::from),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_becomes_trees_that_cover_it(pieces in prop::collection::vec(piece(), 0..600)) {
        let text = pieces.concat();
        assert_well_formed(&PARSER.parse(&text).unwrap(), &text);
    }
}

#[test]
fn empty_text_has_no_tokens_or_sentences() {
    let docs = PARSER.parse_all(&["", "Io", ""]).unwrap();
    assert_eq!(docs.iter().map(Doc::len).collect::<Vec<_>>(), [0, 1, 0]);
    assert_eq!(docs[0].sentences().len(), 0);
    assert!(PARSER.parse_all(&[""; 0]).unwrap().is_empty());
}

#[test]
fn endless_sentences_and_words_are_parsed() {
    let units = [
        "a",
        "(",
        ".",
        "a-",
        "a@b.",
        "é",
        " ",
        "\n ",
        "of the moon ",
        "Mars, ",
        "New York ",
        "very ",
        "he said that ",
    ];
    for unit in units {
        let text = unit.repeat(20_000);
        assert_well_formed(&PARSER.parse(&text).unwrap(), &text);
    }
}

#[test]
fn a_sentence_that_never_ends_is_cut() {
    let doc = PARSER.parse(&"(".repeat(25_000)).unwrap();
    let longest = doc
        .sentences()
        .map(|sentence| sentence.tokens().len())
        .max();
    assert_eq!(longest, Some(10_000));
}

#[test]
fn batches_and_threads_do_not_change_the_result() {
    let mut texts = texts();
    texts.insert(3, texts.join("\n").repeat(12));
    let on_threads = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    };
    let fresh = Parser::english().unwrap();
    let alone: Vec<_> = on_threads(1).install(|| {
        texts
            .iter()
            .map(|text| fresh.parse(text).unwrap())
            .collect()
    });
    for threads in [1, 2, 5] {
        assert!(on_threads(threads).install(|| PARSER.parse_all(&texts).unwrap()) == alone);
    }
}

#[test]
fn turning_entities_off_changes_nothing_else() {
    let text = texts().join(" ");
    let with = PARSER.parse(&text).unwrap();
    let without = PARSER.clone().with_entities(false).parse(&text).unwrap();
    assert!(with.entities().len() > 20);
    assert_eq!(without.entities().len(), 0);
    assert!(without.tokens().all(|token| token.entity().is_none()));
    assert_eq!(format!("{with:?}"), format!("{without:?}"));
}

#[test]
fn text_over_the_limit_is_refused() {
    let text = "a".repeat(Parser::MAX_TEXT_BYTES + 1);
    assert!(matches!(
        PARSER.parse(&text),
        Err(Error::TextTooLong { .. })
    ));
    assert!(matches!(
        PARSER.parse_all(&["Io", &text]),
        Err(Error::TextTooLong { .. })
    ));
}
