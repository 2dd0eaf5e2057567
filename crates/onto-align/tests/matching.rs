//! The default matcher.

use std::ops::ControlFlow;

use onto_align::kelm_lm::{self, Pair, ndarray::Array2};
use onto_align::{
    Alignment, DefaultMatcher, Error, IoError, Justification, Mapping, MatchOptions, Matcher,
    Ontology, PairClassifier, Progress, Reference, Relation,
};

use crate::{pairs, sample, samples, terms, turtle};

fn matched(source: &Ontology, target: &Ontology) -> Vec<String> {
    pairs(&DefaultMatcher::default().align(source, target).unwrap())
}

#[test]
fn the_samples_are_matched_with_reasons_and_runners_up() {
    let [source, target] = samples();
    let alignment = DefaultMatcher::default().align(&source, &target).unwrap();
    let reference = Reference::new(
        Alignment::read(sample("reference.sssom.tsv")).unwrap(),
        &source,
        &target,
    )
    .unwrap();
    let scores = reference.evaluate(&alignment).classes.scores();
    assert!(scores.f1 > 0.9, "{scores:?} {:?}", pairs(&alignment));
    assert!(
        alignment
            .mappings
            .iter()
            .all(|mapping| mapping.source_label != "migraine"),
        "it is obsolete"
    );
    let cough = alignment
        .mappings
        .iter()
        .find(|mapping| mapping.source_label == "dry cough")
        .unwrap();
    assert!(
        cough.reason.contains("parents are mapped"),
        "{}",
        cough.reason
    );
    assert!(
        cough
            .runners_up
            .iter()
            .any(|other| other.label == "Chronic cough" && other.confidence < cough.confidence)
    );
}

#[test]
fn the_result_is_the_same_in_either_direction_and_on_any_threads() {
    let [source, target] = samples();
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| DefaultMatcher::default().align(&source, &target).unwrap())
    };
    assert_eq!(run(1), run(3));
    let back = DefaultMatcher::default().align(&target, &source).unwrap();
    assert_eq!(pairs(&back.oriented(&source, &target)), pairs(&run(1)));
}

#[test]
fn near_misses_stay_apart_under_mapped_parents() {
    for (first, second) in [
        (
            "left main coronary artery stenosis",
            "right main coronary artery stenosis",
        ),
        (
            "familial diabetes mellitus type 1",
            "familial diabetes mellitus type II",
        ),
        (
            "neonatal transient hyperglycemia",
            "neonatal transient hypoglycemia",
        ),
        ("small cell lung carcinoma", "non-small cell lung carcinoma"),
        ("chronic viral hepatitis B", "chronic viral hepatitis C"),
        ("renal artery stenosis", "left renal artery stenosis"),
        (
            "long hip adductor muscle tear",
            "long hip abductor muscle tear",
        ),
        ("naive CD4+ T cell count", "naive CD4- T cell count"),
    ] {
        let [source, target] = [("a", first), ("b", second)]
            .map(|(name, label)| terms(name, &format!("disorder,,\n{label},,disorder")));
        assert_eq!(matched(&source, &target), ["disorder=disorder"], "{first}");
    }
}

#[test]
fn a_roman_numeral_prefers_its_own_spelling() {
    let [source, target] = ["a", "b"].map(|name| terms(name, "chromosome 10,,\nchromosome X,,"));
    assert_eq!(
        matched(&source, &target),
        ["chromosome 10=chromosome 10", "chromosome X=chromosome X"]
    );
}

#[test]
fn synonyms_of_other_classes_serve_as_a_thesaurus() {
    let target = terms("b", "renal capsule,,\nhepatic capsule,,");
    assert!(
        matched(
            &terms("a", "kidney capsule,,\nkidney vein,,\nkidney pelvis,,"),
            &target
        )
        .is_empty()
    );
    let source = terms(
        "a",
        "kidney capsule,,\nkidney vein,renal vein,\nkidney pelvis,renal pelvis,",
    );
    assert_eq!(matched(&source, &target), ["kidney capsule=renal capsule"]);
}

#[test]
fn the_hierarchy_tells_homonyms_apart() {
    let [source, target] = ["a", "b"].map(|name| {
        let [x, y] = if name == "a" { [1, 2] } else { [2, 1] };
        turtle(name, &format!(r#":c{x} rdfs:label "mercury" ; rdfs:subClassOf :Planet . :c{y} rdfs:label "mercury" ; rdfs:subClassOf :Metal ."#))
    });
    let alignment = DefaultMatcher::default().align(&source, &target).unwrap();
    let mercuries = alignment
        .mappings
        .iter()
        .filter(|mapping| mapping.source_label == "mercury");
    let ends: Vec<_> = mercuries
        .map(|m| [&m.source, &m.target].map(|iri| iri.rsplit('#').next().unwrap()))
        .collect();
    assert_eq!(ends, [["c1", "c2"], ["c2", "c1"]]);
}

#[test]
fn properties_are_matched_by_kind_and_domain() {
    let classes = ":Paper a owl:Class . :Person a owl:Class . :Room a owl:Class .";
    let source = turtle(
        "a",
        &format!(
            "{classes} :hasAuthor a owl:ObjectProperty ; rdfs:domain :Paper . :number a owl:DatatypeProperty ; rdfs:domain :Room . :cites a owl:ObjectProperty . :Title a owl:Class ."
        ),
    );
    let target = turtle(
        "b",
        &format!(
            "{classes} :has_authors a owl:ObjectProperty ; rdfs:domain :Paper . :number a owl:DatatypeProperty ; rdfs:domain :Paper . :cites a owl:ObjectProperty . :title a owl:DatatypeProperty ."
        ),
    );
    assert_eq!(
        matched(&source, &target),
        [
            "Paper=Paper",
            "Person=Person",
            "Room=Room",
            "cites=cites",
            "hasAuthor=has_authors"
        ]
    );
}

#[test]
fn backgrounds_and_cross_references_join_what_names_do_not() {
    let (source, target) = (
        terms("a", "measles,,\nmumps,,"),
        terms("b", "rubeola,,\nrubella,,"),
    );
    assert!(matched(&source, &target).is_empty());
    let matcher =
        DefaultMatcher::default().with_background(terms("c", "morbilli,measles|rubeola,"));
    assert_eq!(
        pairs(&matcher.align(&source, &target).unwrap()),
        ["measles=rubeola"]
    );

    let source = turtle(
        "a",
        ":Measles a owl:Class ; skos:exactMatch <http://example.org/b#Rubeola> .",
    );
    let target = turtle("b", ":Rubeola a owl:Class .");
    assert_eq!(matched(&source, &target), ["Measles=Rubeola"]);
    let blind = DefaultMatcher::new(MatchOptions {
        cross_references: false,
        ..MatchOptions::default()
    })
    .unwrap();
    assert!(blind.align(&source, &target).unwrap().mappings.is_empty());
}

#[test]
fn a_branch_limits_the_match_and_a_target_can_be_shared() {
    let [source, target] = samples();
    let run =
        |options, source: &Ontology| DefaultMatcher::new(options).unwrap().align(source, &target);
    let branch = |name: &str| MatchOptions {
        source_branches: vec![name.into()],
        ..MatchOptions::default()
    };
    assert_eq!(
        pairs(&run(branch("Cough"), &source).unwrap()),
        ["cough=Coughing", "dry cough=Cough, dry"]
    );
    assert!(matches!(
        run(branch("nothing"), &source),
        Err(Error::NoEntity { found: 0, .. })
    ));
    let many = MatchOptions {
        many_to_one: true,
        ..MatchOptions::default()
    };
    assert_eq!(
        pairs(&run(many, &terms("a", "icterus,,\njaundice,,")).unwrap()),
        ["icterus=Icterus", "jaundice=Icterus"]
    );
}

#[test]
fn decisions_are_kept() {
    let [source, target] = samples();
    let decide = |first: &str, second: &str, is_negated| {
        let (first, second) = (
            &source[source.find(first).unwrap()],
            &target[target.find(second).unwrap()],
        );
        let mut mapping = Mapping::between(first, Relation::Equivalent, second, 1.0)
            .because(Justification::Curated, "");
        mapping.is_negated = is_negated;
        mapping
    };
    let elsewhere = Mapping::new("urn:x:a", Relation::Equivalent, "urn:x:b");
    let known = vec![
        decide("nausea", "Nausea", true),
        decide("cough", "Chronic cough", false).reversed(),
        elsewhere.clone(),
    ];
    let alignment = DefaultMatcher::default()
        .with_known(Alignment::new(known))
        .align(&source, &target)
        .unwrap();
    let found = pairs(&alignment);
    assert!(
        found.contains(&"cough=Chronic cough".into())
            && !found.contains(&"cough=Coughing".into())
            && !found.contains(&"nausea=Nausea".into())
    );
    assert!(
        alignment.mappings.contains(&elsewhere)
            && alignment
                .mappings
                .contains(&decide("nausea", "Nausea", true))
    );
}

/// Gives every pair the same log odds.
pub struct Constant(pub f32);

impl kelm_lm::Model for Constant {
    fn identity(&self) -> &str {
        "constant"
    }

    fn window(&self) -> usize {
        512
    }

    fn count_pieces(&self, text: &str) -> kelm_lm::Result<usize> {
        Ok(text.len())
    }
}

impl PairClassifier for Constant {
    fn labels(&self) -> &[String] {
        &[]
    }

    fn classify(&self, pairs: &[Pair<'_>]) -> kelm_lm::Result<Array2<f32>> {
        Ok(Array2::from_elem((pairs.len(), 1), self.0))
    }
}

#[test]
fn a_classifier_settles_doubtful_cases_only() {
    let (source, target) = (
        terms("a", "fever,,\nskin rash,,"),
        terms("b", "fever,,\nrash,,"),
    );
    let run = |odds| {
        pairs(
            &DefaultMatcher::default()
                .with_classifier(Constant(odds))
                .align(&source, &target)
                .unwrap(),
        )
    };
    assert_eq!(run(9.0), ["fever=fever", "skin rash=rash"]);
    assert_eq!(run(-9.0), ["fever=fever"]);
}

#[test]
fn progress_can_cancel() {
    let [source, target] = samples();
    let matcher =
        DefaultMatcher::default().with_progress(Progress::new(|_| ControlFlow::Break(())));
    assert!(matches!(
        matcher.align(&source, &target),
        Err(Error::Io(IoError::Cancelled))
    ));
}
