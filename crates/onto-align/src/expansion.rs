//! An alignment as pairs of terms, for expanding queries.

use std::collections::BTreeMap;
use std::path::Path;

use crate::formats::tsv_line;
use crate::{Alignment, Entity, Ontology, Relation, Result};

/// The synonyms that one term gets from one mapping.
const MOST_SYNONYMS: usize = 8;
/// A wider term drifts from the question less than one of many narrower ones does.
const BROADER_WEIGHT: f32 = 0.5;
const NARROWER_WEIGHT: f32 = 0.3;

/// A term that a query may hold, and one to add to it.
#[derive(Clone, Debug, PartialEq)]
pub struct TermPair {
    /// The term to look for.
    pub term: String,
    /// The term to add.
    pub related: String,
    /// What it is to the first: equivalent, broader or narrower.
    pub relation: Relation,
    /// The mapping's confidence, times 0.5 for a broader term and 0.3 for a narrower one.
    pub weight: f32,
}

impl TermPair {
    /// Writes pairs as the table that `rag`'s `TermExpander::read` takes.
    pub fn write(pairs: &[Self], path: impl AsRef<Path>) -> Result<()> {
        Ok(kelm_io::write_atomic(path, |out| {
            out.write_all(tsv_line(["term", "related", "weight", "relation"]).as_bytes())?;
            pairs.iter().try_for_each(|pair| {
                let relation = match pair.relation {
                    Relation::Broader => "broadMatch",
                    Relation::Narrower => "narrowMatch",
                    _ => "exactMatch",
                };
                // Readers take these two for separators within a cell.
                let related = pair.related.replace(['|', ';'], ",");
                let weight = format!("{:.3}", pair.weight);
                out.write_all(tsv_line([&pair.term, &related, &weight, relation]).as_bytes())
            })
        })?)
    }
}

impl Alignment {
    /// The synonyms that its equivalences give, and the broader and narrower terms that its
    /// subsumptions give, in both directions. A term's weightiest pairs come first.
    pub fn term_pairs(&self, source: &Ontology, target: &Ontology) -> Vec<TermPair> {
        let mut pairs = BTreeMap::<(String, String), (usize, TermPair)>::new();
        let mut add = |terms: &[String], related: &[String], relation: Relation, weight: f32| {
            let has_word = |term: &&String| term.contains(char::is_alphanumeric);
            for term in terms.iter().filter(has_word) {
                for (place, related) in related
                    .iter()
                    .filter(has_word)
                    .take(MOST_SYNONYMS)
                    .enumerate()
                {
                    let key = (term.to_lowercase(), related.to_lowercase());
                    if key.0 != key.1
                        && pairs
                            .get(&key)
                            .is_none_or(|(_, known)| known.weight < weight)
                    {
                        let (term, related, relation) =
                            (term.clone(), related.clone(), relation.clone());
                        pairs.insert(
                            key,
                            (
                                place,
                                TermPair {
                                    term,
                                    related,
                                    relation,
                                    weight,
                                },
                            ),
                        );
                    }
                }
            }
        };
        for mapping in self.mappings.iter().filter(|mapping| !mapping.is_negated) {
            let Some((first, second)) = mapping.ids(source, target) else {
                continue;
            };
            let [first, second] = [&source[first], &target[second]].map(Entity::terms);
            let (lower, upper) = match mapping.relation {
                Relation::Broader => (first, second),
                Relation::Narrower => (second, first),
                Relation::Equivalent => {
                    // Both labels come before any synonym.
                    let rounds = (0..first.len().max(second.len()))
                        .flat_map(|at| [first.get(at), second.get(at)]);
                    let all: Vec<String> = rounds.flatten().cloned().collect();
                    add(&all, &all, Relation::Equivalent, mapping.confidence);
                    continue;
                }
                _ => continue,
            };
            add(
                &lower,
                upper.get(..1).unwrap_or_default(),
                Relation::Broader,
                BROADER_WEIGHT * mapping.confidence,
            );
            add(
                &upper,
                lower.get(..1).unwrap_or_default(),
                Relation::Narrower,
                NARROWER_WEIGHT * mapping.confidence,
            );
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by(|((a, _), (i, x)), ((b, _), (j, y))| {
            a.cmp(b).then(y.weight.total_cmp(&x.weight)).then(i.cmp(j))
        });
        pairs.into_iter().map(|(_, (_, pair))| pair).collect()
    }
}
