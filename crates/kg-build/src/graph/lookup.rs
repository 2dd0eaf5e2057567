//! Finds entities by name, alone or in a free text.

use std::cmp::Reverse;
use std::ops::Range;

use super::names::Context;
use super::{Entity, KnowledgeGraph};
use crate::key::{self, Word, fold, is_function_word};
use crate::{AliasOrigin, EntityKind};

/// The most words of a name that is found in a free text.
const MAX_NAME_WORDS: usize = 16;

/// Words of a text that name an entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match<'g> {
    /// The words' bytes in the text.
    pub range: Range<usize>,
    /// What they name.
    pub entity: Entity<'g>,
}

impl KnowledgeGraph {
    /// The entity that a name or alias most likely means, whatever its case, article and number.
    pub fn find(&self, name: &str) -> Option<Entity<'_>> {
        self.find_all(name).into_iter().next()
    }

    /// Every entity that a name or alias may mean, the likeliest first.
    pub fn find_all(&self, name: &str) -> Vec<Entity<'_>> {
        self.candidates(&key::key(name, true), &mut Context::new(""))
    }

    /// The names and concepts in a text such as a question, in order. It needs no parser.
    ///
    /// The longest match wins, but a concept never hides a name: "the crust of Ceres" gives both
    /// the crust and Ceres. The text's other words decide between things that share a name.
    pub fn mentions_in(&self, text: &str) -> Vec<Match<'_>> {
        let words: Vec<Word<'_>> = key::words(text).collect();
        let mut context = Context::new(text);
        let mut spans: Vec<(Range<usize>, Entity<'_>)> = Vec::new();
        for start in 0..words.len() {
            for end in start + 1..=words.len().min(start + MAX_NAME_WORDS) {
                let run = &words[start..end];
                let first = fold(&run[0].text);
                // Articles are not part of keys, and a lone "It" or "Who" is no title.
                let is_acronym = run[0].text.len() > 1 && !run[0].text.contains(char::is_lowercase);
                if matches!(&*first, "the" | "a" | "an")
                    || (run.len() == 1 && is_function_word(&first) && !is_acronym)
                {
                    continue;
                }
                let found = self.candidates(&key::join(run, true), &mut context);
                let named = found
                    .into_iter()
                    .find(|entity| entity.kind() != EntityKind::Value);
                spans.extend(named.map(|entity| (start..end, entity)));
            }
        }
        let is_name = |entity: Entity<'_>| entity.kind() == EntityKind::Name || entity.is_topic();
        spans.sort_by_key(|(span, entity)| (!is_name(*entity), Reverse(span.len()), span.start));
        // For each word, the name that covers it and whether a concept does.
        let mut names: Vec<Option<Range<usize>>> = vec![None; words.len()];
        let mut in_concept = vec![false; words.len()];
        let mut matches = Vec::new();
        for (span, entity) in spans {
            let mut covered = names[span.clone()].iter().flatten();
            if is_name(entity) && covered.clone().next().is_none() {
                names[span.clone()].fill(Some(span.clone()));
            } else if !is_name(entity)
                && !in_concept[span.clone()].contains(&true)
                && covered.all(|name| span.start <= name.start && name.end <= span.end)
            {
                in_concept[span.clone()].fill(true);
            } else {
                continue;
            }
            matches.push(Match {
                range: words[span.start].range.start..words[span.end - 1].range.end,
                entity,
            });
        }
        matches.sort_by_key(|found| (found.range.start, Reverse(found.range.end)));
        matches
    }

    fn candidates(&self, key: &str, context: &mut Context<'_>) -> Vec<Entity<'_>> {
        let mut found = self.meanings(key, context);
        for singular in key::singulars(&fold(key)) {
            if found.is_empty() {
                // "Mars" is not the plural of "Mar".
                found = self.meanings(&singular, context);
                found.retain(|entity| entity.kind() != EntityKind::Name || singular.contains(' '));
            }
        }
        found
    }

    /// The entities under one key, in any case.
    fn meanings(&self, key: &str, context: &mut Context<'_>) -> Vec<Entity<'_>> {
        let entity_at = |key: &str, context: &mut Context<'_>| {
            let id = *self.entity_by_key.get(&*self.names.resolve(key, context))?;
            Some(Entity { graph: self, id })
        };
        // Best is what the context or a title backs; then what is mentioned most; last, a name
        // that holds only inside one document.
        let mut ranked = Vec::new();
        if let Some(entity) = entity_at(key, context) {
            ranked.push((if entity.is_topic() { 0 } else { 1 }, entity));
        }
        for claim in self.names.claims_on(key) {
            let rank = if claim.origin == AliasOrigin::ShortTitle {
                1
            } else {
                2
            };
            ranked.extend(entity_at(&claim.to, context).map(|entity| (rank, entity)));
        }
        if !ranked.is_empty() {
            let lower = fold(key);
            let mut capitalised = lower.to_string();
            let last_word = capitalised.rfind(' ').map_or(0, |space| space + 1);
            if let Some(initial) = capitalised.get_mut(last_word..last_word + 1) {
                initial.make_ascii_uppercase();
            }
            let other_cases = [&*lower, &capitalised].map(|key| entity_at(key, context));
            ranked.extend(other_cases.into_iter().flatten().map(|entity| (3, entity)));
        }
        ranked.sort_by_key(|&(rank, entity)| (rank, Reverse(entity.mention_count()), entity.key()));
        let mut seen = rustc_hash::FxHashSet::default();
        ranked
            .into_iter()
            .map(|(_, entity)| entity)
            .filter(|entity| seen.insert(entity.id))
            .collect()
    }
}
