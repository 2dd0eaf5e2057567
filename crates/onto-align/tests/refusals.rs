//! Bad input.

use onto_align::{Alignment, DefaultMatcher, Error, Matcher, SubsumptionFinder};
use proptest::prelude::*;

use crate::{read, sample, turtle, with_file};

const RDF: &str = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#">"#;

fn assert_fault<T: std::fmt::Debug>(result: Result<T, Error>, expected_line: usize, words: &str) {
    match result {
        Err(error @ Error::Syntax { line, .. }) if line == expected_line => {
            assert!(
                error.to_string().contains("bad.") && error.to_string().contains(words),
                "{error}"
            );
        }
        other => panic!("expected \"{words}\" on line {expected_line}, found {other:?}"),
    }
}

#[test]
fn a_syntax_error_names_its_file_and_line() {
    for (name, text, line, words) in [
        (
            "bad.ttl",
            "@prefix : <urn:x:> .\n:a :b :c .\n:a :b nowhere:c .\n",
            3,
            "nowhere",
        ),
        (
            "bad.owl",
            &format!("<?xml version=\"1.0\"?>\n{RDF}\n<owl:Class>\n</owl:Clas>\n</rdf:RDF>"),
            4,
            "owl:Clas",
        ),
        (
            "bad.owl",
            &format!("{RDF}\n<owl:Class rdf:about=\"urn:x:a\"/>\n"),
            2,
            "cut off",
        ),
        (
            "bad.owx",
            "<Ontology xmlns=\"x\">\n\n<Declaration><Class abbreviatedIRI=\"no:A\"/></Declaration></Ontology>",
            3,
            "no:A",
        ),
        (
            "bad.ofn",
            "Ontology(\nSubClassOf(<urn:a> <urn:b>\nSubClassOf(<urn:a> <urn:c>))",
            3,
            "close the bracket",
        ),
        (
            "bad.obo",
            "[Term]\nid: A:1\nsynonym: \"open EXACT []\n",
            3,
            "two quotes",
        ),
        (
            "bad.obo",
            "[Term]\nid: A:1\n\n[Term]\nname: x\n",
            4,
            "no id",
        ),
        (
            "bad.json",
            "{\"graphs\": [\n{\"nodes\": [\n{\"lbl\": \"x\"}]}]}",
            3,
            "id",
        ),
        (
            "bad.csv",
            "label,parent\ncat,\ndog,animal\n",
            3,
            "\"animal\"",
        ),
        ("bad.csv", "A:1,cat\nA:2,dog\n", 1, "header"),
    ] {
        assert_fault(read(name, text), line, words);
    }
}

#[test]
fn entities_and_nesting_are_bounded() {
    let laughs: String = (1..12)
        .map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10)))
        .collect();
    assert_fault(
        read(
            "bad.owl",
            format!("<!DOCTYPE r [<!ENTITY e0 \"ha\">{laughs}]>{RDF}</rdf:RDF>"),
        ),
        1,
        "expand",
    );
    let wide = format!(
        "<!DOCTYPE r [<!ENTITY e \"{}\">]>\n{RDF}{}</rdf:RDF>",
        "x".repeat(50_000),
        "&e;".repeat(50_000)
    );
    assert_fault(read("bad.owl", wide), 2, "expand");
    let external = format!("<!DOCTYPE r [<!ENTITY e SYSTEM \"other.xml\">]>\n{RDF}\n&e;</rdf:RDF>");
    assert_fault(read("bad.owl", external), 3, "nothing is fetched");
    assert_fault(
        read(
            "bad.ofn",
            format!("Ontology({}", "ObjectComplementOf(".repeat(100_000)),
        ),
        1,
        "deep",
    );
    assert_fault(
        read(
            "bad.owx",
            format!("<Ontology xmlns=\"x\">{}", "<a>".repeat(100_000)),
        ),
        1,
        "deep",
    );
    let nested = "[ owl:intersectionOf (".repeat(20_000) + " :B " + &") ]".repeat(20_000);
    let deep = turtle(
        "o",
        &format!(":B a owl:Class . :A a owl:Class ; rdfs:subClassOf {nested} ."),
    );
    assert_eq!(deep[deep.find("A").unwrap()].parents.len(), 1);
}

#[test]
fn a_cycle_in_the_hierarchy_ends() {
    let cycle = ":Cat rdfs:subClassOf :Pet . :Pet rdfs:subClassOf :Friend . :Friend rdfs:subClassOf :Cat ; owl:disjointWith :Stone .";
    let (source, target) = (turtle("a", cycle), turtle("b", cycle));
    assert_eq!(source.ancestors(source.find("Cat").unwrap()).count(), 2);
    let mut alignment = DefaultMatcher::default().align(&source, &target).unwrap();
    SubsumptionFinder::default()
        .extend(&mut alignment, &source, &target)
        .unwrap();
    assert!(
        alignment
            .equivalences()
            .any(|mapping| mapping.source_label == "Stone")
    );
}

#[test]
fn a_file_that_is_no_ontology_says_so() {
    for (text, words) in [
        ("", "holds no class"),
        ("<!DOCTYPE html>\n<html></html>", "web page"),
        ("Prefix: : <urn:x>\nClass: A", "Manchester"),
    ] {
        assert!(
            read("x.owl", text).unwrap_err().to_string().contains(words),
            "{words}"
        );
    }
}

#[test]
fn no_mapping_row_is_passed_over() {
    let table = |row: &str| {
        format!(
            "#curie_map:\n#  A: urn:a/\nsubject_id\tpredicate_id\tobject_id\tconfidence\nA:1\tskos:exactMatch\tA:2\t\n{row}\n"
        )
    };
    let cell = |inside: &str| {
        format!(
            "<Alignment>\n<map><Cell><entity1 resource='urn:a'/>{inside}</Cell></map></Alignment>"
        )
    };
    for (text, line, words) in [
        (table("B:1\tskos:exactMatch\tA:2"), 5, "prefix B"),
        (table("A:1\tskos:exactMatch"), 5, "object_id"),
        (table("A:1\tskos:exactMatch\tA:2\t95"), 5, "confidence"),
        (
            table("A:1\tskos:exactMatch\tA:2\t1\textra"),
            5,
            "more cells",
        ),
        (cell(""), 2, "entity2"),
        (
            cell("<entity2 resource='urn:b'/><measure>high</measure>"),
            2,
            "measure",
        ),
    ] {
        assert_fault(with_file("bad.tsv", text, Alignment::read), line, words);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_files_never_panic(file in 0..3_usize, start in 0..1500_usize, length in 0..30_usize, noise in "[\\PC\n\t\"<>\\[\\]()]{0,6}") {
        let name = ["symptoms.obo", "findings.ttl", "reference.sssom.tsv"][file];
        let mut bytes = std::fs::read(sample(name)).unwrap();
        bytes.splice(start..start + length, noise.bytes());
        let message = match file {
            2 => with_file(name, bytes, Alignment::read).err(),
            _ => read(name, bytes).err(),
        };
        prop_assert!(message.is_none_or(|error| error.to_string().contains(name)));
    }
}
