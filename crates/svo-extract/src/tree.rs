//! A sentence as a tree of whole words that the rules can walk and correct.
//!
//! It differs from the parser's tree in having no whitespace tokens and in keeping a hyphenated
//! word in one piece.

use std::borrow::Cow;
use std::ops::Range;

use kelm_parse::{Dep, Doc, Sentence, Tag, Token};
use smallvec::SmallVec;

use crate::word::Word;

/// The most tokens read as one tree. Cutting longer sentences into parts bounds the depth of every
/// recursion and keeps the work linear in the length of the text.
pub(crate) const MAX_TOKENS: usize = 400;

/// A word that the grammar implies and the text leaves out.
#[derive(Clone, Copy)]
pub(crate) enum Implied {
    Is,
    Are,
    Was,
    Were,
    Has,
    Have,
    Include,
    A,
    An,
    In,
    Possessive,
}

/// Text, lemma, tag and label of each [`Implied`] word, in the order of its variants.
const IMPLIED: [(&str, &str, Tag, Dep); 11] = [
    ("is", "be", Tag::VBZ, Dep::Root),
    ("are", "be", Tag::VBP, Dep::Root),
    ("was", "be", Tag::VBD, Dep::Root),
    ("were", "be", Tag::VBD, Dep::Root),
    ("has", "have", Tag::VBZ, Dep::Root),
    ("have", "have", Tag::VBP, Dep::Root),
    ("include", "include", Tag::VBP, Dep::Root),
    ("a", "a", Tag::DT, Dep::Det),
    ("an", "an", Tag::DT, Dep::Det),
    ("in", "in", Tag::IN, Dep::Prep),
    ("'s", "'s", Tag::POS, Dep::Case),
];

pub(crate) struct Node<'d> {
    /// Index in the document of the token that stands for the word.
    pub token: usize,
    /// Empty for an implied word.
    pub range: Range<usize>,
    pub text: &'d str,
    pub lower: Cow<'d, str>,
    pub lemma: Cow<'d, str>,
    pub tag: Tag,
    pub dep: Dep,
    /// A root is its own head.
    pub head: usize,
    pub children: SmallVec<usize, 6>,
    /// The first and the last word among itself and its descendants.
    pub edges: (usize, usize),
    /// How many pairs of brackets enclose it; a bracket counts as inside its own pair.
    pub brackets: usize,
    pub is_punctuation: bool,
}

pub(crate) struct Tree<'d> {
    /// The words in text order, then the implied ones.
    pub nodes: Vec<Node<'d>>,
    /// Byte range of the whole sentence.
    pub sentence: Range<usize>,
    /// This is only a part of a sentence that was too long.
    pub is_cut: bool,
    pub len: usize,
}

/// The trees of a document's sentences. A blank line ends a tree, whatever the parser thought.
pub(crate) fn trees(doc: &Doc) -> impl Iterator<Item = Tree<'_>> {
    doc.sentences().flat_map(|sentence| {
        let tokens: Vec<Token<'_>> = sentence.tokens().collect();
        let is_blank_line = |token: &Token<'_>| token.text().matches('\n').nth(1).is_some();
        let mut parts = Vec::new();
        for block in tokens.split(is_blank_line) {
            let is_cut = block.len() > MAX_TOKENS;
            parts.extend(block.chunks(MAX_TOKENS).map(|part| (part.to_vec(), is_cut)));
        }
        parts
            .into_iter()
            .filter_map(move |(part, is_cut)| Tree::new(sentence, &part, is_cut))
    })
}

impl<'d> Tree<'d> {
    fn new(sentence: Sentence<'d>, tokens: &[Token<'d>], is_cut: bool) -> Option<Self> {
        let offset = tokens.first()?.index();
        let head_of = |at: usize| {
            let head = tokens[at].head().index().checked_sub(offset)?;
            (head != at && head < tokens.len()).then_some(head)
        };
        let ancestors = |at| std::iter::successors(head_of(at), |&above| head_of(above));

        let groups = whole_words(tokens);
        let mut word_of = vec![None; tokens.len()];
        for (word, group) in groups.iter().enumerate() {
            word_of[group.clone()].fill(Some(word));
        }
        let mut nodes = Vec::with_capacity(groups.len() + IMPLIED.len());
        for (word, group) in groups.iter().enumerate() {
            // Taking the piece nearest the root cannot make a cycle.
            let top = match group.len() {
                1 => group.start,
                _ => group
                    .clone()
                    .rev()
                    .min_by_key(|&at| ancestors(at).count())?,
            };
            let head = ancestors(top).find_map(|above| word_of[above]);
            let mut node = Node::new(&tokens[group.clone()], tokens[top]);
            node.head = head.unwrap_or(word);
            if head.is_none() {
                node.dep = Dep::Root;
            }
            nodes.push(node);
        }
        let len = nodes.len();
        count_brackets(&mut nodes);
        let implied = IMPLIED.iter().zip(len..);
        nodes.extend(implied.map(|(&(text, lemma, tag, dep), index)| Node {
            token: offset,
            range: 0..0,
            text,
            lower: text.into(),
            lemma: lemma.into(),
            tag,
            dep,
            head: index,
            children: SmallVec::new(),
            edges: (index, index),
            brackets: 0,
            is_punctuation: false,
        }));
        let mut tree = Self {
            nodes,
            sentence: sentence.range(),
            is_cut,
            len,
        };
        tree.link();
        (len > 0).then_some(tree)
    }

    /// Derives children and edges from the heads.
    pub fn link(&mut self) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.children.clear();
            node.edges = (index, index);
        }
        for index in 0..self.len {
            let head = self.nodes[index].head;
            if head != index {
                self.nodes[head].children.push(index);
            }
        }
        let order: Vec<usize> = self.top_down().iter().map(|word| word.index).collect();
        for &index in order.iter().rev() {
            if !self.nodes[index].is_punctuation {
                let ((first, last), head) = (self.nodes[index].edges, self.nodes[index].head);
                let edges = &mut self.nodes[head].edges;
                *edges = (edges.0.min(first), edges.1.max(last));
            }
        }
    }

    pub fn word(&self, index: usize) -> Word<'_> {
        Word { tree: self, index }
    }

    pub fn implied(&self, word: Implied) -> Word<'_> {
        self.word(self.len + word as usize)
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = Word<'_>> + Clone {
        (0..self.len).map(|index| self.word(index))
    }

    /// Every word, each after its head.
    pub fn top_down(&self) -> Vec<Word<'_>> {
        let mut order = Vec::with_capacity(self.len);
        order.extend(self.words().filter(|word| word.is_root()));
        let mut next = 0;
        while let Some(&word) = order.get(next) {
            order.extend(word.children());
            next += 1;
        }
        order
    }
}

impl<'d> Node<'d> {
    fn new(pieces: &[Token<'d>], top: Token<'d>) -> Self {
        let last = pieces[pieces.len() - 1];
        let range = pieces[0].range().start..last.range().end;
        let text = &top.doc().text()[range.clone()];
        let (lower, lemma) = match pieces {
            [_] => (top.lower().into(), top.lemma().into()),
            _ => {
                let stem = &text[..text.len() - last.text().len()];
                (
                    text.to_lowercase().into(),
                    [stem, last.lemma()].concat().into(),
                )
            }
        };
        let is_mark = |c| ".,;:!?-–—…()[]{}\"'`“”‘’«»".contains(c);
        Self {
            token: top.index(),
            range,
            text,
            lower,
            lemma,
            tag: top.tag(),
            dep: top.dep(),
            head: 0,
            children: SmallVec::new(),
            edges: (0, 0),
            brackets: 0,
            is_punctuation: top.dep() != Dep::Case && text.chars().all(is_mark),
        }
    }
}

/// Groups the tokens that spell one word, such as "Hale-Bopp", "km/s" or "H[2]".
fn whole_words(tokens: &[Token<'_>]) -> Vec<Range<usize>> {
    let touches = |at: usize| {
        let next = tokens.get(at + 1).filter(|next| !next.is_space());
        next.is_some_and(|next| next.range().start == tokens[at].range().end)
    };
    let is_wordlike = |at: usize| tokens[at].text().contains(char::is_alphanumeric);
    let mut groups = Vec::with_capacity(tokens.len());
    let mut start = 0;
    while start < tokens.len() {
        let mut last = start;
        if !tokens[start].is_space() {
            while is_wordlike(start) && touches(last) {
                let next = tokens[last + 1].text();
                let is_range = next == "–" && tokens[last].tag() == Tag::CD;
                if (matches!(next, "-" | "/") || is_range) && touches(last + 1) {
                    if !is_wordlike(last + 2) {
                        break;
                    }
                    last += 2;
                } else if matches!(next, "]" | ")") && tokens[last].text().contains(['[', '(']) {
                    last += 1;
                } else {
                    break;
                }
            }
            groups.push(start..last + 1);
        }
        start = last + 1;
    }
    groups
}

fn count_brackets(nodes: &mut [Node<'_>]) {
    let mut open = Vec::new();
    for index in 0..nodes.len() {
        match nodes[index].text {
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => {
                let start = open.pop().unwrap_or(index);
                for node in &mut nodes[start..=index] {
                    node.brackets += 1;
                }
            }
            _ => {}
        }
    }
    // A sentence may be cut off inside a bracket.
    for start in open {
        nodes[start..]
            .iter_mut()
            .for_each(|node| node.brackets += 1);
    }
}
