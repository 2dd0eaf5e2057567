//! The part of the report on learning.

use serde_json::{Value, json};

use crate::claim::Says;
use crate::measure::{Measure, Statistic, differences, scores};
use crate::ontology::Settings;
use crate::ontology::learning::*;
use crate::report::{Plot, Report, Section, Verdict};

const COMPARED: [(&str, &str); 3] = [(ALIGNED, NATIVE), (ALIGNED, SHUFFLED), (SHUFFLED, NATIVE)];
/// The share of the native version's last accuracy that steps are counted to.
const TARGET: f64 = 0.9;

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    metrics::mean(&values.collect::<Vec<_>>()).unwrap_or(0.0)
}

fn predicted(probabilities: &[f64]) -> usize {
    (0..probabilities.len())
        .max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]))
        .unwrap_or(0)
}

fn last(run: &Run, value: fn(&Point) -> f64) -> f64 {
    run.curve.last().map_or(0.0, value)
}

/// Where the curve first reaches `target`, between its points.
fn steps_to(curve: &[Point], target: f64) -> Option<f64> {
    let reached = curve.iter().position(|point| point.accuracy >= target)?;
    let (before, after) = (curve[reached.saturating_sub(1)], curve[reached]);
    let share = if reached == 0 {
        0.0
    } else {
        (target - before.accuracy) / (after.accuracy - before.accuracy)
    };
    Some(before.step as f64 + share * (after.step - before.step) as f64)
}

fn measures(learning: &Learning<'_>, target: f64, steps: usize) -> [Measure; 5] {
    let of_seeds = |name: &str, value: &dyn Fn(&Run) -> f64| {
        Measure::of_values(
            name,
            Statistic::MeanOfSeeds,
            learning
                .versions
                .iter()
                .map(|(version, runs)| (*version, runs.iter().map(value))),
        )
    };
    let entropy = |probabilities: &Vec<f64>| {
        probabilities
            .iter()
            .filter(|&&p| p > 0.0)
            .map(|p| -p * p.ln())
            .sum()
    };
    let disagreement = learning.versions.iter().map(|(version, runs)| {
        let differ = move |text: usize| {
            let pairs = runs
                .iter()
                .enumerate()
                .flat_map(|(at, first)| runs[..at].iter().map(move |second| [first, second]));
            mean(
                pairs
                    .map(|pair| pair.map(|run| predicted(&run.probabilities[text])))
                    .map(|[a, b]| f64::from(a != b)),
            )
        };
        (*version, (0..learning.split.test.len()).map(differ))
    });
    [
        of_seeds(&format!("Steps to {:.0}%", 100.0 * target), &|run| {
            steps_to(&run.curve, target).unwrap_or(steps as f64)
        })
        .lower_is_better(),
        of_seeds("Last accuracy", &|run| last(run, |point| point.accuracy)),
        of_seeds("Last loss", &|run| last(run, |point| point.loss)).lower_is_better(),
        of_seeds("Entropy", &|run| {
            mean(run.probabilities.iter().map(entropy))
        })
        .lower_is_better(),
        Measure::of_values("Disagreement", Statistic::Mean, disagreement).lower_is_better(),
    ]
}

pub(super) fn describe(
    settings: &Settings,
    all: &[Learning<'_>],
    report: &mut Report,
    rows: &mut Vec<Value>,
) {
    let (mut faster, mut slower) = (Vec::new(), Vec::new());
    for learning in all {
        let (split, name) = (
            learning.split,
            format!(
                "{}, {}",
                short_name(learning.checkpoint),
                learning.split.task.label
            ),
        );
        let native = learning
            .versions
            .iter()
            .filter(|(version, _)| *version == NATIVE)
            .flat_map(|(_, runs)| runs);
        let target = settings
            .target_accuracy
            .unwrap_or(TARGET * mean(native.map(|run| last(run, |point| point.accuracy))));
        let measures = measures(learning, target, settings.steps);
        let [steps, accuracy, _, entropy, disagreement] = &measures;
        let claims = [
            ("learns faster", steps),
            ("ends more accurate", accuracy),
            ("is less uncertain", entropy),
            ("is less uncertain", disagreement),
        ];
        report.claims.extend(claims.map(|(what, measure)| {
            Says::Better(None).claim(
                format!("The tuned model {what} ({name})."),
                measure,
                ALIGNED,
                NATIVE,
            )
        }));
        let beats = |first, second| {
            Says::Better(None).claim("", steps, first, second).verdict == Verdict::Held
        };
        faster.extend((beats(ALIGNED, NATIVE) && beats(ALIGNED, SHUFFLED)).then(|| name.clone()));
        slower.extend(beats(NATIVE, ALIGNED).then(|| name.clone()));

        let curves = |title: &str, value: fn(&Point) -> f64| {
            let line = |runs: &[Run]| {
                (0..runs[0].curve.len())
                    .map(|at| {
                        (
                            runs[0].curve[at].step as f64,
                            mean(runs.iter().map(|run| value(&run.curve[at]))),
                        )
                    })
                    .collect()
            };
            Plot::Curves {
                title: format!("{title}: {name}"),
                lines: learning
                    .versions
                    .iter()
                    .map(|(version, runs)| ((*version).to_owned(), line(runs)))
                    .collect(),
            }
        };
        let unreached = learning
            .versions
            .iter()
            .flat_map(|(_, runs)| runs)
            .filter(|run| steps_to(&run.curve, target).is_none())
            .count();
        report.sections.push(Section {
            notes: notes(settings, learning, unreached),
            plots: vec![
                curves("Accuracy", |point| point.accuracy),
                curves("Loss", |point| point.loss),
            ],
            tables: vec![
                scores(format!("Learning: {name}"), &measures),
                differences(format!("Differences: {name}"), &measures, &COMPARED),
            ],
            title: format!("Learning: {name}"),
        });
        for (version, runs) in &learning.versions {
            rows.extend(split.test.iter().enumerate().map(|(at, row)| {
                let labels: Vec<&String> = runs.iter().map(|run| &split.labels[predicted(&run.probabilities[at])]).collect();
                json!({"system": version, "checkpoint": learning.checkpoint, "task": split.task.label, "text": row.text, "truth": row.label, "by_seed": labels})
            }));
        }
    }
    if !all.is_empty() {
        let listed = |names: &[String]| {
            if names.is_empty() {
                "none".to_owned()
            } else {
                format!("{} ({})", names.len(), names.join("; "))
            }
        };
        report.advice.push(format!(
            "To train a classifier, start from the {} checkpoint. Of {} pairs of a checkpoint and a task, tuning by alignment clearly learns faster than both the native \
             version and its control in {}, and clearly slower than the native version in {}.",
            if 2 * faster.len() > all.len() { "tuned" } else { "native" },
            all.len(),
            listed(&faster),
            listed(&slower),
        ));
    }
}

fn notes(
    settings: &Settings,
    Learning {
        split,
        pairs,
        tuning,
        ..
    }: &Learning<'_>,
    unreached: usize,
) -> Vec<String> {
    let Settings {
        steps,
        batch_size,
        rate,
        seeds,
        fewest_of_label,
        ..
    } = settings;
    vec![
        format!(
            "The task is to tell {} from {}, among {} labels. {} texts are for training and {} are held out, with the commonest labels thinned. {} documents are \
             left out, as they repeat a text, lack a single label or have one with under {fewest_of_label} texts.",
            split.task.label,
            split.task.text,
            split.labels.len(),
            split.training.len(),
            split.test.len(),
            split.left_out
        ),
        format!(
            "Alignment tuning is capped at one pass over {pairs} pairs of names, which took {:.0} s. Classification is capped at {steps} steps of {batch_size} texts at a rate \
             of {rate:e}. The three versions get the same texts in the same order under each of {seeds} seeds, and the curves are means over the seeds.",
            tuning.seconds
        ),
        format!(
            "Intervals are Student's over the seeds. {unreached} runs never reached the target accuracy, and count as {steps} steps. Entropy is that of the last \
             predictions, in nats. Disagreement is the chance that two seeds give a text different labels, with an interval over the texts."
        ),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_counted_to_the_first_crossing() {
        let curve = [(0, 0.25), (10, 0.5), (30, 1.0), (40, 0.5)].map(|(step, accuracy)| Point {
            step,
            accuracy,
            loss: 0.0,
        });
        assert_eq!(
            [0.1, 0.75, 1.1].map(|target| steps_to(&curve, target)),
            [Some(0.0), Some(20.0), None]
        );
    }
}
