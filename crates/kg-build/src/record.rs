//! All that a graph knows about one document. Entities and facts are a function of the records.

use std::ops::Range;

use kelm_corpus::Document;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// One analysed document. It stands alone, and suits binary serde formats as well as JSON.
///
/// Every range counts bytes of the document's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DocumentRecord {
    /// The document, unchanged.
    #[serde(with = "embedded_document")]
    pub document: Document,
    /// Every sentence in order, whether or not it gave a statement. Headings are not sentences.
    pub sentences: Vec<Range<usize>>,
    /// The distinct things that the document speaks of.
    pub terms: Vec<Term>,
    /// The term that the title names, as an index into `terms`.
    pub title: Option<u32>,
    /// Other names that the document gives to its terms.
    pub aliases: Vec<Alias>,
    /// Every name, noun-phrase argument and resolved pronoun, ordered by start. They may nest.
    pub mentions: Vec<Mention>,
    /// What the sentences say, in order.
    pub statements: Vec<Statement>,
}

/// What sort of thing an entity is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum EntityKind {
    /// Something with a proper name: "Ceres".
    Name,
    /// Something that a common noun describes: "dwarf planet", "crust of Ceres".
    #[default]
    Concept,
    /// A measure, date, property or clause: "940 km", "rich in iron".
    Value,
}

impl EntityKind {
    /// `name`, `concept` or `value`, as the exports spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Concept => "concept",
            Self::Value => "value",
        }
    }
}

/// One thing as one document names it. Terms of different documents meet in an entity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    /// The name without articles, punctuation, accents and plural. It is in lower case, except
    /// where a capital may matter: in a name of one word and in a final letter ("Sirius B").
    pub key: String,
    /// The name to show.
    pub name: String,
    /// What sort of thing it is.
    pub kind: EntityKind,
    /// The lower case is meant, so the capitalised form is another thing: "moons" and "the Moon".
    pub lower_case: bool,
}

/// A further name of a term.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    /// Index into the record's terms.
    pub term: u32,
    /// The name as it is written.
    pub name: String,
    /// The name in the form of [`Term::key`]. A key with a capital matches only that spelling.
    pub key: String,
    /// Where it comes from, which decides how far it reaches.
    pub origin: AliasOrigin,
    /// A word that another document must contain for its use of the name to mean this term.
    pub context: Option<String>,
}

/// Where a name comes from. When two things claim one name, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AliasOrigin {
    /// It holds in its own document and in look-ups only: "Piazzi".
    Local,
    /// The title without its qualifier: "Eris" for "Eris (dwarf planet)".
    ShortTitle,
    /// The text defines it: "Jet Propulsion Laboratory (JPL)".
    Acronym,
    /// A redirect, or another of the document's own aliases.
    Redirect,
    /// The title of a document.
    Title,
    /// The user's list of entities.
    Listed,
}

/// How a mention refers to its term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// By its name, or a short form of it.
    #[default]
    Name,
    /// By "it", "she", "their" and the like.
    Pronoun,
    /// By a description such as "the planet".
    Description,
}

/// Words that refer to a term.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "MentionRow", into = "MentionRow")]
pub struct Mention {
    /// The words.
    pub range: Range<usize>,
    /// Index into the record's terms; see [`DocumentRecord::key`].
    pub term: u32,
    /// How the words refer to it.
    pub reference: Reference,
}

/// Mentions outnumber everything else, so they are stored without field names.
type MentionRow = (usize, usize, u32, Reference);

impl From<MentionRow> for Mention {
    fn from((start, end, term, reference): MentionRow) -> Self {
        Self {
            range: start..end,
            term,
            reference,
        }
    }
}

impl From<Mention> for MentionRow {
    fn from(mention: Mention) -> Self {
        (
            mention.range.start,
            mention.range.end,
            mention.term,
            mention.reference,
        )
    }
}

/// How far a source commits to a statement. The default is a plain assertion.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Modality {
    /// The source denies it.
    pub negated: bool,
    /// The source leaves it open.
    pub hedged: bool,
    /// It is a condition or depends on one.
    pub conditional: bool,
    /// The source gives it as somebody else's word.
    pub reported: bool,
}

impl Modality {
    /// Whether the source states it as true, with no mark at all.
    pub fn is_asserted(self) -> bool {
        self == Self::default()
    }

    /// The names of the marks that are set.
    pub fn marks(self) -> impl Iterator<Item = &'static str> {
        self.flags()
            .into_iter()
            .filter_map(|(name, set)| set.then_some(name))
    }

    pub(crate) fn flags(self) -> [(&'static str, bool); 4] {
        [
            ("negated", self.negated),
            ("hedged", self.hedged),
            ("conditional", self.conditional),
            ("reported", self.reported),
        ]
    }

    /// The modality whose marks are those for which `is_set` holds.
    pub(crate) fn from_flags(is_set: impl Fn(&str) -> bool) -> Self {
        let [negated, hedged, conditional, reported] =
            Self::default().flags().map(|(name, _)| is_set(name));
        Self {
            negated,
            hedged,
            conditional,
            reported,
        }
    }
}

/// A statement in the source's own words, with names in place of resolved pronouns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    /// What comes before the subject: "according to Olbers,", "in 1801,". Often empty.
    pub lead: String,
    /// The subject with its modifiers.
    pub subject: String,
    /// The verb with its auxiliaries and negation: "was not named after".
    pub relation: String,
    /// The object with its modifiers, and the clause's remaining complements.
    pub object: String,
}

impl Wording {
    /// One plain sentence that keeps any negation, hedge, condition and attribution.
    pub fn sentence(&self) -> String {
        let mut text = String::new();
        for part in [&self.lead, &self.subject, &self.relation, &self.object] {
            if !text.is_empty() && !part.is_empty() {
                text.push(' ');
            }
            text.push_str(part);
        }
        // "mRNA" and "pH" keep their case.
        let first_word = text.split(' ').next().unwrap_or_default();
        if !first_word.contains(char::is_uppercase)
            && let Some(initial) = text.get_mut(..1)
        {
            initial.make_ascii_uppercase();
        }
        if !text.ends_with(['.', '!', '?']) {
            text.push('.');
        }
        text
    }

    /// Puts into the lead each mark of `modality` that the other words do not show.
    pub(crate) fn show(&mut self, modality: Modality, speaker: Option<&str>) {
        const NEGATIONS: &str = "not no never neither nor none cannot n't nothing without";
        const HEDGES: &str = "may might could can would should must probably possibly perhaps likely unlikely apparently \
            presumably thought believed considered seem seems seemed appear appears appeared estimated expected suspected rarely seldom \
            barely hardly scarcely";
        const CONDITIONS: &str = "if unless provided assuming when whenever once";
        let all = format!(
            "{} {} {} {}",
            self.lead, self.subject, self.relation, self.object
        )
        .to_lowercase()
        .replace("n’t", " not")
        .replace("n't", " not");
        let lacks = |cues: &str| {
            !all.split(|c: char| !c.is_alphabetic())
                .any(|word| cues.split(' ').any(|cue| cue == word))
        };
        let mut lead = Vec::new();
        match speaker {
            Some(speaker) if modality.reported => lead.push(format!("according to {speaker},")),
            None if modality.reported && !modality.hedged => lead.push("reportedly,".into()),
            _ => {}
        }
        if modality.conditional && lacks(CONDITIONS) {
            lead.push("hypothetically,".into());
        }
        if modality.hedged && !(modality.reported && speaker.is_some()) && lacks(HEDGES) {
            lead.push(
                if modality.reported {
                    "it is thought that"
                } else {
                    "possibly,"
                }
                .into(),
            );
        }
        if modality.negated && lacks(NEGATIONS) {
            lead.push("it is not true that".into());
        }
        lead.extend((!self.lead.is_empty()).then(|| std::mem::take(&mut self.lead)));
        self.lead = lead.join(" ");
    }
}

/// What one sentence says about two terms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    /// Index into the record's sentences.
    pub sentence: u32,
    /// Index into the record's terms.
    pub subject: u32,
    /// The relation without tense and marks: "be named after".
    pub relation: String,
    /// Index into the record's terms.
    pub object: u32,
    /// What it says beyond its terms and relation, in the form of a key: "in 1801". Statements
    /// that differ here are different facts.
    pub detail: String,
    /// The verb is active and in the past tense: "was a planet" does not deny "is not a planet".
    pub past: bool,
    /// Whether it is denied, hedged, conditional or reported.
    pub modality: Modality,
    /// From 0 to 1: how likely it is to be a right reading that makes sense alone.
    pub confidence: f32,
    /// A pronoun or description in it was resolved.
    pub resolved: bool,
    /// The statement in words.
    pub wording: Wording,
}

impl DocumentRecord {
    /// The document's id.
    pub fn id(&self) -> &str {
        &self.document.id
    }

    /// The text of the sentence at `index`; empty if there is none.
    pub fn sentence_text(&self, index: usize) -> &str {
        let range = self.sentences.get(index).cloned().unwrap_or_default();
        self.document.text.get(range).unwrap_or_default()
    }

    /// The normalised key of one of its mentions.
    pub fn key(&self, mention: &Mention) -> &str {
        self.terms
            .get(mention.term as usize)
            .map_or("", |term| &term.key)
    }

    /// The mentions that start inside `range`, such as that of a sentence or passage.
    pub fn mentions_within(&self, range: Range<usize>) -> &[Mention] {
        let before = |byte| {
            self.mentions
                .partition_point(|mention| mention.range.start < byte)
        };
        self.mentions
            .get(before(range.start)..before(range.end))
            .unwrap_or_default()
    }

    /// Makes sure that every index and range holds, as the graph relies on them.
    pub(crate) fn check(&self) -> Result<()> {
        let in_text = |range: &Range<usize>| self.document.text.get(range.clone()).is_some();
        let is_term = |term: u32| (term as usize) < self.terms.len();
        let is_whole = |statement: &Statement| {
            is_term(statement.subject)
                && is_term(statement.object)
                && (statement.sentence as usize) < self.sentences.len()
        };
        let reason = if !self.sentences.iter().all(in_text) {
            "a sentence lies outside the text"
        } else if !self
            .mentions
            .iter()
            .all(|m| in_text(&m.range) && is_term(m.term))
        {
            "a mention lies outside the text or has no term"
        } else if !self
            .title
            .into_iter()
            .chain(self.aliases.iter().map(|a| a.term))
            .all(is_term)
        {
            "a name has no term"
        } else if !self.statements.iter().all(is_whole) {
            "a statement has no term or no sentence"
        } else if !self
            .statements
            .iter()
            .all(|s| (0.0..=1.0).contains(&s.confidence))
        {
            "a confidence is not between 0 and 1"
        } else {
            return Ok(());
        };
        Err(Error::DamagedRecord {
            id: self.id().to_owned(),
            reason,
        })
    }
}

/// A document omits empty fields and holds free-form metadata, which only a self-describing
/// format can read back. Other formats get it as JSON text.
mod embedded_document {
    use kelm_corpus::Document;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub fn serialize<S: Serializer>(document: &Document, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() {
            return document.serialize(out);
        }
        serde_json::to_string(document)
            .map_err(ser::Error::custom)?
            .serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Document, D::Error> {
        if input.is_human_readable() {
            return Document::deserialize(input);
        }
        serde_json::from_str(&String::deserialize(input)?).map_err(de::Error::custom)
    }
}
