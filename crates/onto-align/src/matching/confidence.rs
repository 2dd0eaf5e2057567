//! From the evidence for a pair to a confidence, and to a reason in words.

use super::Knowledge;
use super::evidence::Evidence;
use super::links::Link;
use crate::classifier::logistic;
use crate::{Justification, Kind, Scope};

/// No near miss is more confident than this, whatever else speaks for it.
const NEAR_MISS: f32 = 0.15;

impl Evidence {
    pub(super) fn is_near_miss(&self) -> bool {
        // Opposite classes often share a loose synonym, but not each other's label.
        let shares_a_label = self.equality > 0.0 && self.names.contains(&0);
        let differs = self.overlap.opposites.is_some()
            || self.overlap.adds_a_selector
            || (self.labels.opposites.is_some() && !shares_a_label);
        differs && !matches!(self.link, Some(Link::SameIri | Link::Reference))
    }
}

impl Knowledge<'_> {
    /// The log odds of a pair, before its rivals are considered. The weights are those of one logistic
    /// regression over the tuning halves of all tracks in docs/measurements.md.
    pub(super) fn merit(&self, evidence: &Evidence) -> f32 {
        let Evidence {
            overlap,
            labels,
            agreement,
            ..
        } = evidence;
        let [source, target] = self.lexicon.ontologies;
        let names = self.names(evidence);
        let mut own = -7.7
            + 1.5 * evidence.trust
            + 0.3 * overlap.explained
            + 2.0 * overlap.covered[0].min(overlap.covered[1])
            + 1.6 * labels.shared
            + 1.8 * evidence.meaning.max(overlap.shared)
            - 0.4 * overlap.left_over.min(3.0)
            + 1.9 * agreement.above
            + 1.3 * agreement.below
            - 2.6 * f32::from(agreement.is_crossed);
        if evidence.equality == 0.0 {
            // Among more entities, more are alike by chance, and so are single words.
            let size = (source.len().min(target.len()).clamp(100, 3000) as f32).log10() - 3.0;
            own -= 0.4 * size + f32::from(names.iter().all(|name| name.words.len() == 1));
        }
        own += 0.05 * f32::from(evidence.is_verbatim);
        if source[evidence.pair.0].kind == Kind::Class {
            own += 1.2 * evidence.equality;
        } else {
            // `name` recurs with other domains, and `author of` is the inverse of `has author`.
            let [domain, range] = agreement.ends.map(|end| end.unwrap_or(0.75));
            let [first, second] =
                names.map(|name| name.text.ends_with(" of") || name.text.ends_with(" by"));
            own += 1.1 * domain + 0.2 * range - 1.0 - f32::from(first != second);
        }
        if let Some(verdict) = evidence.verdict {
            own += 0.15 * (verdict / (1.0 - verdict)).ln().clamp(-5.0, 5.0);
        }
        // Identifiers and background ontologies speak where the names are silent.
        let floor = match evidence.link {
            None => return own,
            Some(Link::SameIri) => 6.0,
            Some(Link::Reference) => 2.0,
            Some(Link::Background(_)) => 0.5,
            Some(Link::SharedReference(_)) => -0.5,
        };
        (own + 1.0).max(floor + 0.1 * own)
    }

    pub(super) fn confidence(&self, evidence: &Evidence) -> f32 {
        let weight = if evidence.equality > 0.0 { 0.4 } else { 1.0 };
        let confidence = logistic(self.merit(evidence) + weight * evidence.lead.clamp(-3.0, 3.0));
        if evidence.is_near_miss() {
            confidence * NEAR_MISS
        } else {
            confidence
        }
    }

    pub(super) fn explain(&self, evidence: &Evidence) -> (Justification, String) {
        let entities = [
            &self.lexicon.ontologies[0][evidence.pair.0],
            &self.lexicon.ontologies[1][evidence.pair.1],
        ];
        let phrases = self.names(evidence);
        let [first, second] = [0, 1].map(|side| {
            let name = &entities[side].names[phrases[side].name];
            format!(
                "{} \"{}\"",
                if name.scope <= Scope::Iri {
                    "label"
                } else {
                    "synonym"
                },
                name.text
            )
        });
        let mut reasons = Vec::new();
        reasons.extend(evidence.link.as_ref().map(|link| match link {
            Link::SameIri => "same IRI".to_owned(),
            Link::Reference => "one is a cross-reference of the other".to_owned(),
            Link::SharedReference(reference) => format!("both refer to {reference}"),
            Link::Background(name) => format!("{name} has one class for both"),
        }));
        reasons.push(match evidence.equality {
            1.0 if evidence.names == [0, 0] => "same label".to_owned(),
            0.0 => format!(
                "{first} and {second} agree to {:.0}%",
                100.0 * evidence.overlap.explained
            ),
            _ => format!("{first} has the words of {second}"),
        });
        if evidence.equality == 0.0 {
            let swapped = phrases[0]
                .words
                .iter()
                .filter(|word| !phrases[1].words.contains(word))
                .filter_map(|&a| {
                    let b = phrases[1].words.iter().find(|&&b| {
                        !phrases[0].words.contains(&b) && self.likeness.of(a, b) >= 0.5
                    })?;
                    Some(format!(
                        "{} is like {}",
                        self.lexicon[a].spelling, self.lexicon[*b].spelling
                    ))
                });
            reasons.extend(swapped);
        }
        let agreement = evidence.agreement;
        let notes = [
            (agreement.above == 1.0, "parents are mapped"),
            (
                agreement.above > 0.0 && agreement.above < 1.0,
                "ancestors are mapped",
            ),
            (agreement.below > 0.0, "descendants are mapped"),
            (agreement.ends[0] > Some(0.0), "domains agree"),
            (agreement.ends[1] > Some(0.0), "ranges agree"),
            (agreement.is_crossed, "the hierarchies cross"),
            (evidence.is_near_miss(), "a word tells them apart"),
        ];
        reasons.extend(
            notes
                .iter()
                .filter(|note| note.0)
                .map(|note| note.1.to_owned()),
        );
        reasons.extend(
            evidence
                .verdict
                .map(|verdict| format!("the classifier gives {verdict:.2}")),
        );
        let justification = if evidence.equality > 0.0 {
            Justification::Lexical
        } else {
            Justification::Composite
        };
        (justification, reasons.join("; "))
    }
}
