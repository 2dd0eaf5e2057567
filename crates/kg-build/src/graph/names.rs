//! Which entity a key leads to, given the names that all documents claim.
//!
//! The answer depends only on the set of claims, never on the order in which they came.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::key::fold;
use crate::{AliasOrigin, DocumentRecord};

/// The most aliases that are followed in a row, which also ends a circle of redirects.
const MAX_HOPS: usize = 6;

/// A document's word that the key `from` means the key `to`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Claim {
    from: String,
    pub to: String,
    pub origin: AliasOrigin,
    context: Option<String>,
}

/// A set whose members leave when they have been removed as often as they were added.
#[derive(Clone, Debug)]
struct Tally<T>(FxHashMap<String, Vec<(T, u32)>>);

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: PartialEq> Tally<T> {
    /// Counts `member` in or out under `key`, and tells whether it joined or left.
    fn count(&mut self, key: &str, member: T, add: bool) -> bool {
        let members = self.0.entry(key.to_owned()).or_default();
        let at = members
            .iter()
            .position(|(held, _)| *held == member)
            .unwrap_or_else(|| {
                members.push((member, 0));
                members.len() - 1
            });
        let before = members[at].1;
        members[at].1 = if add {
            before + 1
        } else {
            before.saturating_sub(1)
        };
        let left = members[at].1 == 0;
        if left {
            members.swap_remove(at);
            if members.is_empty() {
                self.0.remove(key);
            }
        }
        left || before == 0
    }

    fn get<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a T> + Clone + use<'a, T> {
        self.0
            .get(key)
            .into_iter()
            .flatten()
            .map(|(member, _)| member)
    }
}

/// The text around a name, which decides between things that share it.
pub(super) struct Context<'t> {
    text: &'t str,
    counts: FxHashMap<String, usize>,
}

impl<'t> Context<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            counts: FxHashMap::default(),
        }
    }

    /// How many words begin like the claim's context word: "directed" speaks for "director".
    pub fn support(&mut self, claim: &Claim) -> usize {
        let Some(word) = &claim.context else { return 0 };
        if let Some(&count) = self.counts.get(word) {
            return count;
        }
        let stem: String = word
            .chars()
            .take(word.chars().count().saturating_sub(2).max(5))
            .collect();
        let starts_a_word =
            |&(at, _): &(usize, &str)| !self.text[..at].ends_with(char::is_alphabetic);
        let count = self.text.match_indices(&stem).filter(starts_a_word).count();
        self.counts.insert(word.clone(), count);
        count
    }
}

/// Everything that bears on keys, filed under the key in lower case.
#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    claims: Tally<Claim>,
    /// For each key, the keys that are claimed to mean it.
    claimed_by: Tally<String>,
    /// Keys whose lower case is meant.
    lower_case: Tally<()>,
}

impl Names {
    /// Adds or withdraws a record's claims, and notes in `changed` the keys that this bears on.
    pub fn count(&mut self, record: &DocumentRecord, add: bool, changed: &mut BTreeSet<String>) {
        for term in record.terms.iter().filter(|term| term.lower_case) {
            if self.lower_case.count(&term.key, (), add) {
                changed.insert(term.key.clone());
            }
        }
        let key_of = |term: u32| record.terms[term as usize].key.clone();
        let title = record.title.map(|term| Claim {
            from: key_of(term),
            to: key_of(term),
            origin: AliasOrigin::Title,
            context: None,
        });
        let aliases = record.aliases.iter().map(|alias| Claim {
            from: alias.key.clone(),
            to: key_of(alias.term),
            origin: alias.origin,
            context: alias.context.clone(),
        });
        for claim in title.into_iter().chain(aliases) {
            let from = fold(&claim.from).into_owned();
            let reaches_others = claim.origin > AliasOrigin::Local;
            if reaches_others {
                self.claimed_by.count(&fold(&claim.to), from.clone(), add);
            }
            if self.claims.count(&from, claim, add) && reaches_others {
                changed.insert(from);
            }
        }
    }

    /// Widens `changed` by every key that leads to one of them.
    pub fn widen(&self, changed: &mut BTreeSet<String>) {
        let mut pending: Vec<String> = changed.iter().cloned().collect();
        while let Some(key) = pending.pop() {
            pending.extend(
                self.claimed_by
                    .get(&key)
                    .filter(|&from| changed.insert(from.clone()))
                    .cloned(),
            );
        }
    }

    /// The claims on a key, however it is capitalised.
    pub fn claims_on<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a Claim> + Clone + use<'a> {
        self.claims.get(&fold(key))
    }

    /// The key of the entity that `key` means in a text.
    pub fn resolve<'a>(&'a self, key: &'a str, context: &mut Context<'_>) -> Cow<'a, str> {
        let mut current = key;
        let mut passed = Vec::new();
        while let Some(next) = self
            .follow(current, context)
            .filter(|&next| next != current)
        {
            passed.push(current);
            if let Some(start) = passed.iter().position(|&earlier| earlier == next) {
                current = passed[start..].iter().min().unwrap_or(&next);
                break;
            }
            current = next;
            if passed.len() == MAX_HOPS {
                break;
            }
        }
        match fold(current) {
            Cow::Owned(lower) if self.lower_case.get(&lower).next().is_none() => lower.into(),
            _ => current.into(),
        }
    }

    /// What the strongest claims on `key` agree on, or what the context favours among them.
    fn follow<'a>(&'a self, key: &'a str, context: &mut Context<'_>) -> Option<&'a str> {
        let lower = fold(key);
        let fitting = self.claims.get(&lower).filter(|claim| {
            claim.origin > AliasOrigin::Local && (claim.from == key || claim.from == lower)
        });
        let origin = fitting.clone().map(|claim| claim.origin).max()?;
        let strongest = fitting.filter(|claim| claim.origin == origin);
        if strongest.clone().any(|claim| fold(&claim.to) == lower) {
            return None;
        }
        let support: Vec<_> = strongest
            .map(|claim| (context.support(claim), claim))
            .collect();
        let &(most, best) = support
            .iter()
            .max_by_key(|(count, claim)| (*count, claim.context.is_none()))?;
        let is_contested = support
            .iter()
            .any(|(count, claim)| *count == most && claim.to != best.to);
        // A name of several words is seldom shared by chance, so it needs no word in its favour.
        let is_backed = most > 0 || best.context.is_none() || key.contains(' ');
        (is_backed && !is_contested).then_some(&best.to)
    }
}
