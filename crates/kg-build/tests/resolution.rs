//! Names lead to the right entities, and pronouns to the right names or to none.

use kelm_corpus::Link;
use kg_build::{Document, DocumentRecord, Error, KnowledgeGraph, Progress, Reference};

use proptest::prelude::*;
use proptest::sample::select;

use crate::{BUILDER, assert_has, graph_of, samples, triples};

/// Words and signs that the rules for names, acronyms and pronouns look at.
const PIECES: &str = "It|its|he|The|the|of|and|Ceres|47|Ursa|b|B.|(|)|JPL|Jet Propulsion Laboratory|'s|-|is|orbits|has no|planet|moons|,|.|\n\n|Éris|e\u{301}|\u{301}|van|\"";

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
fn a_biography_calls_its_subject_by_the_surname() {
    let relatives = "Pierre Eve Jacques Paul Anna John Mary Peter Helen Louis".split(' ');
    let relatives: String = relatives
        .map(|name| format!("She met {name} Curie. "))
        .collect();
    let text = format!("Marie Curie was a physicist. {relatives}Curie discovered polonium.");
    assert_has(
        &graph_of(&[("Marie Curie", &text)]),
        "Marie Curie | discover | polonium",
    );
}

#[test]
fn a_thing_named_after_a_person_is_not_that_person() {
    let text = "The Hubble Space Telescope is named after Edwin Hubble. Hubble orbits the Earth.";
    let found = triples(&graph_of(&[("Hubble Space Telescope", text)]));
    assert!(
        found.contains(&"Hubble | orbit | Earth".into()),
        "{found:?}"
    );
}

#[test]
fn a_company_goes_by_its_first_word_and_an_agency_is_no_company() {
    let text = "Northwind Robotics builds robots. Northwind acquired Kestrel Vision, a maker of cameras, for $38 million.\n\n\
                The deal was approved by the Federal Trade Commission (FTC). The company employs engineers.";
    let graph = graph_of(&[("-", text)]);
    assert_has(&graph, "Northwind Robotics | acquire | Kestrel Vision");
    assert_eq!(graph.facts_of(graph.find("FTC").unwrap().id()).len(), 1);
}

#[test]
fn a_passive_keeps_its_voice() {
    let graph = graph_of(&[(
        "-",
        "Hewish was awarded a prize. The academy awarded a prize.",
    )]);
    assert_eq!(
        triples(&graph),
        ["Hewish | be awarded | prize", "academy | award | prize"]
    );
}

#[test]
fn a_statement_that_would_lose_a_limit_is_left_out() {
    for (text, lost) in [
        (
            "Crows live on all continents (except Antarctica).",
            "continent",
        ),
        ("It is unlikely that Mars has oceans.", "ocean"),
        ("Astronomers do not believe that Mars has oceans.", "ocean"),
        (
            "In large telescopes the disc is blue, and Oberon is visible.",
            "Oberon |",
        ),
    ] {
        let graph = graph_of(&[("-", text)]);
        assert!(
            !triples(&graph).iter().any(|fact| fact.contains(lost)),
            "{text}"
        );
    }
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
fn a_word_that_waits_for_more_gives_no_fact() {
    let facts = |text| triples(&graph_of(&[("-", text)]));
    assert_eq!(facts("Vesta is one example."), [""; 0]);
    assert_eq!(facts("Vesta is an example of an asteroid.").len(), 1);
}

#[test]
fn one_of_a_kind_is_not_the_kind() {
    let says_so = |title: &str, opening: &str, claim: &str| {
        let text = format!(
            "{opening}\n\n{}{claim}",
            "Vesta orbits the Sun.\n\n".repeat(120)
        );
        triples(&graph_of(&[(title, &text)]))
            .iter()
            .any(|fact| fact.contains("attract"))
    };
    let claim = "The lake attracts tourists.";
    assert!(says_so("Lake", "The lake is a body of water.", claim));
    assert!(!says_so("Lake", "A lake is a body of water.", claim));
    let claim = "The moon attracts water.";
    assert!(says_so("Tide", "Tides are waves.", claim));
    assert!(!says_so(
        "Saturn",
        "Saturn has large moons and small moons.",
        claim
    ));
}

#[test]
fn plain_statements_are_kept_deep_in_a_long_document() {
    let filler = "Vesta orbits the Sun.\n\n".repeat(120);
    let text = filler
        + "Smoking causes cancer. Ceres does not have a moon. The committee rejected the plan.";
    let found = triples(&graph_of(&[("-", &text)]));
    assert_eq!(
        found,
        [
            "Ceres | have | moon (negated)",
            "Vesta | orbit | Sun",
            "smoking | cause | cancer"
        ]
    );
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn any_text_gives_a_record_that_a_graph_takes(
        title in "\\PC{0,12}",
        words in prop::collection::vec(prop_oneof![3 => select(PIECES.split('|').collect::<Vec<_>>()).prop_map(String::from), 1 => ".{0,5}"], 0..50),
    ) {
        let text = words.join(" ") + " " + &title;
        let record = BUILDER.analyse(&Document::new("1", &text).with_title(title)).unwrap();
        let graph = KnowledgeGraph::from_records([record]).unwrap();
        prop_assert!(graph.mentions_in(&text).iter().all(|found| text.get(found.range.clone()).is_some()));
    }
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
fn separate_accents_change_nothing() {
    let text = "Ire\u{300}ne Joliot-Curie visited Bogota\u{301}. Hall found Phobos.";
    let graph = graph_of(&[("-", text)]);
    assert_has(&graph, "Irène Joliot-Curie | visit | Bogotá");
    let record = graph.document("-").unwrap();
    let mentions: Vec<_> = record
        .mentions
        .iter()
        .map(|mention| &text[mention.range.clone()])
        .collect();
    assert_eq!(
        mentions,
        [
            "Ire\u{300}ne Joliot-Curie",
            "Bogota\u{301}",
            "Hall",
            "Phobos"
        ]
    );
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
