//! What is known about one pair.

use super::Knowledge;
use super::candidates::MOST_NAMES;
use super::lexicon::Phrase;
use super::links::{Link, Pair};
use super::overlap::Overlap;
use super::structure::Agreement;

#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    pub pair: Pair,
    /// The two names that agree best, as places among the entities' phrases.
    pub names: [usize; 2],
    /// The product of their trust.
    pub trust: f32,
    /// 1 if they are the same, a little less in another order or language, and else 0.
    pub equality: f32,
    /// They are also spelled alike, which tells "chromosome X" from "chromosome 10".
    pub is_verbatim: bool,
    pub overlap: Overlap,
    /// That of the two labels.
    pub labels: Overlap,
    /// The cosine of the names' vectors.
    pub meaning: f32,
    pub link: Option<Link>,
    pub agreement: Agreement,
    /// The classifier's probability that the two are synonyms.
    pub verdict: Option<f32>,
    /// By how much its log odds lead those of the best other pair of either entity.
    pub lead: f32,
    /// From 0 to 1.
    pub confidence: f32,
}

impl Knowledge<'_> {
    pub(crate) fn names(&self, evidence: &Evidence) -> [&Phrase; 2] {
        let (source, target) = evidence.pair;
        [
            &self.lexicon.of(0, source)[evidence.names[0]],
            &self.lexicon.of(1, target)[evidence.names[1]],
        ]
    }

    /// Compares the names of two entities, unless one has none.
    pub(crate) fn compare(&self, pair @ (source, target): Pair) -> Option<Evidence> {
        let (own, other) = (self.lexicon.of(0, source), self.lexicon.of(1, target));
        let contexts = [
            &self.contexts[0][source.index()][..],
            &self.contexts[1][target.index()],
        ];
        let labels = self.overlap([own.first()?, other.first()?], contexts);
        let language = |side: usize, id, name: &Phrase| {
            let tag = self.lexicon.ontologies[side][id].names[name.name]
                .language
                .as_deref();
            tag.and_then(|tag: &str| tag.split('-').next())
        };
        let mut best = (f32::MIN, [0, 0], 0.0, labels);
        for (i, a) in own.iter().enumerate().take(MOST_NAMES * MOST_NAMES) {
            for (j, b) in other.iter().enumerate().take(MOST_NAMES * MOST_NAMES) {
                let trust = a.trust * b.trust;
                let equality = if a.letters != b.letters && a.bag != b.bag {
                    0.0
                } else {
                    let is_foreign = language(0, source, a)
                        .zip(language(1, target, b))
                        .is_some_and(|(x, y)| x != y);
                    if a.letters == b.letters && !is_foreign {
                        1.0
                    } else {
                        0.9
                    }
                };
                let is_comparable =
                    a.is_main_language && b.is_main_language && i.max(j) < MOST_NAMES;
                let overlap = match (i, j) {
                    _ if equality > 0.0 => Overlap::WHOLE,
                    (0, 0) => labels,
                    _ if is_comparable && trust > best.0 => self.overlap([a, b], contexts),
                    _ => continue,
                };
                let likeness = (overlap.shared + overlap.explained) / 2.0
                    - if overlap.opposites.is_some() {
                        0.2
                    } else {
                        0.0
                    };
                let merit = trust * (likeness + 0.1 * equality);
                if merit > best.0 {
                    best = (merit, [i, j], equality, overlap);
                }
            }
        }
        let (_, names, equality, overlap) = best;
        let phrases = [&own[names[0]], &other[names[1]]];
        let composed = self.compose(phrases.into_iter().map(Some));
        Some(Evidence {
            pair,
            names,
            trust: phrases[0].trust * phrases[1].trust,
            equality,
            is_verbatim: phrases[0].text == phrases[1].text,
            overlap,
            labels,
            meaning: if equality > 0.0 {
                1.0
            } else {
                composed.map_or(0.0, |rows| rows.row(0).dot(&rows.row(1)))
            },
            link: None,
            agreement: Agreement::default(),
            verdict: None,
            lead: 0.0,
            confidence: 0.0,
        })
    }
}
