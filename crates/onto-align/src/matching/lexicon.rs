//! The names of two ontologies, as numbered words.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{opposites, spelling};
use crate::{EntityId, Name, Ontology, Scope};

pub(crate) type WordId = u32;

/// Longer names are sentences. Comparing them word by word would cost the square of their length.
const MOST_WORDS: usize = 40;

/// The trust that is left to a name without its qualifier.
const UNQUALIFIED: f32 = 0.8;

pub(crate) struct Word {
    /// What its variants share.
    pub form: String,
    /// As it was first written.
    pub spelling: String,
    /// Larger for a rarer word.
    pub weight: f32,
    pub is_selector: bool,
    /// Whether each ontology has it in a name that a model may read.
    pub is_on_side: [bool; 2],
}

pub(crate) struct Phrase {
    /// In the order of the name, without fillers.
    pub words: Vec<WordId>,
    /// The word for the kind of thing: the last, or the last before "of".
    pub head: WordId,
    /// The name's words, for a model.
    pub text: String,
    /// Its place among the entity's names.
    pub name: usize,
    /// How far a match on it counts, up to 1 for a label.
    pub trust: f32,
    /// It is English, or the entity's first name.
    pub is_main_language: bool,
    /// Equal for the same words in any order.
    pub bag: u64,
    /// Equal for the same letters, however they are spaced.
    pub letters: u64,
}

impl Phrase {
    pub fn is_label(&self) -> bool {
        self.trust == 1.0
    }
}

pub(crate) struct Lexicon<'a> {
    pub ontologies: [&'a Ontology; 2],
    pub words: Vec<Word>,
    /// For each side and entity, its distinct names, the most trusted first; none if it is obsolete.
    pub phrases: [Vec<Vec<Phrase>>; 2],
    by_form: FxHashMap<String, WordId>,
    by_spelling: FxHashMap<String, WordId>,
}

/// A number for a word. The sum over several is the same in any order, and a word can be taken out.
pub(super) fn fingerprint(word: WordId) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&word.to_le_bytes())
}

fn trust(name: &Name) -> f32 {
    match name.scope {
        Scope::Label | Scope::Iri => 1.0,
        Scope::Exact => 0.95,
        Scope::Related => 0.9,
        Scope::Narrow | Scope::Broad => 0.7,
    }
}

impl<'a> Lexicon<'a> {
    pub fn new(ontologies: [&'a Ontology; 2]) -> Self {
        let mut lexicon = Self {
            ontologies,
            words: Vec::new(),
            phrases: Default::default(),
            by_form: FxHashMap::default(),
            by_spelling: FxHashMap::default(),
        };
        let mut users = Vec::<[u32; 2]>::new();
        for (side, ontology) in ontologies.into_iter().enumerate() {
            for phrases in lexicon.read(ontology) {
                let mut own: Vec<WordId> = phrases
                    .iter()
                    .flat_map(|phrase| phrase.words.clone())
                    .collect();
                own.sort_unstable();
                own.dedup();
                users.resize(lexicon.words.len(), [0; 2]);
                own.iter().for_each(|&word| users[word as usize][side] += 1);
                for phrase in phrases.iter().filter(|phrase| phrase.is_main_language) {
                    phrase
                        .words
                        .iter()
                        .for_each(|&word| lexicon.words[word as usize].is_on_side[side] = true);
                }
                lexicon.phrases[side].push(phrases);
            }
        }
        // A word that is common on either side says little. Small ontologies count as larger than
        // they are, or every word of theirs would be common.
        for (word, users) in lexicon.words.iter_mut().zip(users) {
            let share =
                |side: usize| (users[side] as f32 + 1.0) / (ontologies[side].len() as f32 + 100.0);
            let present = (0..2).filter(|&side| users[side] > 0);
            let share = present.map(share).fold(1e-3, f32::max);
            word.weight = -share.min(0.5).ln();
        }
        lexicon
    }

    /// The names of each entity of an ontology, which may be a third one.
    pub fn read(&mut self, ontology: &Ontology) -> Vec<Vec<Phrase>> {
        let split = |index| {
            let entity = &ontology[EntityId::at(index)];
            let names = entity
                .names
                .iter()
                .enumerate()
                .filter(|_| !entity.is_obsolete);
            let whole = names
                .clone()
                .map(|(at, name)| (at, trust(name), spelling::words(&name.text)));
            let bare = names.filter_map(|(at, name)| {
                Some((
                    at,
                    UNQUALIFIED * trust(name),
                    spelling::unqualified(&name.text)?,
                ))
            });
            whole.chain(bare).collect()
        };
        let spelled: Vec<Vec<(usize, f32, Vec<String>)>> =
            (0..ontology.len()).into_par_iter().map(split).collect();
        let entities = ontology
            .entities()
            .zip(spelled)
            .map(|((_, entity), spelled)| {
                let mut phrases: Vec<Phrase> = Vec::new();
                let mut seen = rustc_hash::FxHashSet::default();
                for (at, trust, words) in spelled {
                    let name = &entity.names[at];
                    let phrase = self
                        .phrase(&words, at, name)
                        .map(|phrase| Phrase { trust, ..phrase });
                    phrases.extend(
                        phrase
                            .filter(|phrase| seen.insert((phrase.letters, name.may_be_english()))),
                    );
                }
                phrases
            });
        entities.collect()
    }

    fn phrase(&mut self, spelled: &[String], at: usize, name: &Name) -> Option<Phrase> {
        let kept = (0..spelled.len()).filter(|&at| !spelling::is_filler(spelled, at));
        let mut words: Vec<WordId> = kept.map(|at| self.word(&spelled[at])).collect();
        let mut letters = String::new();
        for &word in &words {
            let form = &self.words[word as usize].form;
            letters.extend([
                form.as_str(),
                if form.ends_with(char::is_numeric) {
                    " "
                } else {
                    ""
                },
            ]);
        }
        let mut text = spelled.join(" ");
        if words.len() > MOST_WORDS {
            words = vec![self.word(&text)];
            text = spelled[..MOST_WORDS].join(" ");
        }
        let is_link = |word: &String| ["of", "in", "for", "to", "with"].contains(&word.as_str());
        let first_part = spelled
            .iter()
            .skip(1)
            .position(is_link)
            .map_or(spelled, |at| &spelled[..=at]);
        let known = first_part
            .iter()
            .rev()
            .filter_map(|word| self.by_spelling.get(word).copied());
        let head = known
            .filter(|word| words.contains(word))
            .find(|&word| !opposites::is_index(&self[word].form));
        Some(Phrase {
            head: head.or(words.last().copied())?,
            bag: words
                .iter()
                .fold(0, |sum: u64, &word| sum.wrapping_add(fingerprint(word))),
            letters: xxhash_rust::xxh3::xxh3_64(letters.as_bytes()),
            words,
            text,
            name: at,
            trust: trust(name),
            is_main_language: at == 0 || name.may_be_english(),
        })
    }

    fn word(&mut self, spelled: &str) -> WordId {
        if let Some(&word) = self.by_spelling.get(spelled) {
            return word;
        }
        let word = *self
            .by_form
            .entry(spelling::form(spelled))
            .or_insert_with_key(|form| {
                self.words.push(Word {
                    is_selector: opposites::is_selector(form),
                    form: form.clone(),
                    spelling: spelled.to_owned(),
                    weight: 1.0,
                    is_on_side: [false; 2],
                });
                self.words.len() as WordId - 1
            });
        self.by_spelling.insert(spelled.to_owned(), word);
        word
    }

    pub fn of(&self, side: usize, id: EntityId) -> &[Phrase] {
        &self.phrases[side][id.index()]
    }

    pub fn weight(&self, phrase: &Phrase) -> f32 {
        phrase.words.iter().map(|&word| self[word].weight).sum()
    }
}

impl std::ops::Index<WordId> for Lexicon<'_> {
    type Output = Word;

    fn index(&self, word: WordId) -> &Word {
        &self.words[word as usize]
    }
}
