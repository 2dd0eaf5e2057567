//! The Hallucination Index of Shriram, Sushmitha, Gayathri and Shahina, "Can Structured Data
//! Reduce Epistemic Uncertainty?".

use std::sync::Arc;

use kelm_lm::Embedder;
use serde::{Deserialize, Serialize};

use crate::{
    Case, Error, Evidence, Result, Score, Scorer, cosine, dot_product, euclidean_distance,
};

/// How two embeddings are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Similarity {
    /// The cosine, as a percentage. Higher is closer.
    #[default]
    Cosine,
    /// The dot product. Higher is closer.
    Dot,
    /// The Euclidean distance. Lower is closer.
    Euclidean,
}

/// The index and its two terms, in one [`Similarity`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IndexTerms {
    /// The answer against the prompt.
    pub contextual_similarity: f64,
    /// The answer against the ground truth.
    pub factual_accuracy: f64,
    /// The mean of the two. Despite its name, a closer value stands for less hallucination.
    pub hallucination_index: f64,
}

/// The terms of one answer in every form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IndexForms {
    /// By cosine, as percentages.
    pub cosine: IndexTerms,
    /// By dot product.
    pub dot: IndexTerms,
    /// By Euclidean distance.
    pub euclidean: IndexTerms,
    /// The ground truth that was used: the one of [`Case::references`] with the highest cosine.
    pub reference: usize,
}

impl IndexTerms {
    /// The index of two terms.
    pub fn new(contextual_similarity: f64, factual_accuracy: f64) -> Self {
        Self {
            contextual_similarity,
            factual_accuracy,
            hallucination_index: (contextual_similarity + factual_accuracy) / 2.0,
        }
    }
}

impl Similarity {
    /// The terms for the embeddings of an answer, its prompt and the ground truth.
    pub fn terms(self, answer: &[f32], prompt: &[f32], truth: &[f32]) -> Result<IndexTerms> {
        let compare = |other| match self {
            Self::Cosine => cosine(answer, other).map(|cosine| 100.0 * cosine),
            Self::Dot => dot_product(answer, other),
            Self::Euclidean => euclidean_distance(answer, other),
        };
        Ok(IndexTerms::new(compare(prompt)?, compare(truth)?))
    }
}

/// Compares the embedding of an answer with those of its prompt and of the ground truth.
///
/// It measures likeness, not support: repeating the question scores well. Use it to compare with
/// published figures, and [`SupportScorer`](crate::SupportScorer) to find hallucinations.
#[derive(Clone)]
pub struct HallucinationIndex {
    embedder: Arc<dyn Embedder>,
    similarity: Similarity,
}

impl HallucinationIndex {
    /// An index over `embedder`, whose vectors are used as they come. The paper's is BERT.
    pub fn new(embedder: Arc<dyn Embedder>) -> Self {
        Self {
            embedder,
            similarity: Similarity::default(),
        }
    }

    /// Sets the form that it reports as a [`Scorer`].
    #[must_use]
    pub fn with_similarity(self, similarity: Similarity) -> Self {
        Self { similarity, ..self }
    }

    /// All forms for each case, which needs its question and a reference.
    pub fn measure(&self, cases: &[Case]) -> Result<Vec<IndexForms>> {
        const METRIC: &str = "the Hallucination Index";
        if let Some(index) = cases
            .iter()
            .position(|case| case.question.trim().is_empty() || case.references.is_empty())
        {
            return Err(Error::undefined(
                METRIC,
                format!("the case at index {index} lacks a question or a reference answer"),
            ));
        }
        let texts = cases.iter().flat_map(|case| {
            [&case.answer, &case.question]
                .into_iter()
                .chain(&case.references)
        });
        let texts: Vec<&str> = texts.map(String::as_str).collect();
        let vectors = self.embedder.embed(&texts)?;
        if vectors.nrows() != texts.len() {
            return Err(Error::LengthMismatch {
                metric: METRIC,
                left: texts.len(),
                right: vectors.nrows(),
            });
        }
        let mut rows = vectors.outer_iter().map(|row| row.to_vec());
        let measure = |case: &Case| {
            let rows: Vec<Vec<f32>> = rows.by_ref().take(2 + case.references.len()).collect();
            let (answer, prompt, truths) = (&rows[0], &rows[1], &rows[2..]);
            let cosines = truths
                .iter()
                .map(|truth| cosine(answer, truth))
                .collect::<Result<Vec<_>>>()?;
            let reference = (0..truths.len())
                .rev()
                .max_by(|&a, &b| cosines[a].total_cmp(&cosines[b]))
                .unwrap_or(0);
            let terms =
                |similarity: Similarity| similarity.terms(answer, prompt, &truths[reference]);
            Ok(IndexForms {
                cosine: terms(Similarity::Cosine)?,
                dot: terms(Similarity::Dot)?,
                euclidean: terms(Similarity::Euclidean)?,
                reference,
            })
        };
        cases.iter().map(measure).collect()
    }
}

impl Scorer for HallucinationIndex {
    fn name(&self) -> &str {
        match self.similarity {
            Similarity::Cosine => "Hallucination Index (cosine)",
            Similarity::Dot => "Hallucination Index (dot product)",
            Similarity::Euclidean => "Hallucination Index (Euclidean distance)",
        }
    }

    fn score(&self, cases: &[Case]) -> Result<Vec<Score>> {
        let score = |forms: IndexForms| {
            let terms = match self.similarity {
                Similarity::Cosine => forms.cosine,
                Similarity::Dot => forms.dot,
                Similarity::Euclidean => forms.euclidean,
            };
            Score::new(terms.hallucination_index)
                .with_evidence(Evidence::Reference(forms.reference))
        };
        Ok(self.measure(cases)?.into_iter().map(score).collect())
    }
}
