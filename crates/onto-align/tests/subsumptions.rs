//! Broader and narrower classes, and the term pairs that they give.

use onto_align::{
    Alignment, DefaultMatcher, Justification, Matcher, Ontology, Relation, SubsumptionFinder,
    Template,
};

use crate::matching::Constant;
use crate::{samples, terms};

fn extended(finder: SubsumptionFinder, source: &Ontology, target: &Ontology) -> Alignment {
    let mut alignment = DefaultMatcher::default().align(source, target).unwrap();
    finder.extend(&mut alignment, source, target).unwrap();
    alignment
}

fn stated(alignment: &Alignment, first: &str, second: &str) -> Option<(Relation, Justification)> {
    let found = alignment
        .mappings
        .iter()
        .find(|m| m.source_label == first && m.target_label == second);
    found.map(|mapping| (mapping.relation.clone(), mapping.justification.clone()))
}

#[test]
fn equivalences_imply_subsumptions_in_both_directions() {
    let [source, target] = samples();
    let alignment = extended(SubsumptionFinder::default(), &source, &target);
    for (first, relation, second) in [
        ("constipation", Relation::Broader, "Altered bowel habit"),
        ("bloody diarrhea", Relation::Broader, "Diarrhoea"),
        ("headache", Relation::Narrower, "Migraine"),
        ("pain", Relation::Narrower, "Myalgia"),
    ] {
        assert_eq!(
            stated(&alignment, first, second),
            Some((relation, Justification::Inferred)),
            "{first}"
        );
    }
}

#[test]
fn a_class_without_an_equivalent_goes_where_its_likes_are() {
    let source = terms(
        "a",
        "vessel,,\nrenal artery,,vessel\nhepatic artery,,vessel\nlingual artery,,vessel",
    );
    let target = terms(
        "b",
        "artery,,\nrenal artery,,artery\nhepatic artery,,artery\nvein,,\nlingual vein,,vein",
    );
    let alignment = extended(SubsumptionFinder::default(), &source, &target);
    assert_eq!(
        stated(&alignment, "lingual artery", "artery"),
        Some((Relation::Broader, Justification::Composite))
    );
    assert_eq!(stated(&alignment, "lingual artery", "vein"), None);
}

#[test]
fn in_the_papers_method_the_classifier_decides() {
    let [source, target] = samples();
    for template in [Template::Isolated, Template::Path, Template::Traversal] {
        let run = |odds| {
            let finder = SubsumptionFinder::default().with_classifier(Constant(odds), template);
            stated(
                &extended(finder.doubting_inference(), &source, &target),
                "constipation",
                "Altered bowel habit",
            )
        };
        assert_eq!(
            (run(0.1), run(-9.0)),
            (Some((Relation::Broader, Justification::Classified)), None)
        );
    }
}

#[test]
fn relations_are_told_apart() {
    let [source, target] = samples();
    let (finder, alignment) = (
        SubsumptionFinder::default(),
        DefaultMatcher::default().align(&source, &target).unwrap(),
    );
    let judge = finder.judge(&alignment, &source, &target).unwrap();
    let relation =
        |first, second| judge.relation(source.find(first).unwrap(), target.find(second).unwrap());
    assert_eq!(
        [
            relation("fever", "Pyrexia"),
            relation("dry cough", "Respiratory finding"),
            relation("back pain", "Low back pain")
        ],
        [Relation::Equivalent, Relation::Broader, Relation::Narrower]
    );
}

#[test]
fn term_pairs_put_synonyms_before_broader_terms() {
    let [source, target] = samples();
    let pairs =
        extended(SubsumptionFinder::default(), &source, &target).term_pairs(&source, &target);
    let related: Vec<_> = pairs
        .iter()
        .filter(|pair| pair.term == "constipation")
        .map(|pair| (&*pair.related, &pair.relation))
        .collect();
    assert_eq!(
        related[..2],
        [
            ("costiveness", &Relation::Equivalent),
            ("Infrequent bowel movements", &Relation::Equivalent)
        ]
    );
    assert!(related.contains(&("Altered bowel habit", &Relation::Broader)));
}
