//! One ontology in every format.

use onto_align::{Entity, Kind, Ontology, ReadOptions, Scope};

use crate::{read, turtle, with_file};

const OBO: &str = r#"format-version: 1.4
ontology: zoo

[Term]
id: ZOO:1
name: animal
disjoint_from: ZOO:3

[Term]
id: ZOO:2
name: cat {source="x"} ! a remark
def: "A small \"hunter\" & pet." [url:http\://example.org]
synonym: "house cat" EXACT []
synonym: "feline" BROAD []
xref: TAXON:9685 "Felis catus"
is_a: ZOO:1 ! animal

[Term]
id: ZOO:3
name: paw
relationship: part_of ZOO:2

[Term]
id: ZOO:4
name: griffin
is_obsolete: true

[Typedef]
id: part_of
name: part of
xref: BFO:0000050
"#;

const TURTLE: &str = r#"@prefix : <http://purl.obolibrary.org/obo/> .
@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:ZOO_1 a owl:Class ; rdfs:label "animal" ; owl:disjointWith :ZOO_3 .
:ZOO_2 a owl:Class ; rdfs:label "cat" ; :IAO_0000115 "A small \"hunter\" & pet." ; o:hasExactSynonym "house cat" ;
  o:hasBroadSynonym [ rdfs:label "feline" ] ; o:hasDbXref "TAXON:9685" ; rdfs:subClassOf :ZOO_1, owl:Thing .
:ZOO_3 a owl:Class ; rdfs:label "paw" ; rdfs:subClassOf [ owl:onProperty :BFO_0000050 ; owl:someValuesFrom :ZOO_2 ] .
:ZOO_4 a owl:Class ; rdfs:label "griffin" ; owl:deprecated true .
"#;

const RDF_XML: &str = r#"<?xml version="1.0" encoding="UTF-16"?>
<!-- A <remark> first. -->
<!DOCTYPE rdf:RDF [ <!ENTITY obo 'http://purl.obolibrary.org/obo/'> <!ENTITY z "&obo;ZOO_"> ]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#"
  xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:o="http://www.geneontology.org/formats/oboInOwl#" xmlns:obo="&obo;">
<owl:Class rdf:about="&z;1"><rdfs:label>animal</rdfs:label><owl:disjointWith rdf:resource="&z;3"/></owl:Class>
<owl:Class rdf:about="&z;2"><rdfs:label>cat</rdfs:label><obo:IAO_0000115>A small "hunter" &amp; pet.</obo:IAO_0000115>
  <o:hasExactSynonym>house cat</o:hasExactSynonym><o:hasBroadSynonym rdf:resource="&obo;genid1"/>
  <o:hasDbXref>TAXON:9685</o:hasDbXref><rdfs:subClassOf rdf:resource="&z;1"/></owl:Class>
<rdf:Description rdf:about="&obo;genid1"><rdfs:label>feline</rdfs:label></rdf:Description>
<owl:Class rdf:about="&z;3"><rdfs:label>paw</rdfs:label><rdfs:subClassOf><owl:Restriction>
  <owl:onProperty rdf:resource="&obo;BFO_0000050"/><owl:someValuesFrom rdf:resource="&z;2"/>
</owl:Restriction></rdfs:subClassOf></owl:Class>
<owl:Class rdf:about="&z;4"><rdfs:label>griffin</rdfs:label><owl:deprecated>true</owl:deprecated></owl:Class>
<owl:Class rdf:about="http://www.geneontology.org/formats/oboInOwl#Synonym"/>
</rdf:RDF>"#;

const FUNCTIONAL: &str = r#"Prefix(:=<http://purl.obolibrary.org/obo/>)
Prefix(o:=<http://www.geneontology.org/formats/oboInOwl#>)
Ontology(<http://purl.obolibrary.org/obo/zoo.owl>
# A remark (with a bracket.
Declaration(Class(:ZOO_1)) Declaration(Class(:ZOO_2)) Declaration(Class(:ZOO_3)) Declaration(Class(:ZOO_4))
AnnotationAssertion(rdfs:label :ZOO_1 "animal"^^xsd:string)
AnnotationAssertion(rdfs:label :ZOO_2 "cat") AnnotationAssertion(rdfs:label :ZOO_3 "paw") AnnotationAssertion(rdfs:label :ZOO_4 "griffin")
AnnotationAssertion(Annotation(o:hasDbXref "x") :IAO_0000115 :ZOO_2 "A small \"hunter\" & pet.")
AnnotationAssertion(o:hasExactSynonym :ZOO_2 "house cat") AnnotationAssertion(o:hasBroadSynonym :ZOO_2 "feline")
AnnotationAssertion(o:hasDbXref :ZOO_2 "TAXON:9685") AnnotationAssertion(owl:deprecated :ZOO_4 "true"^^xsd:boolean)
EquivalentClasses(ObjectIntersectionOf(:ZOO_1 ObjectMinCardinality(4 :has_leg)) :ZOO_2)
SubClassOf(:ZOO_3 ObjectSomeValuesFrom(:BFO_0000050 :ZOO_2))
DisjointClasses(:ZOO_1 :ZOO_3)
)"#;

const JSON: &str = r#"{"graphs": [{"nodes": [
{"id": "ZOO:1", "lbl": "animal", "type": "CLASS"}, {"id": "ZOO:3", "lbl": "paw", "type": "CLASS"},
{"id": "http://purl.obolibrary.org/obo/ZOO_2", "lbl": "cat", "type": "CLASS", "meta": {"definition": {"val": "A small \"hunter\" & pet."},
 "synonyms": [{"pred": "hasExactSynonym", "val": "house cat"}, {"pred": "hasBroadSynonym", "val": "feline"}], "xrefs": [{"val": "TAXON:9685"}]}},
{"id": "ZOO:4", "lbl": "griffin", "type": "CLASS", "meta": {"deprecated": true}}],
"edges": [{"sub": "ZOO:2", "pred": "is_a", "obj": "ZOO:1"}, {"sub": "ZOO:3", "pred": "BFO:0000050", "obj": "ZOO:2"}]}]}"#;

fn owl_xml() -> String {
    let note = |property: &str, id: u8, text: &str| {
        format!(
            r#"<AnnotationAssertion><AnnotationProperty abbreviatedIRI="{property}"/><IRI>ZOO_{id}</IRI><Literal>{text}</Literal></AnnotationAssertion>"#
        )
    };
    let labels = (1..).zip(["animal", "cat", "paw", "griffin"]);
    let classes = labels.map(|(id, label)| {
        format!(r#"<Declaration><Class IRI="ZOO_{id}"/></Declaration>"#)
            + &note("rdfs:label", id, label)
    });
    [
        r#"<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://purl.obolibrary.org/obo/zoo.owl"><Prefix name="obo" IRI="http://purl.obolibrary.org/obo/"/>"#,
        &classes.collect::<String>(),
        &note("obo:IAO_0000115", 2, "A small &quot;hunter&quot; &amp; pet."),
        &note("oboInOwl:hasExactSynonym", 2, "house cat"),
        &note("oboInOwl:hasBroadSynonym", 2, "feline"),
        &note("oboInOwl:hasDbXref", 2, "TAXON:9685"),
        &note("owl:deprecated", 4, "true"),
        r#"<SubClassOf><Class IRI="ZOO_2"/><Class abbreviatedIRI="obo:ZOO_1"/></SubClassOf><DisjointClasses><Class IRI="ZOO_1"/><Class IRI="ZOO_3"/></DisjointClasses>"#,
        r#"<SubClassOf><Class IRI="ZOO_3"/><ObjectSomeValuesFrom><ObjectProperty IRI="BFO_0000050"/><Class IRI="ZOO_2"/></ObjectSomeValuesFrom></SubClassOf></Ontology>"#,
    ]
    .join("\n")
}

/// All that is kept of each class, with links by label.
fn summary(ontology: &Ontology) -> Vec<String> {
    let describe = |class: &Entity| {
        let names: Vec<_> = class
            .names
            .iter()
            .map(|name| format!("{:?} {}", name.scope, name.text))
            .collect();
        let [parents, wholes] = [&class.parents, &class.wholes].map(|ids| {
            ids.iter()
                .map(|&id| ontology[id].label())
                .collect::<Vec<_>>()
        });
        format!(
            "{} {names:?} {:?} {:?} {parents:?} {wholes:?} {}",
            class.iri, class.definitions, class.cross_references, class.is_obsolete
        )
    };
    let classes = ontology
        .entities()
        .filter(|(_, entity)| entity.kind == Kind::Class);
    classes.map(|(_, class)| describe(class)).collect()
}

#[test]
fn every_format_gives_the_same_classes_however_it_was_saved() {
    let expected = summary(&read("zoo.obo", OBO).unwrap());
    assert_eq!(
        expected[1],
        r#"http://purl.obolibrary.org/obo/ZOO_2 ["Label cat", "Exact house cat", "Broad feline"] ["A small \"hunter\" & pet."] ["TAXON:9685"] ["animal"] [] false"#
    );
    assert!(expected[2].ends_with(r#"["cat"] false"#) && expected[3].ends_with("true"));
    for text in [OBO, TURTLE, RDF_XML, FUNCTIONAL, JSON, &owl_xml()] {
        let utf16: Vec<u8> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
        for content in [text.as_bytes(), &utf16, windows.as_bytes()] {
            let ontology = read("zoo.owl", content).unwrap();
            assert_eq!(summary(&ontology), expected, "{text}");
            assert_eq!(ontology.disjoint_sets().len(), usize::from(text != JSON));
        }
        let folder = tempfile::tempdir().unwrap();
        let packed = folder.path().join("ZOO.OWL.gz");
        kelm_io::write_atomic(&packed, |out| out.write_all(text.as_bytes())).unwrap();
        assert_eq!(summary(&Ontology::read(packed).unwrap()), expected);
    }
}

#[test]
fn n_triples_are_not_taken_for_xml() {
    let ontology = read("a.nt", "<urn:x:Cat> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <http://example.org/Big_Animal> .\n").unwrap();
    let cat = &ontology[ontology.find("cat").unwrap()];
    assert_eq!(ontology[cat.parents[0]].names[0].plain(), "big animal");
}

#[test]
fn a_term_list_is_read_as_people_save_it() {
    let clean = read(
        "t.csv",
        "id,label,synonyms,parents\nZOO:1,animal,,\nZOO:2,\"cat, domestic\",puss|tom,ZOO:1\n",
    )
    .unwrap();
    assert!(
        summary(&clean)[1]
            .contains(r#"["Label cat, domestic", "Exact puss", "Exact tom"] [] [] ["animal"]"#)
    );
    for text in [
        "Terms\r\n\r\nParent;Preferred Label;Class ID;Synonym\r\n;animal;ZOO:1;\r\n;;;\r\nAnimal;cat, domestic;ZOO:2;\"puss; tom\"\r\n",
        "ID\tNAME\tSynonym 1\tSynonym 2\tis_a\nZOO:1\tanimal\nZOO:2\tcat, domestic\tpuss\ttom\tZOO:1\n",
    ] {
        assert_eq!(
            summary(&read("T.CSV", text).unwrap()),
            summary(&clean),
            "{text}"
        );
    }
    let plain = read("t.txt", "fever\ncough, dry\nrash\n").unwrap();
    assert_eq!(
        plain
            .classes()
            .map(|(_, class)| class.label())
            .collect::<Vec<_>>(),
        ["cough, dry", "fever", "rash"]
    );
}

#[test]
fn skos_keeps_languages_and_both_directions_of_its_hierarchy() {
    let ontology = turtle(
        "s",
        r#":c1 a skos:Concept ; skos:prefLabel "Grab"@de, "grave"@EN-gb ; skos:narrower :c2 .
           :c2 a skos:Concept ; skos:prefLabel "Hügelgrab"@de . :Dolmen skos:broader :c1 ; skos:prefLabel "Anta"@pt ."#,
    );
    let [grave, barrow, dolmen] =
        ["c1", "c2", "Dolmen"].map(|name| &ontology[ontology.find(name).unwrap()]);
    assert_eq!(
        (
            grave.label(),
            grave.names[0].language.as_deref(),
            grave.children.len()
        ),
        ("grave", Some("en-gb"), 2)
    );
    assert_eq!((barrow.label(), barrow.names.len()), ("Hügelgrab", 1));
    assert_eq!(
        (dolmen.label(), dolmen.names[0].scope),
        ("Dolmen", Scope::Iri)
    );
}

#[test]
fn label_properties_can_be_chosen_and_imports_supplied() {
    let main = r#"@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :main a owl:Ontology ; owl:imports :base, <http://example.org/gone.owl> .
        :C1 a owl:Class ; :title "chosen" ; <http://www.w3.org/2000/01/rdf-schema#label> "usual" ."#;
    let base = "Ontology(<http://example.org/base> Import(<http://example.org/main>) Declaration(Class(<http://example.org/C2>)))";
    let alone = read("main.ttl", main).unwrap();
    assert_eq!((alone.len(), alone.unresolved_imports().len()), (1, 2));
    let whole = with_file("copy.ofn", base, |import| {
        let options = ReadOptions {
            label_properties: vec!["title".into()],
            imports: vec![import],
        };
        with_file("main.ttl", main, |path| {
            Ontology::read_with(path, &options).unwrap()
        })
    });
    assert_eq!(whole.unresolved_imports(), ["http://example.org/gone.owl"]);
    assert_eq!(
        whole
            .classes()
            .flat_map(|(_, class)| class.terms())
            .collect::<Vec<_>>(),
        ["chosen", "c 2"]
    );
}

#[test]
fn removing_a_class_joins_its_children_to_its_parents() {
    let ontology = turtle(
        "o",
        ":A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :C rdfs:subClassOf :D .",
    );
    let smaller = ontology.without(["B", "C"].map(|name| ontology.find(name).unwrap()));
    assert_eq!(
        smaller[smaller.find("D").unwrap()].children,
        [smaller.find("A").unwrap()]
    );
}

#[test]
#[ignore = "needs files of one ontology in KELM_ONTOLOGY_COPIES, written like PATH"]
fn copies_of_a_real_ontology_agree() {
    let paths = std::env::var_os("KELM_ONTOLOGY_COPIES").unwrap();
    let copies: Vec<_> = std::env::split_paths(&paths)
        .map(|path| Ontology::read(path).unwrap())
        .collect();
    assert!(copies.len() > 1);
    for copy in &copies[1..] {
        let (expected, found) = (summary(&copies[0]), summary(copy));
        assert_eq!(expected.len(), found.len(), "{}", copy.name());
        for (expected, found) in expected.iter().zip(&found) {
            assert_eq!(expected, found, "{}", copy.name());
        }
        assert_eq!(
            copies[0].disjoint_sets(),
            copy.disjoint_sets(),
            "{}",
            copy.name()
        );
    }
}
