//! The sentences of the hits, and how much of a question each one covers.

use std::ops::Range;
use std::rc::Rc;

use super::{Request, one_line, topic_terms};
use crate::Passage;

/// A list is quoted with the sentence that introduces it, up to this length.
const MAX_LIST_BYTES: usize = 700;

/// A sentence of a hit, with the list that it introduces.
pub(super) struct Quotable<'a> {
    /// The index of its hit.
    pub hit: usize,
    pub passage: &'a Passage,
    /// Its bytes in the document.
    pub range: Range<usize>,
    pub terms: Vec<String>,
    /// The terms of its whole passage, with the title and heading.
    pub passage_terms: Rc<[String]>,
    /// The question that it follows in the document, as in a list of frequent questions.
    pub question: Option<&'a str>,
    /// The share of the question, by rarity of words, that it holds itself.
    pub own: f32,
    /// The further share that its title, heading and the sentence it refers back to hold.
    pub context: f32,
    /// The further share that the rest of its passage holds.
    pub passage_share: f32,
}

impl Quotable<'_> {
    pub fn text(&self) -> String {
        on_one_line(self.passage.text_at(&self.range))
    }

    /// Whether it opens with a word such as "it" or "this", and so leans on the sentence before.
    pub fn refers_back(&self) -> bool {
        let mut words = self
            .passage
            .text_at(&self.range)
            .split(|c: char| !c.is_alphabetic());
        let first = words.next().unwrap_or_default().to_lowercase();
        matches!(
            &*first,
            "it" | "its"
                | "they"
                | "their"
                | "he"
                | "his"
                | "she"
                | "her"
                | "this"
                | "these"
                | "that"
                | "those"
                | "such"
                | "both"
        )
    }

    pub fn holds(&self, term: &String) -> bool {
        self.terms.binary_search(term).is_ok()
    }
}

/// The sentence before `at` in the same passage.
pub(super) fn before(all: &[Quotable<'_>], at: usize) -> Option<usize> {
    at.checked_sub(1).filter(|&before| {
        all.get(at)
            .is_some_and(|sentence| sentence.hit == all[before].hit)
    })
}

/// A quotation on one line. The items of a list may have no punctuation of their own, and get some.
pub(super) fn on_one_line(quotation: &str) -> String {
    let mut text = String::new();
    for line in quotation
        .split("\n\n")
        .map(one_line)
        .filter(|line| !line.is_empty())
    {
        if !text.is_empty() {
            let parted = text.ends_with(['.', ':', ',', ';'])
                || opens_with_marker(&line)
                || introduces_list(&text);
            text.push_str(if parted { " " } else { "; " });
        }
        text.push_str(&line);
    }
    text
}

fn introduces_list(text: &str) -> bool {
    [
        ":",
        " include",
        " includes",
        " such as",
        " are",
        " following",
    ]
    .iter()
    .any(|ending| text.ends_with(ending))
}

/// The title and heading of a passage.
pub(super) fn label(passage: &Passage) -> String {
    crate::text::titled(
        passage.title.as_deref(),
        passage.location.heading.as_deref(),
        "",
    )
}

/// Every sentence of the hits that states something, in order.
pub(super) fn quotables<'a>(request: &Request<'a>) -> Vec<Quotable<'a>> {
    let mut all = Vec::new();
    for (hit, passage) in request.hits.iter().map(|hit| &*hit.passage).enumerate() {
        let passage_terms: Rc<[String]> = topic_terms(&passage.titled_text()).into();
        let mut previous = "";
        all.extend(units(passage).into_iter().map(|range| {
            let text = passage.text_at(&range);
            let question = Some(std::mem::replace(&mut previous, text));
            Quotable {
                hit,
                passage,
                range,
                terms: topic_terms(text),
                passage_terms: Rc::clone(&passage_terms),
                question: question.filter(|text| text.ends_with('?')),
                own: 0.0,
                context: 0.0,
                passage_share: 0.0,
            }
        }));
    }
    measure(request, &mut all);
    all.retain(|sentence| {
        !sentence.terms.is_empty() && !sentence.passage.text_at(&sentence.range).ends_with('?')
    });
    all
}

/// The sentences of a passage, with a list joined to its introduction and "No." to its reason.
fn units(passage: &Passage) -> Vec<Range<usize>> {
    let ends_sentence = |text: &str| {
        text.trim_end_matches(['"', '”', ')', '\''])
            .ends_with(['.', '!', '?'])
    };
    let mut units: Vec<Range<usize>> = Vec::new();
    let (mut in_list, mut previous) = (false, "");
    for sentence in &passage.sentences {
        let text = passage.text_at(sentence);
        // Without a parser, an item's marker lies between two sentences.
        let gap = units.last().map(|last| last.end..sentence.start);
        let is_item = !ends_sentence(text)
            || gap.is_some_and(|gap| opens_with_marker(passage.text_at(&gap)))
            || opens_with_marker(text)
            || previous.ends_with(':')
            || is_marker(previous);
        let is_reason = ["Yes.", "No."].contains(&previous) && !text.ends_with('?');
        match units.last_mut() {
            Some(last)
                if (is_reason || (in_list && is_item))
                    && sentence.end.saturating_sub(last.start) <= MAX_LIST_BYTES =>
            {
                last.end = sentence.end;
            }
            _ => {
                // The first items may share a sentence with the introduction, on lines or after gaps.
                let mut later_lines = text.split('\n').flat_map(|line| line.split("  ")).skip(1);
                in_list = introduces_list(text) || later_lines.any(opens_with_marker);
                units.push(sentence.clone());
            }
        }
        previous = text;
    }
    units
}

/// A bullet, or the number of a step.
fn is_marker(word: &str) -> bool {
    let number = word.strip_suffix(['.', ')']);
    ["-", "*", "•"].contains(&word) || number.is_some_and(|digits| digits.parse::<u8>().is_ok())
}

fn opens_with_marker(text: &str) -> bool {
    text.split_whitespace().next().is_some_and(is_marker)
}

fn measure(request: &Request<'_>, all: &mut [Quotable<'_>]) {
    // A related term stands in for the rarest word of the question, but less surely.
    const RELATED: f32 = 0.7;
    let rarity = |term: &String| {
        (1.0 + all.len() as f32
            / (1 + all.iter().filter(|sentence| sentence.holds(term)).count()) as f32)
            .ln()
    };
    let mut wanted: Vec<(f32, String)> = topic_terms(&request.query.text)
        .into_iter()
        .map(|term| (rarity(&term), term))
        .collect();
    wanted.sort_by(|a, b| b.0.total_cmp(&a.0));
    let total = wanted
        .iter()
        .map(|(weight, _)| weight)
        .sum::<f32>()
        .max(f32::MIN_POSITIVE);
    let related: Vec<Vec<String>> = request
        .query
        .expansions
        .iter()
        .map(|related| topic_terms(&related.text))
        .filter(|terms| !terms.is_empty())
        .collect();
    let share = |lists: &[&[String]]| {
        let holds = |term: &String| lists.iter().any(|terms| terms.binary_search(term).is_ok());
        let direct: f32 = wanted
            .iter()
            .filter(|(_, term)| holds(term))
            .map(|(weight, _)| weight)
            .sum();
        let replaced = wanted
            .iter()
            .find(|(_, term)| !holds(term))
            .filter(|_| related.iter().any(|terms| terms.iter().all(holds)));
        (direct + replaced.map_or(0.0, |(weight, _)| RELATED * weight)) / total
    };
    for sentences in all.chunk_by_mut(|a, b| a.hit == b.hit) {
        let passage = sentences[0].passage;
        let label = topic_terms(&label(passage));
        let everything = share(&[&sentences[0].passage_terms]);
        for at in 0..sentences.len() {
            let sentence = &sentences[at];
            let leans = |_: &&Quotable<'_>| sentence.refers_back() || sentence.question.is_some();
            let before = sentences[..at].last().filter(leans).unwrap_or(sentence);
            let (own, in_context) = (
                share(&[&sentence.terms]),
                share(&[&sentence.terms, &label, &before.terms]),
            );
            let sentence = &mut sentences[at];
            (sentence.own, sentence.context, sentence.passage_share) =
                (own, in_context - own, everything - in_context);
        }
    }
}
