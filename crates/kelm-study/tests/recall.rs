//! The first paper's study.

use std::ops::ControlFlow;

use kelm_study::recall::{Question, Settings};
use kelm_study::{Models, Progress, RecallStudy};
use serde_json::json;

use crate::{alone, check_files, documents, sample, score, stages};

fn questions() -> Vec<Question> {
    Question::read(sample("recall-questions.jsonl")).unwrap()
}

fn study() -> RecallStudy {
    RecallStudy::new(documents("corpus"), Settings::quick()).with_questions(questions())
}

#[test]
fn the_quick_study_resumes_and_finds_that_retrieval_helps() {
    let (_turn, out) = (alone(), tempfile::tempdir().unwrap());
    let (oracle, questions) = (out.path().join("oracle.jsonl"), questions());
    let second = |question: &Question| json!({"id": question.id, "answers": [{"text": "no", "probability": 0.75}, {"text": question.answer.to_uppercase(), "probability": 0.25}]});
    std::fs::write(
        &oracle,
        questions
            .iter()
            .map(|question| format!("{}\n", second(question)))
            .collect::<String>(),
    )
    .unwrap();
    let study = || study().with_predictions("<script>", &oracle);

    let mut models = Models::default();
    models.progress = Progress::new(|step| {
        if step.stage.starts_with("adapting") {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    assert!(study().with_models(models).run(&out).is_err());
    assert!(
        stages(out.path())
            .iter()
            .any(|name| name.starts_with("questions"))
    );

    let report = study().run(&out).unwrap();
    check_files(&report, out.path());
    let recall = |system, column| score(&report, "Answers of one piece", system, column);
    assert!(recall("RAG", "Accuracy") > recall("BERT-base", "Accuracy") + 0.3);
    assert_eq!(
        ["Accuracy", "MRR", "Calibration error (lower is better)"]
            .map(|column| recall("<script>", column)),
        [0.0, 0.5, 0.75]
    );
    assert!(
        score(
            &report,
            "Negatives from another article",
            "BERT-base",
            "Recall"
        ) > 0.5,
        "the classes are swapped"
    );
    assert_eq!(report.claims.len(), 10);

    // Costs are part of the report, so an equal one ran no stage again.
    assert_eq!(study().run(&out).unwrap(), report);
}

#[test]
fn bad_input_is_found_before_any_training() {
    let (_turn, out) = (alone(), tempfile::tempdir().unwrap());
    let file = out.path().join("rows.jsonl");
    std::fs::write(&file, "{\"id\": 1, \"text\": \"A [MASK].\", \"answer\": 5, \"answers\": []}\n{\"text\": \"No blank.\", \"answer\": \"x\", \"answers\": []}").unwrap();
    assert!(
        Question::read(&file)
            .unwrap_err()
            .to_string()
            .contains("line 2")
    );
    let with = |settings| RecallStudy::new(documents("corpus"), settings);
    for (study, words) in [
        (
            RecallStudy::new(documents("corpus/mars.md"), Settings::quick()),
            "at least 2 of each",
        ),
        (
            with(Settings {
                test_articles: vec!["pluto".into()],
                ..Settings::quick()
            }),
            "pluto",
        ),
        (
            with(Settings {
                rates: vec![-1.0],
                ..Settings::quick()
            }),
            "rates",
        ),
        (
            with(Settings {
                large: "sentence-transformers/all-MiniLM-L6-v2".into(),
                ..Settings::quick()
            }),
            "head",
        ),
        (
            study().with_predictions("mine", &file),
            "no row with the id",
        ),
        (study().with_predictions("RAG", &file), "twice"),
    ] {
        let error = study.run(&out).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(stages(out.path()), [""; 0]);
}
