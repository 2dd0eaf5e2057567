//! Related terms, and their files.

use rag::{ExpandOptions, Expanded, Query, QueryExpander, Retriever, TermExpander};

fn added(expander: &TermExpander, text: &str) -> Vec<String> {
    expander
        .expand(&Query::new(text))
        .unwrap()
        .expansions
        .into_iter()
        .map(|related| related.text)
        .collect()
}

fn read(text: &str) -> rag::Result<TermExpander> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    TermExpander::read(&file)
}

#[test]
fn the_longest_term_matches_in_any_inflection() {
    let pairs = [
        ("pain", "ache"),
        ("chest pain", "angina"),
        ("angina", "ischemia"),
        ("foot", "heel"),
        ("vitamin A", "retinol"),
        ("AIDS", "HIV infection"),
    ];
    let expander = TermExpander::new(pairs);
    assert_eq!(
        added(&expander, "Chest pains and sore FEET"),
        ["angina", "heel"]
    );
    assert_eq!(added(&expander, "aids"), ["HIV infection"]);
    assert!(added(&expander, "vitamin C as first aid for a pain or an ache").is_empty());
}

#[test]
fn expansion_is_bounded_and_weighs_less_than_the_users_words() {
    let expander = TermExpander::new((0..100).map(|n| ("rash", format!("spot{n}"))));
    let expansions = expander.expand(&Query::new("rash")).unwrap().expansions;
    assert_eq!(expansions.len(), ExpandOptions::default().max_per_term);
    assert!(expansions.iter().map(|related| related.weight).sum::<f32>() < 1.0);
    assert!(
        expander
            .clone()
            .with_options(ExpandOptions {
                weight: 1.0,
                ..ExpandOptions::default()
            })
            .is_err()
    );
    let appending = expander
        .with_options(ExpandOptions {
            append: true,
            max_terms: 2,
            ..ExpandOptions::default()
        })
        .unwrap();
    assert_eq!(
        appending.expand(&Query::new("A rash?")).unwrap().text,
        "A rash? spot0 spot1"
    );
}

#[test]
fn any_retriever_can_be_widened() {
    let retriever = Expanded::new(
        crate::generate::retriever(),
        TermExpander::new([("bond", "deposit")]),
    );
    let hits = retriever.search(&Query::new("bond Vesta")).unwrap();
    assert_eq!((hits.len(), &*hits[0].passage.doc), (3, "vesta"));
}

#[test]
fn files_are_read_as_people_save_them() {
    for text in [
        "flu\tinfluenza\nflu\tgrippe, la\n",
        "\u{feff}My terms\r\n\r\nTerm;Related term;Weight\r\nflu;grippe, la;0,5\r\n;;\r\nflu;influenza;1\r\n",
        "# made by a script\nnote,synonyms,term\nx,\"influenza|grippe, la\",flu\n",
        "flu,influenza,synonym\rflu,\"grippe, la\",0.9",
    ] {
        assert_eq!(
            added(&read(text).unwrap(), "flu term"),
            ["influenza", "grippe, la"],
            "{text}"
        );
    }
    for (text, fault) in [
        (
            "flu\tgrippe\n\ncold\n",
            "line 3: the related term is missing",
        ),
        ("flu\tgrippe\t7", "line 1: the weight"),
        ("", "no pairs"),
    ] {
        assert!(
            read(text).unwrap_err().to_string().contains(fault),
            "{text}"
        );
    }
}
