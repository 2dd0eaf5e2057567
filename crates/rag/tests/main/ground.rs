//! Grounding, around a model that knows nothing and records what it reads.

use std::sync::Mutex;

use kelm_lm::{
    Answer, CandidateScore, Cloze, Filled, MaskFiller, Model, NextSentence, Pair, Result,
};
use rag::{
    Document, Error, Filter, GroundOptions, Grounded, Index, LexicalRetriever, Query,
    SubjectRetriever,
};

use crate::place::empty;
use crate::toys::{Words, documents, full};

struct Ignorant {
    window: usize,
    read: Mutex<Vec<String>>,
}

impl Ignorant {
    fn new(window: usize) -> Self {
        Self {
            window,
            read: Mutex::default(),
        }
    }

    fn last_read(&self) -> String {
        self.read.lock().unwrap().pop().unwrap()
    }
}

impl Model for Ignorant {
    fn identity(&self) -> &str {
        "ignorant"
    }

    fn window(&self) -> usize {
        self.window
    }

    fn count_pieces(&self, text: &str) -> Result<usize> {
        Ok(text.split_whitespace().count())
    }
}

impl MaskFiller for Ignorant {
    fn fill(&self, clozes: &[Cloze<'_>], _top: usize) -> Result<Vec<Filled>> {
        let fill = |cloze: &Cloze<'_>| {
            let context = cloze.context.unwrap_or_default();
            if self.count_pieces(cloze.text)? + self.count_pieces(context)? + self.special_pieces()
                > self.window
            {
                return Err(kelm_lm::Error::model("too long"));
            }
            self.read.lock().unwrap().push(context.to_owned());
            let score = |text: &&str| {
                let pieces = text.split_whitespace().count();
                CandidateScore {
                    log_probability: -5.0 * pieces as f32,
                    pieces,
                }
            };
            let answers = vec![Answer {
                text: "cheese".into(),
                probability: 0.01,
            }];
            Ok(Filled {
                answers,
                candidates: cloze.candidates.iter().map(score).collect(),
            })
        };
        clozes.iter().map(fill).collect()
    }
}

impl NextSentence for Ignorant {
    fn follows(&self, pairs: &[Pair<'_>]) -> Result<Vec<f32>> {
        self.read
            .lock()
            .unwrap()
            .extend(pairs.iter().map(|pair| pair.first.to_owned()));
        Ok(vec![0.5; pairs.len()])
    }
}

fn index() -> Index {
    let index = empty(full(Words::new("words")));
    index.sync(&documents()).unwrap();
    index
}

fn grounded(window: usize) -> Grounded<Ignorant, LexicalRetriever> {
    Grounded::new(Ignorant::new(window), LexicalRetriever::new(&index()))
}

#[test]
fn answers_of_any_length_come_from_the_evidence() {
    let (grounded, documents) = (grounded(512), documents());
    for (question, answer) in [
        ("[MASK] discovered Vesta in 1807.", "Heinrich Olbers"),
        ("Heinrich Olbers discovered Vesta in [mask].", "1807"),
    ] {
        let found = grounded.answer(question).unwrap();
        assert_eq!(
            (found.answers[0].text.as_str(), found.supported),
            (answer, true)
        );
        let evidence = &found.evidence[0];
        assert_eq!(
            (
                evidence.doc.as_str(),
                &documents[2].text[evidence.range.clone()]
            ),
            ("vesta", evidence.text.as_str())
        );
        assert!(
            evidence
                .facts
                .iter()
                .any(|fact| fact.contains("discovered Vesta"))
        );
        assert_eq!(
            grounded.fill(&[Cloze::new(question)], 5).unwrap()[0].answers,
            found.answers
        );
    }
}

#[test]
fn a_denied_absent_or_filtered_fact_supports_no_answer() {
    let grounded = grounded(512);
    for question in ["Ceres contains [MASK].", "Zebras eat [MASK]."] {
        assert!(!grounded.answer(question).unwrap().supported, "{question}");
    }
    let question = Query::new("The engines of Dawn ran on [MASK].");
    let open = question.clone().with_filter(Filter::equals("team", "open"));
    let found = grounded.answer_all(&[question, open]).unwrap();
    assert_eq!(found[0].answers[0].text, "xenon");
    assert!(
        !found[1].supported
            && !format!("{:?} {}", found[1], grounded.model().last_read()).contains("xenon")
    );
}

#[test]
fn evidence_is_fitted_to_the_window_and_the_question_is_never_cut() {
    let question = "[MASK] discovered Vesta in 1807.";
    assert!(grounded(512).answer(question).unwrap().evidence.len() > 1);
    assert_eq!(grounded(33).answer(question).unwrap().evidence.len(), 1);
    let found = grounded(10).answer(question).unwrap();
    assert!(found.evidence.is_empty() && !found.supported);
    assert!(matches!(grounded(8).answer(question), Err(Error::Model(_))));
    assert!(matches!(
        grounded(512).answer("No blank."),
        Err(Error::Model(kelm_lm::Error::MaskCount { .. }))
    ));
}

#[test]
fn the_papers_method_appends_the_subjects_facts_with_their_negation() {
    let retriever = SubjectRetriever::new(&index()).unwrap();
    let grounded =
        Grounded::new(Ignorant::new(512), retriever).with_options(GroundOptions::appended_facts());
    let found = grounded.answer("Ceres is a dwarf [MASK].").unwrap();
    assert_eq!(
        (found.answers[0].text.as_str(), found.supported),
        ("cheese", false)
    );
    let read = grounded.model().last_read();
    assert!(
        read.contains("Ceres is a dwarf planet")
            && read.contains("not contain gold")
            && !read.contains("iron"),
        "{read}"
    );
}

#[test]
fn next_sentence_background_never_holds_the_pair() {
    let (first, second) = ("Dawn reached Vesta.", "It stayed for a year.");
    let index = empty(Index::builder());
    index
        .sync(&[
            Document::new("own", format!("{first} {second}")),
            Document::new("other", "Vesta is an asteroid."),
        ])
        .unwrap();
    let grounded = Grounded::new(Ignorant::new(512), LexicalRetriever::new(&index));
    assert_eq!(
        grounded.follows(&[Pair::new(first, second)]).unwrap(),
        [0.5]
    );
    assert_eq!(
        grounded.model().last_read(),
        "Vesta is an asteroid. Dawn reached Vesta."
    );
}
