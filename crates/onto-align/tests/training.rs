//! BERTMap and BERTSubs, with MiniLM on the samples.

use onto_align::{
    Alignment, BertMap, BertMapOptions, Corpus, DefaultMatcher, Error, Matcher, PairClassifier,
    Progress, Template, Tuning, kelm_lm::Pair,
};

use crate::{pairs, sample, samples, terms};

#[test]
fn the_default_embedder_finds_words_by_meaning() {
    let source = terms("a", "vehicle,,\ncar,,vehicle\nbicycle,,vehicle");
    let target = terms("b", "vehicle,,\nautomobile,,vehicle\nship,,vehicle");
    assert_eq!(
        pairs(&DefaultMatcher::default().align(&source, &target).unwrap()),
        ["vehicle=vehicle"]
    );
    let matcher = DefaultMatcher::default().with_default_embedder().unwrap();
    assert_eq!(
        pairs(&matcher.align(&source, &target).unwrap()),
        ["car=automobile", "vehicle=vehicle"]
    );
}

#[test]
fn synonym_pairs_are_labelled_truly_at_one_to_four() {
    let [source, target] = samples();
    let corpus = Corpus::synonyms(
        &[&source, &target],
        &Alignment::default(),
        &Tuning::default(),
    )
    .unwrap();
    let classes: Vec<Vec<String>> = source
        .classes()
        .chain(target.classes())
        .map(|(_, class)| {
            class
                .terms()
                .iter()
                .map(|term| term.to_lowercase())
                .collect()
        })
        .collect();
    let positives: usize = classes.iter().map(|names| names.len().pow(2)).sum();
    assert_eq!(corpus.pairs.len(), 5 * positives);
    let count = |label: &str, is_true: bool| {
        let names_one = |a: &String, b: &String| {
            classes
                .iter()
                .any(|names| names.contains(a) && names.contains(b))
        };
        corpus
            .pairs
            .iter()
            .filter(|pair| {
                pair.label == label
                    && names_one(&pair.text, pair.second.as_ref().unwrap()) == is_true
            })
            .count()
    };
    assert_eq!(
        (count("synonyms", true), count("different", false)),
        (positives, 4 * positives)
    );
    let capped = Tuning {
        max_pairs: 100,
        ..Tuning::default()
    };
    assert_eq!(
        Corpus::synonyms(&[&source, &target], &Alignment::default(), &capped)
            .unwrap()
            .pairs
            .len(),
        100
    );
}

#[test]
fn each_template_adds_its_context() {
    let [source, target] = samples();
    for (template, first, second) in [
        (Template::Isolated, "diarrhea", "digestive symptom"),
        (
            Template::Path,
            "diarrhea ; bloody diarrhea",
            "digestive symptom ; symptom",
        ),
        (
            Template::Traversal,
            "bloody diarrhea < diarrhea",
            "digestive symptom < symptom",
        ),
    ] {
        let corpus = Corpus::subsumptions(
            &source,
            &target,
            &Alignment::default(),
            template,
            &Tuning::default(),
        )
        .unwrap();
        let own = corpus.pairs.iter().filter(|pair| pair.text == first);
        let (positives, negatives): (Vec<_>, Vec<_>) =
            own.partition(|pair| pair.label == "subsumed");
        assert_eq!(
            (
                positives.len(),
                negatives.len(),
                positives[0].second.as_deref()
            ),
            (2, 2, Some(second))
        );
        assert!(negatives.iter().all(|pair| !matches!(
            pair.second.as_deref(),
            Some("symptom" | "digestive symptom")
        )));
    }
}

#[test]
fn small_ontologies_are_refused_for_training() {
    let (small, none, tuning) = (
        terms("a", "cat,puss,\ndog,,"),
        Alignment::default(),
        Tuning::default(),
    );
    let error = Corpus::synonyms(&[&small, &small], &none, &tuning).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("too small to train on: they give 2 pairs"),
        "{error}"
    );
    assert!(matches!(
        Corpus::subsumptions(&small, &small, &none, Template::Path, &tuning),
        Err(Error::TooSmall { .. })
    ));
}

#[test]
fn trained_bertmap_finds_more_than_untrained() {
    let [source, target] = samples();
    let run = |epochs| {
        let folder = tempfile::tempdir().unwrap();
        let tuning = Tuning {
            epochs,
            rate: 2e-4,
            ..Tuning::default()
        };
        let corpus = Corpus::synonyms(&[&source, &target], &Alignment::default(), &tuning).unwrap();
        let model = corpus.train(folder.path(), &Progress::default()).unwrap();
        let logits = model
            .classify(&[
                Pair::new("fever", "pyrexia"),
                Pair::new("fever", "nosebleed"),
            ])
            .unwrap();
        let options = BertMapOptions {
            threshold: 0.9,
            ..BertMapOptions::default()
        };
        let found = pairs(
            &BertMap::new(model, options)
                .unwrap()
                .align(&source, &target)
                .unwrap(),
        );
        (found, [0, 1].map(|row| logits[[row, 1]] - logits[[row, 0]]))
    };
    let ((untrained, _), (trained, odds)) = (run(0), run(3));
    assert!(odds[0] > 0.0 && odds[1] < 0.0, "{odds:?}");
    let right = pairs(&Alignment::read(sample("reference.sssom.tsv")).unwrap());
    let count = |found: &[String]| found.iter().filter(|pair| right.contains(pair)).count();
    assert_eq!(
        count(&untrained),
        untrained.len(),
        "untrained, only shared names count"
    );
    assert!(count(&trained) > count(&untrained), "{trained:?}");
}
