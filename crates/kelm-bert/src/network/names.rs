//! Where each family keeps each part, under transformers' names.

use std::fmt;

use super::{Activation, Config, Family, Tables};

/// Tensor names with their shapes.
pub type Shapes = Vec<(String, Vec<usize>)>;

/// What a linear layer does, which decides how precisely it has to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of a layer's four products, where nearly all the time goes.
    Encoder,
    /// The product that scores the whole vocabulary.
    Vocabulary,
    /// A head's small product.
    Head,
}

/// Names a linear layer, or several that read the same input and run as one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinearSpec {
    /// The weight and the bias of each part.
    pub parts: Vec<(String, String)>,
    /// The outputs of one part.
    pub outputs: usize,
    /// The inputs.
    pub inputs: usize,
    /// What it does.
    pub role: Role,
}

impl LinearSpec {
    /// The layers whose tensors are `name.weight` and `name.bias`, for each of `names`.
    pub fn new(names: &[impl AsRef<str>], [outputs, inputs]: [usize; 2], role: Role) -> Self {
        let names = names.iter().map(AsRef::as_ref);
        Self {
            parts: names
                .map(|name| (format!("{name}.weight"), format!("{name}.bias")))
                .collect(),
            outputs,
            inputs,
            role,
        }
    }

    fn shapes(self) -> impl Iterator<Item = (String, Vec<usize>)> {
        self.parts.into_iter().flat_map(move |(weight, bias)| {
            [
                (weight, vec![self.outputs, self.inputs]),
                (bias, vec![self.outputs]),
            ]
        })
    }
}

fn norm_shapes(name: &str, config: &Config) -> [(String, Vec<usize>); 2] {
    ["weight", "bias"].map(|part| (format!("{name}.{part}"), vec![config.hidden]))
}

pub(super) fn tables(config: &Config) -> Tables<(String, [usize; 2])> {
    let table = |kind: &str, rows| {
        let name = format!(
            "{}.embeddings.{kind}_embeddings.weight",
            config.family.prefix()
        );
        (name, [rows, config.hidden])
    };
    Tables {
        words: table("word", config.vocabulary),
        positions: table("position", config.positions),
        segments: (config.segments > 0).then(|| table("token_type", config.segments)),
    }
}

pub(super) fn embedding_norm(config: &Config) -> String {
    format!("{}.embeddings.LayerNorm", config.family.prefix())
}

pub(super) struct LayerSpec {
    pub qkv: LinearSpec,
    pub mix: LinearSpec,
    pub attention_norm: String,
    pub up: LinearSpec,
    pub down: LinearSpec,
    pub output_norm: String,
}

pub(super) fn layer(config: &Config, index: usize) -> LayerSpec {
    let (stack, parts) = match config.family {
        Family::DistilBert => (
            "transformer",
            [
                "attention.q_lin",
                "attention.k_lin",
                "attention.v_lin",
                "attention.out_lin",
                "sa_layer_norm",
                "ffn.lin1",
                "ffn.lin2",
                "output_layer_norm",
            ],
        ),
        _ => (
            "encoder",
            [
                "attention.self.query",
                "attention.self.key",
                "attention.self.value",
                "attention.output.dense",
                "attention.output.LayerNorm",
                "intermediate.dense",
                "output.dense",
                "output.LayerNorm",
            ],
        ),
    };
    let prefix = config.family.prefix();
    let [
        query,
        key,
        value,
        mix,
        attention_norm,
        up,
        down,
        output_norm,
    ] = parts.map(|part| format!("{prefix}.{stack}.layer.{index}.{part}"));
    let (hidden, wide) = (config.hidden, config.intermediate);
    LayerSpec {
        qkv: LinearSpec::new(&[query, key, value], [hidden, hidden], Role::Encoder),
        mix: LinearSpec::new(&[mix], [hidden, hidden], Role::Encoder),
        attention_norm,
        up: LinearSpec::new(&[up], [wide, hidden], Role::Encoder),
        down: LinearSpec::new(&[down], [hidden, wide], Role::Encoder),
        output_norm,
    }
}

/// The encoder's tensors, from the embeddings up.
pub fn encoder_shapes(config: &Config) -> Shapes {
    let Tables {
        words,
        positions,
        segments,
    } = tables(config);
    let tables = [words, positions].into_iter().chain(segments);
    let mut shapes: Shapes = tables.map(|(name, shape)| (name, shape.to_vec())).collect();
    shapes.extend(norm_shapes(&embedding_norm(config), config));
    for layer in (0..config.layers).map(|index| layer(config, index)) {
        shapes.extend(layer.qkv.shapes().chain(layer.mix.shapes()));
        shapes.extend(norm_shapes(&layer.attention_norm, config));
        shapes.extend(layer.up.shapes().chain(layer.down.shapes()));
        shapes.extend(norm_shapes(&layer.output_norm, config));
    }
    shapes
}

/// The tasks that a checkpoint may have a head for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeadKind {
    /// Scores each piece of the vocabulary for a row.
    MaskedWord,
    /// From a pair's first row, scores "follows" and then "does not follow". BERT only.
    NextSentence,
    /// From a sequence's first row, scores each of [`Config::labels`].
    Classes,
    /// Scores a row as the start and as the end of an answer.
    Spans,
}

/// Every head is some of these steps, in this order.
pub(super) struct HeadSpec {
    pub input_dropout: f64,
    pub dense: Option<(LinearSpec, Activation)>,
    pub norm: Option<String>,
    pub dropout: f64,
    pub output: LinearSpec,
}

impl HeadKind {
    /// Every kind.
    pub const ALL: [Self; 4] = [
        Self::MaskedWord,
        Self::NextSentence,
        Self::Classes,
        Self::Spans,
    ];

    /// The tensors that this head reads, shared ones (the pooler, a tied word table) included.
    /// Empty if the family has no such head.
    pub fn shapes(self, config: &Config) -> Shapes {
        let Some(spec) = self.spec(config) else {
            return Shapes::new();
        };
        let dense = spec.dense.into_iter().flat_map(|(dense, _)| dense.shapes());
        let norm = spec.norm.iter().flat_map(|name| norm_shapes(name, config));
        dense.chain(norm).chain(spec.output.shapes()).collect()
    }

    pub(super) fn spec(self, config: &Config) -> Option<HeadSpec> {
        let linear =
            |name: &str, outputs| LinearSpec::new(&[name], [outputs, config.hidden], Role::Head);
        let bare = |name, outputs| HeadSpec {
            input_dropout: 0.0,
            dense: None,
            norm: None,
            dropout: 0.0,
            output: linear(name, outputs),
        };
        let dense = |name, activation| Some((linear(name, config.hidden), activation));
        let classes = |hidden, activation, output| HeadSpec {
            dense: dense(hidden, activation),
            dropout: config.classifier_dropout,
            ..bare(output, config.labels.len())
        };
        let words = |hidden, activation, norm: &str, output, bias: &str| {
            let mut spec = bare(output, config.vocabulary);
            spec.dense = dense(hidden, activation);
            spec.norm = Some(norm.to_owned());
            spec.output.role = Role::Vocabulary;
            spec.output.parts[0].1 = bias.to_owned();
            if config.tied_words {
                spec.output.parts[0].0 = tables(config).words.0;
            }
            spec
        };
        Some(match (self, config.family) {
            (Self::MaskedWord, Family::Bert) => words(
                "cls.predictions.transform.dense",
                config.activation,
                "cls.predictions.transform.LayerNorm",
                "cls.predictions.decoder",
                "cls.predictions.bias",
            ),
            (Self::MaskedWord, Family::Roberta) => words(
                "lm_head.dense",
                Activation::Gelu,
                "lm_head.layer_norm",
                "lm_head.decoder",
                "lm_head.bias",
            ),
            (Self::MaskedWord, Family::DistilBert) => words(
                "vocab_transform",
                config.activation,
                "vocab_layer_norm",
                "vocab_projector",
                "vocab_projector.bias",
            ),
            (Self::NextSentence, Family::Bert) => HeadSpec {
                dense: dense("bert.pooler.dense", Activation::Tanh),
                ..bare("cls.seq_relationship", 2)
            },
            (Self::NextSentence, _) => return None,
            (Self::Classes, Family::Bert) => {
                classes("bert.pooler.dense", Activation::Tanh, "classifier")
            }
            (Self::Classes, Family::Roberta) => HeadSpec {
                input_dropout: config.classifier_dropout,
                ..classes("classifier.dense", Activation::Tanh, "classifier.out_proj")
            },
            (Self::Classes, Family::DistilBert) => {
                classes("pre_classifier", Activation::Relu, "classifier")
            }
            (Self::Spans, _) => bare("qa_outputs", 2),
        })
    }
}

impl fmt::Display for HeadKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MaskedWord => "masked-word",
            Self::NextSentence => "next-sentence",
            Self::Classes => "classification",
            Self::Spans => "answer-span",
        })
    }
}
