//! One word of a [`Tree`], and the questions that rules ask of it.

use kelm_parse::{Dep, Tag};

use crate::tree::{Node, Tree};
use crate::wording::Wording;

#[derive(Clone, Copy)]
pub(crate) struct Word<'t> {
    pub tree: &'t Tree<'t>,
    pub index: usize,
}

impl PartialEq for Word<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Word<'t> {
    pub fn node(self) -> &'t Node<'t> {
        &self.tree.nodes[self.index]
    }

    pub fn text(self) -> &'t str {
        self.node().text
    }

    pub fn lower(self) -> &'t str {
        &self.node().lower
    }

    pub fn lemma(self) -> &'t str {
        &self.node().lemma
    }

    pub fn tag(self) -> Tag {
        self.node().tag
    }

    pub fn dep(self) -> Dep {
        self.node().dep
    }

    pub fn head(self) -> Self {
        self.tree.word(self.node().head)
    }

    pub fn is_root(self) -> bool {
        self.node().head == self.index
    }

    pub fn is_implied(self) -> bool {
        self.index >= self.tree.len
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> + use<'t> {
        let above = |word: &Self| (!word.is_root()).then(|| word.head());
        std::iter::successors(above(&self), above)
    }

    /// Its dependents in text order, without punctuation.
    pub fn dependents(self) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'t> {
        self.children().filter(|child| !child.is_punctuation())
    }

    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'t> {
        let children = self.node().children.iter();
        children.map(move |&index| self.tree.word(index))
    }

    /// Its first dependent with one of these labels.
    pub fn child(self, labels: &[Dep]) -> Option<Self> {
        self.dependents()
            .find(|child| labels.contains(&child.dep()))
    }

    pub fn has(self, label: Dep) -> bool {
        self.child(&[label]).is_some()
    }

    /// Whether one of its dependents is among these lower-case words.
    pub fn has_word(self, words: &[&str]) -> bool {
        self.dependents().any(|child| child.is(words))
    }

    /// Whether it is one of these lower-case words.
    pub fn is(self, words: &[&str]) -> bool {
        words.contains(&self.lower())
    }

    pub fn previous(self) -> Option<Self> {
        let index = self.index.checked_sub(1).filter(|_| !self.is_implied())?;
        Some(self.tree.word(index))
    }

    pub fn next(self) -> Option<Self> {
        (self.index + 1 < self.tree.len).then(|| self.tree.word(self.index + 1))
    }

    /// The first word of the phrase it heads.
    pub fn first(self) -> Self {
        self.tree.word(self.node().edges.0)
    }

    /// The last word of the phrase it heads.
    pub fn last(self) -> Self {
        self.tree.word(self.node().edges.1)
    }

    /// The words that stand between it and a later word.
    pub fn until(self, later: Self) -> impl Iterator<Item = Self> + Clone + use<'t> {
        (self.index + 1..later.index).map(move |index| self.tree.word(index))
    }

    pub fn follows_head(self) -> bool {
        self.index > self.node().head
    }

    pub fn is_punctuation(self) -> bool {
        self.node().is_punctuation
    }

    pub fn is_quote(self) -> bool {
        self.is_punctuation()
            && self
                .text()
                .starts_with(['"', '\'', '`', '“', '”', '‘', '’', '«', '»'])
    }

    /// Whether it is a mark that interrupts a phrase: a comma, dash, colon or semicolon.
    pub fn is_pause(self) -> bool {
        self.is(&[",", ";", ":", "--", "—", "–"])
            || (self.text() == "-" && self.tag() == Tag::Colon)
    }

    /// The pause just before the phrase it heads.
    pub fn pause_before(self) -> Option<Self> {
        let before = std::iter::successors(self.first().previous(), |word| word.previous());
        before
            .take_while(|word| word.is_punctuation())
            .find(|word| word.is_pause())
    }

    /// Whether it stands in brackets that its head is outside of.
    pub fn is_bracketed(self) -> bool {
        self.node().brackets > self.head().node().brackets
    }

    /// Whether brackets or a pause part its phrase from what comes before.
    pub fn is_set_off(self) -> bool {
        self.is_bracketed() || self.pause_before().is_some()
    }

    pub fn is_verb(self) -> bool {
        use Tag::{MD, VB, VBD, VBG, VBN, VBP, VBZ};
        matches!(self.tag(), VB | VBD | VBG | VBN | VBP | VBZ | MD)
    }

    pub fn is_be(self) -> bool {
        self.lemma() == "be"
    }

    pub fn is_name(self) -> bool {
        matches!(self.tag(), Tag::NNP | Tag::NNPS)
    }

    pub fn is_common_noun(self) -> bool {
        matches!(self.tag(), Tag::NN | Tag::NNS)
    }

    pub fn is_noun(self) -> bool {
        self.is_name() || self.is_common_noun()
    }

    pub fn is_plural(self) -> bool {
        matches!(self.tag(), Tag::NNS | Tag::NNPS)
    }

    pub fn is_adjective(self) -> bool {
        matches!(self.tag(), Tag::JJ | Tag::JJR | Tag::JJS)
    }

    pub fn is_adverb(self) -> bool {
        matches!(self.tag(), Tag::RB | Tag::RBR | Tag::RBS)
    }

    pub fn is_wh(self) -> bool {
        matches!(self.tag(), Tag::WDT | Tag::WP | Tag::WPS | Tag::WRB)
    }

    pub fn is_capitalised(self) -> bool {
        self.text().starts_with(char::is_uppercase)
    }

    pub fn is_auxiliary(self) -> bool {
        matches!(self.dep(), Dep::Aux | Dep::Auxpass)
    }

    /// Its own grammatical subject. Of two, the parser's first is mostly a stray phrase.
    pub fn subject(self) -> Option<Self> {
        use Dep::{Csubj, Csubjpass, Expl, Nsubj, Nsubjpass};
        let mut subjects = self.dependents().rev();
        subjects.find(|child| matches!(child.dep(), Nsubj | Nsubjpass | Csubj | Csubjpass | Expl))
    }

    /// The verb or auxiliary that carries its tense.
    pub fn tensed(self) -> Option<Self> {
        let first = self
            .dependents()
            .find(|child| child.is_auxiliary())
            .unwrap_or(self);
        matches!(first.tag(), Tag::VBD | Tag::VBP | Tag::VBZ | Tag::MD).then_some(first)
    }

    pub fn is_infinitive(self) -> bool {
        self.dependents()
            .any(|child| child.is_auxiliary() && child.lower() == "to")
    }

    /// Whether it has a "not" or "never" that denies it, unlike that of "not only".
    pub fn is_denied(self) -> bool {
        self.dependents().any(Self::is_denial)
    }

    pub fn is_denial(self) -> bool {
        let is_not = self.dep() == Dep::Neg || self.is(&["not", "n't", "n’t", "never"]);
        let limits = self
            .next()
            .is_some_and(|next| next.is(&["only", "just", "merely"]));
        let no_longer = self.lower() == "longer" && self.has_word(&["no"]);
        (is_not && !limits) || no_longer
    }

    /// The first member of the list it belongs to.
    pub fn list_head(self) -> Self {
        let mut members = std::iter::once(self).chain(self.ancestors());
        members
            .find(|member| member.dep() != Dep::Conj)
            .unwrap_or(self)
    }

    /// Itself and the later members of its list, in text order.
    pub fn members(self) -> Wording<'t> {
        let mut members: Wording<'t> = [self].into();
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            members.extend(member.dependents().filter(|child| child.dep() == Dep::Conj));
            next += 1;
        }
        members.sort_by_key(|member| member.index);
        members
    }

    /// Adds itself and its descendants to `words`, without punctuation and without the branches
    /// that `keep` refuses.
    pub fn gather(self, words: &mut Wording<'t>, keep: &impl Fn(Self) -> bool) {
        if !self.is_punctuation() {
            words.push(self);
        }
        for child in self.children().filter(|&child| keep(child)) {
            child.gather(words, keep);
        }
    }
}
