//! The part of the report on query expansion.

use metrics::{IndexForms, IndexTerms};
use serde_json::{Value, json};

use crate::claim::Says;
use crate::measure::{Measure, Statistic, differences, scores};
use crate::ontology::answers::Answered;
use crate::ontology::expansion::*;
use crate::ontology::{JudgedQuery, Settings};
use crate::report::{Cell, Report, Section, Table};

/// Two values of nDCG this close count as the same.
const MARGIN: f64 = 0.02;

type Term = fn(&IndexTerms) -> f64;

/// The paper's Tables 2 to 4, with the gain in cosine that each reports.
const TERMS: [(&str, Term, f64); 3] = [
    (
        "Contextual similarity",
        |terms| terms.contextual_similarity,
        6.37,
    ),
    ("Factual accuracy", |terms| terms.factual_accuracy, 1.29),
    (
        "Hallucination Index",
        |terms| terms.hallucination_index,
        3.83,
    ),
];

pub(super) fn describe(
    settings: &Settings,
    expansion: &Expansion<'_>,
    report: &mut Report,
    rows: &mut Vec<Value>,
) {
    let pairs: Vec<(&str, &str)> = expansion
        .ranked
        .iter()
        .map(|method| (&*method.name, &*method.baseline))
        .filter(|(name, baseline)| name != baseline)
        .collect();
    retrieval(expansion, &pairs, report, rows);
    for (number, generated) in (1..).zip(&expansion.generated) {
        answers(
            settings,
            generated,
            &pairs,
            number == expansion.generated.len(),
            report,
        );
        for (method, answers) in &generated.methods {
            let row = |(query, found): (&JudgedQuery, &Answered)| json!({"system": method, "generator": generated.generator, "id": query.id, "result": found});
            rows.extend(expansion.corpus.queries.iter().zip(answers).map(row));
        }
    }
}

fn retrieval(
    expansion: &Expansion<'_>,
    pairs: &[(&str, &str)],
    report: &mut Report,
    rows: &mut Vec<Value>,
) {
    let (corpus, queries) = (expansion.corpus, &expansion.corpus.queries);
    let grades = |at: usize| {
        corpus
            .qrels
            .grades(&queries[at].id)
            .filter(|grades| grades.values().any(|&grade| grade > 0))
    };
    let score = |measure: metrics::Measure, method: &Ranked, at: usize| {
        measure.score(grades(at)?, &method.documents[at]).ok()
    };
    let judged: Vec<usize> = (0..queries.len())
        .filter(|&at| grades(at).is_some())
        .collect();
    let measure = |name: &str, measure: metrics::Measure| {
        let values = |method| {
            judged
                .iter()
                .map(move |&at| score(measure, method, at).unwrap_or(f64::NAN))
        };
        Measure::of_values(
            format!("{name}@{DEPTH}"),
            Statistic::Mean,
            expansion
                .ranked
                .iter()
                .map(|method| (&*method.name, values(method))),
        )
    };
    let ndcg = metrics::Measure::Ndcg(DEPTH);
    let measures = [
        measure("nDCG", ndcg),
        measure("Recall", metrics::Measure::Recall(DEPTH)),
        measure("MRR", metrics::Measure::ReciprocalRank(DEPTH)),
    ];
    for method in &expansion.ranked {
        let row = |at: usize| json!({"system": method.name, "id": queries[at].id, "added": method.added[at], "documents": method.documents[at], "ndcg": score(ndcg, method, at)});
        rows.extend((0..queries.len()).map(row));
    }

    let widened = |method: &Ranked| {
        method
            .added
            .iter()
            .filter(|terms| !terms.is_empty())
            .count()
    };
    report.advice.extend(advice(&measures[0], expansion));
    report.advice.extend(measures[0].caveat());
    report.headline = measures[0].plot();
    for (method, baseline, retriever) in [
        (DEFAULT_WEIGHTED, DEFAULT, "default"),
        (DENSE_WEIGHTED, DENSE, "dense"),
    ] {
        let statement =
            format!("Weighted expansion does not lower nDCG with the {retriever} retriever.");
        report.expectations.push(Says::NoWorse(MARGIN).claim(
            statement,
            &measures[0],
            method,
            baseline,
        ));
    }
    let [equivalent, broader, narrower] = expansion.pairs;
    let counts = expansion
        .ranked
        .iter()
        .map(|method| vec![method.name.as_str().into(), Cell::Count(widened(method))]);
    report.sections.push(Section {
        title: "Retrieval".into(),
        notes: vec![
            format!(
                "The default matcher's alignment gives {equivalent} pairs of equivalent terms, {broader} of broader and {narrower} of narrower ones. The paper's method \
                 appends the broader or the narrower terms to the prompt, for the dense retriever and the generator alike. Weighted expansion adds all three kinds, \
                 which count for less than the asker's words."
            ),
            format!(
                "The corpus has {} documents. Scores are over the {} of {} questions that have a relevant one, and a document that nobody judged counts as irrelevant.",
                corpus.documents.len(),
                judged.len(),
                queries.len()
            ),
        ],
        plots: Vec::new(),
        tables: vec![
            scores("Retrieval scores", &measures),
            differences("Differences in retrieval", &measures, pairs),
            Table::new("Expanded questions", ["System", "Questions that gained a term"], counts.collect()),
        ],
    });
}

/// A method without expansion is advised unless expansion clearly beats it.
fn advice(ndcg: &Measure, expansion: &Expansion<'_>) -> Vec<String> {
    let Some((best, level)) = ndcg.leaders() else {
        return Vec::new();
    };
    let is_plain = |name: &&str| {
        expansion
            .ranked
            .iter()
            .any(|method| method.name == *name && method.added.iter().all(Vec::is_empty))
    };
    let estimate = |name: &str| ndcg.estimate(name).unwrap_or(0.0);
    let plain = level
        .into_iter()
        .rev()
        .chain([best])
        .filter(is_plain)
        .max_by(|a, b| estimate(a).total_cmp(&estimate(b)));
    let chosen = plain.unwrap_or(best);
    let change = |first, second| {
        ndcg.compare(first, second)
            .map_or("an unknown amount".to_owned(), |found| {
                format!("{:.3}", found.difference)
            })
    };
    vec![
        format!(
            "To retrieve, use: {chosen}{}. Its {} is {:.2}.",
            if plain.is_some() {
                ", without expansion"
            } else {
                ""
            },
            ndcg.name,
            estimate(chosen)
        ),
        format!(
            "Weighted expansion changes the default retriever's score by {}. The paper's method changes the dense retriever's by {} with broader terms, and by {} with narrower ones.",
            change(DEFAULT_WEIGHTED, DEFAULT),
            change(BROADER, DENSE),
            change(NARROWER, DENSE)
        ),
    ]
}

/// The paper's claims are judged on the chat model, if there is one.
fn answers(
    settings: &Settings,
    generated: &Generated,
    pairs: &[(&str, &str)],
    is_judged: bool,
    report: &mut Report,
) {
    let (generator, asked) = (&generated.generator, || {
        generated
            .methods
            .iter()
            .map(|(name, all)| (name.as_str(), &all[..all.len() - 1]))
    });
    let measure = |name: &str, statistic, value: &dyn Fn(&Answered) -> Option<f64>| {
        Measure::of_values(
            name,
            statistic,
            asked().map(|(method, answers)| (method, answers.iter().filter_map(value))),
        )
    };
    let similarity =
        |name: &str, prompt: usize, form: fn(&IndexForms) -> &IndexTerms, term: Term| {
            measure(name, Statistic::Mean, &|found| {
                Some(term(form(&found.similarities.as_ref()?[prompt])))
            })
        };
    let support = [
        measure("Support", Statistic::Mean, &|found| Some(found.support)),
        measure("Refused", Statistic::Share, &|found| {
            Some(found.refused.into())
        })
        .lower_is_better(),
    ];
    let counts = asked().map(|(method, answers)| {
        let kinds: [fn(&&Answered) -> bool; 3] = [
            |found| !found.added.is_empty(),
            |found| found.refused,
            |found| found.is_cut,
        ];
        [method.into()]
            .into_iter()
            .chain(kinds.map(|kind| Cell::Count(answers.iter().filter(kind).count())))
            .collect()
    });
    let mut tables = vec![
        scores(format!("Support, with {generator}"), &support),
        differences("Differences in support", &support, pairs),
        Table::new(
            "Counts",
            ["System", "Expanded", "Refused", "Cut short"],
            counts.collect(),
        ),
    ];
    let mut claim = |says: Says, what: &str, measure: &Measure| {
        for (method, terms) in [(BROADER, "broader"), (NARROWER, "narrower")]
            .into_iter()
            .filter(|_| is_judged)
        {
            report.claims.push(says.claim(
                format!("Appending {terms} terms {what}."),
                measure,
                method,
                DENSE,
            ));
        }
    };
    for (name, term, reported) in TERMS {
        let forms = [
            similarity("Cosine, %", 0, |forms| &forms.cosine, term),
            similarity("Dot product", 0, |forms| &forms.dot, term),
            similarity("Euclidean distance", 0, |forms| &forms.euclidean, term).lower_is_better(),
            similarity(
                "Cosine, % (question as asked)",
                1,
                |forms| &forms.cosine,
                term,
            ),
        ];
        claim(
            Says::Better(Some(reported)),
            &format!("raises the paper's {name}"),
            &forms[0],
        );
        tables.extend([
            scores(name, &forms),
            differences(format!("Differences in {name}"), &forms, pairs),
        ]);
    }
    claim(Says::Better(None), "reduces hallucination", &support[0]);
    let samples = generated.methods.iter().filter_map(|(method, answers)| {
        let found = answers.last()?;
        Some(vec![
            method.as_str().into(),
            Cell::Text(found.added.join("; ")),
            found.answer.as_str().into(),
        ])
    });
    tables.push(Table::new(
        &settings.sample_question,
        ["System", "Terms added", "Answer"],
        samples.collect(),
    ));
    let mut notes = vec![
        format!(
            "It is given {} passages. Support is the share of an answer that they entail; a refusal counts 0 and a quotation 1.",
            settings.passages
        ),
        format!(
            "The paper's three tables compare the answer with the prompt as it was sent and with the closest reference answer, by the vectors of {}. They never \
             read the passages, and reward an answer that echoes the prompt. The last column uses the question without added terms.",
            settings.similarity_model
        ),
    ];
    notes.extend(is_judged.then(|| {
        "The paper's claims on RAG are judged on this generator. The paper's own is GPT-3.5."
            .to_owned()
    }));
    report.sections.push(Section {
        title: format!("Answers by {generator}"),
        notes,
        plots: Vec::new(),
        tables,
    });
}
