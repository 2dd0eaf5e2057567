//! A graph is a function of its documents, whatever was added, removed or merged on the way.

use std::sync::LazyLock;

use kg_build::{
    Alias, AliasOrigin, Document, DocumentRecord, Error, Format, KnowledgeGraph, Mention, Modality,
    Progress, Reference, Statement, Term,
};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::{BUILDER, assert_has, graph_of, samples, written};

/// Few keys, so that claims collide, chain and run in circles.
const KEYS: [&str; 7] = ["moon", "Moon", "MOON", "io", "Io", "io moon", "luna"];

fn invented(id: usize) -> impl Strategy<Value = DocumentRecord> {
    use AliasOrigin::{Acronym, Listed, Local, Redirect, ShortTitle};
    let context = || proptest::option::of(select(vec!["planet", "metal"]));
    let origin = select(vec![Local, ShortTitle, Acronym, Redirect, Listed]);
    (
        subsequence(KEYS.to_vec(), 1..5),
        prop::collection::vec((0..9u32, select(KEYS.to_vec()), origin, context()), 0..3),
        prop::collection::vec((0..9u32, 0..9u32, any::<bool>()), 0..5),
        (proptest::option::of(0..9u32), any::<bool>(), context()),
    )
        .prop_map(
            move |(keys, aliases, statements, (title, lower_case, context))| {
                let count = keys.len() as u32;
                let term = |key: &&str| Term {
                    key: key.to_string(),
                    name: format!("{key}{}", id % 2),
                    lower_case: lower_case && !key.contains(char::is_uppercase),
                    ..Term::default()
                };
                DocumentRecord {
                    document: Document::new(id.to_string(), context.unwrap_or("text")),
                    sentences: vec![0..2, 2..4],
                    terms: keys.iter().map(term).collect(),
                    title: title.map(|term| term % count),
                    aliases: (aliases.into_iter())
                        .map(|(term, key, origin, context)| Alias {
                            term: term % count,
                            name: key.into(),
                            key: key.into(),
                            origin,
                            context: context.map(Into::into),
                        })
                        .collect(),
                    mentions: statements
                        .iter()
                        .map(|s| Mention {
                            range: 0..1,
                            term: s.0 % count,
                            reference: Reference::Name,
                        })
                        .collect(),
                    statements: (statements.into_iter())
                        .map(|(subject, object, negated)| Statement {
                            subject: subject % count,
                            object: object % count,
                            relation: "be".into(),
                            modality: Modality {
                                negated,
                                ..Modality::default()
                            },
                            ..Statement::default()
                        })
                        .collect(),
                }
            },
        )
}

static ANALYSED: LazyLock<Vec<DocumentRecord>> = LazyLock::new(|| {
    let mut documents = samples();
    documents.extend([
        Document::new("a", "Juno is an asteroid. It orbits the Sun.").with_title("Juno (asteroid)"),
        Document::new("b", "Juno is a probe. JPL operates it.").with_title("Juno (probe)"),
        Document::new("c", "Astronauts visited the Moon. Ceres has a moon."),
    ]);
    BUILDER
        .analyse_all(&documents, &Progress::default())
        .unwrap()
});

/// Records with distinct ids, in any order: invented ones, or those of real text.
fn records() -> impl Strategy<Value = Vec<DocumentRecord>> {
    let invented = (1..8usize).prop_flat_map(|count| (0..count).map(invented).collect::<Vec<_>>());
    prop_oneof![9 => invented, 1 => subsequence(ANALYSED.clone(), 1..=ANALYSED.len())]
        .prop_shuffle()
}

/// All that can be observed of a graph, apart from its ids.
fn state(graph: &KnowledgeGraph) -> (String, Vec<String>) {
    let mut seen: Vec<String> = KEYS
        .iter()
        .map(|key| {
            format!(
                "{:?}",
                graph
                    .find_all(key)
                    .iter()
                    .map(|e| e.key())
                    .collect::<Vec<_>>()
            )
        })
        .collect();
    for record in graph.documents() {
        let entities = graph
            .entities_in(record.id())
            .iter()
            .map(|&id| graph.entity(id).unwrap());
        seen.extend(
            entities.map(|entity| format!("{} {:?}", entity.key(), graph.facts_of(entity.id()))),
        );
    }
    (written(graph, Format::Json), seen)
}

fn whole(records: &[DocumentRecord]) -> KnowledgeGraph {
    KnowledgeGraph::from_records(records.to_vec()).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn adding_then_removing_a_document_restores_the_graph(records in records()) {
        let mut graph = whole(&records[1..]);
        let before = state(&graph);
        graph.insert(records[0].clone()).unwrap();
        prop_assert_eq!(state(&graph), state(&whole(&records)));
        graph.remove(records[0].id()).unwrap();
        prop_assert_eq!(state(&graph), before);
    }

    #[test]
    fn merging_the_parts_equals_building_the_whole(records in records(), size in 1..4usize) {
        let mut merged = KnowledgeGraph::new();
        for part in records.chunks(size) {
            merged.merge(&whole(part)).unwrap();
        }
        prop_assert_eq!(state(&merged), state(&whole(&records)));
    }

    #[test]
    fn any_history_equals_building_what_is_left(steps in prop::collection::vec(((0..5usize).prop_flat_map(invented), 0..3u8), 1..20)) {
        let mut graph = KnowledgeGraph::new();
        for (record, action) in steps {
            match action {
                0 => drop(graph.remove(record.id())),
                _ => drop(graph.insert(record).unwrap()),
            }
            prop_assert_eq!(state(&graph), state(&graph.select(|_| true)));
        }
    }
}

#[test]
fn a_document_changes_what_others_mean_only_while_it_is_there() {
    let mut graph = graph_of(&[("-1", "ESA launched Gaia.")]);
    let analyse = |text| BUILDER.analyse(&Document::new("2", text)).unwrap();
    assert!(
        graph
            .insert(analyse("The European Space Agency (ESA) built Rosetta."))
            .unwrap()
            .is_none()
    );
    assert_has(&graph, "European Space Agency | launch | Gaia");
    assert!(
        graph
            .insert(analyse("Rosetta carried Philae."))
            .unwrap()
            .is_some()
    );
    assert_eq!(
        crate::triples(&graph),
        ["ESA | launch | Gaia", "Rosetta | carry | Philae"]
    );
}

#[test]
fn a_conflict_or_a_damaged_record_changes_nothing() {
    let mut graph = graph_of(&[("-1", "Dawn orbits Ceres.")]);
    let before = state(&graph);
    graph.merge(&graph.clone()).unwrap();
    let conflict = graph.merge(&graph_of(&[
        ("-0", "Juno orbits Jupiter."),
        ("-1", "Dawn orbits Vesta."),
    ]));
    assert!(matches!(conflict, Err(Error::DuplicateDocument { id }) if id == "-1"));
    let mut damaged = graph.document("-1").unwrap().clone();
    damaged.terms.clear();
    assert!(matches!(
        graph.insert(damaged),
        Err(Error::DamagedRecord { .. })
    ));
    assert_eq!(state(&graph), before);
}

#[test]
fn a_record_survives_a_binary_format() {
    let mut record = ANALYSED[0].clone();
    record.document = record
        .document
        .with_metadata("tags", serde_json::json!(["a", {"b": 1.5}]));
    let bytes = postcard::to_vec(&record).unwrap();
    assert_eq!(
        postcard::from_bytes::<DocumentRecord>(&bytes).unwrap(),
        record
    );
}
