//! Look-ups, paths, subgraphs, statistics and contradictions.

use kg_build::{EntityId, KnowledgeGraph};

use crate::{BUILDER, graph_of, loaded, samples, triples};

fn chain() -> KnowledgeGraph {
    let rows = "subject\trelation\tobject\tnegated\n\
                Piazzi\tfound\tCeres\nDawn\torbits\tCeres\nDawn\tvisited\tCeres\nDawn\tvisited\tVesta\n\
                Piazzi\tfound\tVesta\tyes\nPiazzi\tpublished in\t1801\nGauss\tpublished in\t1801\nIo\torbits\tJupiter\n";
    loaded("chain.tsv", rows).unwrap()
}

fn id(graph: &KnowledgeGraph, name: &str) -> EntityId {
    graph.find(name).unwrap().id()
}

#[test]
fn a_path_avoids_denials_and_shared_values() {
    let graph = chain();
    let path = |from, to| {
        graph
            .path(id(&graph, from), id(&graph, to))
            .map(|facts| format!("{facts:?}"))
    };
    assert_eq!(
        path("Piazzi", "Vesta").unwrap(),
        r#"["Piazzi found Ceres.", "Dawn orbits Ceres.", "Dawn visited Vesta."]"#
    );
    assert_eq!(path("Io", "Io").unwrap(), "[]");
    assert_eq!(path("Piazzi", "Gauss"), None);
    assert_eq!(path("Piazzi", "Io"), None);
    assert_eq!(
        graph
            .path_by(id(&graph, "Piazzi"), id(&graph, "Vesta"), |_| true)
            .unwrap()
            .len(),
        1
    );
    assert_eq!(graph.path(EntityId::new(99), id(&graph, "Io")), None);
}

#[test]
fn neighbours_subgraphs_and_statistics() {
    let graph = chain();
    assert_eq!(
        format!("{:?}", graph.neighbours(id(&graph, "Ceres"))),
        r#"["Dawn", "Piazzi"]"#
    );
    let part = graph.subgraph(&graph.neighbourhood(id(&graph, "Dawn"), 1));
    assert_eq!(
        triples(&part),
        [
            "Dawn | orbits | Ceres",
            "Dawn | visited | Ceres",
            "Dawn | visited | Vesta"
        ]
    );
    let size = graph.statistics();
    assert_eq!(
        (size.entities, size.facts, size.relations, size.marked_facts),
        (8, 8, 4, 1)
    );
    assert_eq!(
        (
            size.components,
            size.largest_component,
            size.isolated_entities
        ),
        (2, 6, 0)
    );
}

#[test]
fn the_subgraph_of_everything_has_every_fact() {
    let graph = BUILDER.build(&samples()).unwrap();
    let all = graph.subgraph(
        &graph
            .entities()
            .map(|entity| entity.id())
            .collect::<Vec<_>>(),
    );
    assert_eq!(
        (triples(&all), all.entity_count()),
        (triples(&graph), graph.entity_count())
    );
    assert_eq!(all.find("JPL").unwrap().name(), "Jet Propulsion Laboratory");
}

#[test]
fn a_question_gives_its_longest_names() {
    let graph = BUILDER.build(&samples()).unwrap();
    let question = "Who found the crust of Ceres, and did the jet propulsion laboratory's ion engines reach it?";
    let found: Vec<_> = graph
        .mentions_in(question)
        .iter()
        .map(|found| (&question[found.range.clone()], found.entity.name()))
        .collect();
    let expected = [
        ("crust of Ceres", "crust of Ceres"),
        ("Ceres", "Ceres"),
        ("jet propulsion laboratory", "Jet Propulsion Laboratory"),
        ("ion engines", "ion engine"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_source_has_its_place_and_an_excluded_document_leaves_no_trace() {
    let graph = BUILDER.build(&samples()).unwrap();
    let fact = graph.facts_of(id(&graph, "clay"))[0];
    let source = fact.best_source();
    assert_eq!(
        &source.document().text[source.range()],
        "Its crust contains ice, salts and clay."
    );
    assert_eq!(source.location().heading.as_deref(), Some("Surface"));
    assert_eq!(
        graph
            .select(|record| record.id() != source.document().id)
            .find("clay"),
        None
    );
}

#[test]
fn only_a_plain_denial_of_the_same_claim_is_a_contradiction() {
    let graph = graph_of(&[
        (
            "-1",
            "Venus has a moon. Pluto was a planet. Some comets have tails. Dawn reached Vesta in 2011. Europa may hide an ocean.",
        ),
        (
            "-2",
            "Venus has no moons. Pluto is not a planet. Some comets do not have tails. Dawn did not reach Vesta in 2009. Europa does not hide an ocean.",
        ),
    ]);
    let found: Vec<_> = graph
        .contradictions()
        .iter()
        .map(|found| (found.asserted.sentence(), found.denied.sentence()))
        .collect();
    assert_eq!(
        found,
        [("Venus has a moon.".into(), "Venus has no moons.".into())]
    );
    assert_eq!(
        graph
            .facts()
            .filter(|fact| fact.modality().negated && fact.relation() == "have")
            .count(),
        2
    );
}

#[test]
fn a_graph_can_be_shared_between_threads() {
    let graph = chain();
    let found = std::thread::scope(|scope| scope.spawn(|| graph.find("io").is_some()).join());
    assert!(found.unwrap());
}
