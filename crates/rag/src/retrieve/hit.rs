use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::{Passage, Query};

/// A passage that a retriever found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hit {
    /// The passage, with its document, byte range and facts.
    pub passage: Arc<Passage>,
    /// Higher is better. Scores compare only within one query and one retriever.
    pub score: f32,
    /// Where the score comes from.
    pub explanation: Explanation,
}

/// A score and its parts. `Display` prints the tree, indented by any width that is given.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Explanation {
    /// What was measured: a method, a matched word or a step through the graph.
    pub what: String,
    /// Its value.
    pub value: f32,
    /// What went into it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Explanation>,
}

impl Hit {
    /// A hit whose score is the explanation's value.
    pub fn new(passage: impl Into<Arc<Passage>>, explanation: Explanation) -> Self {
        Self {
            passage: passage.into(),
            score: explanation.value,
            explanation,
        }
    }
}

impl Explanation {
    /// A value without parts.
    pub fn new(what: impl Into<String>, value: f32) -> Self {
        Self {
            what: what.into(),
            value,
            parts: Vec::new(),
        }
    }

    /// Sets the parts.
    #[must_use]
    pub fn with_parts(self, parts: Vec<Self>) -> Self {
        Self { parts, ..self }
    }

    /// The sum of `parts`.
    pub fn sum(what: impl Into<String>, parts: Vec<Self>) -> Self {
        Self::new(what, parts.iter().map(|part| part.value).sum()).with_parts(parts)
    }

    /// This score as it counts in a larger one.
    pub(crate) fn scaled_to(self, value: f32) -> Self {
        Self::new("scaled from", value).with_parts(vec![self])
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        // The words may come from a document, and a terminal would obey its control characters.
        let what = self.what.replace(char::is_control, " ");
        writeln!(f, "{:indent$}{:.3} {what}", "", self.value)?;
        self.parts
            .iter()
            .try_for_each(|part| part.write(f, indent + 2))
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, f.width().unwrap_or_default())
    }
}

/// Orders hits, best first, and keeps those that `query` asks for.
pub(crate) fn best(mut hits: Vec<Hit>, query: &Query) -> Vec<Hit> {
    hits.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then_with(|| a.passage.key().cmp(&b.passage.key()))
    });
    if query.one_per_document {
        let mut seen = HashSet::new();
        hits.retain(|hit| seen.insert(hit.passage.doc.clone()));
    }
    hits.truncate(query.top);
    hits
}

/// Scores scaled to 1 for the best hit and 0 for a passage that was not found, where `asked` hits
/// were asked for.
pub(crate) fn relative_scores(hits: &[Hit], asked: usize) -> Vec<f32> {
    let (Some(first), Some(last)) = (hits.first(), hits.last()) else {
        return Vec::new();
    };
    // A full list says that the missing passages score about as its last does; a short one, nothing.
    let floor = if hits.len() >= asked {
        last.score
    } else {
        last.score.min(0.0)
    };
    let spread = first.score - floor;
    hits.iter()
        .map(|hit| {
            if spread > 0.0 {
                (hit.score - floor) / spread
            } else {
                1.0
            }
        })
        .collect()
}
