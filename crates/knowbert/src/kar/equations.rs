//! The knowledge attention and recontextualisation of Peters et al. 2019, for training and inference.

use std::collections::BTreeMap;

use kelm_bert::network::Shapes;
use kelm_bert::tch::{Kind, Tensor};

use super::Block;
use super::spans::{Groups, Padded, SpanBatch};
use crate::Result;

pub(super) const HEADS: usize = 4;
const FEED_FORWARD: usize = 1024;
const PRIOR_HIDDEN: usize = 100;
const EPSILON: f64 = 1e-5;
const BERT_EPSILON: f64 = 1e-12;
/// The score of padding.
const ABSENT: f64 = -10_000.0;

/// The tensors of a block, under `prefix`: those of its linker, and those that read the result back.
pub(super) fn shapes(prefix: &str, block: &Block, hidden: usize) -> Shapes {
    let width = block.width;
    let mut linears = vec![
        ("linker.down".to_owned(), [width, hidden]),
        ("linker.pool".to_owned(), [1, width]),
        ("linker.prior_in".to_owned(), [PRIOR_HIDDEN, 2]),
        ("linker.prior_out".to_owned(), [1, PRIOR_HIDDEN]),
        ("reader.up".to_owned(), [hidden, width]),
    ];
    let mut norms = ["linker.span_norm", "linker.entity_norm", "reader.sum_norm"]
        .map(|name| (name.to_owned(), width))
        .to_vec();
    norms.push(("reader.output_norm".to_owned(), hidden));
    for layer in ["linker.spans", "reader.words"] {
        linears.extend(
            ["query", "key", "value", "mix"]
                .map(|part| (format!("{layer}.{part}"), [width, width])),
        );
        linears.extend([
            (format!("{layer}.up"), [FEED_FORWARD, width]),
            (format!("{layer}.down"), [width, FEED_FORWARD]),
        ]);
        norms.extend(["mix_norm", "output_norm"].map(|part| (format!("{layer}.{part}"), width)));
    }
    let linears = linears
        .into_iter()
        .map(|(name, shape)| (name, shape.to_vec()));
    let layers = linears.chain(norms.into_iter().map(|(name, width)| (name, vec![width])));
    let parts = layers.flat_map(|(name, shape)| {
        [
            (format!("{prefix}.{name}.bias"), vec![shape[0]]),
            (format!("{prefix}.{name}.weight"), shape),
        ]
    });
    parts
        .chain(
            ["linker.mask", "reader.null"].map(|name| (format!("{prefix}.{name}"), vec![1, width])),
        )
        .collect()
}

/// One block's equations over a set of tensors.
pub(super) struct Equations<'a> {
    pub tensors: &'a BTreeMap<String, Tensor>,
    pub prefix: &'a str,
    pub has_null: bool,
    pub dropout: &'a dyn Fn(Tensor) -> kelm_bert::Result<Tensor>,
}

/// What the linker works out.
pub(super) struct Linking {
    /// The words, projected down.
    words: Tensor,
    spans: Tensor,
    /// For each span, its candidates' vectors.
    entities: Tensor,
    /// For each span, its candidates' scores.
    pub scores: Tensor,
}

fn gather(rows: &Tensor, indices: &Tensor) -> Result<Tensor> {
    Ok(Tensor::f_embedding(rows, indices, -1, false, false)?)
}

/// Scores in which padding loses to everything.
fn masked(scores: &Tensor, present: &Tensor) -> Result<Tensor> {
    Ok(scores.f_masked_fill(&present.f_eq(0)?, ABSENT)?)
}

fn weighted(weights: &Tensor, rows: &Tensor) -> Result<Tensor> {
    Ok(weights.f_unsqueeze(1)?.f_bmm(rows)?.f_squeeze_dim(1)?)
}

impl Equations<'_> {
    fn tensor(&self, name: &str) -> Result<&Tensor> {
        let name = format!("{}.{name}", self.prefix);
        Ok(self
            .tensors
            .get(&name)
            .ok_or(kelm_bert::Error::MissingTensor { name })?)
    }

    fn parts(&self, name: &str) -> Result<(&Tensor, &Tensor)> {
        Ok((
            self.tensor(&format!("{name}.weight"))?,
            self.tensor(&format!("{name}.bias"))?,
        ))
    }

    fn linear(&self, name: &str, rows: &Tensor) -> Result<Tensor> {
        let (weight, bias) = self.parts(name)?;
        Ok(rows.f_linear(weight, Some(bias))?)
    }

    fn norm(&self, name: &str, rows: &Tensor, epsilon: f64) -> Result<Tensor> {
        let (scale, shift) = self.parts(name)?;
        Ok(rows.f_layer_norm(scale.size(), Some(scale), Some(shift), epsilon, false)?)
    }

    /// `rows` plus `update` after dropout, normalised.
    fn add(&self, norm: &str, rows: &Tensor, update: Tensor, epsilon: f64) -> Result<Tensor> {
        self.norm(norm, &rows.f_add(&(self.dropout)(update)?)?, epsilon)
    }

    /// A BERT layer in which each query attends to the keys of its own sequence.
    fn layer(
        &self,
        name: &str,
        (queries, query_groups): (&Tensor, &Groups),
        (keys, key_groups): (&Tensor, &Groups),
    ) -> Result<Tensor> {
        let part = |part: &str| format!("{name}.{part}");
        let by_head = |projection: &str, rows: &Tensor, groups: &Groups| -> Result<Tensor> {
            let grouped = gather(
                &self.linear(&part(projection), rows)?,
                &groups.padded.values,
            )?;
            Ok(grouped
                .f_unflatten(2, [HEADS as i64, -1])?
                .f_transpose(1, 2)?)
        };
        let (query, key, value) = (
            by_head("query", queries, query_groups)?,
            by_head("key", keys, key_groups)?,
            by_head("value", keys, key_groups)?,
        );
        let scores = query
            .f_matmul(&key.f_transpose(2, 3)?)?
            .f_div_scalar((query.size4()?.3 as f64).sqrt())?;
        let weights = masked(
            &scores,
            &key_groups.padded.present.f_unsqueeze(1)?.f_unsqueeze(1)?,
        )?
        .f_softmax(-1, None)?;
        let context = (self.dropout)(weights)?
            .f_matmul(&value)?
            .f_transpose(1, 2)?
            .f_flatten(2, 3)?
            .f_flatten(0, 1)?;
        let mixed = self.linear(
            &part("mix"),
            &context.f_index_select(0, &query_groups.places)?,
        )?;
        let rows = self.add(&part("mix_norm"), queries, mixed, BERT_EPSILON)?;
        let wide = self.linear(&part("up"), &rows)?.f_gelu("none")?;
        self.add(
            &part("output_norm"),
            &rows,
            self.linear(&part("down"), &wide)?,
            BERT_EPSILON,
        )
    }

    /// Pools the spans, lets them attend to each other, and scores their candidates.
    pub fn link(&self, hidden: &Tensor, batch: &SpanBatch) -> Result<Linking> {
        let words = self.linear("linker.down", &hidden.f_index_select(0, &batch.rows)?)?;
        let Padded { values, present } = &batch.pieces;
        let salience = gather(&self.linear("linker.pool", &words)?, values)?.f_squeeze_dim(2)?;
        let pooled = weighted(
            &masked(&salience, present)?.f_softmax(-1, None)?,
            &gather(&words, values)?,
        )?;
        let spans = self.norm("linker.span_norm", &pooled, EPSILON)?;
        let spans = self.layer(
            "linker.spans",
            (&spans, &batch.spans),
            (&spans, &batch.spans),
        )?;

        let table = Tensor::f_cat(&[self.tensor("linker.mask")?, &batch.vectors], 0)?;
        let entities = gather(
            &self.norm("linker.entity_norm", &table, EPSILON)?,
            &batch.candidates.values,
        )?;
        let products = entities
            .f_bmm(&spans.f_unsqueeze(2)?)?
            .f_div_scalar((spans.size2()?.1 as f64).sqrt())?;
        let both = Tensor::f_cat(&[products, batch.priors.f_unsqueeze(2)?], 2)?;
        let scores = self
            .linear(
                "linker.prior_out",
                &self.linear("linker.prior_in", &both)?.f_relu()?,
            )?
            .f_squeeze_dim(2)?;
        Ok(Linking {
            words,
            spans,
            entities,
            scores: masked(&scores, &batch.candidates.present)?,
        })
    }

    /// Adds the linked entities to the spans, lets every word attend to those, and projects back.
    pub fn read(&self, hidden: &Tensor, batch: &SpanBatch, linking: &Linking) -> Result<Tensor> {
        let entity = if self.has_null {
            let passes = linking.scores.f_ge(0)?;
            let mean = weighted(
                &masked(&linking.scores, &passes)?.f_softmax(-1, None)?,
                &linking.entities,
            )?;
            mean.f_where_self(&passes.f_any_dim(1, true)?, self.tensor("reader.null")?)?
        } else {
            weighted(
                &linking.scores.f_softmax(-1, Kind::Float)?,
                &linking.entities,
            )?
        };
        let spans = self.add("reader.sum_norm", &linking.spans, entity, EPSILON)?;
        let words = self.layer(
            "reader.words",
            (&linking.words, &batch.words),
            (&spans, &batch.spans),
        )?;
        let own = hidden.f_index_select(0, &batch.rows)?;
        let changed = self.add(
            "reader.output_norm",
            &own,
            self.linear("reader.up", &words)?,
            EPSILON,
        )?;
        Ok(hidden.f_index_copy(0, &batch.rows, &changed)?)
    }
}
