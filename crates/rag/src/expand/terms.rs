//! Expansion from a list of terms and their related terms.

use std::cell::RefCell;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use tantivy::tokenizer::{
    AsciiFoldingFilter, Language, LowerCaser, SimpleTokenizer, Stemmer, TextAnalyzer,
};

use super::QueryExpander;
use crate::{Error, Expansion, Query, Result};

/// Settings of a [`TermExpander`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExpandOptions {
    /// What a lone related term counts for, above 0 and below the 1 of the user's own words.
    /// The `n` related terms of one match each count this over the root of `n`.
    pub weight: f32,
    /// The most related terms for one match: those of most weight, then those listed first.
    pub max_per_term: usize,
    /// The most related terms for one query. Every match gets its first before any gets a second.
    pub max_terms: usize,
    /// Append the related terms to the query's text at full weight, as Shriram et al. do.
    pub append: bool,
}

impl Default for ExpandOptions {
    fn default() -> Self {
        Self {
            weight: 0.3,
            max_per_term: 4,
            max_terms: 16,
            append: false,
        }
    }
}

/// Finds listed terms in a query, longest first and in any inflection, and adds their related terms.
///
/// A pair works one way, and what it adds is not expanded again.
#[derive(Clone, Debug, Default)]
pub struct TermExpander {
    /// The related terms, under the stems of a term joined by spaces.
    related: FxHashMap<String, Vec<Related>>,
    /// The most words of a term that starts with each stem.
    longest: FxHashMap<String, usize>,
    options: ExpandOptions,
}

#[derive(Clone, Debug)]
struct Related {
    text: String,
    weight: f32,
    /// The term, if it is an acronym: "AIDS" must not be found in "first aid".
    acronym: Option<String>,
}

impl TermExpander {
    /// An expander from pairs of a term and one related term.
    pub fn new<T: AsRef<str>, R: AsRef<str>>(pairs: impl IntoIterator<Item = (T, R)>) -> Self {
        let mut expander = Self::default();
        pairs
            .into_iter()
            .for_each(|(term, related)| expander.add(term.as_ref(), related.as_ref(), 1.0));
        expander
    }

    /// Reads a TSV or CSV file in which each row is a term, its related terms and perhaps a weight
    /// from 0 to 1. A header is optional; if there is one, it names the columns `term`, `related`
    /// and `weight`, and other columns are passed over.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let mut expander = Self::default();
        super::file::read(path.as_ref(), |term, related, weight| {
            expander.add(term, related, weight)
        })?;
        Ok(expander)
    }

    /// Adds a pair. `weight`, from 0 to 1, scales [`ExpandOptions::weight`] for it.
    pub fn add(&mut self, term: &str, related: &str, weight: f32) {
        let (term, related) = (term.trim(), related.trim());
        let stems: Vec<String> = stems(term).into_iter().map(|(stem, _)| stem).collect();
        let Some(first) = stems
            .first()
            .filter(|_| weight > 0.0 && !related.is_empty())
        else {
            return;
        };
        let longest = self.longest.entry(first.clone()).or_default();
        *longest = stems.len().max(*longest);
        let is_acronym = stems.len() == 1
            && !term.contains(char::is_lowercase)
            && related.contains(char::is_lowercase);
        let acronym = (is_acronym && term.len() <= 5).then(|| term.to_owned());
        self.related
            .entry(stems.join(" "))
            .or_default()
            .push(Related {
                text: related.to_owned(),
                weight: weight.min(1.0),
                acronym,
            });
    }

    /// Replaces the settings.
    pub fn with_options(self, options: ExpandOptions) -> Result<Self> {
        if options.weight > 0.0 && options.weight < 1.0 {
            return Ok(Self { options, ..self });
        }
        Err(Error::Setting {
            name: "the weight of related terms",
            reason: format!("{} is not between 0 and 1", options.weight),
        })
    }

    /// The related terms of each longest match, in the order of the text.
    fn matches(&self, words: &[(String, &str)]) -> Vec<Vec<&Related>> {
        let (mut found, mut rest) = (Vec::new(), words);
        while let [(first, written), ..] = rest {
            let longest = self
                .longest
                .get(first)
                .map_or(0, |&longest| longest.min(rest.len()));
            let lookup = |length: usize| Some((length, self.related.get(&key(&rest[..length]))?));
            let Some((length, related)) = (1..=longest).rev().find_map(lookup) else {
                rest = &rest[1..];
                continue;
            };
            let is_common = metrics::text::is_function_word(&written.to_lowercase())
                || written.eq_ignore_ascii_case("all");
            let applies = |related: &&Related| match &related.acronym {
                Some(acronym) if is_common => acronym == written,
                Some(acronym) => [Some(*written), written.strip_suffix('s')]
                    .iter()
                    .flatten()
                    .any(|form| form.eq_ignore_ascii_case(acronym)),
                None => true,
            };
            let mut related: Vec<&Related> = related.iter().filter(applies).collect();
            related.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            found.push(related);
            rest = &rest[length..];
        }
        found
    }
}

impl QueryExpander for TermExpander {
    fn expand(&self, query: &Query) -> Result<Query> {
        query.check()?;
        let ExpandOptions {
            weight,
            max_per_term,
            max_terms,
            append,
        } = self.options;
        let words = stems(&query.text);
        let own = format!(" {} ", key(&words));
        let mut seen: FxHashSet<String> = query
            .expansions
            .iter()
            .map(|known| key(&stems(&known.text)))
            .collect();
        let mut added: Vec<(usize, Expansion)> = Vec::new();
        for related in self.matches(&words).into_iter().take(max_terms) {
            let is_new = |related: &&Related| {
                let key = key(&stems(&related.text));
                !own.contains(&format!(" {key} ")) && seen.insert(key)
            };
            let fresh: Vec<&Related> = related
                .into_iter()
                .filter(is_new)
                .take(max_per_term)
                .collect();
            let share = weight / (fresh.len() as f32).sqrt();
            added.extend(
                fresh
                    .iter()
                    .map(|related| Expansion {
                        text: related.text.clone(),
                        weight: share * related.weight,
                    })
                    .enumerate(),
            );
        }
        added.sort_by_key(|&(rank, _)| rank);
        let added = added
            .into_iter()
            .take(max_terms)
            .map(|(_, expansion)| expansion);
        let mut expanded = query.clone();
        if append {
            expanded
                .text
                .extend(added.map(|expansion| format!(" {}", expansion.text)));
        } else {
            expanded.expansions.extend(added);
        }
        Ok(expanded)
    }
}

fn key(words: &[(String, &str)]) -> String {
    words
        .iter()
        .map(|(stem, _)| stem.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each word's stem and spelling. Unlike the index, this keeps stop words: "vitamin A" is not "vitamin".
fn stems(text: &str) -> Vec<(String, &str)> {
    thread_local!(static ANALYZER: RefCell<TextAnalyzer> = RefCell::new(
        TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(AsciiFoldingFilter)
            .filter(Stemmer::new(Language::English))
            .build()
    ));
    let mut words = Vec::new();
    ANALYZER.with_borrow_mut(|analyzer| {
        analyzer.token_stream(text).process(&mut |token| {
            let is_possessive =
                token.text == "s" && text[..token.offset_from].ends_with(['\'', '’']);
            if !is_possessive {
                words.push((
                    regular(&token.text),
                    &text[token.offset_from..token.offset_to],
                ));
            }
        });
    });
    words
}

/// One stem for the singular and the plurals that the stemmer does not know.
fn regular(stem: &str) -> String {
    let singular = match stem {
        "feet" => "foot",
        "teeth" => "tooth",
        "men" => "man",
        "women" => "woman",
        "children" => "child",
        "mice" => "mous",
        "lice" => "lous",
        // Bacteria, fungi, stenoses and viruses.
        _ => {
            let root = ["um", "us", "is", "a", "i"]
                .iter()
                .find_map(|ending| stem.strip_suffix(ending));
            root.filter(|root| root.len() > 3).unwrap_or(stem)
        }
    };
    singular.to_owned()
}
