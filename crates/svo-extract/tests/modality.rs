use crate::{extract, find};

/// The initials of the marks on one triple: negated, hedged, conditional, reported.
#[track_caller]
fn marks(text: &str, triple: &str) -> String {
    let modality = find(text, triple).modality;
    let marks = [
        modality.negated,
        modality.hedged,
        modality.conditional,
        modality.reported,
    ];
    "nhcr"
        .chars()
        .zip(marks)
        .filter_map(|(initial, is_set)| is_set.then_some(initial))
        .collect()
}

#[test]
fn denial_in_the_verb_or_a_noun_phrase() {
    for (text, triple, expected) in [
        (
            "Venus doesn't have a moon.",
            "Venus | doesn't have | a moon",
            "n",
        ),
        (
            "Venus has no moons or rings.",
            "Venus | has | no rings",
            "n",
        ),
        (
            "No probe has reached the star.",
            "No probe | has reached | the star",
            "n",
        ),
        (
            "Neither Mercury nor Venus has a moon.",
            "Venus | has | a moon",
            "n",
        ),
        (
            "The mine no longer produces coal.",
            "The mine | no longer produces | coal",
            "n",
        ),
        (
            "They did not sell the ship or rent the dock.",
            "They | did not rent | the dock",
            "n",
        ),
        (
            "They did not sell the ship but rented the dock.",
            "They | rented | the dock",
            "",
        ),
        (
            "The name is not taken from Latin but from Greek.",
            "The name | is taken from | Greek",
            "",
        ),
        (
            "The storm not only broke the mast but also flooded the hold.",
            "The storm | broke | the mast",
            "",
        ),
    ] {
        assert_eq!(marks(text, triple), expected, "{text}");
    }
}

#[test]
fn hedges_conditions_and_reports() {
    let condition = "If the pump fails the test, the crew replaces the valve.";
    for (text, triple, expected) in [
        (
            "The moon may hide an ocean.",
            "The moon | may hide | an ocean",
            "h",
        ),
        (
            "Perhaps the moon hides an ocean.",
            "the moon | hides | an ocean",
            "h",
        ),
        (
            "The moon seems to hide an ocean.",
            "The moon | seems to hide | an ocean",
            "h",
        ),
        (
            "The probe landed in May.",
            "The probe | landed in | May",
            "",
        ),
        (condition, "the pump | fails | the test", "c"),
        (condition, "the crew | replaces | the valve", "c"),
        (
            "When the probe reached Mars, it sent a picture.",
            "it | sent | a picture",
            "",
        ),
        (
            "Some people believe that the lake hides a monster.",
            "the lake | hides | a monster",
            "hr",
        ),
        (
            "The lake hides a monster, the guide said.",
            "The lake | hides | a monster",
            "r",
        ),
        (
            "There is no evidence that the drug causes cancer.",
            "the drug | causes | cancer",
            "h",
        ),
        (
            "The drug reduced the fever; it also eased the pain.",
            "The drug | reduced | the fever",
            "",
        ),
        (
            "The price varies according to the season.",
            "The price | varies according to | the season",
            "",
        ),
    ] {
        assert_eq!(marks(text, triple), expected, "{text}");
    }
}

#[test]
fn a_report_names_its_source_and_a_condition_stays_with_its_fact() {
    for text in [
        "The ministry said that the dam has a crack.",
        "According to the ministry, the dam has a crack.",
    ] {
        let source = find(text, "the dam | has | a crack")
            .modality
            .source
            .unwrap();
        assert_eq!(source.text.to_lowercase(), "the ministry");
    }
    let triple = find(
        "The seed produces a root only if the soil is wet.",
        "The seed | produces | a root",
    );
    let [condition] = &triple.qualifiers[..] else {
        panic!("{triple:?}")
    };
    assert_eq!(
        (condition.phrase.text.as_str(), condition.essential),
        ("only if the soil is wet", true)
    );
}

#[test]
fn questions_orders_and_falsehoods_state_nothing() {
    for text in [
        "Does Mars have a moon?",
        "Which planet has the most moons?",
        "Add the salt to the water.",
        "Suppose that the Earth has two moons.",
    ] {
        assert_eq!(extract(text), [], "{text}");
    }
    for text in [
        "They asked whether the lake hides a monster.",
        "The guide denied that the lake hides a monster.",
    ] {
        let subjects: Vec<_> = extract(text)
            .into_iter()
            .map(|triple| triple.subject.compact.text)
            .collect();
        assert!(
            !subjects.is_empty() && !subjects.contains(&"the lake".to_owned()),
            "{subjects:?}"
        );
    }
}
