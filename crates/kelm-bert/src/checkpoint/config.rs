use std::collections::BTreeMap;
use std::path::Path;

use kelm_io::ModelFiles;
use serde::Deserialize;
use serde_json::Value;

use super::read_json;
use crate::{Error, Result};

const MAX_LAYERS: usize = 1024;
const MAX_LABELS: usize = 1 << 22;

/// The encoders that run here. They differ in tensor names, positions, segments and heads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// BERT, and models of its shape such as MiniLM.
    Bert,
    /// RoBERTa, XLM-RoBERTa and CamemBERT.
    Roberta,
    /// DistilBERT.
    DistilBert,
}

impl Family {
    /// What transformers puts before the names of the encoder's tensors.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Bert => "bert",
            Self::Roberta => "roberta",
            Self::DistilBert => "distilbert",
        }
    }
}

/// The function applied to the output of a linear layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// None.
    Identity,
    /// The exact GELU.
    Gelu,
    /// GELU's approximation by a hyperbolic tangent.
    GeluTanh,
    /// The positive part.
    Relu,
    /// The hyperbolic tangent.
    Tanh,
}

/// An architecture, read from transformers' `config.json`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The kind of encoder.
    pub family: Family,
    /// Rows of the word table.
    pub vocabulary: usize,
    /// Width of a hidden state.
    pub hidden: usize,
    /// Number of layers.
    pub layers: usize,
    /// Attention heads in a layer.
    pub heads: usize,
    /// Width of the feed-forward block.
    pub intermediate: usize,
    /// Rows of the position table.
    pub positions: usize,
    /// The row of the position table that a sequence's first piece takes.
    pub first_position: usize,
    /// Rows of the segment table; 0 if there is none.
    pub segments: usize,
    /// The feed-forward block's activation.
    pub activation: Activation,
    /// What layer norms add to the variance.
    pub epsilon: f64,
    /// Dropout on hidden states, in training.
    pub hidden_dropout: f64,
    /// Dropout on attention weights, in training.
    pub attention_dropout: f64,
    /// Dropout in the classification head, in training.
    pub classifier_dropout: f64,
    /// Whether the masked-word head scores with the word table.
    pub tied_words: bool,
    /// The classification head's labels, in the order of its outputs.
    pub labels: Vec<String>,
    /// The file as it was read.
    pub json: Value,
}

/// The aliases are DistilBERT's names.
#[derive(Deserialize)]
struct Fields {
    vocab_size: u32,
    #[serde(alias = "dim")]
    hidden_size: u32,
    #[serde(alias = "n_layers")]
    num_hidden_layers: u32,
    #[serde(alias = "n_heads")]
    num_attention_heads: u32,
    #[serde(alias = "hidden_dim")]
    intermediate_size: u32,
    max_position_embeddings: u32,
    type_vocab_size: Option<u32>,
    pad_token_id: Option<u32>,
    layer_norm_eps: Option<f64>,
    tie_word_embeddings: Option<bool>,
    id2label: Option<BTreeMap<usize, String>>,
    num_labels: Option<usize>,
}

impl Config {
    /// Reads a model's `config.json`.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let path = files.get("config.json")?;
        Self::parse(read_json(&path)?, files.name(), &path)
    }

    /// Reads a configuration that is already in memory.
    pub fn from_json(json: Value) -> Result<Self> {
        Self::parse(json, "in memory", Path::new("config.json"))
    }

    fn parse(json: Value, model: &str, path: &Path) -> Result<Self> {
        let unsupported = |reason: String| Err(Error::unsupported(model, reason));
        // Checkpoints from before transformers 2.5 name no type; all of those that fit are BERT.
        let family = match json["model_type"].as_str() {
            None | Some("bert") => Family::Bert,
            Some("roberta" | "xlm-roberta" | "camembert") => Family::Roberta,
            Some("distilbert") => Family::DistilBert,
            Some(other) => return unsupported(format!("has the architecture \"{other}\"")),
        };
        if let Some(kind) = json["position_embedding_type"].as_str()
            && kind != "absolute"
        {
            return unsupported(format!("has {kind} positions"));
        }
        if json["is_decoder"] == true {
            return unsupported("is a decoder".to_owned());
        }
        let either = |bert: &str, distilbert: &str| match family {
            Family::DistilBert => &json[distilbert],
            _ => &json[bert],
        };
        let activation = match either("hidden_act", "activation").as_str() {
            None | Some("gelu" | "gelu_python") => Activation::Gelu,
            Some("gelu_new" | "gelu_fast" | "gelu_pytorch_tanh") => Activation::GeluTanh,
            Some("relu") => Activation::Relu,
            Some(other) => return unsupported(format!("has the activation \"{other}\"")),
        };
        let rate = |bert, distilbert, default| either(bert, distilbert).as_f64().unwrap_or(default);
        let hidden_dropout = rate("hidden_dropout_prob", "dropout", 0.1);
        let fields = Fields::deserialize(&json).map_err(|cause| Error::damaged(path, cause))?;
        let config = Self {
            family,
            vocabulary: fields.vocab_size as usize,
            hidden: fields.hidden_size as usize,
            layers: fields.num_hidden_layers as usize,
            heads: fields.num_attention_heads as usize,
            intermediate: fields.intermediate_size as usize,
            positions: fields.max_position_embeddings as usize,
            first_position: match family {
                Family::Roberta => fields.pad_token_id.unwrap_or(1) as usize + 1,
                _ => 0,
            },
            segments: match family {
                Family::DistilBert => 0,
                _ => fields.type_vocab_size.unwrap_or(2) as usize,
            },
            activation,
            epsilon: fields.layer_norm_eps.unwrap_or(1e-12),
            hidden_dropout,
            attention_dropout: rate("attention_probs_dropout_prob", "attention_dropout", 0.1),
            classifier_dropout: rate("classifier_dropout", "seq_classif_dropout", hidden_dropout),
            tied_words: fields.tie_word_embeddings.unwrap_or(true),
            labels: match fields.id2label {
                Some(labels) => labels.into_values().collect(),
                None => (0..fields.num_labels.unwrap_or(2).min(MAX_LABELS))
                    .map(|label| format!("LABEL_{label}"))
                    .collect(),
            },
            json,
        };
        match config.fault() {
            Some(fault) => Err(Error::damaged(path, fault)),
            None => Ok(config),
        }
    }

    fn fault(&self) -> Option<&'static str> {
        if [self.vocabulary, self.hidden, self.heads, self.intermediate].contains(&0) {
            Some("a size is zero")
        } else if !(1..=MAX_LAYERS).contains(&self.layers) {
            Some("the number of layers is not between 1 and 1,024")
        } else if !self.hidden.is_multiple_of(self.heads) {
            Some("the hidden size is not a multiple of the number of heads")
        } else if self.positions < self.first_position + 8 {
            Some("it has fewer than 8 positions")
        } else {
            None
        }
    }

    /// The most pieces in one sequence.
    pub fn window(&self) -> usize {
        self.positions - self.first_position
    }

    pub(super) fn classifies_something_else(&self) -> bool {
        self.json["architectures"][0].as_str().is_some_and(|name| {
            name.ends_with("ForTokenClassification") || name.ends_with("ForMultipleChoice")
        })
    }
}
