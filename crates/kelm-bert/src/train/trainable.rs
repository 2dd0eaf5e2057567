//! A model whose tensors can change, and its checkpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use kelm_io::{ModelFiles, write_atomic};
use rand::RngExt;
use serde_json::{Map, Value, json};
use tch::{Device, Kind, Tensor};
use tokenizers::normalizers::NormalizerWrapper;
use xxhash_rust::xxh3::Xxh3;

use super::task::random;
use crate::checkpoint::read_settings;
use crate::network::{
    Checkpoint, Config, Family, HeadKind, Parameters, Tokenizer, Weights, encoder_shapes, to_vec,
};
use crate::{Error, Options, Result};

pub(super) const WEIGHTS: &str = "model.safetensors";

/// An encoder in fp32, to which heads and a task's own tensors can be added before training.
#[derive(Debug)]
pub struct Trainable {
    config: Config,
    tokenizer: Tokenizer,
    /// Text files to save beside the weights, by name.
    files: BTreeMap<String, String>,
    /// The checkpoint's tensors and heads, until training starts.
    source: (Weights, Vec<HeadKind>),
    heads: Vec<HeadKind>,
    new_tensors: Vec<String>,
    pub(super) parameters: Parameters,
    pub(super) device: Device,
    pub(super) products: Kind,
}

impl Trainable {
    /// Loads the encoder of a model in a folder or on the Hugging Face hub.
    pub fn load(name_or_folder: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::from_files(&ModelFiles::new(name_or_folder)?, options)
    }

    /// Loads it from files that can report the progress of their download.
    pub fn from_files(files: &ModelFiles, options: &Options) -> Result<Self> {
        let (device, products) = hardware(options)?;
        let checkpoint = Checkpoint::load(files)?;
        Ok(Self {
            parameters: Parameters::load(&checkpoint, &[], device)?,
            files: tokenizer_files(&checkpoint)?,
            source: (
                checkpoint.weights.clone(),
                crate::engine::heads(&checkpoint),
            ),
            config: checkpoint.config,
            tokenizer: checkpoint.tokenizer,
            heads: Vec::new(),
            new_tensors: Vec::new(),
            device,
            products,
        })
    }

    /// An untrained encoder with a WordPiece `vocabulary`. A seed gives the same weights everywhere.
    pub fn seeded(
        config: Config,
        vocabulary: &[impl AsRef<str>],
        seed: u64,
        options: &Options,
    ) -> Result<Self> {
        let (device, products) = hardware(options)?;
        let list: String = vocabulary
            .iter()
            .flat_map(|piece| [piece.as_ref(), "\n"])
            .collect();
        let mut model = Self {
            tokenizer: Tokenizer::from_word_pieces(&list, &config)?,
            files: [("vocab.txt".to_owned(), list)].into(),
            source: Default::default(),
            heads: Vec::new(),
            new_tensors: Vec::new(),
            parameters: Parameters::default(),
            config,
            device,
            products,
        };
        for (name, shape) in encoder_shapes(&model.config) {
            model.initialise(&name, &shape, seed)?;
        }
        Ok(model)
    }

    /// The architecture.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Text to pieces.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The tensors, by transformers' names.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The tensors that did not come from the checkpoint, and so start untrained.
    pub fn new_tensors(&self) -> &[String] {
        &self.new_tensors
    }

    /// Whether the checkpoint came with this head.
    pub fn has_trained_head(&self, head: HeadKind) -> bool {
        self.source.1.contains(&head)
    }

    /// Sets every dropout rate for this run. The saved configuration keeps its own.
    pub fn set_dropout(&mut self, rate: f64) -> Result<()> {
        if !(0.0..1.0).contains(&rate) {
            return Err(Error::Invalid(format!(
                "the dropout is {rate}; it must be from 0 to below 1"
            )));
        }
        let config = &mut self.config;
        (
            config.hidden_dropout,
            config.attention_dropout,
            config.classifier_dropout,
        ) = (rate, rate, rate);
        Ok(())
    }

    /// Sets the labels for a classification head that is yet to be added. If they are not the
    /// checkpoint's, in its order, the head gets a new output layer.
    pub fn set_labels(&mut self, labels: Vec<String>) {
        if labels != self.config.labels {
            self.source.1.retain(|&head| head != HeadKind::Classes);
            self.config.labels = labels;
        }
    }

    /// Adds a head: the checkpoint's if it has one, else one that starts from `seed`.
    pub fn add_head(&mut self, head: HeadKind, seed: u64) -> Result<()> {
        let shapes = head.shapes(&self.config);
        if shapes.is_empty() {
            return Err(Error::MissingHead {
                model: format!("family {}", self.config.family.prefix()),
                head,
            });
        }
        // The output layer's weight and bias come last. Those before, such as the pooler, may be shared.
        let reusable = if self.has_trained_head(head) {
            shapes.len()
        } else {
            shapes.len() - 2
        };
        for (index, (name, shape)) in shapes.into_iter().enumerate() {
            if self.parameters.0.contains_key(&name) {
                continue;
            } else if index < reusable && self.source.0.contains(&name) {
                self.source.0.check(&name, &shape)?;
                self.insert(&name, &self.source.0.tensor(&name)?)?;
            } else {
                self.initialise(&name, &shape, seed)?;
            }
        }
        self.heads.push(head);
        Ok(())
    }

    /// Adds or replaces a tensor with an fp32 copy of this one. It is trained and saved with the rest.
    pub fn insert(&mut self, name: &str, tensor: &Tensor) -> Result<()> {
        if tensor.numel() == 0 {
            return Err(Error::Invalid(format!("the tensor {name} is empty")));
        }
        let mut copy = Tensor::f_empty(tensor.size(), (Kind::Float, self.device))?;
        copy.f_copy_(&tensor.f_detach()?)?;
        self.parameters.0.insert(name.to_owned(), copy);
        Ok(())
    }

    /// Adds a tensor as BERT starts them: a `bias` at 0, any other of one dimension (a layer norm's
    /// scale) at 1, and the rest at random with a standard deviation of 0.02.
    pub fn initialise(&mut self, name: &str, shape: &[usize], seed: u64) -> Result<()> {
        let mut random = random(seed, name, [0, 0]);
        let mut value = || match shape {
            _ if name.ends_with("bias") => 0.0,
            [_] => 1.0,
            _ => (random.random::<f32>() - 0.5) * 0.02 * 12f32.sqrt(),
        };
        let values: Vec<f32> = (0..shape.iter().product())
            .map(|_: usize| value())
            .collect();
        let shape: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        self.new_tensors.push(name.to_owned());
        self.insert(name, &Tensor::f_from_slice(&values)?.f_reshape(shape)?)
    }

    /// Adds a text file, such as a task's own settings, to every checkpoint of this model.
    pub fn attach(&mut self, file_name: &str, content: String) {
        self.files.insert(file_name.to_owned(), content);
    }

    /// Writes a checkpoint that [`Bert`](crate::Bert) and transformers load. Each file is replaced
    /// atomically, the weights last.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<()> {
        let config = (
            &"config.json".to_owned(),
            &format!("{:#}\n", self.config_json()),
        );
        for (name, content) in self.files.iter().chain([config]) {
            write_atomic(folder.as_ref().join(name), |out| {
                out.write_all(content.as_bytes())
            })?;
        }
        let mut tensors: Vec<(String, &Tensor)> = self
            .parameters
            .0
            .iter()
            .map(|(name, tensor)| (name.clone(), tensor))
            .collect();
        // transformers wants the bias of an untied masked-word head under both its names.
        for head in ["cls.predictions", "lm_head"]
            .into_iter()
            .filter(|_| !self.config.tied_words)
        {
            tensors.extend(
                self.parameters
                    .0
                    .get(&format!("{head}.bias"))
                    .map(|bias| (format!("{head}.decoder.bias"), bias)),
            );
        }
        Ok(write_atomic(folder.as_ref().join(WEIGHTS), |out| {
            write_safetensors(out, &tensors)
        })?)
    }

    fn config_json(&self) -> Value {
        let mut json = self.config.json.as_object().cloned().unwrap_or_default();
        let kind = json.entry("model_type").or_insert("bert".into());
        let family = match (self.config.family, kind.as_str()) {
            (_, Some("xlm-roberta")) => "XLMRoberta",
            (_, Some("camembert")) => "Camembert",
            (Family::Bert, _) => "Bert",
            (Family::Roberta, _) => "Roberta",
            (Family::DistilBert, _) => "DistilBert",
        };
        let has = |head| self.heads.contains(&head);
        let task = match HeadKind::ALL.map(has) {
            [_, _, true, _] => "ForSequenceClassification",
            [_, _, _, true] => "ForQuestionAnswering",
            [true, true, ..] => "ForPreTraining",
            [true, ..] => "ForMaskedLM",
            [_, true, ..] => "ForNextSentencePrediction",
            _ => "Model",
        };
        let stale = [
            "torch_dtype",
            "num_labels",
            "_num_labels",
            "id2label",
            "label2id",
            "problem_type",
        ];
        json.retain(|key, _| !stale.contains(&key.as_str()));
        let mut json = Value::Object(json);
        json["architectures"] = json!([format!("{family}{task}")]);
        json["dtype"] = json!("float32");
        for (index, label) in self
            .config
            .labels
            .iter()
            .enumerate()
            .filter(|_| has(HeadKind::Classes))
        {
            json["id2label"][index.to_string()] = json!(label);
            json["label2id"][label] = json!(index);
        }
        json
    }

    /// The matrices of the large products, which passes read in the products' type.
    pub(super) fn product_tensors(&self) -> BTreeSet<String> {
        let config = &self.config;
        let layers = encoder_shapes(config)
            .into_iter()
            .filter(|(name, _)| name.contains(".layer.") || name.contains(".word_"));
        let vocabulary = HeadKind::MaskedWord.shapes(config).into_iter().nth_back(1);
        layers
            .chain(vocabulary)
            .filter(|(_, shape)| shape.len() == 2)
            .map(|(name, _)| name)
            .collect()
    }

    /// Lets go of the checkpoint's file, whose pages count towards the process's memory.
    pub(super) fn release_source(&mut self) {
        self.source.0 = Weights::default();
    }

    /// Overwrites the tensors, in place, with those that [`Self::save`] wrote.
    pub(super) fn reload(&mut self, folder: &Path) -> Result<()> {
        let weights = Weights::read(&ModelFiles::new(folder)?, "")?;
        for (name, tensor) in &mut self.parameters.0 {
            tensor.f_copy_(&weights.tensor(name)?)?;
        }
        Ok(())
    }

    pub(super) fn hash(&self, hasher: &mut Xxh3) -> Result<()> {
        let Config {
            hidden_dropout,
            attention_dropout,
            classifier_dropout,
            ..
        } = self.config;
        hasher.update(
            json!([
                self.config_json(),
                self.files,
                hidden_dropout,
                attention_dropout,
                classifier_dropout
            ])
            .to_string()
            .as_bytes(),
        );
        for (name, tensor) in &self.parameters.0 {
            hasher.update(name.as_bytes());
            hasher.update(bytemuck::cast_slice(&to_vec(tensor)?));
        }
        Ok(())
    }
}

fn hardware(options: &Options) -> Result<(Device, Kind)> {
    if options.precision == crate::Precision::Fp16 {
        return Err(Error::Precision {
            precision: options.precision,
            reason: "it is for inference, as small gradients vanish in it",
        });
    }
    let device = options.device.resolve()?;
    Ok((device, options.precision.torch_kind(device)?))
}

/// The tokenizer's files as they came, with its letter case spelled out, since transformers would
/// otherwise assume lower case.
fn tokenizer_files(
    Checkpoint {
        files,
        config,
        tokenizer,
        ..
    }: &Checkpoint,
) -> Result<BTreeMap<String, String>> {
    let names: &[&str] = match config.family {
        _ if files.optional("tokenizer.json")?.is_some() => &["tokenizer.json"],
        Family::Roberta => &["vocab.json", "merges.txt"],
        _ => &["vocab.txt"],
    };
    let mut settings: Map<String, Value> = read_settings(files, "tokenizer_config.json")?;
    if let Some(NormalizerWrapper::BertNormalizer(normalizer)) = tokenizer.inner().get_normalizer()
    {
        settings.insert("do_lower_case".to_owned(), normalizer.lowercase.into());
    }
    settings
        .entry("model_max_length")
        .or_insert(config.window().into());
    let mut texts = BTreeMap::from([(
        "tokenizer_config.json".to_owned(),
        format!("{:#}\n", Value::Object(settings)),
    )]);
    for &name in names {
        texts.insert(name.to_owned(), kelm_io::read_text(files.get(name)?)?);
    }
    Ok(texts)
}

/// Streams one tensor at a time, where the safetensors crate would build the whole file in memory.
fn write_safetensors(out: &mut dyn Write, tensors: &[(String, &Tensor)]) -> io::Result<()> {
    let (mut header, mut end) = (json!({"__metadata__": {"format": "pt"}}), 0);
    for (name, tensor) in tensors {
        let start = end;
        end += tensor.numel() * size_of::<f32>();
        header[name] =
            json!({"dtype": "F32", "shape": tensor.size(), "data_offsets": [start, end]});
    }
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    tensors.iter().try_for_each(|(_, tensor)| {
        out.write_all(bytemuck::cast_slice(
            &to_vec(tensor).map_err(io::Error::other)?,
        ))
    })
}
