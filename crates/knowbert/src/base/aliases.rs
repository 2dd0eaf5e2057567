//! A table from names to entities.

use metrics::text::is_function_word;
use rustc_hash::FxHashMap;

use super::Candidate;
use crate::text::plain_words;

const MOST_WORDS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Aliases {
    names: FxHashMap<String, Vec<Candidate>>,
    pub longest: usize,
}

impl Aliases {
    pub fn add(&mut self, name: &str, entity: u32, count: f32) {
        let words = plain_words(name);
        if words.is_empty() || words.len() > MOST_WORDS {
            return;
        }
        self.longest = self.longest.max(words.len());
        let known = self.names.entry(words.join(" ")).or_default();
        match known
            .iter_mut()
            .find(|candidate| candidate.entity == entity)
        {
            Some(candidate) => candidate.prior += count,
            None => known.push(Candidate {
                entity,
                prior: count,
            }),
        }
    }

    pub fn get(&self, name: &str) -> &[Candidate] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    /// The entities of a name, or else of its singular. A lone function word names nothing.
    pub fn find(&self, words: &[&str]) -> Vec<Candidate> {
        if matches!(words, [word] if is_function_word(word)) {
            return Vec::new();
        }
        let name = words.join(" ");
        let forms = [
            Some(name.as_str()),
            name.strip_suffix('s'),
            name.strip_suffix("es"),
        ];
        let found = forms
            .into_iter()
            .flatten()
            .map(|form| self.get(form))
            .find(|found| !found.is_empty());
        found.unwrap_or_default().to_vec()
    }
}
