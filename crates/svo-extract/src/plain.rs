//! The baseline that most pipelines start from.

use kelm_parse::{Dep, Doc, Token};

use crate::{Argument, ArgumentKind, Extractor, Phrase, Relation, Triple};

/// The plain rule: a verb with a nominal subject and a direct object makes a triple.
///
/// The compact span of an argument is its head word with its compounds, the full span everything
/// below the head. It misses passives, copulas, prepositions and lists, sets no mark but negation,
/// and gives every triple confidence 1. It is here to be compared with.
#[derive(Debug, Clone, Copy, Default)]
pub struct PlainSvo;

/// The most tokens on either side of its head that a span takes in.
const MAX_REACH: usize = 200;

impl Extractor for PlainSvo {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        doc.tokens().filter_map(triple_at).collect()
    }
}

fn triple_at(verb: Token<'_>) -> Option<Triple> {
    let child = |dep| verb.children().find(|child| child.dep() == dep);
    let (subject, object) = (child(Dep::Nsubj)?, child(Dep::Dobj)?);
    let relation = Relation {
        surface: phrase(verb, verb),
        normalised: verb.lemma().to_lowercase(),
    };
    let mut triple = Triple::new(
        verb.sentence().range(),
        argument(subject),
        relation,
        argument(object),
    );
    triple.modality.negated = child(Dep::Neg).is_some();
    Some(triple)
}

fn argument(head: Token<'_>) -> Argument {
    let near = |token: Token<'_>| {
        let index = token.index().clamp(
            head.index().saturating_sub(MAX_REACH),
            head.index() + MAX_REACH,
        );
        head.doc().token(index)
    };
    let compound = head
        .children()
        .find(|child| child.dep() == Dep::Compound && child.index() < head.index());
    Argument {
        head: head.index(),
        kind: match head.pos() {
            kelm_parse::Pos::Pron => ArgumentKind::Pronoun,
            kelm_parse::Pos::Num => ArgumentKind::Quantity,
            _ => ArgumentKind::Noun,
        },
        compact: phrase(compound.map_or(head, |first| near(first.left_edge())), head),
        full: phrase(near(head.left_edge()), near(head.right_edge())),
    }
}

fn phrase(first: Token<'_>, last: Token<'_>) -> Phrase {
    let range = first.range().start..last.range().end;
    let words: Vec<_> = first.doc().text()[range.clone()]
        .split_whitespace()
        .collect();
    Phrase::new(words.join(" "), range)
}
