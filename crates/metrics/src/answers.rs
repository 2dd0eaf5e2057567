//! Scorers that compare a short answer with references, word by word.

use crate::{Case, Error, Evidence, PrecisionRecall, Result, Score, Scorer, input};

/// 1 when the answer equals a reference and 0 otherwise, so its mean is accuracy.
///
/// Letter case, spacing, hyphens, punctuation around words and a leading article are ignored. Signs and punctuation
/// inside a word count: `3.5` is not `35`, and `C++` is not `C`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactMatch;

/// The best F1 between the answer's words and a reference's, with words compared as [`ExactMatch`] compares them.
#[derive(Clone, Copy, Debug, Default)]
pub struct WordF1;

/// One over the position of the first answer that matches a reference, or 0, so its mean is the mean reciprocal rank.
///
/// [`Case::answer`] has position 1 and [`Case::runners_up`] follow. To rank by scores that may tie, use
/// [`rank_of`](crate::rank_of).
#[derive(Clone, Copy, Debug, Default)]
pub struct ReciprocalRank;

impl Scorer for ExactMatch {
    fn name(&self) -> &str {
        "accuracy"
    }

    fn score(&self, cases: &[Case]) -> Result<Vec<Score>> {
        best_reference("accuracy", cases, |case, reference| {
            f64::from(words(&case.answer) == reference)
        })
    }
}

impl Scorer for WordF1 {
    fn name(&self) -> &str {
        "word F1"
    }

    fn score(&self, cases: &[Case]) -> Result<Vec<Score>> {
        best_reference("word F1", cases, |case, reference| {
            let answer = words(&case.answer);
            let mut unmatched = std::collections::HashMap::<&str, usize>::new();
            for word in reference {
                *unmatched.entry(word).or_default() += 1;
            }
            let shared = answer.iter().filter(|word| {
                unmatched
                    .get_mut(word.as_str())
                    .filter(|left| **left > 0)
                    .map(|left| *left -= 1)
                    .is_some()
            });
            match answer.len() + reference.len() {
                0 => 1.0,
                _ => PrecisionRecall::from_counts(shared.count(), answer.len(), reference.len()).f1,
            }
        })
    }
}

impl Scorer for ReciprocalRank {
    fn name(&self) -> &str {
        "mean reciprocal rank"
    }

    fn score(&self, cases: &[Case]) -> Result<Vec<Score>> {
        best_reference("mean reciprocal rank", cases, |case, reference| {
            let mut answers = std::iter::once(&case.answer).chain(&case.runners_up);
            answers
                .position(|answer| words(answer) == reference)
                .map_or(0.0, |index| 1.0 / (index + 1) as f64)
        })
    }
}

fn best_reference(
    metric: &'static str,
    cases: &[Case],
    score: impl Fn(&Case, &[String]) -> f64,
) -> Result<Vec<Score>> {
    input::not_empty(metric, cases)?;
    let score_case = |(position, case): (usize, &Case)| {
        if case.references.is_empty() {
            return Err(Error::undefined(
                metric,
                format!("the case at index {position} has no reference answer"),
            ));
        }
        let mut best = Score::new(0.0);
        for (index, reference) in case.references.iter().enumerate() {
            let value = score(case, &words(reference));
            if value > best.value {
                best = Score::new(value).with_evidence(Evidence::Reference(index));
            }
        }
        Ok(best)
    };
    cases.iter().enumerate().map(score_case).collect()
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace('’', "'").replace('−', "-");
    let mut words = Vec::new();
    for chunk in text.split_whitespace() {
        let is_mark = |c| ",;:!?\"'()[]{}“”‘«»…".contains(c);
        let chunk = chunk
            .trim_start_matches(is_mark)
            .trim_end_matches(|c| c == '.' || is_mark(c));
        if chunk.starts_with('-') && chunk.len() > 1 {
            words.push(chunk.to_owned());
        } else {
            words.extend(
                chunk
                    .split(['-', '–', '—'])
                    .filter(|part| !part.is_empty())
                    .map(str::to_owned),
            );
        }
    }
    if words.len() > 1 && ["a", "an", "the"].contains(&words[0].as_str()) {
        words.remove(0);
    }
    words
}
