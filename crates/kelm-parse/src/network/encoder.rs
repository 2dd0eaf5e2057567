//! Turns tokens into vectors that know their context, a bounded stretch at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::dense::Dense;
use super::embedding::{Embedding, EmbeddingCache};
use super::maxout::Maxout;
use super::simd::{Cpu, Floats, ROW_STEP};
use super::window::{TILE, Window, WindowScratch};
use super::{HIDDEN, Hidden, Row, WIDTH};
use crate::features::Features;
use crate::pool::Pool;
use crate::stored::{Checked, Layers};
use crate::tokenizer::Tokenized;

/// Layers that look at neighbours, and so the tokens of context on each side of a token.
const DEPTH: usize = 4;

/// spaCy pads a document with four zero rows at each end and runs them like tokens. Only the
/// inner two can carry anything from the text back to it; the third acts as a constant.
const PADDING: usize = 2;

/// Documents are cut every so many tokens. The cuts depend on nothing else, so neither does the
/// rounding.
pub const SEGMENT_TOKENS: usize = 440;

/// Rows that go through the layers together. They fit the second-level cache beside the weights.
const CHUNK_ROWS: usize = SEGMENT_TOKENS + 2 * DEPTH;

/// With fewer chunks than this, other threads are not worth waking.
const PARALLEL_CHUNKS: usize = 8;

/// Some consecutive tokens of one document.
#[derive(Clone)]
pub struct Segment {
    pub doc: usize,
    pub tokens: Range<usize>,
    /// The tokens that these depend on.
    context: Range<usize>,
    /// Zero rows before the context.
    lead: usize,
    /// Rows in all, in whole tiles.
    rows: usize,
}

impl Segment {
    fn new(doc: usize, start: usize, doc_len: usize) -> Self {
        let end = doc_len.min(start + SEGMENT_TOKENS);
        let context = start.saturating_sub(DEPTH)..doc_len.min(end + DEPTH);
        let lead = if start == 0 { PADDING } else { 0 };
        let trail = PADDING.min(end + DEPTH - context.end);
        let rows = (lead + context.len() + trail).next_multiple_of(TILE);
        Self {
            doc,
            tokens: start..end,
            context,
            lead,
            rows,
        }
    }
}

/// What the encoder makes of a segment.
pub struct Encoded {
    pub segment: Segment,
    /// Each token's input to the scorer.
    pub hidden: Vec<Hidden>,
    /// Each token's best class, if the encoder has a classifier.
    pub classes: Vec<u8>,
}

/// The network that spaCy calls tok2vec, with the linear layers that read it.
pub struct Encoder<const K: usize> {
    embedding: Embedding<K>,
    windows: Vec<Window>,
    /// The third padding row after the first layer.
    edge: Row,
    projection: Dense<WIDTH>,
    classifier: Option<(Dense<WIDTH>, usize)>,
    scratch: Pool<Scratch>,
}

#[derive(Default)]
struct Scratch {
    cache: EmbeddingCache,
    window: WindowScratch,
    rows: Floats,
    outputs: Floats,
}

/// A `linear` or `softmax` node that reads the encoder's rows.
pub struct Linear {
    layer: Dense<WIDTH>,
    outputs: usize,
}

impl Linear {
    pub fn read(
        cpu: Cpu,
        layers: &Layers,
        node: &str,
        nth: usize,
        outputs: usize,
    ) -> Checked<Self> {
        let weights = layers.tensor(node, nth, "W", &[outputs, WIDTH])?;
        let bias = layers.tensor(node, nth, "b", &[outputs])?;
        let layer = Dense::new(cpu, outputs, |i| (&weights.as_chunks().0[i], bias[i]));
        Ok(Self { layer, outputs })
    }

    /// The layer of a parser or entity recogniser that feeds its scorer.
    pub fn projection(cpu: Cpu, layers: &Layers) -> Checked<Self> {
        Self::read(cpu, layers, "linear", 1, HIDDEN)
    }
}

impl<const K: usize> Encoder<K> {
    pub fn read(
        cpu: Cpu,
        layers: &Layers,
        projection: Linear,
        classifier: Option<Linear>,
    ) -> Checked<Self> {
        let window = |nth| Ok(Window::new(cpu, Maxout::read(layers, nth)?));
        let windows: Vec<_> = (1..=DEPTH).map(window).collect::<Checked<_>>()?;
        Ok(Self {
            embedding: Embedding::read(cpu, layers)?,
            edge: windows[0].of_zeros(),
            windows,
            projection: projection.layer,
            classifier: classifier.map(|linear| (linear.layer, linear.outputs)),
            scratch: Pool::default(),
        })
    }

    /// Hands every segment of `docs` to `take`, in order. With much to do, other threads encode
    /// the next segments meanwhile.
    pub fn stream(
        &self,
        features: &Features,
        docs: &[Tokenized],
        mut take: impl FnMut(Encoded) + Send,
    ) {
        let chunks = plan(docs);
        let encode = |chunk: &Vec<Segment>| {
            self.scratch
                .with(|scratch| self.encode(features, docs, chunk, scratch))
        };
        if chunks.len() < PARALLEL_CHUNKS || rayon::current_num_threads() == 1 {
            return chunks.iter().flat_map(encode).for_each(take);
        }
        let mut ready = Vec::new();
        for wave in chunks.chunks(PARALLEL_CHUNKS * rayon::current_num_threads()) {
            (_, ready) = rayon::join(
                || ready.into_iter().flatten().for_each(&mut take),
                || {
                    wave.par_iter()
                        .with_max_len(1)
                        .map(encode)
                        .collect::<Vec<_>>()
                },
            );
        }
        ready.into_iter().flatten().for_each(take);
    }

    fn encode(
        &self,
        features: &Features,
        docs: &[Tokenized],
        chunk: &[Segment],
        scratch: &mut Scratch,
    ) -> Vec<Encoded> {
        // An edge row stands before and after each segment's rows.
        let mut edges = vec![0];
        let mut tiles = Vec::new();
        let mut count = 1;
        for segment in chunk {
            tiles.extend((count..count + segment.rows).step_by(TILE));
            edges.push(count + segment.rows);
            count += segment.rows + 1;
        }
        let rows = scratch
            .rows
            .scratch_rows::<WIDTH>(count.next_multiple_of(ROW_STEP));
        rows.fill([0.0; WIDTH]);
        let words = chunk.iter().zip(&edges).flat_map(|(segment, edge)| {
            let words = segment
                .context
                .clone()
                .map(|token| docs[segment.doc].spelling(token));
            (edge + 1 + segment.lead..).zip(words)
        });
        self.embedding
            .apply(features, words, rows, &mut scratch.cache);
        for window in &self.windows {
            window.apply(rows, &tiles, &mut scratch.window);
            edges.iter().for_each(|&edge| rows[edge] = self.edge);
        }

        let own_rows = |segment: &Segment, edge: usize| {
            let first = edge + 1 + segment.lead + segment.tokens.start - segment.context.start;
            first..first + segment.tokens.len()
        };
        let stride = self.projection.stride();
        let outputs = scratch.outputs.scratch(rows.len() * stride);
        self.projection.apply(rows, outputs);
        let mut encoded: Vec<_> = chunk
            .iter()
            .zip(&edges)
            .map(|(segment, &edge)| Encoded {
                segment: segment.clone(),
                hidden: own_rows(segment, edge)
                    .map(|row| outputs[row * stride..].as_chunks().0[0])
                    .collect(),
                classes: Vec::new(),
            })
            .collect();
        if let Some((classifier, classes)) = &self.classifier {
            let stride = classifier.stride();
            let scores = scratch.outputs.scratch(rows.len() * stride);
            classifier.apply(rows, scores);
            for (encoded, &edge) in encoded.iter_mut().zip(&edges) {
                let rows = own_rows(&encoded.segment, edge);
                encoded.classes = rows
                    .map(|row| first_best(&scores[row * stride..][..*classes]))
                    .collect();
            }
        }
        encoded
    }
}

/// Cuts documents into segments, and groups short ones so that they share a pass over the weights.
fn plan(docs: &[Tokenized]) -> Vec<Vec<Segment>> {
    let mut chunks: Vec<Vec<Segment>> = Vec::new();
    let mut rows = 0;
    for (index, doc) in docs.iter().enumerate() {
        for start in (0..doc.words.len()).step_by(SEGMENT_TOKENS) {
            let segment = Segment::new(index, start, doc.words.len());
            rows += segment.rows;
            match chunks.last_mut() {
                Some(chunk) if rows <= CHUNK_ROWS => chunk.push(segment),
                _ => {
                    rows = segment.rows;
                    chunks.push(vec![segment]);
                }
            }
        }
    }
    chunks
}

fn first_best(scores: &[f32]) -> u8 {
    let best = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    scores.iter().position(|&score| score == best).unwrap_or(0) as u8
}
