//! Documents as `serde` values.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::{Doc, EntityKind};

#[derive(Serialize)]
struct TokenFields<'d> {
    text: &'d str,
    start: usize,
    end: usize,
    lemma: &'d str,
    pos: &'d str,
    tag: &'d str,
    morph: &'d str,
    head: usize,
    dep: &'d str,
    entity: Option<&'d str>,
}

#[derive(Serialize)]
struct SentenceFields {
    start: usize,
    end: usize,
    root: usize,
}

#[derive(Serialize)]
struct EntityFields<'d> {
    text: &'d str,
    start: usize,
    end: usize,
    kind: &'d str,
}

/// Serialises what an iterator yields without collecting it first.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// A map of `text`, `tokens`, `sentences` and `entities`. Each `start` and `end` is a byte of the
/// text, and each `head` and `root` an index into `tokens`.
impl Serialize for Doc {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tokens = self.tokens().map(|token| TokenFields {
            text: token.text(),
            start: token.range().start,
            end: token.range().end,
            lemma: token.lemma(),
            pos: token.pos().as_str(),
            tag: token.tag().as_str(),
            morph: token.morph().as_str(),
            head: token.head().index(),
            dep: token.dep().as_str(),
            entity: token.entity().map(EntityKind::as_str),
        });
        let sentences = self.sentences().map(|sentence| SentenceFields {
            start: sentence.range().start,
            end: sentence.range().end,
            root: sentence.root().index(),
        });
        let entities = self.entities().map(|entity| EntityFields {
            text: entity.text(),
            start: entity.range().start,
            end: entity.range().end,
            kind: entity.kind().as_str(),
        });
        let mut map = serializer.serialize_map(Some(4))?;
        map.serialize_entry("text", self.text())?;
        map.serialize_entry("tokens", &List(tokens))?;
        map.serialize_entry("sentences", &List(sentences))?;
        map.serialize_entry("entities", &List(entities))?;
        map.end()
    }
}
