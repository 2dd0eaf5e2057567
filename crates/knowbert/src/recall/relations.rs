//! What the blank of each relation looks like to BERT.
//!
//! A relation is read without its subject and object. Its key therefore favours no object, so an
//! edited fact is found as well as a true one, and it costs one pass however many facts share it.

use std::sync::{Arc, PoisonError, RwLock};

use kelm_bert::Bert;
use kelm_bert::ndarray::{Array1, ArrayView1};
use kelm_bert::network::Request;
use rustc_hash::FxHashMap;

use crate::{Fact, Result};

/// A relation gets a key if this many facts share it. Rarer ones are matched by their words.
const FEWEST_FACTS: usize = 3;
const LONGEST_RELATION: usize = 24;
/// Relations that read as verbs and as nouns, whose blanks stand for any blank.
const ANY_RELATION: [&str; 8] = [
    "name", "place", "use", "date", "form", "cause", "work", "number",
];

/// A unit vector for the relation read as a verb, and one for it read as a noun.
pub(super) type Key = Arc<[Array1<f32>; 2]>;

pub(super) struct Relations {
    /// The relation of each fact that has a key.
    of_fact: Vec<Option<Arc<str>>>,
    /// The mean state of a blank.
    centre: Array1<f32>,
    /// Filled as facts are first attended to.
    keys: Arc<RwLock<FxHashMap<Arc<str>, Key>>>,
}

pub(super) fn unit(vector: ArrayView1<'_, f32>) -> Array1<f32> {
    &vector / vector.dot(&vector).sqrt().max(f32::MIN_POSITIVE)
}

impl Relations {
    pub fn new(bert: &Bert, facts: &[Fact], earlier: Option<&Self>) -> Result<Self> {
        let mut centre = earlier.map_or_else(
            || Array1::zeros(bert.checkpoint().config.hidden),
            |relations| relations.centre.clone(),
        );
        for state in blank_states(bert, ANY_RELATION.into_iter().filter(|_| earlier.is_none()))? {
            centre.scaled_add(0.5 / ANY_RELATION.len() as f32, &ArrayView1::from(&state));
        }
        let texts = || {
            facts
                .iter()
                .map(|fact| fact.text.get(fact.relation.clone()?))
        };
        let mut counts = FxHashMap::<&str, (Arc<str>, usize)>::default();
        texts()
            .flatten()
            .for_each(|text| counts.entry(text).or_insert_with(|| (text.into(), 0)).1 += 1);
        let shared = |text: Option<&str>| {
            counts
                .get(text?)
                .filter(|known| known.1 >= FEWEST_FACTS)
                .map(|known| known.0.clone())
        };
        Ok(Self {
            centre,
            of_fact: texts().map(shared).collect(),
            keys: earlier
                .map(|relations| relations.keys.clone())
                .unwrap_or_default(),
        })
    }

    pub fn name(&self, fact: u32) -> Option<&Arc<str>> {
        self.of_fact[fact as usize].as_ref()
    }

    pub fn key(&self, fact: u32) -> Option<Key> {
        self.keys
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(self.name(fact)?)
            .cloned()
    }

    /// Computes the keys that these facts still lack.
    pub fn prepare(&self, bert: &Bert, facts: impl Iterator<Item = u32>) -> Result<()> {
        let mut missing: Vec<&Arc<str>> = facts
            .filter(|&fact| self.key(fact).is_none())
            .filter_map(|fact| self.name(fact))
            .collect();
        missing.sort_unstable();
        missing.dedup();
        let states = blank_states(bert, missing.iter().map(|relation| &***relation))?;
        let mut keys = self.keys.write().unwrap_or_else(PoisonError::into_inner);
        for (relation, both) in missing.into_iter().zip(states.as_chunks::<2>().0) {
            keys.insert(
                relation.clone(),
                Arc::new([0, 1].map(|form| self.direction(&both[form]))),
            );
        }
        Ok(())
    }

    /// How the state of a blank differs from that of any blank, as a unit vector.
    pub fn direction(&self, state: &[f32]) -> Array1<f32> {
        unit((&ArrayView1::from(state) - &self.centre).view())
    }
}

/// For each relation, the final state of its blank as a verb's object and then as a noun's value.
fn blank_states<'r>(
    bert: &Bert,
    relations: impl Iterator<Item = &'r str>,
) -> Result<Vec<Vec<f32>>> {
    let checkpoint = bert.checkpoint();
    let (tokenizer, mut requests) = (&checkpoint.tokenizer, Vec::new());
    for relation in relations {
        for opening in [
            format!("Smith {relation}"),
            format!("The {relation} of Smith is"),
        ] {
            let mut pieces = tokenizer.pieces(&opening)?;
            pieces.truncate(LONGEST_RELATION.min(checkpoint.config.window() - 4));
            let blank = pieces.len() + 1;
            pieces.extend(tokenizer.special().mask);
            pieces.extend(tokenizer.pieces(".")?);
            requests.push(Request::new(
                tokenizer.sequence(&pieces, None),
                blank..blank + 1,
            ));
        }
    }
    let replies = bert.states(&requests, checkpoint.config.layers)?;
    Ok(replies.into_iter().map(|reply| reply.states).collect())
}
