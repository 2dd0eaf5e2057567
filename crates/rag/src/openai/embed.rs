//! Vectors from an embedding model on a server.

use kelm_lm::ndarray::Array2;
use kelm_lm::{Embedder, Model};
use serde::Deserialize;
use serde_json::json;

use super::Endpoint;
use crate::Result;
use crate::generate::estimate_tokens;

/// Texts in one request; far below OpenAI's limits of 2,048 texts and 300,000 tokens.
const BATCH: usize = 64;
const MAX_REPLY_BYTES: u64 = 256 << 20;

/// An [`Embedder`] that needs no libtorch. Every text that it embeds goes to the endpoint.
#[derive(Clone, Debug)]
pub struct RemoteEmbedder {
    endpoint: Endpoint,
    model: String,
    identity: String,
    window: usize,
}

#[derive(Deserialize)]
struct Embeddings {
    data: Vec<Embedding>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl RemoteEmbedder {
    /// The model that `endpoint` knows by the name `model`. The name is its identity for an index.
    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        let model = model.into();
        Self {
            endpoint,
            identity: format!("remote:{model}"),
            model,
            window: 512,
        }
    }

    /// Sets how many tokens the model reads, by default 512. A longer text is embedded in parts,
    /// whose vectors are averaged, since a server would refuse or cut it.
    #[must_use]
    pub fn with_window(self, window: usize) -> Self {
        let window = window.max(8);
        Self {
            identity: format!("remote:{}:{window}", self.model),
            window,
            ..self
        }
    }

    fn split<'a>(&self, text: &'a str, parts: &mut Vec<&'a str>) {
        if estimate_tokens(text) + self.special_pieces() <= self.window {
            // OpenAI refuses an empty text.
            return parts.push(if text.is_empty() { " " } else { text });
        }
        let middle = text.floor_char_boundary(text.len() / 2);
        let at = text[..middle]
            .rfind(' ')
            .filter(|&space| space > middle / 2)
            .unwrap_or(middle);
        self.split(&text[..at], parts);
        self.split(&text[at..], parts);
    }

    fn request(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let body = json!({"model": self.model, "input": texts, "encoding_format": "float"});
        let reply = self
            .endpoint
            .post("embeddings", &body)?
            .map_err(|refusal| self.endpoint.refused(&refusal))?;
        let mut reply: Embeddings = reply
            .into_with_config()
            .limit(MAX_REPLY_BYTES)
            .read_json()
            .map_err(|cause| self.endpoint.unreachable(cause))?;
        reply.data.sort_by_key(|row| row.index);
        if reply.data.len() != texts.len() {
            return Err(self.endpoint.failure(
                None,
                &format!(
                    "it returned {} vectors for {} texts",
                    reply.data.len(),
                    texts.len()
                ),
            ));
        }
        Ok(reply.data.into_iter().map(|row| row.embedding).collect())
    }

    fn vectors(&self, texts: &[&str]) -> Result<Array2<f32>> {
        let (mut parts, mut owners) = (Vec::new(), Vec::new());
        for (row, text) in texts.iter().enumerate() {
            self.split(text, &mut parts);
            owners.resize(parts.len(), row);
        }
        let mut vectors = Array2::zeros((0, 0));
        for (batch, owners) in parts.chunks(BATCH).zip(owners.chunks(BATCH)) {
            for ((vector, part), &row) in self.request(batch)?.iter().zip(batch).zip(owners) {
                if vectors.is_empty() {
                    vectors = Array2::zeros((texts.len(), vector.len()));
                }
                if vector.is_empty()
                    || vector.len() != vectors.ncols()
                    || !vector.iter().all(|value| value.is_finite())
                {
                    return Err(self.endpoint.failure(None, "its vectors are empty, not finite or of different lengths; check that the model is an embedding model"));
                }
                let share = part.len() as f32 / texts[row].len().max(1) as f32;
                vectors
                    .row_mut(row)
                    .iter_mut()
                    .zip(vector)
                    .for_each(|(sum, value)| *sum += share * value);
            }
        }
        Ok(vectors)
    }
}

impl Model for RemoteEmbedder {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn window(&self) -> usize {
        self.window
    }

    /// An estimate, as the tokenizer stays on the server.
    fn count_pieces(&self, text: &str) -> kelm_lm::Result<usize> {
        Ok(estimate_tokens(text))
    }
}

impl Embedder for RemoteEmbedder {
    fn embed(&self, texts: &[&str]) -> kelm_lm::Result<Array2<f32>> {
        self.vectors(texts).map_err(kelm_lm::Error::model)
    }
}
