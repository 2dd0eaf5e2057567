//! Repair, against a plain closure of the merged hierarchies.

use std::collections::BTreeSet;

use onto_align::{Alignment, Justification, Mapping, Ontology, Relation};
use proptest::prelude::*;

use crate::turtle;

fn mapping(first: &str, relation: Relation, second: &str, confidence: f32) -> Mapping {
    let mut mapping = Mapping::new(
        format!("http://example.org/a#{first}"),
        relation,
        format!("http://example.org/b#{second}"),
    );
    mapping.confidence = confidence;
    mapping
}

#[test]
fn the_least_confident_mapping_goes_and_says_why() {
    let source = turtle("a", ":Whale rdfs:subClassOf :Fish .");
    let target = turtle(
        "b",
        ":Whale rdfs:subClassOf :Mammal . :Mammal owl:disjointWith :Fish .",
    );
    let mappings = vec![
        mapping("Whale", Relation::Equivalent, "Whale", 0.6),
        mapping("Fish", Relation::Equivalent, "Fish", 0.9),
    ];
    let mut alignment = Alignment::new(mappings.clone());
    alignment.repair(&source, &target);
    assert_eq!(alignment.mappings, mappings[1..]);
    let reason = &alignment.dropped[0].reason;
    assert!(
        ["\"Whale\"", "\"Mammal\" of b.ttl", "\"Fish\" of b.ttl"]
            .iter()
            .all(|part| reason.contains(part)),
        "{reason}"
    );

    let mut curated = Alignment::new(vec![
        mappings[0].clone().because(Justification::Curated, ""),
        mappings[1].clone(),
    ]);
    curated.repair(&source, &target);
    assert!(curated.dropped[0].source.ends_with("Fish"));
}

#[test]
fn one_mapping_gives_way_to_many() {
    let names = ["Mass", "Force", "Power", "Energy", "Speed"];
    let under = |parent: &str| {
        names
            .map(|name| format!(":{name} rdfs:subClassOf :{parent} ."))
            .concat()
    };
    let (source, target) = (
        turtle("a", &under("Unit")),
        turtle(
            "b",
            &(under("Quantity") + ":Unit owl:disjointWith :Quantity ."),
        ),
    );
    let many = names.map(|name| mapping(name, Relation::Equivalent, name, 0.8));
    let mut alignment = Alignment::new(
        [
            &many[..],
            &[mapping("Unit", Relation::Equivalent, "Unit", 0.9)],
        ]
        .concat(),
    );
    alignment.repair(&source, &target);
    assert_eq!((alignment.mappings.len(), alignment.dropped.len()), (5, 1));
}

fn unsatisfiable(ontologies: [&Ontology; 2], mappings: &[Mapping]) -> BTreeSet<String> {
    let mut edges: Vec<(&str, &str)> = Vec::new();
    for ontology in ontologies {
        for (_, class) in ontology.classes() {
            edges.extend(
                class
                    .parents
                    .iter()
                    .map(|&parent| (&*class.iri, &*ontology[parent].iri)),
            );
        }
    }
    for Mapping {
        source,
        relation,
        target,
        ..
    } in mappings
    {
        edges.extend((*relation != Relation::Narrower).then_some((&**source, &**target)));
        edges.extend((*relation != Relation::Broader).then_some((&**target, &**source)));
    }
    let is_unsatisfiable = |iri: &&String| {
        let mut above = BTreeSet::from([iri.as_str()]);
        while let Some((_, upper)) = edges
            .iter()
            .find(|(lower, upper)| above.contains(lower) && !above.contains(upper))
        {
            above.insert(upper);
        }
        let clashes = |ontology: &Ontology| {
            ontology.disjoint_sets().iter().any(|set| {
                set.iter()
                    .filter(|&&id| above.contains(&*ontology[id].iri))
                    .count()
                    > 1
            })
        };
        ontologies.into_iter().any(clashes)
    };
    let iris = ontologies
        .into_iter()
        .flat_map(|ontology| ontology.classes().map(|(_, class)| &class.iri));
    iris.filter(is_unsatisfiable).cloned().collect()
}

fn ontology(name: &'static str) -> impl Strategy<Value = Ontology> {
    let links = |most| prop::collection::vec((0..8, 0..8), 0..most);
    (links(8), links(3)).prop_map(move |(parents, disjoint)| {
        let classes = (0..8).map(|n| format!(":C{n} a owl:Class ."));
        let parents = parents
            .iter()
            .map(|(a, b)| format!(":C{a} rdfs:subClassOf :C{b} ."));
        let disjoint = disjoint
            .iter()
            .map(|(a, b)| format!(":C{a} owl:disjointWith :C{b} ."));
        turtle(
            name,
            &classes.chain(parents).chain(disjoint).collect::<String>(),
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_kept_is_coherent_and_nothing_is_dropped_in_vain(
        source in ontology("a"),
        target in ontology("b"),
        rows in prop::collection::vec((0..8, 0..3_usize, 0..8, 0.1..1.0_f32), 0..8),
    ) {
        let relations = [Relation::Equivalent, Relation::Broader, Relation::Narrower];
        let mappings = rows.iter().map(|&(a, relation, b, confidence)| mapping(&format!("C{a}"), relations[relation].clone(), &format!("C{b}"), confidence));
        let mut alignment = Alignment::new(mappings.collect());
        alignment.repair(&source, &target);
        prop_assert_eq!(alignment.mappings.len() + alignment.dropped.len(), rows.len());
        let before = unsatisfiable([&source, &target], &[]);
        prop_assert_eq!(&unsatisfiable([&source, &target], &alignment.mappings), &before);
        for dropped in &alignment.dropped {
            let with_it = [&alignment.mappings[..], std::slice::from_ref(dropped)].concat();
            prop_assert_ne!(&unsatisfiable([&source, &target], &with_it), &before);
        }
    }
}
