//! An answer with its citations and checks.

use std::fmt;
use std::ops::Range;

use kg_build::Location;
use metrics::{Mismatch, Verdict};
use serde::Serialize;

use super::one_line;
use super::quotable::on_one_line;
use crate::Hit;

/// A checked answer. `Display` prints it for people, with its sources and warnings.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// The question as it was asked.
    pub question: String,
    /// What was searched for: a follow-up question with its subject filled in.
    pub query: String,
    /// The generator's text.
    pub answer: String,
    /// From 0 to 1: the mean support of its sentences, or 0 if it has none.
    pub support: f64,
    /// Its sentences; none if it only declines.
    pub sentences: Vec<ReplySentence>,
    /// What the sentences and disagreements cite, by number.
    pub citations: Vec<Citation>,
    /// Where another passage contradicts one that the answer rests on.
    pub disagreements: Vec<Disagreement>,
    /// It says that the documents hold no answer.
    pub refused: bool,
    /// With a refusal: the words that came nearest to an answer, if any came near.
    pub nearest: Option<Citation>,
    /// It was stopped by the limit on its length.
    pub cut_by_length: bool,
    /// The server seems to have cut the prompt, so the model may not have seen every passage.
    pub prompt_cut: bool,
    /// The numbers of the passages that did not fit the prompt.
    pub dropped: Vec<usize>,
    /// How many of the oldest turns did not fit the prompt.
    pub dropped_turns: usize,
    /// Every passage that was found, cited or not. Number 1 is the first.
    #[serde(skip)]
    pub hits: Vec<Hit>,
}

/// One sentence of a [`Reply`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReplySentence {
    /// Its words, without citation marks.
    pub text: String,
    /// From 0 to 1.
    pub support: f64,
    /// What the passages say to it.
    pub verdict: Verdict,
    /// The numbers of the passages that it cites, or that contradict it.
    pub citations: Vec<usize>,
    /// Its numbers, names and negations that the passages do not bear out.
    pub mismatches: Vec<Mismatch>,
}

/// Words of a document that an answer cites.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// The number of their passage, as in the mark `[1]`.
    pub number: usize,
    /// The document's id.
    pub doc: String,
    /// The document's title.
    pub title: Option<String>,
    /// The page and heading of the passage.
    #[serde(flatten)]
    pub location: Location,
    /// Their bytes in the document.
    pub range: Range<usize>,
    /// The words.
    pub text: String,
}

/// Two passages that answer the question differently.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Disagreement {
    /// What the answer rests on.
    pub cited: Citation,
    /// What says otherwise.
    pub other: Citation,
}

impl Citation {
    pub(super) fn new(hits: &[Hit], index: usize, range: Range<usize>) -> Self {
        let passage = &hits[index].passage;
        Self {
            number: index + 1,
            doc: passage.doc.clone(),
            title: passage.title.clone(),
            location: passage.location.clone(),
            text: passage.text_at(&range).to_owned(),
            range,
        }
    }
}

impl Reply {
    /// Whether it has sentences and the passages support every one.
    pub fn is_supported(&self) -> bool {
        !self.sentences.is_empty()
            && self
                .sentences
                .iter()
                .all(|sentence| sentence.verdict == Verdict::Supported)
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let baseless = !self.refused
            && self
                .sentences
                .iter()
                .all(|sentence| sentence.verdict != Verdict::Supported);
        let dropped = format!(
            "Left out to fit the prompt: passages {}.",
            marks(&self.dropped).trim()
        );
        [
            (baseless, "Nothing in the documents supports this answer."),
            (
                self.cut_by_length,
                "The answer was cut off by the limit on its length.",
            ),
            (
                self.prompt_cut,
                "The server seems to have cut the prompt; lower the prompt budget.",
            ),
            (!self.dropped.is_empty(), &dropped),
        ]
        .map(|(applies, warning)| applies.then(|| warning.to_owned()))
        .into_iter()
        .flatten()
    }
}

fn marks(numbers: &[usize]) -> String {
    numbers
        .iter()
        .map(|number| format!(" [{number}]"))
        .collect()
}

/// A document's words without the control characters that a terminal would obey.
fn shown(text: &str) -> String {
    one_line(&text.replace(char::is_control, " "))
}

impl fmt::Display for Citation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.number, shown(&self.doc))?;
        let heading = self
            .location
            .heading
            .iter()
            .filter(|&heading| Some(heading) != self.title.as_ref());
        self.title
            .iter()
            .chain(heading)
            .try_for_each(|label| write!(f, ", {}", shown(label)))?;
        self.location
            .page
            .iter()
            .try_for_each(|page| write!(f, ", page {page}"))?;
        write!(f, ", bytes {}-{}", self.range.start, self.range.end)
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sentences.is_empty() {
            writeln!(f, "{}", shown(&self.answer))?;
        }
        if let Some(nearest) = &self.nearest {
            writeln!(
                f,
                "The nearest words are: {}",
                shown(&on_one_line(&nearest.text))
            )?;
            writeln!(f, "  {nearest}")?;
        }
        for sentence in &self.sentences {
            let reasons: String = sentence
                .mismatches
                .iter()
                .map(|mismatch| format!(": {mismatch}"))
                .take(1)
                .collect();
            writeln!(
                f,
                "{}{} ({}{})",
                shown(&sentence.text),
                marks(&sentence.citations),
                sentence.verdict,
                shown(&reasons)
            )?;
        }
        for Disagreement { cited, other } in &self.disagreements {
            writeln!(f, "The sources disagree:")?;
            [cited, other]
                .iter()
                .try_for_each(|side| writeln!(f, "  [{}] {}", side.number, shown(&side.text)))?;
        }
        self.warnings()
            .try_for_each(|warning| writeln!(f, "{warning}"))?;
        if !self.citations.is_empty() {
            writeln!(f, "Sources:")?;
        }
        self.citations
            .iter()
            .try_for_each(|citation| writeln!(f, "  {citation}"))
    }
}
