use std::ops::Range;

use super::{Activation, Batch, Config, Family, HeadKind, Kernels, Tables, Wanted, names};
use crate::{Error, Result};

struct Layer<K: Kernels> {
    qkv: K::Linear,
    mix: K::Linear,
    attention_norm: K::Norm,
    up: K::Linear,
    down: K::Linear,
    output_norm: K::Norm,
}

impl<K: Kernels> Layer<K> {
    fn load(kernels: &K, source: &K::Source, config: &Config, index: usize) -> Result<Self> {
        let spec = names::layer(config, index);
        Ok(Self {
            qkv: kernels.load_linear(source, &spec.qkv)?,
            mix: kernels.load_linear(source, &spec.mix)?,
            attention_norm: kernels.load_norm(source, &spec.attention_norm, config)?,
            up: kernels.load_linear(source, &spec.up)?,
            down: kernels.load_linear(source, &spec.down)?,
            output_norm: kernels.load_norm(source, &spec.output_norm, config)?,
        })
    }

    fn run(
        &self,
        kernels: &K,
        config: &Config,
        layout: &K::Layout,
        mut hidden: K::Rows,
        wanted: Wanted,
    ) -> Result<K::Rows> {
        let qkv = kernels.linear(&hidden, &self.qkv, Activation::Identity)?;
        let context = kernels.attend(qkv, layout, config, wanted)?;
        if wanted == Wanted::Picked {
            hidden = kernels.pick(&hidden, layout)?;
        }
        let mut mixed = kernels.linear(&context, &self.mix, Activation::Identity)?;
        drop(context);
        if config.family != Family::DistilBert {
            mixed = kernels.dropout(mixed, config.hidden_dropout)?;
        }
        hidden = kernels.norm(mixed, Some(&hidden), &self.attention_norm)?;

        let wide = kernels.linear(&hidden, &self.up, config.activation)?;
        let output = kernels.linear(&wide, &self.down, Activation::Identity)?;
        let output = kernels.dropout(output, config.hidden_dropout)?;
        kernels.norm(output, Some(&hidden), &self.output_norm)
    }
}

/// The embeddings and layers of a BERT-family model. Hidden states have a row for each piece.
pub struct Encoder<K: Kernels> {
    config: Config,
    tables: Tables<K::Table>,
    embedding_norm: K::Norm,
    layers: Vec<Layer<K>>,
}

impl<K: Kernels> Encoder<K> {
    /// Takes the encoder's parameters from `source`, in the form that `kernels` computes with.
    pub fn load(kernels: &K, source: &K::Source, config: &Config) -> Result<Self> {
        let table = |(name, shape): (String, _)| kernels.load_table(source, &name, shape);
        let tables = names::tables(config);
        Ok(Self {
            config: config.clone(),
            tables: Tables {
                words: table(tables.words)?,
                positions: table(tables.positions)?,
                segments: tables.segments.map(table).transpose()?,
            },
            embedding_norm: kernels.load_norm(source, &names::embedding_norm(config), config)?,
            layers: (0..config.layers)
                .map(|index| Layer::load(kernels, source, config, index))
                .collect::<Result<_>>()?,
        })
    }

    /// The architecture.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Checks a batch against the model and prepares it for the other methods.
    pub fn layout(&self, kernels: &K, batch: &Batch) -> Result<K::Layout> {
        batch.check(&self.config)?;
        kernels.prepare(batch, &self.config)
    }

    /// The hidden states that enter the first layer.
    pub fn embed(&self, kernels: &K, layout: &K::Layout) -> Result<K::Rows> {
        let summed = kernels.look_up(&self.tables, layout)?;
        let normed = kernels.norm(summed, None, &self.embedding_norm)?;
        kernels.dropout(normed, self.config.hidden_dropout)
    }

    /// Runs some layers over `hidden`, which has every row of the batch.
    pub fn run(
        &self,
        kernels: &K,
        layout: &K::Layout,
        mut hidden: K::Rows,
        layers: Range<usize>,
        wanted: Wanted,
    ) -> Result<K::Rows> {
        let layers = self.layers.get(layers.clone()).ok_or_else(|| {
            Error::Invalid(format!(
                "a model of {} layers has no layers {layers:?}",
                self.layers.len()
            ))
        })?;
        let Some((last, lower)) = layers.split_last() else {
            return match wanted {
                Wanted::All => Ok(hidden),
                Wanted::Picked => kernels.pick(&hidden, layout),
            };
        };
        for layer in lower {
            hidden = layer.run(kernels, &self.config, layout, hidden, Wanted::All)?;
        }
        last.run(kernels, &self.config, layout, hidden, wanted)
    }

    /// The embeddings and then every layer.
    pub fn forward(&self, kernels: &K, layout: &K::Layout, wanted: Wanted) -> Result<K::Rows> {
        let hidden = self.embed(kernels, layout)?;
        self.run(kernels, layout, hidden, 0..self.layers.len(), wanted)
    }
}

/// Turns final hidden states into the logits of one task.
pub struct Head<K: Kernels> {
    input_dropout: f64,
    dense: Option<(K::Linear, Activation)>,
    norm: Option<K::Norm>,
    dropout: f64,
    output: K::Linear,
}

impl<K: Kernels> Head<K> {
    /// Takes a head's parameters from `source`.
    pub fn load(kernels: &K, source: &K::Source, config: &Config, kind: HeadKind) -> Result<Self> {
        let spec = kind.spec(config).ok_or_else(|| Error::MissingHead {
            model: format!("family {}", config.family.prefix()),
            head: kind,
        })?;
        Ok(Self {
            input_dropout: spec.input_dropout,
            dense: match spec.dense {
                Some((dense, activation)) => {
                    Some((kernels.load_linear(source, &dense)?, activation))
                }
                None => None,
            },
            norm: spec
                .norm
                .map(|name| kernels.load_norm(source, &name, config))
                .transpose()?,
            dropout: spec.dropout,
            output: kernels.load_linear(source, &spec.output)?,
        })
    }

    /// A row of fp32 logits for each row of `hidden`.
    pub fn scores(&self, kernels: &K, hidden: K::Rows) -> Result<K::Rows> {
        let mut rows = kernels.dropout(hidden, self.input_dropout)?;
        if let Some((dense, activation)) = &self.dense {
            rows = kernels.linear(&rows, dense, *activation)?;
        }
        if let Some(norm) = &self.norm {
            rows = kernels.norm(rows, None, norm)?;
        }
        let rows = kernels.dropout(rows, self.dropout)?;
        kernels.linear(&rows, &self.output, Activation::Identity)
    }
}
