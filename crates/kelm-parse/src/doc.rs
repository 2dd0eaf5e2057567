//! A parsed document and the spans in it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::{Dep, EntityKind, Pos, Tag, Token, Tokens};

/// Bytes of a document's `strings`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bytes {
    pub start: u32,
    pub end: u32,
}

impl Bytes {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Bytes {
    /// The limit on a text's length keeps offsets within 32 bits.
    fn from(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }
}

/// Everything known about one token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Annotation {
    pub text: Bytes,
    pub lower: Bytes,
    pub lemma: Bytes,
    pub head: u32,
    pub left_edge: u32,
    pub right_edge: u32,
    pub tag: Tag,
    pub pos: Pos,
    pub dep: Dep,
    pub entity: Option<EntityKind>,
    /// Index into the document's `morphs`.
    pub morph: u16,
    pub is_space: bool,
}

/// The tokens of one named entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EntitySpan {
    pub start: u32,
    pub end: u32,
    pub kind: EntityKind,
}

/// The children of every token, in text order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Children {
    /// Where each token's children begin in `tokens`, and one closing entry.
    pub starts: Vec<u32>,
    pub tokens: Vec<u32>,
}

impl Children {
    pub fn of(&self, token: usize) -> &[u32] {
        &self.tokens[self.starts[token] as usize..self.starts[token + 1] as usize]
    }
}

/// A parsed text: its tokens, sentences and named entities. It owns the text.
#[derive(Clone, PartialEq, Eq)]
pub struct Doc {
    /// The text, then the lower-case forms and lemmas that are not part of it.
    pub(crate) strings: String,
    pub(crate) text_len: usize,
    pub(crate) tokens: Vec<Annotation>,
    pub(crate) children: Children,
    /// The first token of each sentence, and one closing entry.
    pub(crate) sentence_starts: Vec<u32>,
    pub(crate) entities: Vec<EntitySpan>,
    pub(crate) morphs: Arc<[String]>,
}

impl Doc {
    /// The text that was parsed, unchanged.
    pub fn text(&self) -> &str {
        &self.strings[..self.text_len]
    }

    /// The number of tokens. Whitespace other than one space after a word is a token.
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Whether the text was empty.
    pub fn is_empty(&self) -> bool {
        self.tokens.is_empty()
    }

    /// The token at `index`.
    ///
    /// # Panics
    /// If `index` is not below [`len`](Self::len), as slices do; see [`get`](Self::get).
    pub fn token(&self, index: usize) -> Token<'_> {
        assert!(index < self.len(), "no token {index} among {}", self.len());
        Token::new(self, index)
    }

    /// The token at `index`, if there is one.
    pub fn get(&self, index: usize) -> Option<Token<'_>> {
        (index < self.len()).then(|| Token::new(self, index))
    }

    /// All tokens, in text order.
    pub fn tokens(&self) -> Tokens<'_> {
        Tokens::new(self, 0..self.len())
    }

    /// The sentences, in text order. Every token is in exactly one.
    pub fn sentences(
        &self,
    ) -> impl DoubleEndedIterator<Item = Sentence<'_>> + ExactSizeIterator + Clone {
        (0..self.sentence_starts.len() - 1).map(|index| Sentence { doc: self, index })
    }

    /// The named entities, in text order; none if the parser was told not to find them.
    pub fn entities(
        &self,
    ) -> impl DoubleEndedIterator<Item = Entity<'_>> + ExactSizeIterator + Clone {
        self.entities.iter().map(|&span| Entity { doc: self, span })
    }

    pub(crate) fn sentence_of(&self, token: usize) -> Sentence<'_> {
        let index = self
            .sentence_starts
            .partition_point(|&start| start as usize <= token)
            - 1;
        Sentence { doc: self, index }
    }

    pub(crate) fn entity_of(&self, token: usize) -> Option<Entity<'_>> {
        let index = self
            .entities
            .partition_point(|span| span.end as usize <= token);
        let &span = self.entities.get(index)?;
        (span.start as usize <= token).then_some(Entity { doc: self, span })
    }

    pub(crate) fn add_entity(&mut self, span: EntitySpan) {
        for token in &mut self.tokens[span.start as usize..span.end as usize] {
            token.entity = Some(span.kind);
        }
        self.entities.push(span);
    }

    fn bytes_of(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].text.start as usize..self.tokens[tokens.end - 1].text.end as usize
    }
}

impl fmt::Debug for Doc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.tokens()).finish()
    }
}

/// One sentence of a [`Doc`]. It is never empty, and may begin or end with whitespace tokens.
#[derive(Clone, Copy)]
pub struct Sentence<'d> {
    doc: &'d Doc,
    index: usize,
}

impl<'d> Sentence<'d> {
    /// The document that holds it.
    pub fn doc(self) -> &'d Doc {
        self.doc
    }

    /// Its place among the document's sentences, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// The indices of its tokens in the document.
    pub fn token_range(self) -> Range<usize> {
        let starts = &self.doc.sentence_starts;
        starts[self.index] as usize..starts[self.index + 1] as usize
    }

    /// Its bytes in the document's text.
    pub fn range(self) -> Range<usize> {
        self.doc.bytes_of(self.token_range())
    }

    /// Its text.
    pub fn text(self) -> &'d str {
        &self.doc.strings[self.range()]
    }

    /// Its tokens, in text order.
    pub fn tokens(self) -> Tokens<'d> {
        Tokens::new(self.doc, self.token_range())
    }

    /// The token on which all its others depend.
    pub fn root(self) -> Token<'d> {
        let first = Token::new(self.doc, self.token_range().start);
        first.ancestors().last().unwrap_or(first)
    }

    /// Its named entities, in text order.
    pub fn entities(self) -> impl Iterator<Item = Entity<'d>> + Clone {
        let (doc, tokens) = (self.doc, self.token_range());
        let before = |token| {
            doc.entities
                .partition_point(|span| (span.start as usize) < token)
        };
        let spans = &doc.entities[before(tokens.start)..before(tokens.end)];
        spans.iter().map(move |&span| Entity { doc, span })
    }
}

impl fmt::Debug for Sentence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

/// A name, date or amount in a [`Doc`].
#[derive(Clone, Copy)]
pub struct Entity<'d> {
    doc: &'d Doc,
    span: EntitySpan,
}

impl<'d> Entity<'d> {
    /// What it names.
    pub fn kind(self) -> EntityKind {
        self.span.kind
    }

    /// The indices of its tokens in the document.
    pub fn token_range(self) -> Range<usize> {
        self.span.start as usize..self.span.end as usize
    }

    /// Its bytes in the document's text.
    pub fn range(self) -> Range<usize> {
        self.doc.bytes_of(self.token_range())
    }

    /// Its text.
    pub fn text(self) -> &'d str {
        &self.doc.strings[self.range()]
    }

    /// Its tokens, in text order.
    pub fn tokens(self) -> Tokens<'d> {
        Tokens::new(self.doc, self.token_range())
    }
}

impl fmt::Debug for Entity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}/{}", self.text(), self.kind())
    }
}
