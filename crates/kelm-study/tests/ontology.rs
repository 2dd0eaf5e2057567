//! The second paper's study.

use std::sync::Arc;

use kelm_study::metrics::Qrels;
use kelm_study::onto_align::Ontology;
use kelm_study::ontology::{JudgedCorpus, JudgedQuery, LabelTask, Settings};
use kelm_study::rag::{self, Draft, Generator, LexicalRetriever, OnText, Request};
use kelm_study::{OntologyStudy, report::Cell};

use crate::{alone, check_files, documents, sample, score, stages};

fn study(settings: Settings) -> OntologyStudy {
    let [source, target] = ["symptoms.obo", "findings.ttl"]
        .map(|name| Ontology::read(sample("ontologies").join(name)).unwrap());
    OntologyStudy::new(source, target, settings).with_labelled(documents("health/answers.jsonl"))
}

fn corpus() -> JudgedCorpus {
    JudgedCorpus {
        documents: documents("health/answers.jsonl"),
        queries: JudgedQuery::read(sample("health/queries.jsonl")).unwrap(),
        qrels: Qrels::read(sample("health/qrels.tsv")).unwrap(),
    }
}

/// Repeats its prompt.
struct Echo;

impl Generator for Echo {
    fn generate(&self, request: &Request<'_>, on_text: OnText<'_>) -> rag::Result<Draft> {
        Draft::new(&request.query.text).delivered(on_text)
    }
}

#[test]
fn the_quick_study_scores_every_method_and_resumes() {
    let (_turn, out) = (alone(), tempfile::tempdir().unwrap());
    let study = study(Settings::quick())
        .with_judged(corpus())
        .with_chat("echo", Echo);
    let study = study.with_retriever(
        "<script>",
        Arc::new(|index| Ok(Arc::new(LexicalRetriever::new(index)))),
    );
    let report = study.run(&out).unwrap();
    check_files(&report, out.path());

    // The queries use other names than the documents, which only expansion gives a lexical search.
    let ndcg = |system| score(&report, "Retrieval scores", system, "nDCG@10");
    assert!(ndcg("<script>, weighted expansion") > ndcg("<script>"));
    let echoed = report
        .sections
        .iter()
        .find(|section| section.title == "Answers by echo")
        .unwrap();
    let contextual = echoed
        .tables
        .iter()
        .find(|table| table.title == "Contextual similarity")
        .unwrap();
    let cosines = ["Cosine, %", "Cosine, % (question as asked)"]
        .map(|column| contextual.cell("Dense, broader terms appended", column));
    assert!(
        matches!(cosines, [Some(Cell::Interval(sent)), Some(Cell::Interval(asked))] if sent.estimate > 99.9 && asked.estimate < 99.0),
        "{cosines:?}"
    );
    assert!(
        score(
            &report,
            "Learning: all-MiniLM-L6-v2, question_type",
            "Native",
            "Last accuracy"
        ) > 0.6
    );

    let finished = stages(out.path()).len();
    assert_eq!(
        (study.run(&out).unwrap(), stages(out.path()).len()),
        (report, finished)
    );
}

#[test]
fn bad_input_is_found_before_any_stage() {
    let (_turn, out) = (alone(), tempfile::tempdir().unwrap());
    let unrelated = JudgedCorpus {
        documents: documents("corpus"),
        ..corpus()
    };
    for (study, words) in [
        (
            study(Settings {
                tasks: vec![LabelTask::new("colour", "title")],
                ..Settings::quick()
            }),
            "\"colour\"",
        ),
        (
            study(Settings {
                seeds: 1,
                ..Settings::quick()
            }),
            "seeds",
        ),
        (
            study(Settings::quick()).with_judged(unrelated),
            "the ids of these queries",
        ),
        (
            study(Settings::quick()).with_chat("echo", Echo),
            "judged queries",
        ),
    ] {
        let error = study.run(&out).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(stages(out.path()), [""; 0]);
}
