//! What an extractor returns: a triple, its phrases and how far the text commits to it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Words of a document, with the places they come from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Phrase {
    /// The words as the source spells and spaces them. A run of whitespace becomes one space, and
    /// one space joins pieces that stand apart in the source.
    pub text: String,
    /// Byte ranges of the pieces in the document's text, in the order `text` has them. A word
    /// that the text only implies, such as the "is" of an apposition, has no range.
    pub ranges: Vec<Range<usize>>,
}

impl Phrase {
    /// A phrase of one piece, found at `range` of the document.
    pub fn new(text: impl Into<String>, range: Range<usize>) -> Self {
        Self {
            text: text.into(),
            ranges: vec![range],
        }
    }

    /// The smallest byte range that holds every piece, or `None` for implied words.
    pub fn extent(&self) -> Option<Range<usize>> {
        let start = self.ranges.iter().map(|range| range.start).min()?;
        let end = self.ranges.iter().map(|range| range.end).max()?;
        Some(start..end)
    }
}

/// What sort of thing an argument is, which tells a graph whether it can be an entity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArgumentKind {
    /// A name or a noun phrase: "Ceres", "the asteroid belt".
    #[default]
    Noun,
    /// A word that points elsewhere or nowhere: "it", "these", "others", "there".
    Pronoun,
    /// A number, measure or date: "940 km", "1801".
    Quantity,
    /// An adjective or adverb with its modifiers: "rich in iron".
    Property,
    /// A clause or verb phrase: "that the orbit decays".
    Clause,
}

/// The subject or object of a triple.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Argument {
    /// Index of the head word among the document's tokens.
    pub head: usize,
    /// What sort of thing this is.
    pub kind: ArgumentKind,
    /// The shortest wording that still means the same thing. It keeps determiners, quantifiers
    /// ("no", "few"), of-phrases and the modifiers that pick the thing out, and drops
    /// appositions, parentheses, descriptive clauses and the other members of a list.
    pub compact: Phrase,
    /// The head with all its modifiers, short of the other members of a list.
    pub full: Phrase,
}

impl Argument {
    /// A noun argument whose compact and full wordings are the same.
    pub fn new(head: usize, phrase: Phrase) -> Self {
        Self {
            head,
            kind: ArgumentKind::Noun,
            compact: phrase.clone(),
            full: phrase,
        }
    }

    /// The compact or the full wording.
    pub fn phrase(&self, spans: Spans) -> &Phrase {
        match spans {
            Spans::Compact => &self.compact,
            Spans::Full => &self.full,
        }
    }
}

/// How much of each argument to show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spans {
    /// [`Argument::compact`].
    #[default]
    Compact,
    /// [`Argument::full`], with the [`Triple::qualifiers`] after the object.
    Full,
}

/// What links a subject to an object.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Relation {
    /// The text's own words, with auxiliaries, negation, particles and prepositions: "was not
    /// named after". It takes in any complement the object depends on: "gave the hospital".
    pub surface: Phrase,
    /// Lower case, with the verb as its lemma and without tense, articles or the words that
    /// [`Modality`] stands for: "orbit", "be moon of". A passive keeps its subject and so its
    /// voice: "be named after", "be discovered by".
    pub normalised: String,
}

/// A further complement of the clause, which says when, where, how or on what condition.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Qualifier {
    /// The complement with its preposition or conjunction: "in 1801", "if the core collapses".
    pub phrase: Phrase,
    /// The triple is false or misleading without it, so it must be shown wherever the triple is.
    pub essential: bool,
}

/// How far the text commits to a triple. The default is a plain assertion.
///
/// The words behind a mark stay in the triple's phrases ("does not contain", "no moons", "may
/// hold"), so show either the surface words or the normalised relation with the marks, not both.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Modality {
    /// The text denies it: "does not contain", "never visited", "has no moons".
    pub negated: bool,
    /// The text leaves it open: "may hold", "is thought to be", "probably formed".
    pub hedged: bool,
    /// It is a condition or depends on one: either clause of "if it rains, the match stops".
    pub conditional: bool,
    /// It is what somebody says, thinks or found, not the author's own statement.
    pub reported: bool,
    /// Who reports it, where the sentence says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Phrase>,
}

impl Modality {
    /// Whether the author states the triple as true, with no mark at all.
    pub fn is_asserted(&self) -> bool {
        !(self.negated || self.hedged || self.conditional || self.reported)
    }
}

/// The piece of grammar that a triple was read from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Construction {
    /// A main clause: "Ceres orbits the Sun".
    #[default]
    Main,
    /// A clause inside another: "because Ceres orbits the Sun".
    Subordinate,
    /// A relative clause: "Ceres, which orbits the Sun".
    Relative,
    /// A clause without a tense: "Ceres, discovered in 1801".
    Participle,
    /// A thing and its class: "Ceres, a dwarf planet", "moons such as Io". The verb is implied.
    Apposition,
    /// A possessive: "Jupiter's rings", "there are lakes on Titan". The verb is implied.
    Possessive,
}

/// One statement of a sentence.
///
/// Build one with [`Triple::new`] or from [`Default`]. The crate's front page says which triples
/// and spans a knowledge graph should take.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Triple {
    /// Byte range of the sentence in the document's text.
    pub sentence: Range<usize>,
    /// The grammatical subject. A relative pronoun is replaced by its noun; other pronouns stay.
    pub subject: Argument,
    /// The verb and the words that go with it.
    pub relation: Relation,
    /// The object or complement.
    pub object: Argument,
    /// The clause's remaining complements: those after the object, then those before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub qualifiers: Vec<Qualifier>,
    /// From 0 to 1: how likely the triple is to be a well-formed reading of the sentence. It says
    /// nothing about whether the sentence is true.
    pub confidence: f32,
    /// Whether the statement is denied, hedged, conditional or reported.
    #[serde(default)]
    pub modality: Modality,
    /// The piece of grammar it comes from.
    #[serde(default)]
    pub construction: Construction,
}

impl Triple {
    /// The confidence from which a triple is fit to be stored as a fact that stands alone.
    pub const RELIABLE: f32 = 0.7;

    /// A plain assertion with confidence 1 and no qualifiers.
    pub fn new(
        sentence: Range<usize>,
        subject: Argument,
        relation: Relation,
        object: Argument,
    ) -> Self {
        Self {
            sentence,
            subject,
            relation,
            object,
            confidence: 1.0,
            ..Self::default()
        }
    }

    /// The essential qualifiers that [`object_text`](Self::object_text) leaves out.
    pub fn needed_qualifiers(&self, spans: Spans) -> impl Iterator<Item = &str> {
        let is_needed =
            move |qualifier: &&Qualifier| qualifier.essential && spans == Spans::Compact;
        self.qualifiers
            .iter()
            .filter(is_needed)
            .map(|qualifier| qualifier.phrase.text.as_str())
    }

    /// One line for people: `0.90 Titan | may hold | an ocean [under its ice] (hedged)`.
    pub fn describe(&self, spans: Spans) -> String {
        let (subject, relation) = (
            &self.subject.phrase(spans).text,
            &self.relation.surface.text,
        );
        let mut line = format!(
            "{:.2} {subject} | {relation} | {}",
            self.confidence,
            self.object_text(spans)
        );
        line.extend(
            self.needed_qualifiers(spans)
                .map(|qualifier| format!(" [{qualifier}]")),
        );
        let modality = &self.modality;
        let reported = modality
            .source
            .as_ref()
            .map_or("reported".into(), |source| {
                format!("reported by {}", source.text)
            });
        let marks = [
            (modality.negated, "negated"),
            (modality.hedged, "hedged"),
            (modality.conditional, "conditional"),
            (modality.reported, &reported),
        ];
        line.extend(
            marks
                .iter()
                .filter(|(is_set, _)| *is_set)
                .map(|(_, mark)| format!(" ({mark})")),
        );
        line
    }

    /// The object's words; with [`Spans::Full`], followed by every qualifier.
    pub fn object_text(&self, spans: Spans) -> String {
        let mut text = self.object.phrase(spans).text.clone();
        if spans == Spans::Full {
            for qualifier in &self.qualifiers {
                text.push(' ');
                text.push_str(&qualifier.phrase.text);
            }
        }
        text
    }
}
