//! From the systems' results to the report.

use serde_json::{Value, json};

use super::Settings;
use super::results::{DEPTH, Recalled, Results};
use super::systems::*;
use super::tasks::Tasks;
use crate::claim::Says;
use crate::measure::{Measure, Outcome, Statistic, differences, scores};
use crate::report::{Cell, Claim, Report, Section, Table};

/// Two accuracies this close count as the same.
const MARGIN: f64 = 0.05;
const SAMPLES: usize = 7;
/// Keeps the logarithm of a rounded probability finite.
const LEAST_PROBABILITY: f64 = 1e-7;

const COMPARED: [(&str, &str); 15] = [
    (LARGE_ADAPTED, LARGE),
    (PLAIN_RAG, BASE),
    (PLAIN_RAG_ADAPTED, BASE_ADAPTED),
    (PLAIN_RAG_ADAPTED, LARGE_ADAPTED),
    (PETERS, LARGE_ADAPTED),
    (PETERS, PLAIN_RAG_ADAPTED),
    (PETERS, PETERS_MISLED),
    (PETERS, BASE_ADAPTED),
    (BASE_ADAPTED, BASE),
    (RAG, BASE),
    (KNOWBERT, BASE),
    (KNOWBERT, KNOWBERT_MISLED),
    (KNOWBERT, RAG),
    (RAG_OVER_KNOWBERT, RAG),
    (RAG_OVER_KNOWBERT, KNOWBERT),
];

struct Summary<'a> {
    tasks: &'a Tasks,
    results: &'a [Results],
    /// The standard pairs, and each system of the user's against the default RAG.
    pairs: Vec<(&'a str, &'a str)>,
}

/// The report, and a row for each system and question.
pub(super) fn report(
    settings: &Settings,
    tasks: &Tasks,
    results: &[Results],
    all_settings: Value,
) -> (Report, Vec<Value>) {
    let own = results[System::standard().len()..]
        .iter()
        .map(|own| (own.name.as_str(), RAG));
    let summary = Summary {
        tasks,
        results,
        pairs: COMPARED.into_iter().chain(own).collect(),
    };
    let (recall, [random, hard]) = (
        summary.recall_measures(),
        [1, 2].map(|negative| summary.sequel_measures(negative)),
    );
    let (overall, perplexity) = (
        summary.accuracy("Accuracy on all questions", |_| true),
        summary.perplexity(),
    );
    let over_both = |alone| {
        Says::NoWorse(MARGIN).claim(
            format!("RAG over KnowBERT is no worse than {alone} alone."),
            &overall,
            RAG_OVER_KNOWBERT,
            alone,
        )
    };
    let report = Report {
        title: "Which way of giving BERT knowledge works on these articles?".into(),
        advice: summary.advice(&overall),
        headline: overall.plot(),
        claims: claims(&recall, &random),
        expectations: vec![
            over_both(RAG),
            over_both(KNOWBERT),
            Says::Better(None).claim(
                "KnowBERT owes its answers to the right facts.",
                &overall,
                KNOWBERT,
                KNOWBERT_MISLED,
            ),
        ],
        sections: vec![
            summary.recall_section(recall, overall),
            summary.sequel_section(&random, &hard),
            summary.perplexity_section(perplexity),
            summary.systems_section(settings),
        ],
        settings: all_settings,
    };
    let rows = results.iter().flat_map(|system| {
        tasks.questions.iter().zip(&system.recalled).map(|(question, found)| {
            json!({"system": system.name, "id": question.id, "text": question.text, "truth": question.answer, "answer": found.answer,
                "confidence": found.confidence, "rank": found.rank, "cosine": found.cosine})
        })
    });
    (report, rows.collect())
}

/// The paper's Tables 2 and 3, whose RAG is over the adapted model.
fn claims(
    [accuracy, mrr, cosine, _]: &[Measure; 4],
    [follows, _, _, f1, _, perplexity]: &[Measure; 6],
) -> Vec<Claim> {
    let better = |reported| Says::Better(Some(reported));
    vec![
        better(0.05).claim(
            "Adaptation improves next-sentence prediction.",
            follows,
            LARGE_ADAPTED,
            LARGE,
        ),
        better(-266.72).claim(
            "Adaptation lowers next-sentence perplexity.",
            perplexity,
            LARGE_ADAPTED,
            LARGE,
        ),
        Says::Same(MARGIN).claim(
            "Plain-rule RAG predicts next sentences as well as the adapted baseline.",
            follows,
            PLAIN_RAG_ADAPTED,
            LARGE_ADAPTED,
        ),
        better(0.28).claim(
            "Peters' block predicts next sentences better than the adapted baseline.",
            follows,
            PETERS,
            LARGE_ADAPTED,
        ),
        better(0.45).claim(
            "Peters' block predicts next sentences better than plain-rule RAG.",
            f1,
            PETERS,
            PLAIN_RAG_ADAPTED,
        ),
        Says::Same(MARGIN).claim(
            "Adaptation does not change factual recall.",
            accuracy,
            LARGE_ADAPTED,
            LARGE,
        ),
        better(0.04).claim(
            "Plain-rule RAG recalls more facts than the adapted baseline.",
            accuracy,
            PLAIN_RAG_ADAPTED,
            LARGE_ADAPTED,
        ),
        better(0.06).claim(
            "Plain-rule RAG recalls more facts than Peters' block.",
            accuracy,
            PLAIN_RAG_ADAPTED,
            PETERS,
        ),
        better(0.7887).claim(
            "Peters' block ranks the right answer higher than plain-rule RAG.",
            mrr,
            PETERS,
            PLAIN_RAG_ADAPTED,
        ),
        better(0.02).claim(
            "The answers of Peters' block are closer to the truth than the baseline's.",
            cosine,
            PETERS,
            LARGE_ADAPTED,
        ),
    ]
}

fn is_right(found: &Recalled) -> bool {
    found.rank == Some(1)
}

impl Summary<'_> {
    fn of_questions(
        &self,
        name: &str,
        statistic: Statistic,
        keep: impl Fn(usize) -> bool,
        value: fn(&Recalled) -> f64,
    ) -> Measure {
        let systems = self.results.iter().map(|system| {
            let kept = system
                .recalled
                .iter()
                .enumerate()
                .filter(|(at, _)| keep(*at));
            (
                system.name.as_str(),
                kept.map(move |(_, found)| (value(found), is_right(found))),
            )
        });
        Measure::new(name, statistic, systems)
    }

    fn accuracy(&self, name: &str, keep: impl Fn(usize) -> bool) -> Measure {
        self.of_questions(name, Statistic::Share, keep, |found| is_right(found).into())
    }

    fn recall_measures(&self) -> [Measure; 4] {
        let short = |at: usize| self.tasks.is_one_piece[at];
        [
            self.accuracy("Accuracy", short),
            self.of_questions("MRR", Statistic::Mean, short, |found| {
                found.rank.map_or(0.0, |rank| 1.0 / rank as f64)
            }),
            self.of_questions("Cosine", Statistic::Mean, short, |found| found.cosine),
            self.of_questions(
                "Calibration error",
                Statistic::CalibrationError,
                short,
                |found| found.confidence,
            ),
        ]
    }

    /// Each true pair against the false one in the place `negative`.
    fn sequel_measures(&self, negative: usize) -> [Measure; 6] {
        let measure = |name: &str, statistic, value: fn(Outcome) -> f64| {
            let systems = self.results.iter().filter_map(|system| {
                let outcomes = system
                    .follows
                    .as_ref()?
                    .iter()
                    .flat_map(|three| [(three[0], true), (three[negative], false)]);
                Some((
                    system.name.as_str(),
                    outcomes.map(move |outcome| (value(outcome), outcome.1)),
                ))
            });
            Measure::new(name, statistic, systems).grouped(
                self.tasks
                    .sequels
                    .iter()
                    .flat_map(|sequel| [sequel.article; 2]),
            )
        };
        [
            measure(
                "Next-sentence accuracy",
                Statistic::Share,
                |(said, follows)| f64::from((said > 0.5) == follows),
            ),
            measure("Precision", Statistic::Precision, |outcome| outcome.0),
            measure("Recall", Statistic::Recall, |outcome| outcome.0),
            measure("F1", Statistic::F1, |outcome| outcome.0),
            measure("AUC", Statistic::Auc, |outcome| outcome.0),
            measure(
                "Next-sentence perplexity",
                Statistic::Perplexity,
                |(said, follows)| {
                    if follows { said } else { 1.0 - said }
                        .max(LEAST_PROBABILITY)
                        .ln()
                },
            ),
        ]
    }

    fn perplexity(&self) -> Measure {
        let systems = self
            .results
            .iter()
            .filter_map(|system| Some((system.name.as_str(), system.log_probabilities.clone()?)));
        let articles = self.tasks.blanks.iter().map(|blank| {
            self.tasks
                .test
                .iter()
                .position(|article| blank.is_about(article))
                .unwrap_or(0)
        });
        Measure::of_values("Perplexity", Statistic::Perplexity, systems).grouped(articles)
    }

    /// Of the systems that are not told from the best, the one that costs least to prepare.
    fn advice(&self, accuracy: &Measure) -> Vec<String> {
        let Some((best, level)) = accuracy.leaders() else {
            return Vec::new();
        };
        let is_candidate =
            |system: &&Results| ![PETERS_MISLED, KNOWBERT_MISLED].contains(&system.name.as_str());
        let candidates = || self.results.iter().filter(is_candidate);
        let preparation = |system: &Results| {
            system
                .training
                .iter()
                .chain(&system.indexing)
                .map(|cost| cost.seconds)
                .sum::<f64>()
        };
        let leading = candidates()
            .filter(|system| system.name == best || level.contains(&system.name.as_str()));
        let Some(chosen) = leading
            .clone()
            .min_by(|a, b| preparation(a).total_cmp(&preparation(b)))
        else {
            return Vec::new();
        };
        let share = |name: &str| accuracy.estimate(name).unwrap_or(0.0);
        let describe = |system: &Results| {
            let speed = system
                .answering
                .map(|cost| format!(", in {:.0} ms each", 1e3 * cost.seconds));
            format!(
                "{:.0}% of the {} questions{}",
                100.0 * share(&system.name),
                self.tasks.questions.len(),
                speed.unwrap_or_default()
            )
        };
        let mut advice = vec![format!(
            "Use {}. It answers {}. {BASE} alone answers {:.0}%.",
            chosen.name,
            describe(chosen),
            100.0 * share(BASE)
        )];
        let rivals: Vec<&str> = leading
            .map(|system| system.name.as_str())
            .filter(|name| *name != chosen.name)
            .collect();
        if !rivals.is_empty() {
            advice.push(format!(
                "Not clearly better or worse here, and no quicker to prepare: {}.",
                rivals.join("; ")
            ));
        }
        let latency = |system: &Results| system.answering.map_or(f64::NAN, |cost| cost.seconds);
        let quick = candidates().filter(|system| 4.0 * latency(system) < latency(chosen));
        if let Some(quick) = quick.max_by(|a, b| share(&a.name).total_cmp(&share(&b.name))) {
            advice.push(format!(
                "Where speed matters more, {} answers {}.",
                quick.name,
                describe(quick)
            ));
        }
        advice.extend(accuracy.caveat());
        if self.tasks.are_questions_made {
            advice.push(
                "The questions are sentences of the articles with one word masked, so a system can look them up word for word. That is easier than \
                 a question in other words. On 85 astronomy articles, it raised BERT-base from 11% to 33%, KnowBERT from 50% to 86% and RAG from 84% to 89%. \
                 Give questions of your own before you decide."
                    .into(),
            );
        }
        advice
    }

    fn recall_section(&self, measures: [Measure; 4], overall: Measure) -> Section {
        let (tasks, count) = (self.tasks, |flags: &[bool]| {
            flags.iter().filter(|&&flag| flag).count()
        });
        let is_about = |articles: &[rag::Document], at: usize| {
            articles
                .iter()
                .any(|article| tasks.questions[at].is_about(article))
        };
        let parts = [
            overall,
            self.accuracy("Longer answers", |at| !tasks.is_one_piece[at]),
            self.accuracy("On training articles", |at| is_about(&tasks.training, at)),
            self.accuracy("On held-out articles", |at| is_about(&tasks.test, at)),
        ];
        let shown: Vec<usize> = (0..tasks.questions.len())
            .step_by(tasks.questions.len().div_ceil(SAMPLES))
            .collect();
        let truth = [Cell::from("The right answer")].into_iter().chain(
            shown
                .iter()
                .map(|&at| tasks.questions[at].answer.as_str().into()),
        );
        let samples = self.results.iter().map(|system| {
            let answer = |&at: &usize| {
                Cell::Text(format!(
                    "{}{}",
                    system.recalled[at].answer,
                    if is_right(&system.recalled[at]) {
                        " ✓"
                    } else {
                        ""
                    }
                ))
            };
            [system.name.as_str().into()]
                .into_iter()
                .chain(shown.iter().map(answer))
                .collect()
        });
        let headings = ["System"]
            .into_iter()
            .chain(shown.iter().map(|&at| tasks.questions[at].text.as_str()));
        let compared: Vec<Measure> = measures.iter().chain(&parts[..1]).cloned().collect();
        Section {
            title: "Factual recall".into(),
            notes: vec![
                format!(
                    "Of the {} questions, {} have an answer of one word piece, which is all that a model without knowledge can give. {} stand word for word in \
                     an article. Graphs and indexes hold every article here, and training saw only the training articles.",
                    tasks.questions.len(),
                    count(&tasks.is_one_piece),
                    count(&tasks.is_verbatim)
                ),
                format!(
                    "MRR counts the first {DEPTH} answers. The cosine is between the embedder's vectors of the first answer and the right one, each read alone. \
                     Calibration error is the mean gap between the first answer's probability and its accuracy, in ten bins."
                ),
                "MRR lies between an accuracy a and (1 + a) / 2. The paper's pairs (0.39 with 0.0023, 0.43 with 0.0013, 0.37 with 0.79) are all impossible.".into(),
            ],
            plots: Vec::new(),
            tables: vec![
                scores("Answers of one piece", &measures),
                scores("Accuracy by kind of question", &parts),
                differences("Differences in recall", &compared, &self.pairs),
                Table::new("Sample answers", headings, [truth.collect()].into_iter().chain(samples).collect()),
            ],
        }
    }

    fn sequel_section(&self, random: &[Measure; 6], hard: &[Measure; 6]) -> Section {
        let kinds = [("another article", random), ("the same article", hard)];
        let plot = |(source, measures): &(&str, &[Measure; 6])| {
            measures[0].plot_as(format!("Accuracy, negatives from {source}"))
        };
        let tables = kinds.iter().flat_map(|(source, measures)| {
            [
                scores(format!("Negatives from {source}"), *measures),
                differences(
                    format!("Differences, negatives from {source}"),
                    *measures,
                    &self.pairs,
                ),
            ]
        });
        Section {
            title: "Next sentence".into(),
            notes: vec![
                format!(
                    "{} true pairs come from the {} held-out articles, each with one false pair of either kind. Training, graphs and indexes have none of those \
                     articles. Intervals draw whole articles where there are five or more.",
                    self.tasks.sequels.len(),
                    self.tasks.test.len()
                ),
                "Perplexity is that of the choice between two classes, where a coin scores 2. The default KnowBERT changes only blanks, so its rows repeat \
                 those of the model under it."
                    .into(),
            ],
            plots: kinds.iter().map(plot).collect(),
            tables: tables.collect(),
        }
    }

    fn perplexity_section(&self, perplexity: Measure) -> Section {
        let measures = [perplexity];
        Section {
            title: "Masked words".into(),
            notes: vec![format!(
                "One word is masked in each of {} sentences of the held-out articles, which no graph or index has. This shows what knowledge does to text that it does not cover.",
                self.tasks.blanks.len()
            )],
            plots: Vec::new(),
            tables: vec![
                scores("Masked-word perplexity", &measures),
                differences("Differences in perplexity", &measures, &self.pairs),
            ],
        }
    }

    fn systems_section(&self, settings: &Settings) -> Section {
        let row = |system: &Results| {
            let figures = [
                system.training.map(|cost| cost.seconds),
                system.training.map(|cost| cost.gigabytes),
                system.indexing.map(|cost| cost.seconds),
                system.answering.map(|cost| 1e3 * cost.seconds),
                system.answering.map(|cost| cost.gigabytes),
            ];
            [system.name.as_str().into()]
                .into_iter()
                .chain(figures.map(|figure| figure.map_or(Cell::Missing, Cell::Number)))
                .collect()
        };
        let Settings {
            base,
            large,
            adaptation_steps,
            rates,
            block_steps,
            linker_sentences,
            batch_size,
            clozes,
            ..
        } = settings;
        Section {
            title: "The systems and their costs".into(),
            notes: vec![
                format!(
                    "The first five are the paper's, and its claims are judged on them alone. Its RAG is plain-rule RAG, which appends the subject-verb-object triples \
                     of the query's subject, and its KnowBERT is Peters' block. {BASE} is {base} and {LARGE} is {large}."
                ),
                format!(
                    "Adaptation is capped at {adaptation_steps} steps of {batch_size} sequences, where the paper has three epochs. The large model has the paper's rate, \
                     and the base model the best of {rates:?} by validation within the training articles."
                ),
                format!(
                    "Peters' block reads the articles' graph in place of Wikipedia. Its linker is pretrained on up to {linker_sentences} of their sentences in place of AIDA. \
                     Then it and the top two layers train for {block_steps} steps, where the paper has 10,000."
                ),
                format!(
                    "The default KnowBERT trains on up to {clozes} clozes and leaves BERT as it is, so {BASE} is its control with the same training. In the other \
                     controls each entity has the facts or the vector of another. RAG runs without its check of support."
                ),
                "Memory is the most that the whole process held. A stage that was interrupted counts only its last part.".into(),
            ],
            plots: Vec::new(),
            tables: vec![Table::new(
                "Costs",
                ["System", "Training, s", "Training, GB", "Indexing, s", "One question, ms", "Answering, GB"],
                self.results.iter().map(row).collect(),
            )],
        }
    }
}
