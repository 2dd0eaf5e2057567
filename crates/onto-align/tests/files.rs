//! Files of mappings, and scores.

use onto_align::{Alignment, Counts, Justification, Mapping, Reference, Relation};

use crate::{sample, samples, turtle, with_file};

fn varied() -> Alignment {
    let relations = [
        Relation::Equivalent,
        Relation::Broader,
        Relation::Narrower,
        Relation::Undecided,
        Relation::Other("http://www.w3.org/2004/02/skos/core#closeMatch".into()),
    ];
    let iris = [
        "http://purl.obolibrary.org/obo/HP_0000001",
        "http://example.org/a#x&y",
        "http://example.com/a#z",
        "urn:x:1",
        "http://example.org/é/",
    ];
    let mappings = relations.into_iter().zip(iris).map(|(relation, iri)| {
        let mut mapping = Mapping::new(iri, relation, iris[0]);
        mapping.confidence = 0.625;
        mapping
    });
    Alignment::new(mappings.collect())
}

#[test]
fn both_formats_give_back_what_was_written() {
    let ([source, target], folder) = (samples(), tempfile::tempdir().unwrap());
    let mut alignment = varied();
    let round_trip = |alignment: &Alignment, name: &str| {
        let left_out = alignment
            .write(folder.path().join(name), &source, &target)
            .unwrap();
        (
            Alignment::read(folder.path().join(name)).unwrap().mappings,
            left_out,
        )
    };
    assert_eq!(
        round_trip(&alignment, "a.rdf.gz"),
        (alignment.mappings.clone(), 0)
    );

    let first = &mut alignment.mappings[0];
    (first.is_negated, first.justification) = (true, Justification::Curated);
    (first.source_label, first.target_label) = ("=SUM(A1) \"x\"".into(), "'-ve".into());
    first
        .columns
        .insert("mapping_date".into(), "2020-01-02".into());
    assert_eq!(
        round_trip(&alignment, "a.sssom.tsv"),
        (alignment.mappings.clone(), 0)
    );
    assert!(
        std::fs::read_to_string(folder.path().join("a.sssom.tsv"))
            .unwrap()
            .contains("\t\"'=SUM(A1) \"\"x\"\"\"\t")
    );
    assert_eq!(
        round_trip(&alignment, "a.rdf"),
        (alignment.mappings[1..].to_vec(), 1)
    );
}

#[test]
fn sssom_is_read_as_a_spreadsheet_saves_it_and_with_its_metadata_apart() {
    let text = std::fs::read_to_string(sample("reference.sssom.tsv")).unwrap();
    let clean = Alignment::read(sample("reference.sssom.tsv")).unwrap();
    assert_eq!(
        (clean.mappings.len(), &*clean.mappings[0].source),
        (30, "https://example.org/symptoms/SYM_001")
    );
    let padded = |line: &str| {
        if line.starts_with('#') {
            format!("{line};;;;;\r\n")
        } else {
            line.replace('\t', ";") + "\r\n;;;;;\r\n"
        }
    };
    let saved = format!("\u{feff}{}", text.lines().map(padded).collect::<String>())
        .replace("subject_id", "Subject_ID");
    assert_eq!(with_file("m.csv", saved, Alignment::read).unwrap(), clean);

    let (yaml, table): (Vec<&str>, Vec<&str>) =
        text.lines().partition(|line| line.starts_with('#'));
    let apart = with_file("m.sssom.tsv", table.join("\n"), |path| {
        std::fs::write(
            path.with_extension("yml"),
            yaml.iter()
                .map(|line| &line[1..])
                .collect::<Vec<_>>()
                .join("\n"),
        )
        .unwrap();
        Alignment::read(path).unwrap()
    });
    assert_eq!(apart, clean);
}

#[test]
fn scores_follow_the_campaigns_rules() {
    let entities = ":A a owl:Class . :B a owl:Class . :C a owl:Class . :D a owl:Class . :p a owl:ObjectProperty . :E a owl:Class ; :use_in_alignment false .";
    let (source, target) = (turtle("a", entities), turtle("b", entities));
    let alignment = |rows: &[(&str, Relation, &str)]| {
        let mapping = |(a, relation, b): &(&str, Relation, &str)| {
            Mapping::new(
                format!("http://example.org/a#{a}"),
                relation.clone(),
                format!("http://example.org/b#{b}"),
            )
        };
        Alignment::new(rows.iter().map(mapping).collect())
    };
    let same = |a, b| (a, Relation::Equivalent, b);
    let mut right = alignment(&[
        same("A", "A"),
        same("B", "C"),
        ("C", Relation::Undecided, "B"),
        same("p", "p"),
    ]);
    right.mappings[0] = right.mappings[0].clone().reversed();
    let mut found = alignment(&[
        same("A", "A"),
        same("A", "A"),
        same("C", "B"),
        same("D", "D"),
        same("E", "E"),
        ("B", Relation::Broader, "C"),
    ]);
    let helper = "http://www.geneontology.org/formats/oboInOwl#Synonym";
    found
        .mappings
        .push(Mapping::new(helper, Relation::Equivalent, helper));

    let counts = |right, found, expected| Counts {
        right,
        found,
        expected,
    };
    let reference = Reference::new(right, &source, &target).unwrap();
    let scores = reference.evaluate(&found);
    assert_eq!(
        [
            scores.classes,
            scores.properties,
            scores.subsumptions,
            scores.non_trivial
        ],
        [
            counts(1, 2, 2),
            counts(0, 0, 1),
            counts(0, 1, 0),
            counts(0, 0, 1)
        ]
    );
    assert_eq!(
        reference.clone().partial().evaluate(&found).classes,
        counts(1, 1, 2)
    );
    assert_eq!(
        reference
            .ignoring(&alignment(&[same("A", "A")]))
            .evaluate(&found)
            .classes,
        counts(0, 1, 1)
    );
    assert!(Reference::new(varied(), &source, &target).is_err());
}
