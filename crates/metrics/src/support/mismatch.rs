//! Checks on numbers, names and negation, where entailment models are least reliable.

use std::fmt;

use serde::Serialize;

use super::lexicon;
use super::numbers::read_number;
use super::source::{Sentence, Sources};
use super::words::{Kind, Word};

/// A number, name or negation of an answer that its source does not bear out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// What differs.
    pub kind: MismatchKind,
    /// The answer's words.
    pub answer: String,
    /// What the source has in their place; `None` if it has nothing there.
    pub source: Option<String>,
}

/// What a [`Mismatch`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MismatchKind {
    /// A number or its unit.
    Number,
    /// A proper name, a month or a weekday.
    Name,
    /// One side denies what the other states.
    Negation,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Some(source) => write!(f, "\"{}\" where the source has \"{source}\"", self.answer),
            None => write!(f, "\"{}\" is not in the source", self.answer),
        }
    }
}

/// A claim beside the source sentence that is closest to it.
pub(super) struct Comparison<'a> {
    pub claim: &'a Sentence<'a>,
    pub closest: usize,
    pub sources: &'a Sources<'a>,
    /// The sentences that share words with the claim.
    pub candidates: &'a [usize],
    /// No model will look at who does what, so word order has to tell.
    pub by_order: bool,
}

impl<'a> Comparison<'a> {
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let mut found: Vec<Mismatch> = Vec::new();
        for (at, word) in self.claim.words.iter().enumerate() {
            found.extend(match word.kind {
                Kind::Number(value) => self.number(at, value),
                _ if word.capital => self.name(at),
                _ => None,
            });
        }
        found.extend(self.negation());
        found.dedup();
        found
    }

    fn closest(&self) -> &'a Sentence<'a> {
        &self.sources.sentences[self.closest]
    }

    fn related(&self) -> impl Iterator<Item = &'a Sentence<'a>> {
        self.candidates
            .iter()
            .map(|&index| &self.sources.sentences[index])
    }

    /// Whether the closest sentence holds at least half of the claim's words, names and numbers aside.
    fn on_topic(&self) -> bool {
        let mut words: Vec<&Word> = self
            .claim
            .words
            .iter()
            .filter(|word| word.is_content())
            .collect();
        words.retain(|word| {
            self.closest().holds(&word.key) || !(word.capital || word.number().is_some())
        });
        let shared = words
            .iter()
            .filter(|word| self.closest().holds(&word.key))
            .count();
        shared > 0 && 2 * shared >= words.len()
    }

    /// How well the claim's word `at` would stand at `place` of `sentence`: shared words count by nearness.
    fn fit(&self, at: usize, sentence: &Sentence<'_>, place: usize) -> f64 {
        let around = self
            .claim
            .words
            .iter()
            .enumerate()
            .filter(|&(i, word)| i != at && word.is_content());
        let near = around.filter_map(|(i, word)| {
            let same = sentence
                .words
                .iter()
                .enumerate()
                .filter(|&(j, other)| j != place && other.key == word.key);
            let distance = same.map(|(j, _)| j.abs_diff(place)).min()?;
            Some(((distance * i.abs_diff(at)) as f64).powf(-0.5))
        });
        near.sum::<f64>() + run(&self.claim.words, at, &sentence.words, place) as f64 / 2.0
    }

    /// The best fit of any word of the related sentences that `same` accepts.
    fn own_fit(&self, at: usize, same: impl Fn(&Sentence<'_>, usize) -> bool) -> f64 {
        let places = self
            .related()
            .flat_map(|sentence| (0..sentence.words.len()).map(move |place| (sentence, place)));
        places
            .filter(|&(sentence, place)| same(sentence, place))
            .map(|(sentence, place)| self.fit(at, sentence, place))
            .fold(0.0, f64::max)
    }

    /// The place in the closest sentence, among those that `alike` accepts, that fits the word `at` best.
    fn rival(&self, at: usize, alike: impl Fn(usize) -> bool) -> Option<(usize, f64)> {
        let on_topic = self.on_topic();
        let same_setting = |place| run(&self.claim.words, at, &self.closest().words, place) >= 3;
        let places = (0..self.closest().words.len())
            .filter(|&place| (on_topic || same_setting(place)) && alike(place));
        places
            .map(|place| (place, self.fit(at, self.closest(), place)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn number(&self, at: usize, value: f64) -> Option<Mismatch> {
        let (words, closest) = (&self.claim.words, self.closest());
        let written = self.claim.written(&words[at]);
        let unit = unit_of(words, at);
        let same = |sentence: &Sentence<'_>, place: usize| {
            let word = &sentence.words[place];
            let implied = match &*word.key {
                "both" | "pair" | "doubl" | "coupl" => Some(2.0),
                "onc" | "singl" => Some(1.0),
                _ => None,
            };
            let other_unit = unit
                .zip(unit_of(&sentence.words, place))
                .is_some_and(|(a, b)| a != b);
            let agrees = |other: f64| {
                other == value
                    || (rounding(&sentence.words, place).is_none() && is_rounded(words, at, other))
            };
            (!other_unit && word.number().or(implied).is_some_and(agrees))
                || spaced_numbers(sentence, place).any(|other| other == value)
        };
        let holders = self
            .sources
            .holders(&words[at].key)
            .iter()
            .map(|&index| &self.sources.sentences[index]);
        let present = self
            .related()
            .chain(holders)
            .any(|sentence| (0..sentence.words.len()).any(|place| same(sentence, place)));
        let rival = self.rival(at, |place| {
            let other = &closest.words[place];
            let swapped = run(words, at, &closest.words, place) >= 2;
            let unused = other.key == words[at].key || !self.claim.holds(&other.key);
            other.number().is_some()
                && !same(closest, place)
                && (swapped || (unused && is_year(words, at) == is_year(&closest.words, place)))
        });
        // "One of the moons" and "at first" count nothing.
        let idiom = ["one", "first"]
            .iter()
            .any(|word| written.eq_ignore_ascii_case(word))
            && unit.is_none();
        let needed = if present {
            1.0 + 1.5 * self.own_fit(at, same)
        } else if idiom {
            1.5
        } else {
            0.0
        };
        let rival = rival.filter(|&(_, fit)| fit > needed);
        (rival.is_some() || !(present || idiom)).then(|| Mismatch {
            kind: MismatchKind::Number,
            answer: quantity(self.claim, at),
            source: rival.map(|(place, _)| quantity(closest, place)),
        })
    }

    fn name(&self, at: usize) -> Option<Mismatch> {
        let (words, closest) = (&self.claim.words, self.closest());
        let own = name_around(words, at);
        let same =
            |sentence: &Sentence<'_>, place: usize| same_name((self.claim, at), (sentence, place));
        let in_sentence =
            |sentence: &Sentence<'_>| (0..sentence.words.len()).any(|place| same(sentence, place));
        let present =
            !self.sources.holders(&words[at].key).is_empty() || self.related().any(in_sentence);
        if in_sentence(closest) && !self.by_order {
            return None;
        }
        let rival = self.rival(at, |place| {
            let other = &closest.words[place];
            let fresh = !self.claim.holds(&other.key) || self.by_order;
            // "Piazzi" is no rival of "Giuseppe Piazzi", nor is another item of the same list.
            let beside = |place| same(closest, place);
            fresh && self.is_name(closest, place) && !list_around(&closest.words, place).any(beside)
        });
        let certain = self.is_name(self.claim, at);
        let needed = if present {
            1.0 + 1.5 * self.own_fit(at, same)
        } else if certain {
            0.9
        } else {
            1.5
        };
        let rival = rival.filter(|&(_, fit)| fit > needed && (certain || self.by_order));
        let spell = |sentence: &Sentence<'_>, name: std::ops::Range<usize>| {
            sentence.whole
                [sentence.words[name.start].range.start..sentence.words[name.end - 1].range.end]
                .to_owned()
        };
        (rival.is_some() || (certain && !present)).then(|| Mismatch {
            kind: MismatchKind::Name,
            answer: spell(self.claim, own),
            source: rival.map(|(place, _)| spell(closest, name_around(&closest.words, place))),
        })
    }

    /// A capital at the start of a sentence makes a name only with a second sign of one.
    fn is_name(&self, sentence: &Sentence<'_>, place: usize) -> bool {
        let word = &sentence.words[place];
        let holders = self.sources.holders(&word.key).iter().take(8);
        let mut mentions = holders.flat_map(|&index| &self.sources.sentences[index].words);
        word.capital
            && (!word.opens
                || sentence
                    .written(word)
                    .chars()
                    .skip(1)
                    .any(char::is_uppercase)
                || mentions.any(|other| other.key == word.key && other.capital && !other.opens))
    }

    fn negation(&self) -> Option<Mismatch> {
        let (claim, closest) = (self.claim, self.closest());
        let (answer, source) =
            denied(claim, closest).or_else(|| denied(closest, claim).map(|(a, b)| (b, a)))?;
        self.on_topic().then_some(Mismatch {
            kind: MismatchKind::Negation,
            answer,
            source: Some(source),
        })
    }
}

/// The words with which `denier` denies something that `other` states, and the words of `other`.
fn denied(denier: &Sentence<'_>, other: &Sentence<'_>) -> Option<(String, String)> {
    let denies = |word: &Word| word.kind == Kind::Negation || lexicon::implies_negation(&word.key);
    clauses(&denier.words).find_map(|clause| {
        let cue = clause.iter().position(|word| word.kind == Kind::Negation)?;
        let head = clause[cue..]
            .iter()
            .find(|word| word.is_content() && !["1", "longer", "yet"].contains(&&*word.key))?;
        // "Not only" affirms, and "not lacking" denies twice.
        if denies(head) || head.key == "just" {
            return None;
        }
        let overlap = |counterpart: &[Word]| {
            let shared = |word: &&Word| {
                word.is_content() && counterpart.iter().any(|other| other.key == word.key)
            };
            clause.iter().filter(shared).count()
        };
        let stated = |counterpart: &&[Word]| counterpart.iter().any(|word| word.key == head.key);
        let counterpart = clauses(&other.words)
            .filter(stated)
            .max_by_key(|clause| (overlap(clause), clause.iter().any(denies)))?;
        let content = |clause: &[Word]| clause.iter().filter(|word| word.is_content()).count();
        let alike = 2 * overlap(counterpart) > content(clause).min(content(counterpart));
        // A list carries its negation on: "no fever, cough or rash".
        let count =
            |sentence: &Sentence<'_>| sentence.words.iter().filter(|word| denies(word)).count();
        let earlier = other
            .words
            .iter()
            .take_while(|word| word.range.start < counterpart[0].range.start)
            .any(denies);
        if !alike || counterpart.iter().any(denies) || (earlier && count(other) >= count(denier)) {
            return None;
        }
        let stated = counterpart.iter().position(|word| word.key == head.key)?;
        let start = counterpart[stated.saturating_sub(2)].range.start;
        Some((
            denier.whole[clause[cue].range.start..head.range.end].to_owned(),
            other.whole[start..counterpart[stated].range.end].to_owned(),
        ))
    })
}

fn clauses(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    words.chunk_by(|_, next| !next.after_pause && !lexicon::opens_clause(&next.key))
}

/// How many words to the left and right of two places are the same, up to punctuation.
fn run(a: &[Word], at: usize, b: &[Word], place: usize) -> usize {
    let joined = |i: usize, j: usize| a[i].after_pause == b[j].after_pause;
    let left = (1..=at.min(place))
        .take_while(|&k| a[at - k].key == b[place - k].key && joined(at - k + 1, place - k + 1));
    let right = (1..(a.len() - at).min(b.len() - place))
        .take_while(|&k| a[at + k].key == b[place + k].key && joined(at + k, place + k));
    left.take(3).count() + right.take(3).count()
}

fn rounding(words: &[Word], at: usize) -> Option<&'static [f64]> {
    words[at.saturating_sub(2)..at]
        .iter()
        .find_map(|word| lexicon::rounding(&word.key))
}

/// Whether the number at `at` is a fair rounding of `exact`, as "over 900" is of 940.
fn is_rounded(words: &[Word], at: usize, exact: f64) -> bool {
    let value = words[at].number().unwrap_or_default();
    let step = (1..15)
        .map(|power| 10f64.powi(power))
        .take_while(|step| value % step == 0.0)
        .last()
        .unwrap_or(1.0);
    let error = exact - value;
    let fair = |signs: &[f64]| {
        // A bound such as "over" may lie further off than "about".
        let reach = value.abs() / (2 * signs.len()) as f64;
        signs.contains(&error.signum()) && error.abs() < step.min(reach)
    };
    !is_year(words, at) && rounding(words, at).is_some_and(fair)
}

/// The numbers that the one at `place` makes with its neighbours, for text that has "3 000" or "3, 000".
fn spaced_numbers<'a>(sentence: &'a Sentence<'_>, place: usize) -> impl Iterator<Item = f64> + 'a {
    let pairs = sentence.words[place.saturating_sub(1)..]
        .windows(2)
        .take(1 + place.min(1));
    pairs
        .filter(|pair| pair.iter().all(|word| word.number().is_some()))
        .filter_map(|pair| {
            let joined = match sentence.whole[pair[0].range.end..pair[1].range.start].trim() {
                "" | "," => ",",
                "." => ".",
                _ => return None,
            };
            let text = [
                sentence.written(&pair[0]),
                joined,
                sentence.written(&pair[1]),
            ]
            .concat();
            read_number("", &text)
                .filter(|&(length, _)| length == text.len())
                .map(|(_, value)| value)
        })
}

/// The unit after a number, or the currency sign before it.
fn unit_of(words: &[Word], at: usize) -> Option<&str> {
    let sign = at
        .checked_sub(1)
        .map(|before| &words[before])
        .filter(|word| word.range.end == words[at].range.start);
    sign.into_iter()
        .chain(words.get(at + 1))
        .find(|word| word.kind == Kind::Unit)
        .map(|word| &*word.key)
}

fn is_year(words: &[Word], at: usize) -> bool {
    let in_range = words[at]
        .number()
        .is_some_and(|value| (1000.0..2200.0).contains(&value));
    in_range && words[at].range.len() == 4 && unit_of(words, at).is_none()
}

/// A number with the unit after it, as written.
fn quantity(sentence: &Sentence<'_>, at: usize) -> String {
    let last = sentence
        .words
        .get(at + 1)
        .filter(|word| word.kind == Kind::Unit)
        .unwrap_or(&sentence.words[at]);
    sentence.whole[sentence.words[at].range.start..last.range.end].to_owned()
}

/// The capitalised words that stand together with the one at `at`.
fn name_around(words: &[Word], at: usize) -> std::ops::Range<usize> {
    let joined =
        |next: usize| words[next - 1].capital && words[next].capital && !words[next].after_pause;
    at - (1..=at).rev().take_while(|&next| joined(next)).count()
        ..at + 1
            + (at + 1..words.len())
                .take_while(|&next| joined(next))
                .count()
}

/// The run of names, commas and "and" that holds the word at `at`.
fn list_around(words: &[Word], at: usize) -> std::ops::Range<usize> {
    let listed = |word: &&Word| word.capital || ["and", "or", "of"].contains(&&*word.key);
    at - words[..at].iter().rev().take_while(listed).count()
        ..at + words[at..].iter().take_while(listed).count()
}

/// The same word, a place and its adjective, or an acronym and its words.
fn same_name(a: (&Sentence<'_>, usize), b: (&Sentence<'_>, usize)) -> bool {
    let one_way = |(short, at): (&Sentence<'_>, usize), (long, place): (&Sentence<'_>, usize)| {
        let (key, other) = (&short.words[at].key, &long.words[place]);
        let adjective = ["n", "an", "ian", "ish", "es", "ese", "i", "ic", "tian"]
            .iter()
            .any(|ending| {
                let root = other
                    .key
                    .strip_suffix(ending)
                    .filter(|root| root.len() >= 3);
                root.is_some_and(|root| key.starts_with(root) && key.len() <= root.len() + 1)
            });
        let acronym = short.written(&short.words[at]);
        adjective
            || (other.capital && acronym.len() > 1 && !acronym.contains(char::is_lowercase) && {
                let name = &long.words[list_around(&long.words, place)];
                let initials: String = name
                    .iter()
                    .filter(|word| word.capital)
                    .filter_map(|word| long.written(word).chars().next())
                    .collect();
                initials.contains(&acronym.replace('.', ""))
            })
    };
    a.0.words[a.1].key == b.0.words[b.1].key || one_way(a, b) || one_way(b, a)
}
