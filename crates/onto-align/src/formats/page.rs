//! One HTML file in which a person accepts and rejects mappings.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;

use super::sssom::Table;
use crate::{Alignment, EntityId, Justification, Mapping, Ontology, Relation};

/// What the page shows of an entity.
#[derive(Default, Serialize)]
struct Card<'a> {
    iri: String,
    label: String,
    synonyms: Vec<&'a str>,
    definition: &'a str,
    parents: Vec<&'a str>,
    wholes: Vec<&'a str>,
}

/// A mapping to decide on, with the SSSOM row of each decision.
#[derive(Serialize)]
struct Choice {
    target: usize,
    confidence: f32,
    accept: String,
    reject: String,
    decision: Option<&'static str>,
}

#[derive(Serialize)]
struct Item<'a> {
    source: usize,
    relation: &'a Relation,
    reason: &'a str,
    is_inferred: bool,
    is_dropped: bool,
    /// The mapping, then its runners-up.
    choices: Vec<Choice>,
}

struct Page<'a> {
    ontologies: [&'a Ontology; 2],
    table: Table<'a>,
    cards: Vec<Card<'a>>,
    numbers: FxHashMap<(usize, String), usize>,
}

impl<'a> Page<'a> {
    fn card(&mut self, side: usize, iri: &str, label: &str) -> usize {
        let ontology = self.ontologies[side];
        *self
            .numbers
            .entry((side, iri.to_owned()))
            .or_insert_with(|| {
                let mut card = Card {
                    iri: iri.to_owned(),
                    label: if label.is_empty() { iri } else { label }.to_owned(),
                    ..Card::default()
                };
                if let Some(entity) = ontology.id(iri).map(|id| &ontology[id]) {
                    let labels =
                        |ids: &[EntityId]| ids.iter().map(|&id| ontology[id].label()).collect();
                    card.synonyms = entity
                        .names
                        .iter()
                        .skip(1)
                        .map(|name| name.text.as_str())
                        .collect();
                    card.definition = entity.definitions.first().map_or("", String::as_str);
                    (card.parents, card.wholes) = (labels(&entity.parents), labels(&entity.wholes));
                }
                self.cards.push(card);
                self.cards.len() - 1
            })
    }

    fn choice(&mut self, mapping: &Mapping) -> Choice {
        let [accept, reject] = [false, true].map(|is_negated| {
            self.table.row(&Mapping {
                is_negated,
                confidence: 1.0,
                justification: Justification::Curated,
                runners_up: Vec::new(),
                ..mapping.clone()
            })
        });
        Choice {
            target: self.card(1, &mapping.target, &mapping.target_label),
            confidence: mapping.confidence,
            accept,
            reject,
            decision: match mapping.justification {
                _ if mapping.is_negated => Some("reject"),
                Justification::Curated => Some("accept"),
                _ => None,
            },
        }
    }

    fn item(&mut self, mapping: &'a Mapping, is_dropped: bool) -> Item<'a> {
        let mut choices = vec![self.choice(mapping)];
        for other in &mapping.runners_up {
            choices.push(self.choice(&Mapping {
                source_label: mapping.source_label.clone(),
                target_label: other.label.clone(),
                confidence: other.confidence,
                ..Mapping::new(&mapping.source, mapping.relation.clone(), &other.target)
            }));
        }
        Item {
            source: self.card(0, &mapping.source, &mapping.source_label),
            relation: &mapping.relation,
            reason: &mapping.reason,
            is_inferred: mapping.justification == Justification::Inferred,
            is_dropped,
            choices,
        }
    }
}

pub(super) fn write(
    alignment: &Alignment,
    ontologies: [&Ontology; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut page = Page {
        ontologies,
        table: Table::new(alignment),
        cards: Vec::new(),
        numbers: FxHashMap::default(),
    };
    let kept = alignment.mappings.iter().map(|mapping| (mapping, false));
    let all = kept.chain(alignment.dropped.iter().map(|mapping| (mapping, true)));
    let mut items: Vec<Item<'_>> = all
        .map(|(mapping, is_dropped)| page.item(mapping, is_dropped))
        .collect();
    // An inferred mapping stands or falls with its equivalence, and so comes last.
    let group = |item: &Item<'_>| {
        (
            item.choices[0].decision.is_some(),
            item.is_inferred,
            *item.relation != Relation::Equivalent,
        )
    };
    items.sort_by(|a, b| {
        group(a)
            .cmp(&group(b))
            .then(a.choices[0].confidence.total_cmp(&b.choices[0].confidence))
    });
    let data = json!({
        "names": ontologies.map(Ontology::name),
        "header": page.table.header(ontologies)?,
        "cards": page.cards,
        "items": items,
    });
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("page.css"),
        // No `<` may reach the page: `</script>` in a label would end the data.
        data = data.to_string().replace('<', "\\u003c"),
        script = include_str!("page.js"),
    )
}
