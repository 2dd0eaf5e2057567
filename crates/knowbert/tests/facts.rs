//! The default design, over BERT-base and invented people.

use std::sync::{Arc, LazyLock};

use knowbert::kelm_bert::DEFAULT_MODEL;
use knowbert::{
    Bert, Cloze, Document, Error, FactTraining, GraphBase, KnowBert, KnowledgeGraph, MaskFiller,
    Model, Options, Prediction, Progress, Shuffled,
};

use crate::file;

const CITIES: [&str; 7] = [
    "Oslo", "Lima", "Cairo", "Perth", "Quito", "Dublin", "Madrid",
];
const INSTRUMENTS: [&str; 5] = ["flute", "cello", "harp", "banjo", "tuba"];
const ZED: &str = "Zed Quorn\tplace of birth\tNairobi\nZed Quorn\tplace of death\tVienna\nZed Quorn\tinstrument\tviolin\n";

fn base(triples: &str) -> Arc<GraphBase> {
    let (_folder, path) = file(
        "facts.tsv",
        format!("subject\trelation\tobject\tnegated\n{triples}"),
    );
    Arc::new(GraphBase::new(&KnowledgeGraph::load(path).unwrap()).unwrap())
}

/// The facts about forty people, and sentences that say the same in other words.
fn people() -> (String, Document) {
    let (mut triples, mut text) = (String::new(), String::new());
    for number in 0..40 {
        let name = format!(
            "{} {}",
            ["Ada", "Bram", "Cleo", "Dov", "Edda"][number % 5],
            [
                "Varn", "Tolk", "Mesk", "Yult", "Prill", "Osk", "Drey", "Kwan"
            ][number / 5]
        );
        let (born, died, plays) = (
            CITIES[number % 7],
            CITIES[(number + 1 + number / 7) % 7],
            INSTRUMENTS[number / 2 % 5],
        );
        triples += &format!(
            "{name}\tplace of birth\t{born}\n{name}\tplace of death\t{died}\n{name}\tinstrument\t{plays}\n"
        );
        text += &format!(
            "{name} was born in {born}.\n\n{name} died in {died}.\n\n{name} plays the {plays}.\n\n"
        );
    }
    (triples, Document::new("people", text))
}

static MODEL: LazyLock<KnowBert> = LazyLock::new(|| {
    let ((triples, text), bert) = (
        people(),
        Bert::load(DEFAULT_MODEL, &Options::default()).unwrap(),
    );
    let training = FactTraining {
        clozes: 400,
        steps: 600,
        seed: 0,
    };
    let (model, report) = training
        .train(bert, base(&triples), &[text], &Progress::default())
        .unwrap();
    assert!(
        report.perplexity_after < report.perplexity_before / 5.0,
        "{report:?}"
    );
    model
});

fn ask(model: &KnowBert, text: &str) -> Prediction {
    model.predict(&[Cloze::new(text)], 3).unwrap().remove(0)
}

fn reading(more: &str) -> KnowBert {
    MODEL.reading(base(&(people().0 + more))).unwrap()
}

#[test]
fn an_answer_comes_from_the_graph_and_follows_its_edits() {
    let (question, model) = ("Zed Quorn was born in [MASK].", reading(ZED));
    let found = ask(&model, question);
    assert_eq!(
        (
            &*found.answers[0].text,
            found.supported,
            &*found.entities[0].name
        ),
        ("nairobi", true, "Zed Quorn")
    );
    assert_eq!(
        found.facts[0].fact.text,
        "Zed Quorn place of birth Nairobi."
    );
    assert_eq!(
        ask(&model, "Zed Quorn died in [MASK].").answers[0].text,
        "vienna"
    );

    let edited = reading(&ZED.replace("Nairobi", "Helsinki"));
    assert_eq!(ask(&edited, question).answers[0].text, "helsinki");
    assert_ne!(edited.identity(), model.identity());
    let scored = model
        .fill(
            &[Cloze::new(question).with_candidates(&["Nairobi", "Paris", "New York"])],
            1,
        )
        .unwrap()
        .remove(0);
    assert!(
        (scored.candidates[0].log_probability.exp() - scored.answers[0].probability).abs() < 1e-4
    );
    assert!(
        scored.candidates[1..]
            .iter()
            .all(|other| other.log_probability < scored.candidates[0].log_probability)
    );
}

#[test]
fn a_denied_fact_and_another_entitys_fact_are_not_copied() {
    let denied = reading("Zed Quorn\tplace of birth\tNairobi\ttrue\n");
    let others = Shuffled::new(base(&(people().0 + ZED)), 0);
    for model in [denied, MODEL.reading(Arc::new(others)).unwrap()] {
        assert_ne!(
            ask(&model, "Zed Quorn was born in [MASK].").answers[0].text,
            "nairobi"
        );
    }
}

#[test]
fn the_gate_stays_shut_for_a_missing_fact() {
    let found = ask(
        &reading("Zed Quorn\tinstrument\tviolin\n"),
        "Zed Quorn was born in [MASK].",
    );
    assert!(found.gate < 0.1, "{found:?}");
}

#[test]
fn text_without_mentions_gives_berts_own_result() {
    let clozes =
        [Cloze::new("The soup needs more [MASK].").with_candidates(&["salt", "black pepper"])];
    assert_eq!(
        MODEL.fill(&clozes, 5).unwrap(),
        MODEL.bert().fill(&clozes, 5).unwrap()
    );
}

#[test]
fn a_checkpoint_loads_over_its_own_bert_only() {
    let (folder, question) = (tempfile::tempdir().unwrap(), "Zed Quorn plays the [MASK].");
    MODEL.save(&folder).unwrap();
    let loaded = KnowBert::load(&folder, base(&(people().0 + ZED)), &Options::default()).unwrap();
    assert_eq!(ask(&loaded, question), ask(&reading(ZED), question));

    let other = Bert::load(
        "sentence-transformers/all-MiniLM-L6-v2",
        &Options::default(),
    )
    .unwrap();
    assert!(matches!(
        KnowBert::over(other, &folder, base(ZED)),
        Err(Error::OtherBert { .. })
    ));
    let path = folder.path().join("knowbert.json");
    std::fs::write(
        &path,
        std::fs::read_to_string(&path)
            .unwrap()
            .replace("\"version\":1", "\"version\":9"),
    )
    .unwrap();
    let error = KnowBert::over(MODEL.bert().clone(), &folder, base(ZED)).unwrap_err();
    assert!(error.to_string().contains("version 9"), "{error}");
}

#[test]
fn an_empty_graph_and_an_unrelated_corpus_are_refused() {
    assert!(matches!(
        GraphBase::new(&KnowledgeGraph::new()),
        Err(Error::Empty { .. })
    ));
    let corpus = [Document::new("soup", "Stir the soup well. Add some salt.")];
    let error = FactTraining::default()
        .train(
            MODEL.bert().clone(),
            base(ZED),
            &corpus,
            &Progress::default(),
        )
        .unwrap_err();
    assert!(error.to_string().contains("gives 0 clozes"), "{error}");
}

#[test]
fn a_context_that_repeats_a_fact_does_not_open_the_gate() {
    let cloze =
        Cloze::new("The soup needs more [MASK].").with_context("Zed Quorn instrument violin.");
    let found = reading(ZED).predict(&[cloze], 1).unwrap().remove(0);
    assert_eq!((found.gate, found.facts.len()), (0.0, 0));
}
