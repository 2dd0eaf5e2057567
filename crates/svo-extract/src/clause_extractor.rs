//! The default extractor.

use kelm_parse::Doc;

use crate::{
    Extractor, Spans, Triple, clause, confidence, facts, repair, stance, tree, verbless,
    whole_clause,
};

/// Reads every clause of a sentence, and the appositions and possessives of its noun phrases.
///
/// It does not use named entities, so a parser without them gives the same triples in about half
/// the time.
#[derive(Debug, Clone)]
pub struct ClauseExtractor {
    spans: Spans,
    min_confidence: f32,
}

impl Default for ClauseExtractor {
    fn default() -> Self {
        Self::for_spans(Spans::Compact)
    }
}

impl ClauseExtractor {
    /// The confidence below which triples are left out by default.
    pub const MIN_CONFIDENCE: f32 = 0.4;

    /// Several short facts a clause, as a graph wants them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cuts clauses to suit the spans that will be read.
    ///
    /// [`Spans::Compact`] gives a fact for each complement: "Piazzi | found | Ceres" and "Piazzi |
    /// found Ceres in | 1801". [`Spans::Full`] gives one for the clause, with "in 1801" as its
    /// qualifier.
    pub fn for_spans(spans: Spans) -> Self {
        Self {
            spans,
            min_confidence: Self::MIN_CONFIDENCE,
        }
    }

    /// Leaves out the triples whose confidence is lower, which also saves the work on them.
    #[must_use]
    pub fn with_min_confidence(self, min_confidence: f32) -> Self {
        Self {
            min_confidence,
            ..self
        }
    }
}

impl Extractor for ClauseExtractor {
    fn extract(&self, doc: &Doc) -> Vec<Triple> {
        let mut triples = Vec::new();
        for mut tree in tree::trees(doc) {
            repair::repair(&mut tree);
            let trust = confidence::of_sentence(&tree);
            let stances = stance::stances(&tree);
            let clauses = clause::clauses(&tree);
            let statements = clauses.iter().flat_map(|clause| match self.spans {
                Spans::Compact => facts::facts(clause, self.min_confidence / trust),
                Spans::Full => whole_clause::whole_clause(clause),
            });
            let first = triples.len();
            for mut statement in statements.chain(verbless::verbless(&tree)) {
                let stance = stances[statement.anchor.index];
                statement.confidence *= trust;
                if !stance.is_unstated
                    && let Some(triple) = statement.finish(stance, self.spans, self.min_confidence)
                    && !triples[first..]
                        .iter()
                        .any(|earlier| says_the_same(earlier, &triple))
                {
                    triples.push(triple);
                }
            }
        }
        triples
    }
}

fn says_the_same(a: &Triple, b: &Triple) -> bool {
    a.object.head == b.object.head
        && a.subject.head == b.subject.head
        && a.relation == b.relation
        && a.object.compact == b.object.compact
        && a.subject.compact == b.subject.compact
}
