//! Names lead to the right entities, and pronouns to the right names or to none.

use kelm_corpus::Link;
use kg_build::{Document, DocumentRecord, Error, KnowledgeGraph, Progress, Reference};

use crate::{BUILDER, assert_has, graph_of, samples, triples};

#[track_caller]
fn assert_one(graph: &KnowledgeGraph, names: &[&str], documents: usize) {
    let first = graph.find(names[0]).unwrap();
    for name in names {
        assert_eq!(graph.find(name), Some(first), "{name}");
    }
    assert_eq!(first.documents().len(), documents, "{first}");
}

#[test]
fn articles_case_and_plurals_lead_to_one_entity() {
    let graph = graph_of(&[
        (
            "-1",
            "Black holes emit radiation. The Milky Way contains nebulae.",
        ),
        (
            "-2",
            "A black hole emits radiation. Astronomers photographed a nebula in the milky way.",
        ),
    ]);
    assert_one(&graph, &["black hole", "The Black Holes"], 2);
    assert_one(&graph, &["nebula", "nebulae"], 2);
    assert_one(&graph, &["the Milky Way", "MILKY WAY"], 2);
    let hole = graph.find("black hole").unwrap();
    assert_eq!(graph.facts_of(hole.id())[0].sources().len(), 2);
}

#[test]
fn an_acronym_defined_in_one_document_holds_in_another() {
    let graph = graph_of(&[
        ("-1", "The European Space Agency (ESA) built Rosetta."),
        ("-2", "ESA launched Gaia."),
    ]);
    assert_has(&graph, "European Space Agency | launch | Gaia");
    assert_eq!(graph.find("esa").unwrap().aliases(), ["ESA"]);
}

#[test]
fn an_acronym_with_two_meanings_joins_neither() {
    let graph = graph_of(&[
        ("-1", "The European Space Agency (ESA) built Rosetta."),
        ("-2", "The Endangered Species Act (ESA) protects wolves."),
        ("-3", "ESA employs lawyers."),
    ]);
    assert_has(&graph, "ESA | employ | lawyer");
    assert_eq!(graph.find_all("ESA").len(), 3);
}

#[test]
fn a_surname_means_the_one_person_who_has_it() {
    let graph = graph_of(&[
        (
            "-1",
            "Asaph Hall worked in Washington. Hall discovered Phobos.",
        ),
        (
            "-2",
            "William Herschel discovered Uranus. Caroline Herschel discovered eight comets. Herschel built telescopes.",
        ),
    ]);
    assert_has(&graph, "Asaph Hall | discover | Phobos");
    assert_has(&graph, "Herschel | build | telescope");
    assert_one(&graph, &["Asaph Hall", "Hall"], 1);
}

#[test]
fn things_that_share_a_word_stay_apart() {
    let graph = graph_of(&[
        ("Mercury (planet)", "Mercury orbits the Sun."),
        ("Mercury (element)", "Mercury poisons fish."),
        (
            "-1",
            "The probe Messenger visited Mercury. Few probes reach the inner planets.",
        ),
        (
            "-2",
            "Jupiter has many moons. Astronauts visited the Moon. New York is larger than York.",
        ),
        (
            "-3",
            "A red giant outshines a red dwarf. The Romans worshipped Mercury.",
        ),
    ]);
    assert_has(&graph, "Messenger | visit | Mercury (planet)");
    assert_has(&graph, "Romans | worship | Mercury");
    for (one, other) in [
        ("moons", "the Moon"),
        ("York", "New York"),
        ("red giant", "red dwarf"),
    ] {
        assert_ne!(graph.find(one).unwrap(), graph.find(other).unwrap());
    }
    let named = |text| graph.mentions_in(text)[0].entity.name();
    assert_eq!(named("Is Mercury a heavy element?"), "Mercury (element)");
    assert_eq!(named("Is Mercury a hot planet?"), "Mercury (planet)");
}

#[test]
fn redirects_and_links_lead_to_the_page() {
    let mut page = Document::new("1", "Sirius outshines Canopus.").with_title("Sirius");
    page.aliases.push("Dog Star".into());
    let mut linking = Document::new("2", "The Egyptians watched Sothis.");
    linking.links.push(Link {
        anchor: 22..28,
        target: "Dog Star".into(),
    });
    let graph = BUILDER
        .build(&[
            page,
            linking,
            Document::new("3", "Sailors followed the Dog Star."),
        ])
        .unwrap();
    assert_one(&graph, &["Sirius", "dog star", "Sothis"], 3);
}

#[test]
fn pronouns_and_descriptions_are_resolved_and_marked() {
    let text = "Vesta is an asteroid. It orbits the Sun. Its crust contains basalt.\n\n\
                Heinrich Olbers discovered the asteroid. He lived in Bremen.";
    let graph = graph_of(&[("Vesta", text)]);
    let resolved: Vec<_> = graph
        .facts()
        .filter(|fact| fact.is_resolved())
        .map(|fact| fact.sentence())
        .collect();
    let expected = [
        "Vesta orbits the Sun.",
        "Vesta's crust contains basalt.",
        "Heinrich Olbers discovered Vesta.",
        "Heinrich Olbers lived in Bremen.",
    ];
    assert_eq!(resolved, expected);
    assert_has(&graph, "crust of Vesta | contain | basalt");

    let record = graph.document("Vesta").unwrap();
    let pronoun = record
        .mentions
        .iter()
        .find(|mention| mention.reference == Reference::Pronoun)
        .unwrap();
    assert_eq!(&text[pronoun.range.clone()], "It");
    assert_eq!(
        graph.entity_of("Vesta", pronoun),
        graph.title_entity("Vesta")
    );
}

#[test]
fn a_doubtful_pronoun_gives_no_fact() {
    for text in [
        "Alice Marsh met Robert Hill. He owns a telescope.",
        "Phobos and Deimos orbit Mars. They own a telescope.",
        "Jupiter has rings. A comet struck a moon. It owns a telescope.",
        "It owns a telescope. This owns a telescope. We own a telescope.",
    ] {
        let found = triples(&graph_of(&[("-", text)]));
        assert!(!found.iter().any(|fact| fact.contains("own")), "{found:?}");
    }
    let found = triples(&graph_of(&[(
        "Vesta",
        "Vesta is an asteroid. It is likely that Ceres holds water.",
    )]));
    assert!(
        !found
            .iter()
            .any(|fact| fact.starts_with("Vesta") && fact.contains("likely")),
        "{found:?}"
    );
}

#[test]
fn no_pronoun_is_an_entity() {
    let mut documents = samples();
    documents.push(
        Document::new(
            "it",
            "They saw him. That surprised us. Others like these. Who knows them?",
        )
        .with_title("It"),
    );
    let graph = BUILDER.build(&documents).unwrap();
    for pronoun in [
        "it", "he", "they", "him", "us", "that", "these", "others", "who", "them", "its", "which",
    ] {
        assert_eq!(graph.find(pronoun), None, "{pronoun}");
    }
}

#[test]
fn a_sentence_keeps_denial_doubt_and_attribution() {
    let text = "Venus has no moons. Europa may hide an ocean. Percival Lowell claimed that Mars has canals.";
    let graph = graph_of(&[("-", text)]);
    let sentences: Vec<_> = graph.facts().map(|fact| fact.sentence()).collect();
    assert_eq!(
        sentences,
        [
            "Venus has no moons.",
            "Europa may hide an ocean.",
            "According to Percival Lowell, Mars has canals."
        ]
    );
    assert!(graph.facts().all(|fact| !fact.modality().is_asserted()));
}

#[test]
fn a_statement_that_leans_on_its_context_is_kept_only_on_request() {
    let documents = [Document::new(
        "1",
        "Ceres holds water. This process requires heat.",
    )];
    assert_eq!(
        triples(&BUILDER.build(&documents).unwrap()),
        ["Ceres | hold | water"]
    );
    let lenient = kg_build::GraphBuilder::english()
        .unwrap()
        .with_min_confidence(0.3);
    assert_has(
        &lenient.build(&documents).unwrap(),
        "process | require | heat",
    );
}

#[test]
fn a_sentence_with_a_gap_gives_no_fact() {
    let mut document = Document::new("1", "Ceres holds water. Vesta has a diameter.");
    document.gaps.push(19..40);
    let graph = BUILDER.build(&[document]).unwrap();
    assert_eq!(triples(&graph), ["Ceres | hold | water"]);
    assert_eq!(graph.document("1").unwrap().sentences.len(), 2);
}

#[test]
fn wrapped_lines_and_crlf_change_nothing() {
    let words = |record: &DocumentRecord, range: &std::ops::Range<usize>| {
        record.document.text[range.clone()]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    for sample in samples() {
        let clean = Document::new("1", &sample.text).with_title(sample.title.unwrap());
        let mut gaps = ["\n", " ", "  ", " \n  ", " ", "\t"].into_iter().cycle();
        let wrapped: String = clean
            .text
            .split(' ')
            .flat_map(|word| [word, gaps.next().unwrap()])
            .collect();
        let wrapped = Document {
            text: wrapped.replace('\n', "\r\n"),
            ..clean.clone()
        };
        let [clean, wrapped] = [clean, wrapped].map(|document| BUILDER.analyse(&document).unwrap());
        assert!(!clean.statements.is_empty());
        assert_eq!(
            (&clean.statements, &clean.terms),
            (&wrapped.statements, &wrapped.terms)
        );
        let spans = |record: &DocumentRecord| -> Vec<_> {
            record
                .sentences
                .iter()
                .chain(record.mentions.iter().map(|m| &m.range))
                .map(|range| words(record, range))
                .collect()
        };
        assert_eq!(spans(&clean), spans(&wrapped));
    }
}

#[test]
fn a_long_line_without_a_full_stop_is_read_whole() {
    for unit in [
        "the comet and its tail near Mars ",
        "é",
        "Abc ",
        "((",
        "x, ",
    ] {
        let text = unit.repeat(40_000 / unit.len());
        let record = BUILDER.analyse(&Document::new("1", &text)).unwrap();
        let letters = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        assert_eq!(
            record
                .sentences
                .iter()
                .map(|range| letters(&text[range.clone()]))
                .sum::<usize>(),
            letters(&text)
        );
    }
}

#[test]
fn the_graph_is_the_same_for_any_number_of_threads() {
    let build = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| crate::written(&BUILDER.build(&samples()).unwrap(), kg_build::Format::Json))
    };
    assert_eq!(build(1), build(3));
}

#[test]
fn no_text_and_cancelling_are_errors() {
    assert!(matches!(
        BUILDER.build(&[Document::new("1", " \n")]),
        Err(Error::NoText)
    ));
    let stop = Progress::new(|_| std::ops::ControlFlow::Break(()));
    assert!(matches!(
        BUILDER.analyse_all(&samples(), &stop),
        Err(Error::Io(kelm_io::Error::Cancelled))
    ));
}
