//! Finding passages that answer the same question differently.

use metrics::{Support, SupportScorer, Verdict};

use super::quotable::{Quotable, label, quotables};
use super::{Citation, Disagreement, Request, topic_terms};
use crate::Result;

/// For each cited sentence, the first sentence of another passage that contradicts it.
pub(super) fn disagreements(
    request: &Request<'_>,
    cited: &[Citation],
    scorer: &SupportScorer,
) -> Result<Vec<Disagreement>> {
    let all = quotables(request);
    let asked = topic_terms(&request.query.text);
    let overlaps = |sentence: &&Quotable<'_>| {
        cited.iter().any(|cited| {
            cited.number == sentence.hit + 1
                && cited.range.start < sentence.range.end
                && sentence.range.start < cited.range.end
        })
    };
    let mut rivals: Vec<(&Quotable<'_>, &Quotable<'_>)> = Vec::new();
    for ours in all.iter().filter(overlaps) {
        let competes = |other: &&Quotable<'_>| {
            // Two documents that the answer quotes were both taken to answer, in whatever words.
            let both_quoted = overlaps(other)
                && other.passage.doc != ours.passage.doc
                && same_subject(&asked, ours, other);
            other.hit != ours.hit
                && other.text() != ours.text()
                && (both_quoted || on_the_same_point(&asked, ours, other))
        };
        for other in all.iter().filter(competes) {
            if !rivals
                .iter()
                .any(|&(a, b)| std::ptr::eq(a, other) && std::ptr::eq(b, ours))
            {
                rivals.push((ours, other));
            }
        }
    }
    let texts: Vec<(String, String)> = rivals
        .iter()
        .map(|(ours, other)| (ours.text(), other.text()))
        .collect();
    let both_ways: Vec<(&str, &str)> = texts
        .iter()
        .flat_map(|(a, b)| [(&**a, &**b), (&**b, &**a)])
        .collect();
    let checked = scorer.check_pairs(&both_ways)?;
    let mut found: Vec<Disagreement> = Vec::new();
    for ((ours, other), ways) in rivals.iter().zip(checked.chunks(2)) {
        let cite = |sentence: &Quotable<'_>| {
            Citation::new(request.hits, sentence.hit, sentence.range.clone())
        };
        let is_new = found.last().is_none_or(|last| last.cited != cite(ours));
        if is_new && conflict(ways) {
            found.push(Disagreement {
                cited: cite(ours),
                other: cite(other),
            });
        }
    }
    Ok(found)
}

/// Sentences about different things contradict each other only in appearance, so both must speak
/// of the same words of the question, and of most of it.
fn on_the_same_point(asked: &[String], a: &Quotable<'_>, b: &Quotable<'_>) -> bool {
    let (a_label, b_label) = (
        topic_terms(&label(a.passage)),
        topic_terms(&label(b.passage)),
    );
    let coverage = |term: &String| {
        (
            a.holds(term) || a_label.contains(term),
            b.holds(term) || b_label.contains(term),
        )
    };
    let in_both = asked
        .iter()
        .filter(|term| coverage(term) == (true, true))
        .count();
    let only_ours = asked.iter().any(|term| coverage(term) == (true, false));
    let shared = a.terms.iter().filter(|term| b.holds(term)).count();
    !only_ours
        && in_both > 0
        && 2 * in_both >= asked.len()
        && 2 * shared >= a.terms.len().min(b.terms.len())
}

/// Whether each passage has every word of the question that the other sentence has.
fn same_subject(asked: &[String], a: &Quotable<'_>, b: &Quotable<'_>) -> bool {
    let within = |a: &Quotable<'_>, b: &Quotable<'_>| {
        asked
            .iter()
            .all(|term| !a.holds(term) || b.passage_terms.contains(term))
    };
    // "Ceres is 940 km across" and "Vesta is 525 km across" answer two halves of one question.
    let apart = |a: &Quotable<'_>, b: &Quotable<'_>| {
        asked.iter().any(|term| a.holds(term) && !b.holds(term))
    };
    within(a, b) && within(b, a) && !(apart(a, b) && apart(b, a))
}

/// Each of two sentences was checked against the other. One check must find a contradiction, and a
/// model, which is quick to see one, must be sure of it one way and lean to it the other.
fn conflict(ways: &[Support]) -> bool {
    let sentences = || ways.iter().flat_map(|way| &way.sentences);
    let opposed = |way: &Support, limit: f64| {
        way.sentences
            .iter()
            .any(|sentence| sentence.signals.contradiction.is_none_or(|p| p > limit))
    };
    sentences().any(|sentence| sentence.verdict == Verdict::Contradicted)
        && !ways.iter().any(Support::is_supported)
        && ways.iter().all(|way| opposed(way, 0.5))
        && ways.iter().any(|way| opposed(way, 0.9))
}
