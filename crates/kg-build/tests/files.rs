//! Saving, loading, exports and imports.

use kg_build::{DocumentRecord, Error, Format, KnowledgeGraph};
use serde_json::{Value, json};

use crate::{
    BUILDER, HOSTILE, assert_has, graph_of, loaded, samples, triples, with_hostile_text, written,
};

fn sample_graph() -> KnowledgeGraph {
    with_hostile_text(BUILDER.build(&samples()).unwrap())
}

fn refusal(name: &str, content: impl AsRef<[u8]>) -> String {
    let message = loaded(name, content).unwrap_err().to_string();
    assert!(message.contains(name), "{message}");
    message
}

#[test]
fn a_saved_graph_loads_whole() {
    let (graph, folder) = (sample_graph(), tempfile::tempdir().unwrap());
    for name in ["graph.json", "Graph.JSON.gz"] {
        graph.save(folder.path().join(name)).unwrap();
        let again = KnowledgeGraph::load(folder.path().join(name)).unwrap();
        assert_eq!(written(&again, Format::Json), written(&graph, Format::Json));
    }
    assert!(matches!(
        graph.save(folder.path().join("graph.png")),
        Err(Error::UnknownFormat { .. })
    ));
}

#[test]
fn a_file_of_the_first_version_opens() {
    let graph = loaded("v1.json", include_str!("graph-v1.json")).unwrap();
    assert_has(&graph, "Ceres | orbit | Sun");
    assert_eq!(
        graph.find("JPL").unwrap().name(),
        "Jet Propulsion Laboratory"
    );
}

#[test]
fn a_damaged_newer_or_edited_graph_is_refused() {
    let text = written(
        &graph_of(&[("Dawn", "Dawn orbits Ceres. It carries a camera.")]),
        Format::Json,
    );
    for end in (0..text.trim_end().len()).step_by(37) {
        assert!(refusal("cut.json", &text[..end]).contains("cut off"));
    }
    let changed = |pointer: &str, value: Value| {
        let mut file: Value = serde_json::from_str(&text).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        refusal("changed.json", file.to_string())
    };
    assert!(changed("/graph/version", json!(2)).contains("upgrade"));
    assert!(changed("/graph/documents/0/statements/0/object", json!(99)).contains("no term"));
    assert!(changed("/graph/documents/0/document/text", json!("é")).contains("outside the text"));
    assert!(changed("/graph/documents", json!(7)).contains("not a whole graph file"));
    assert!(changed("/edges/0/target", json!("camera")).contains("were changed"));
    assert!(refusal("other.json", "{\"a\": 1}").contains("node_link_data"));
    refusal("binary.json", [0xff, 0, 0x89, 1]);
}

#[test]
fn xml_exports_are_well_formed_and_keep_markup_as_text() {
    let graph = sample_graph();
    let small = graph.subgraph(&graph.neighbourhood(graph.find("Vesta").unwrap().id(), 1));
    for (graph, format) in [
        (&graph, Format::GraphMl),
        (&small, Format::Svg),
        (&KnowledgeGraph::new(), Format::Svg),
    ] {
        let text = written(graph, format);
        assert!(!text.contains('\u{1}') && !text.contains("NaN"));
        assert_eq!(text.contains("&#60;/script&#62;"), graph.fact_count() > 0);
        let mut reader = quick_xml::Reader::from_str(&text);
        let mut edges = 0;
        loop {
            match reader.read_event().unwrap() {
                quick_xml::events::Event::Eof => break,
                quick_xml::events::Event::Start(tag) => {
                    edges += usize::from(tag.starts_with("edge "))
                }
                _ => {}
            }
        }
        assert_eq!(
            edges,
            if format == Format::GraphMl {
                graph.fact_count()
            } else {
                0
            }
        );
    }
}

#[test]
fn the_page_holds_no_markup_from_documents_and_no_address() {
    let page = written(&sample_graph(), Format::Html);
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(!page.contains("<img") && !page.contains("<!--") && !page.contains("://"));
}

#[test]
fn turtle_and_json_exports_import_with_their_marks() {
    let graph = sample_graph();
    let mut foreign: Value = serde_json::from_str(&written(&graph, Format::Json)).unwrap();
    foreign["graph"] = json!({});
    let turtle = written(&graph, Format::Turtle);
    for again in [
        loaded("export.ttl", &turtle).unwrap(),
        loaded("export.json", foreign.to_string()).unwrap(),
    ] {
        assert_eq!(again.entity_count(), graph.entity_count());
        let (mut found, mut expected) = (triples(&again), triples(&graph));
        found.dedup();
        expected.dedup();
        assert_eq!(found, expected);
        assert_eq!(again.find(HOSTILE).unwrap().name(), HOSTILE);
    }
}

#[test]
fn turtle_does_not_assert_what_a_source_denies() {
    let turtle = written(
        &graph_of(&[("-", "Venus has no moons. Venus has clouds.")]),
        Format::Turtle,
    );
    assert!(
        turtle.contains("r:have e:cloud") && !turtle.contains("r:have e:moon"),
        "{turtle}"
    );
}

#[test]
fn tables_import_as_people_save_them() {
    let expected = [
        "Dawn | orbits | Ceres",
        "Washington, D.C. | capital of | US",
    ];
    let utf16: Vec<u8> = "\u{feff}Dawn\torbits\tCeres\r\nWashington, D.C.\tcapital of\tUS"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants: [(&str, &[u8]); 5] = [
        ("t.tsv", b"Dawn\torbits\tCeres\n\n\"Washington, D.C.\"\tcapitalOf\tUS\t\n"),
        ("T.TSV", &utf16),
        ("t.csv", b"My facts,,\nObject,Predicate,Subject\nCeres,orbits,Dawn\n,,\nUS,CAPITAL_OF,\"Washington, D.C.\"\n"),
        ("t.csv", b"sep=;\r\nDawn; orbits; Ceres\r\nWashington, D.C.;capital of;US\r\n"),
        ("t.txt", b"# notes\nhead|relation|tail\nDawn|orbits|Ceres\nWashington, D.C.|capital of|US\n"),
    ];
    for (name, content) in variants {
        assert_eq!(triples(&loaded(name, content).unwrap()), expected);
    }
    assert!(refusal("t.tsv", "a\tb\tc\n\nd\te\n").contains("line 3"));
    assert!(refusal("t.tsv", "a\tb\tc\td\n").contains("4 cells"));
    assert!(refusal("t.tsv", "s\tp\to\tnegated\na\tb\tc\tmaybe\n").contains("\"maybe\""));
    assert!(refusal("t.tsv", "\n").contains("no triple"));
}

#[test]
fn rdf_is_named_by_its_labels_and_keeps_namesakes_apart() {
    let turtle = r#"
        @prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        :Q1 rdfs:label "Cérès"@fr, "Ceres"@en ; skos:altLabel "A801 AA" ; :P1 :Q2 ; a :Dwarf_planet ; :meanRadius 470 .
        :Q2 rdfs:label "Ceres" . :P1 rdfs:label "named after" . :Q2 :hasSymbol [ :looksLike "sickle" ] ."#;
    let graph = loaded("w.ttl", turtle).unwrap();
    let planet = graph.find("a801 aa").unwrap();
    let sentences: Vec<_> = graph
        .facts_of(planet.id())
        .iter()
        .map(|fact| fact.sentence())
        .collect();
    assert_eq!(
        sentences,
        [
            "Ceres named after Ceres.",
            "Ceres is a Dwarf planet.",
            "Ceres mean radius 470."
        ]
    );
    assert_eq!(graph.find_all("Ceres").len(), 2);
    assert_eq!(
        written(&graph, Format::Json),
        written(&loaded("w.ttl", turtle).unwrap(), Format::Json)
    );
    assert!(refusal("w.nt", "<a:b> <a:c> <a:d> .\n<a:b> <a:c> .\n").contains("line 2"));
}

#[test]
fn networkx_files_of_other_programs_import() {
    let file = json!({"directed": true, "graph": {"name": "mine"}, "nodes": [{"id": 1, "label": "Dawn"}, {"id": "Ceres"}],
                      "links": [{"source": 1, "target": "Ceres", "label": "orbits"}, {"source": "Ceres", "target": "Sun"}]});
    assert_eq!(
        triples(&loaded("g.json", file.to_string()).unwrap()),
        ["Ceres | is related to | Sun", "Dawn | orbits | Ceres"]
    );
    assert!(
        refusal("g.json", r#"{"edges": [{"source": 1}]}"#).contains("edge 1 has no \"target\"")
    );
}

#[test]
fn a_list_of_entities_joins_and_names_them() {
    let folder = tempfile::tempdir().unwrap();
    for (name, list) in [
        ("names.tsv", "Myocardial infarction\theart attacks\tMI\n"),
        (
            "names.csv",
            "Id;Name;Aliases\n7;Myocardial infarction;Heart attack|MI\n",
        ),
        (
            "names.jsonl",
            r#"{"name": "Myocardial infarction", "aliases": ["heart attack", "MI"]}"#,
        ),
    ] {
        std::fs::write(folder.path().join(name), list).unwrap();
        let mut graph = graph_of(&[
            ("-1", "Aspirin prevents heart attacks."),
            ("-2", "Doctors treat MI."),
        ]);
        graph
            .insert(DocumentRecord::import_entities(folder.path().join(name)).unwrap())
            .unwrap();
        assert_eq!(
            graph
                .facts_of(graph.find("myocardial infarction").unwrap().id())
                .len(),
            2,
            "{name}"
        );
        assert_has(&graph, "doctor | treat | Myocardial infarction");
    }
}
