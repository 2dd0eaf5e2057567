use svo_extract::{ArgumentKind, ClauseExtractor, Construction, Extractor, Spans, Triple};

use crate::{extract, find, lines, parse};

/// Checks that each sentence gives exactly these facts for a graph.
fn assert_facts(cases: &[(&str, &[&str])]) {
    let extractor = ClauseExtractor::new().with_min_confidence(Triple::RELIABLE);
    let mut failures = Vec::new();
    for (text, expected) in cases {
        let found = lines(&extractor.extract(&parse(text)), Spans::Compact);
        if found != *expected {
            failures.push(format!("{text}\n  {found:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn verbs_and_their_complements() {
    assert_facts(&[
        (
            "Piazzi discovered the planet in 1801.",
            &[
                "Piazzi | discovered | the planet",
                "Piazzi | discovered the planet in | 1801",
            ],
        ),
        (
            "The comet was named after a German astronomer.",
            &["The comet | was named after | a German astronomer"],
        ),
        (
            "The soil is rich in iron.",
            &["The soil | is rich in | iron"],
        ),
        (
            "The crew switched the engine off.",
            &["The crew | switched off | the engine"],
        ),
        (
            "The agency wants to launch a probe.",
            &["The agency | wants to launch | a probe"],
        ),
        (
            "The launch failed because of a leak.",
            &["The launch | failed because of | a leak"],
        ),
        (
            "The meeting took place in Prague.",
            &["The meeting | took place in | Prague"],
        ),
        (
            "The tunnel was co-financed by two cities.",
            &["The tunnel | was co-financed by | two cities"],
        ),
        (
            "The engine burned for 4 minutes and 13 seconds.",
            &["The engine | burned for | 4 minutes and 13 seconds"],
        ),
        ("The lens weighs 2.5 kg.", &["The lens | weighs | 2.5 kg"]),
    ]);
}

#[test]
fn lists_split_only_where_each_member_is_true() {
    assert_facts(&[
        (
            "The rock contains iron, nickel and cobalt.",
            &[
                "The rock | contains | iron",
                "The rock | contains | nickel",
                "The rock | contains | cobalt",
            ],
        ),
        (
            "Smith and Jones built a telescope.",
            &["Smith | built | a telescope", "Jones | built | a telescope"],
        ),
        (
            "She designed and built the dome.",
            &["She | designed | the dome", "She | built | the dome"],
        ),
        (
            "The belt lies between Mars and Jupiter.",
            &["The belt | lies between | Mars and Jupiter"],
        ),
        (
            "The object is either a comet or an asteroid.",
            &["The object | is | either a comet or an asteroid"],
        ),
        (
            "Air is a mixture of nitrogen and oxygen.",
            &["Air | is | a mixture of nitrogen and oxygen"],
        ),
    ]);
}

#[test]
fn relative_pronouns_give_way_to_their_noun() {
    let triple = find(
        "Kepler, who studied the orbits, wrote three laws.",
        "Kepler | studied | the orbits",
    );
    assert_eq!(triple.construction, Construction::Relative);
    find(
        "They repaired the mirror that the storm had damaged.",
        "the storm | had damaged | the mirror",
    );
    find(
        "They thanked Herschel, whose sister found eight comets.",
        "Herschel's sister | found | eight comets",
    );
    find(
        "Vesta is an asteroid that has a huge crater.",
        "Vesta | has | a huge crater",
    );
    find(
        "The telescope, built in 1917, still works.",
        "The telescope | built in | 1917",
    );
}

#[test]
fn a_restrictive_clause_makes_no_general_claim() {
    let text = "Stars that exhaust their fuel become giants.";
    assert!(
        find(text, "Stars that exhaust their fuel | become | giants").confidence
            >= Triple::RELIABLE
    );
    assert!(find(text, "Stars | exhaust | their fuel").confidence < Triple::RELIABLE);
}

#[test]
fn noun_phrases_state_facts_without_a_verb() {
    let triple = find(
        "Titan, a moon of Saturn, has lakes.",
        "Titan | is | a moon of Saturn",
    );
    assert_eq!(
        (triple.construction, triple.relation.surface.ranges.len()),
        (Construction::Apposition, 0)
    );
    find("Its largest moon, Titan, has lakes.", "Titan | has | lakes");
    find("There are many lakes on Titan.", "Titan | has | many lakes");
    find("They quoted the poet Virgil.", "Virgil | is a | poet");
    find(
        "Planets such as Saturn have rings.",
        "Planets | include | Saturn",
    );
    assert_eq!(
        find("Saturn's rings reflect light.", "Saturn | has | rings").construction,
        Construction::Possessive
    );
}

#[test]
fn compact_spans_keep_what_the_meaning_needs() {
    find("Few stars have planets.", "Few stars | have | planets");
    find(
        "Everest is the highest mountain in Asia.",
        "Everest | is | the highest mountain in Asia",
    );
    let triple = find(
        "The Hubble Space Telescope (HST) carries five instruments.",
        "The Hubble Space Telescope | carries | five instruments",
    );
    assert_eq!(triple.subject.full.text, "The Hubble Space Telescope (HST)");

    let triple = find(
        "In winter, the lake supplies water to the town.",
        "the lake | supplies | water",
    );
    let needed: Vec<_> = triple
        .qualifiers
        .iter()
        .filter(|qualifier| qualifier.essential)
        .collect();
    assert_eq!(
        needed
            .iter()
            .map(|qualifier| &qualifier.phrase.text)
            .collect::<Vec<_>>(),
        ["to the town", "In winter"]
    );
}

#[test]
fn full_spans_give_one_triple_a_clause() {
    let doc =
        parse("The probe was launched from Florida in 1977 and reached Jupiter two years later.");
    let triples = ClauseExtractor::for_spans(Spans::Full).extract(&doc);
    assert_eq!(
        lines(&triples, Spans::Full),
        [
            "The probe | was launched from | Florida in 1977",
            "The probe | reached | Jupiter two years later"
        ]
    );
}

#[test]
fn relations_are_normalised_and_arguments_sorted_into_kinds() {
    use ArgumentKind::{Clause, Noun, Pronoun, Property, Quantity};
    for (text, relation, subject, object) in [
        (
            "The crater has not been named after a poet.",
            "be named after",
            Noun,
            Noun,
        ),
        (
            "It was discovered in 1930.",
            "be discovered in",
            Pronoun,
            Quantity,
        ),
        ("The nights are very cold.", "be", Noun, Property),
        (
            "The core is thought to contain iron.",
            "contain",
            Noun,
            Noun,
        ),
        ("Bats can see the light.", "can see", Noun, Noun),
        (
            "They decided not to sell the house.",
            "decide not to sell",
            Pronoun,
            Noun,
        ),
        ("Galileo wrote that the Earth moves.", "write", Noun, Clause),
    ] {
        let triple = &extract(text)[0];
        assert_eq!(
            (
                triple.relation.normalised.as_str(),
                triple.subject.kind,
                triple.object.kind
            ),
            (relation, subject, object),
            "{text}"
        );
    }
}

#[test]
fn an_of_phrase_is_shared_only_under_one_determiner() {
    find(
        "They measured the size and shape of the orbit.",
        "They | measured | the size of the orbit",
    );
    find(
        "Symptoms include fever, cough, and shortness of breath.",
        "Symptoms | include | fever",
    );
}

#[test]
fn common_misparses_are_repaired() {
    find(
        "The agency called off the launch.",
        "The agency | called off | the launch",
    );
    assert_facts(&[(
        "Mars has two moons, Phobos and Deimos.",
        &["Mars | has | two moons"],
    )]);
    find(
        "Obama, who was born in Hawaii, served as the 44th president.",
        "Obama | served as | the 44th president",
    );
    find(
        "The city in which Mozart was born lies on the Salzach.",
        "The city in which Mozart was born | lies on | the Salzach",
    );
    assert!(
        find(
            "Ceres (940 km across) is a dwarf planet.",
            "Ceres | is | a dwarf planet"
        )
        .confidence
            >= Triple::RELIABLE
    );
}
