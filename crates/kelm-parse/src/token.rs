//! A handle on one token of a document.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::doc::Annotation;
use crate::{Dep, Doc, Entity, EntityKind, Pos, Sentence, Tag};

/// A word, a punctuation mark or a stretch of whitespace in a [`Doc`].
#[derive(Clone, Copy)]
pub struct Token<'d> {
    doc: &'d Doc,
    index: usize,
}

impl<'d> Token<'d> {
    pub(crate) fn new(doc: &'d Doc, index: usize) -> Self {
        Self { doc, index }
    }

    #[inline]
    fn annotation(self) -> &'d Annotation {
        &self.doc.tokens[self.index]
    }

    /// The document that holds it.
    #[inline]
    pub fn doc(self) -> &'d Doc {
        self.doc
    }

    /// Its place in the document, from 0.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    /// Its bytes in the document's text.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.annotation().text.range()
    }

    /// Its text as written.
    #[inline]
    pub fn text(self) -> &'d str {
        &self.doc.strings[self.range()]
    }

    /// Its text in lower case.
    #[inline]
    pub fn lower(self) -> &'d str {
        &self.doc.strings[self.annotation().lower.range()]
    }

    /// Its dictionary form. Proper nouns keep their case.
    #[inline]
    pub fn lemma(self) -> &'d str {
        &self.doc.strings[self.annotation().lemma.range()]
    }

    /// Its fine part of speech.
    #[inline]
    pub fn tag(self) -> Tag {
        self.annotation().tag
    }

    /// Its coarse part of speech.
    #[inline]
    pub fn pos(self) -> Pos {
        self.annotation().pos
    }

    /// Its grammatical features, such as number and tense.
    pub fn morph(self) -> Morph<'d> {
        Morph(&self.doc.morphs[usize::from(self.annotation().morph)])
    }

    /// How it depends on its [`head`](Self::head).
    #[inline]
    pub fn dep(self) -> Dep {
        self.annotation().dep
    }

    /// The token it depends on. The root of a sentence is its own head.
    #[inline]
    pub fn head(self) -> Self {
        Self::new(self.doc, self.annotation().head as usize)
    }

    /// Whether it heads its sentence.
    #[inline]
    pub fn is_root(self) -> bool {
        self.annotation().head as usize == self.index
    }

    /// Its head, that token's head, and so on up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Token<'d>> + Clone + use<'d> {
        let above = |token: &Self| (!token.is_root()).then(|| token.head());
        std::iter::successors(above(&self), above)
    }

    /// The tokens that depend on it, in text order.
    #[inline]
    pub fn children(
        self,
    ) -> impl DoubleEndedIterator<Item = Token<'d>> + ExactSizeIterator + Clone + use<'d> {
        let children = self.doc.children.of(self.index);
        children
            .iter()
            .map(move |&child| Self::new(self.doc, child as usize))
    }

    /// The first token among itself and its descendants.
    #[inline]
    pub fn left_edge(self) -> Self {
        Self::new(self.doc, self.annotation().left_edge as usize)
    }

    /// The last token among itself and its descendants.
    #[inline]
    pub fn right_edge(self) -> Self {
        Self::new(self.doc, self.annotation().right_edge as usize)
    }

    /// The kind of the named entity it is part of.
    #[inline]
    pub fn entity(self) -> Option<EntityKind> {
        self.annotation().entity
    }

    /// The named entity it is part of.
    pub fn entity_span(self) -> Option<Entity<'d>> {
        self.doc.entity_of(self.index)
    }

    /// The sentence it is part of.
    pub fn sentence(self) -> Sentence<'d> {
        self.doc.sentence_of(self.index)
    }

    /// Whether it is whitespace, such as a line break.
    #[inline]
    pub fn is_space(self) -> bool {
        self.annotation().is_space
    }
}

impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.doc, other.doc)
    }
}

impl Eq for Token<'_> {}

impl Hash for Token<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl fmt::Debug for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, head) = (self.text(), self.head().index);
        write!(
            f,
            "{}:{text:?}/{}/{}>{head}",
            self.index,
            self.tag(),
            self.dep()
        )
    }
}

/// An iterator over consecutive tokens.
#[derive(Clone)]
pub struct Tokens<'d> {
    doc: &'d Doc,
    indices: Range<usize>,
}

impl<'d> Tokens<'d> {
    pub(crate) fn new(doc: &'d Doc, indices: Range<usize>) -> Self {
        Self { doc, indices }
    }
}

impl<'d> Iterator for Tokens<'d> {
    type Item = Token<'d>;

    #[inline]
    fn next(&mut self) -> Option<Token<'d>> {
        self.indices.next().map(|index| Token::new(self.doc, index))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Token<'d>> {
        self.indices.nth(n).map(|index| Token::new(self.doc, index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Tokens<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indices
            .next_back()
            .map(|index| Token::new(self.doc, index))
    }
}

impl ExactSizeIterator for Tokens<'_> {}

/// A token's grammatical features, as Universal Dependencies writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Morph<'d>(pub(crate) &'d str);

impl<'d> Morph<'d> {
    /// All features, such as `Number=Sing|Person=3`; empty if there are none.
    pub fn as_str(self) -> &'d str {
        self.0
    }

    /// The value of one feature: `get("Number")` may be `Some("Plur")`.
    pub fn get(self, feature: &str) -> Option<&'d str> {
        self.0
            .split('|')
            .find_map(|pair| pair.strip_prefix(feature)?.strip_prefix('='))
    }
}

impl fmt::Display for Morph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}
