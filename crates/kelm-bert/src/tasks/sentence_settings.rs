//! What a sentence-transformers model says about length, pooling and the steps after it.

use std::borrow::Cow;

use ndarray::{Array1, Array2};
use serde::Deserialize;
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::checkpoint::{Checkpoint, Weights, read_json, read_settings};
use crate::{Error, Result};

/// A way to make one vector of a sequence's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pooling {
    First,
    Max,
    Mean,
    SumOverRoot,
    ByPosition,
    Last,
}

impl Pooling {
    /// Each with its name and its older flag, in the order in which flagged ones are joined.
    const NAMES: [(Self, &str, &str); 6] = [
        (Self::First, "cls", "pooling_mode_cls_token"),
        (Self::Max, "max", "pooling_mode_max_tokens"),
        (Self::Mean, "mean", "pooling_mode_mean_tokens"),
        (
            Self::SumOverRoot,
            "mean_sqrt_len_tokens",
            "pooling_mode_mean_sqrt_len_tokens",
        ),
        (
            Self::ByPosition,
            "weightedmean",
            "pooling_mode_weightedmean_tokens",
        ),
        (Self::Last, "lasttoken", "pooling_mode_lasttoken"),
    ];

    /// The factor on the row at `position` before rows are summed, or for `Max` compared.
    pub fn weight(self, position: usize, length: usize) -> f32 {
        match self {
            Self::First => f32::from(position == 0),
            Self::Max => 1.0,
            Self::Mean => 1.0 / length as f32,
            Self::SumOverRoot => 1.0 / (length as f32).sqrt(),
            Self::ByPosition => (2 * (position + 1)) as f32 / (length * (length + 1)) as f32,
            Self::Last => f32::from(position + 1 == length),
        }
    }

    fn from_settings(settings: &Value) -> Option<Vec<Self>> {
        let named = |name: &Value| Some(Self::NAMES.iter().find(|way| name == way.1)?.0);
        let ways: Vec<Self> = match &settings["pooling_mode"] {
            Value::Null => Self::NAMES
                .iter()
                .filter(|way| settings[way.2] == true)
                .map(|way| way.0)
                .collect(),
            Value::Array(names) => names.iter().map(named).collect::<Option<_>>()?,
            name => vec![named(name)?],
        };
        Some(if ways.is_empty() {
            vec![Self::Mean]
        } else {
            ways
        })
    }
}

enum Step {
    Dense {
        weight: Array2<f32>,
        bias: Array1<f32>,
        tanh: bool,
    },
    Normalise,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

/// A plain encoder gets what sentence-transformers gives it: the mean, over its whole window.
pub(crate) struct SentenceSettings {
    pub window: usize,
    pub pooling: Vec<Pooling>,
    pub dimensions: usize,
    prompt: String,
    lowercase: bool,
    steps: Vec<Step>,
}

impl SentenceSettings {
    pub fn load(checkpoint: &Checkpoint) -> Result<Self> {
        let Checkpoint {
            files,
            config,
            tokenizer,
            ..
        } = checkpoint;
        let mut settings = Self {
            window: config.window(),
            pooling: vec![Pooling::Mean],
            dimensions: config.hidden,
            prompt: String::new(),
            lowercase: false,
            steps: Vec::new(),
        };
        let modules: Vec<Module> = read_settings(files, "modules.json")?;
        if modules.is_empty() {
            return Ok(settings);
        }
        let encoder: Value = read_settings(files, "sentence_bert_config.json")?;
        let length = encoder["max_seq_length"]
            .as_u64()
            .map(|length| length as usize);
        if let Some(length) = length.or(tokenizer.max_length) {
            settings.window = length.clamp(8, config.window());
        }
        settings.lowercase = encoder["do_lower_case"] == true;
        let model: Value = read_settings(files, "config_sentence_transformers.json")?;
        if let Some(name) = model["default_prompt_name"].as_str() {
            settings.prompt = model["prompts"][name]
                .as_str()
                .unwrap_or_default()
                .to_owned();
        }
        for module in &modules {
            settings.add(checkpoint, module)?;
        }
        Ok(settings)
    }

    fn add(&mut self, checkpoint: &Checkpoint, module: &Module) -> Result<()> {
        let files = &checkpoint.files;
        let unsupported = |what: &str| {
            Error::unsupported(
                files.name(),
                format!("has {what} in its module \"{}\"", module.path),
            )
        };
        if module.path.contains(['/', '\\']) || module.path.starts_with('.') {
            return Err(unsupported("a path outside its folder"));
        }
        let settings = || read_json::<Value>(&files.get(&format!("{}/config.json", module.path))?);
        match module.class.rsplit('.').next() {
            Some("Transformer" | "Dropout") => {}
            Some("Pooling") if self.steps.is_empty() => {
                let settings = settings()?;
                if !self.prompt.is_empty() && settings["include_prompt"] == false {
                    return Err(unsupported("a prompt that pooling must skip"));
                }
                self.pooling = Pooling::from_settings(&settings)
                    .ok_or_else(|| unsupported("an unknown pooling mode"))?;
                self.dimensions = self.pooling.len() * checkpoint.config.hidden;
            }
            Some("Normalize") => self.steps.push(Step::Normalise),
            Some("Dense") => {
                let settings = settings()?;
                let activation = settings["activation_function"].as_str().unwrap_or("Tanh");
                let tanh = match activation.rsplit('.').next() {
                    Some("Tanh") => true,
                    Some("Identity") => false,
                    _ => return Err(unsupported(activation)),
                };
                let weights = Weights::read(files, &format!("{}/", module.path))?;
                let outputs = weights
                    .shape("linear.weight")?
                    .first()
                    .copied()
                    .unwrap_or(0);
                let inputs = std::mem::replace(&mut self.dimensions, outputs);
                let weight = weights
                    .floats("linear.weight", &[outputs, inputs])?
                    .to_vec();
                let weight = Array2::from_shape_fn((outputs, inputs), |(row, column)| {
                    weight[row * inputs + column]
                });
                let bias = match settings["bias"].as_bool() {
                    Some(false) => Array1::zeros(outputs),
                    _ => weights.floats("linear.bias", &[outputs])?.to_vec().into(),
                };
                self.steps.push(Step::Dense { weight, bias, tanh });
            }
            _ => return Err(unsupported(&module.class)),
        }
        Ok(())
    }

    /// A text as the tokenizer should see it.
    pub fn prepared<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = match self.prompt.as_str() {
            "" => Cow::Borrowed(text),
            prompt => Cow::Owned(format!("{prompt}{text}")),
        };
        if self.lowercase {
            text.to_lowercase().into()
        } else {
            text
        }
    }

    /// A pooled vector after the remaining steps.
    pub fn finished(&self, pooled: Array1<f32>) -> Array1<f32> {
        self.steps.iter().fold(pooled, |vector, step| match step {
            Step::Dense {
                weight,
                bias,
                tanh: true,
            } => (weight.dot(&vector) + bias).mapv(f32::tanh),
            Step::Dense {
                weight,
                bias,
                tanh: false,
            } => weight.dot(&vector) + bias,
            Step::Normalise => {
                let length = vector.dot(&vector).sqrt().max(1e-12);
                vector / length
            }
        })
    }

    pub fn hash(&self, hasher: &mut Xxh3) {
        let settings = (self.window, &self.pooling, &self.prompt, self.lowercase);
        hasher.update(format!("{settings:?}").as_bytes());
        for step in &self.steps {
            match step {
                Step::Dense { weight, bias, tanh } => {
                    hasher.update(&[u8::from(*tanh)]);
                    for value in weight.iter().chain(bias) {
                        hasher.update(&value.to_le_bytes());
                    }
                }
                Step::Normalise => hasher.update(b"normalise"),
            }
        }
    }
}
