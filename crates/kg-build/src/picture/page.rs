//! One HTML file with the whole graph, its style and its script.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Selection, layout, line_label};
use crate::{Entity, KnowledgeGraph, Source};

/// Entities on the first screen. Search and clicks reach all the others.
const MAP_ENTITIES: usize = 500;

/// Subject, object, label of its line, sentence, marks, sources.
type FactRow = (usize, usize, String, String, Vec<&'static str>, Vec<usize>);

/// What the script reads. Rows are arrays, as field names would be most of the file.
#[derive(Default, Serialize)]
struct Data<'g> {
    /// Name, kind, aliases, mentions.
    entities: Vec<(&'g str, &'static str, Vec<&'g str>, usize)>,
    facts: Vec<FactRow>,
    /// Citation, sentence.
    sources: Vec<(String, &'g str)>,
    /// Entity, x, y.
    map: Vec<(usize, f32, f32)>,
    /// Pairs of places in `map`.
    links: Vec<(usize, usize)>,
    documents: usize,
}

fn citation(source: Source<'_>) -> String {
    let (document, location) = (source.document(), source.location());
    let title = document.title.clone().filter(|title| *title != document.id);
    let heading = location
        .heading
        .filter(|heading| Some(heading) != document.title.as_ref());
    let parts = [
        Some(document.id.clone()),
        title,
        heading,
        location.page.map(|page| format!("page {page}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" › ")
}

impl<'g> Data<'g> {
    fn of(graph: &'g KnowledgeGraph) -> Self {
        let mut data = Self {
            documents: graph.documents().len(),
            ..Self::default()
        };
        let mut numbers = vec![0; graph.entity_count()];
        for entity in graph.sorted_entities() {
            numbers[entity.id().index()] = data.entities.len();
            let kind = if entity.is_topic() {
                "topic"
            } else {
                entity.kind().as_str()
            };
            data.entities.push((
                entity.name(),
                kind,
                entity.aliases(),
                entity.mention_count(),
            ));
        }
        let number = |entity: Entity<'_>| numbers[entity.id().index()];
        let mut sentences = FxHashMap::default();
        // What a thing's own document says of it comes first, and the surest of that.
        let mut facts: Vec<_> = graph.sorted_facts().collect();
        facts.sort_by_cached_key(|fact| {
            let is_home =
                graph.title_entity(&fact.best_source().document().id) == Some(fact.subject());
            (!is_home, fact.confidence() < 0.9)
        });
        for fact in facts {
            let sources = fact.sources().map(|source| {
                *sentences
                    .entry((source.document().id.as_str(), source.range()))
                    .or_insert_with(|| {
                        data.sources.push((citation(source), source.text()));
                        data.sources.len() - 1
                    })
            });
            let marks = fact
                .modality()
                .marks()
                .chain(fact.is_resolved().then_some("resolved"))
                .collect();
            data.facts.push((
                number(fact.subject()),
                number(fact.object()),
                line_label(fact),
                fact.sentence(),
                marks,
                sources.collect(),
            ));
        }
        let selection = Selection::of(graph, MAP_ENTITIES);
        data.links = selection.pairs();
        let points = layout::place(selection.entities.len(), &data.links, 0)
            .into_iter()
            .map(|point| point.map(|at| (at * 100.0).round() as f32));
        data.map = selection
            .entities
            .iter()
            .zip(points)
            .map(|(&entity, [x, y])| (number(entity), x, y))
            .collect();
        data
    }
}

pub(crate) fn write_html(graph: &KnowledgeGraph, out: &mut dyn Write) -> io::Result<()> {
    // No `<` may reach the page: `</script>` or `<!--` in a sentence would end the data.
    let data = serde_json::to_string(&Data::of(graph))?.replace('<', "\\u003c");
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("page.css"),
        data = data,
        drawing = include_str!("drawing.js"),
        panel = include_str!("panel.js")
    )
}
