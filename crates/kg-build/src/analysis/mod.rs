//! Turns the parses and triples of one document into its record.

mod acronyms;
mod arguments;
mod casing;
mod dangling;
mod discourse;
mod fragments;
mod nouns;
mod passage;
mod reading;
mod referents;
mod soundness;
mod spelling;
mod statements;
mod terms;
mod words;

use kelm_corpus::Document;
use kelm_parse::{Doc, Pos};
use rustc_hash::{FxHashMap, FxHashSet};
use svo_extract::Triple;

pub(crate) use passage::Passage;

use crate::key::{self, split_qualifier};
use crate::{AliasOrigin, DocumentRecord, EntityKind, Mention, Reference};
use casing::{Casing, is_capitalised};
use discourse::{Discourse, Gender, Referent, Role, Topic};
use reading::Reading;
use terms::Terms;

/// A document up to this size is taken in at a glance.
const SHORT_DOCUMENT_BYTES: usize = 2000;

/// One document, read a passage at a time from its start.
pub(crate) struct Analysis<'d> {
    document: &'d Document,
    min_confidence: f32,
    is_short: bool,
    casing: Casing<'d>,
    /// The title without its qualifier, if it is a proper name.
    title: Option<&'d str>,
    terms: Terms,
    discourse: Discourse,
    /// The pronouns that names have been found to take.
    genders: FxHashMap<u32, Gender>,
    /// The lemmas of the common nouns so far.
    common_nouns: FxHashSet<String>,
    record: DocumentRecord,
}

impl<'d> Analysis<'d> {
    pub fn new(document: &'d Document, passages: &'d [Passage], min_confidence: f32) -> Self {
        let (title, qualifier) = split_qualifier(document.title.as_deref().unwrap_or_default());
        let casing = Casing::of(passages, title);
        let mut analysis = Self {
            terms: Terms::new(document, &casing),
            document,
            min_confidence,
            casing,
            title: None,
            is_short: passages
                .iter()
                .map(|passage| passage.as_ref().len())
                .sum::<usize>()
                <= SHORT_DOCUMENT_BYTES,
            discourse: Discourse::default(),
            genders: FxHashMap::default(),
            common_nouns: FxHashSet::default(),
            record: DocumentRecord::default(),
        };
        if let Some(term) = analysis
            .terms
            .title
            .filter(|&term| analysis.terms.get(term).kind == EntityKind::Name)
        {
            let is_like_a_person = title
                .split(' ')
                .all(|word| !analysis.casing.prefers_lower(word) && word != "of");
            let gender = if is_like_a_person {
                Self::title_gender(passages)
            } else {
                Gender::It
            };
            analysis.title = Some(title);
            analysis.genders.insert(term, gender);
            analysis
                .terms
                .note_long_name(term, title, gender.is_personal());
            analysis.set_topic(term, title, gender);
            if let Some(qualifier) = qualifier {
                analysis
                    .discourse
                    .add_class(term, key::key(qualifier, false));
            }
        }
        analysis
    }

    /// The pronoun that opens most of the first sentences is the one its subject takes.
    fn title_gender(passages: &[Passage]) -> Gender {
        let words = passages
            .iter()
            .take(4)
            .flat_map(|passage| passage.as_ref().split(' '))
            .filter(|word| (2..=3).contains(&word.len()) && is_capitalised(word));
        let mut counts = [(0, Gender::He), (0, Gender::She), (0, Gender::It)];
        for gender in words.filter_map(|word| Gender::of_pronoun(&key::fold(word))) {
            counts
                .iter_mut()
                .filter(|(_, counted)| *counted == gender)
                .for_each(|(count, _)| *count += 1);
        }
        counts
            .into_iter()
            .max_by_key(|&(count, _)| count)
            .filter(|&(count, _)| count > 0)
            .map_or(Gender::Unknown, |(_, gender)| gender)
    }

    fn set_topic(&mut self, term: u32, text: &str, gender: Gender) {
        let referent = Referent {
            term: Some(term),
            text: text.to_owned(),
            noun: None,
            gender,
            role: Role::MainSubject,
            token: 0,
        };
        self.discourse.topic = Some(Topic {
            referent,
            mentioned: false,
        });
    }

    /// Whether so little has been said that the citation of the document is context enough.
    fn needs_no_setting(&self) -> bool {
        self.is_short || self.record.sentences.len() <= 1
    }

    /// Reads the next passage.
    pub fn read(&mut self, passage: &Passage, parse: &Doc, mut triples: Vec<Triple>) {
        for noun in parse
            .tokens()
            .filter(|token| token.pos() == Pos::Noun && !is_capitalised(token.text()))
        {
            if !self.common_nouns.contains(noun.lemma()) {
                self.common_nouns.insert(noun.lemma().to_owned());
            }
        }
        self.discourse.start_paragraph();
        triples.sort_by_key(|triple| triple.sentence.start);
        let mut triples = triples.as_slice();
        for sentence in parse.sentences() {
            let range = passage.in_document(sentence.range());
            let own =
                triples.partition_point(|triple| triple.sentence.start < sentence.range().end);
            let own = triples.split_off(..own).unwrap_or_default();
            let has_gap = self.document.overlaps_gap(range.clone());
            self.record.sentences.push(range);
            self.discourse.start_sentence();
            let mut reading = Reading::new(self, passage, sentence);
            reading.follow_nouns();
            if !has_gap {
                reading.add_statements(own);
            }
        }
    }

    pub fn finish(mut self) -> DocumentRecord {
        let order = |mention: &Mention| (mention.range.start, mention.range.end);
        self.record.mentions.sort_by_key(order);
        self.record.mentions.dedup_by_key(|mention| order(mention));
        self.follow_links();
        self.record.mentions.sort_by_key(order);
        self.terms.finish(&mut self.record);
        self.record
            .statements
            .retain(|statement| statement.subject != statement.object);
        self.record.mentions.shrink_to_fit();
        self.record.statements.shrink_to_fit();
        self.record.terms.shrink_to_fit();
        self.record.document = self.document.clone();
        self.record
    }

    /// Makes each link a mention of its target. A linked name means that page throughout.
    fn follow_links(&mut self) {
        let mut added = Vec::new();
        for link in &self.document.links {
            let Some(anchor) = self
                .document
                .text
                .get(link.anchor.clone())
                .filter(|anchor| anchor.contains(char::is_alphabetic))
            else {
                continue;
            };
            let proper = is_capitalised(anchor);
            let linked = self
                .record
                .mentions_within(link.anchor.clone())
                .iter()
                .find(|mention| mention.range == link.anchor)
                .map(|mention| mention.term);
            let kind = linked.map_or(
                if proper {
                    EntityKind::Name
                } else {
                    EntityKind::Concept
                },
                |term| self.terms.get(term).kind,
            );
            let target_key = key::key(&link.target, kind == EntityKind::Name);
            if target_key.is_empty() || key::is_function_word(&target_key) {
                continue;
            }
            let target = self.terms.intern(target_key, &link.target, kind);
            match linked {
                Some(term) if self.terms.root(term) == target => {}
                Some(term)
                    if kind == EntityKind::Name
                        && self.terms.root(term) == term
                        && self.terms.title != Some(term) =>
                {
                    self.terms.merge(term, target, AliasOrigin::Local);
                }
                _ => added.push(Mention {
                    range: link.anchor.clone(),
                    term: target,
                    reference: Reference::Name,
                }),
            }
        }
        self.record.mentions.append(&mut added);
    }
}
