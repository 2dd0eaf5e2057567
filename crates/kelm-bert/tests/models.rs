//! The reference cases, and the small models that some of them describe.

use std::collections::BTreeMap;
use std::path::Path;

use kelm_bert::{Bert, Device, Options, Precision};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde::Deserialize;
use tempfile::TempDir;

pub const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Written by peers/oracle_bert.py.
#[derive(Deserialize)]
pub struct Reference {
    pub clozes: Vec<(String, String)>,
    pub pairs: Vec<(String, String)>,
    pub texts: Vec<String>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Case {
    pub model: String,
    pub head: String,
    pub stride: usize,
    pub rows: Vec<Vec<f32>>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    #[serde(default)]
    pub tensors: BTreeMap<String, BTreeMap<String, Vec<usize>>>,
}

pub fn hub() -> Reference {
    serde_json::from_str(include_str!("reference/hub.json")).unwrap()
}

pub fn tiny() -> Reference {
    serde_json::from_str(include_str!("reference/tiny.json")).unwrap()
}

/// The first small BERT with this head, 128 wide.
pub fn tiny_bert(head: &str) -> Case {
    tiny()
        .cases
        .into_iter()
        .find(|case| case.head == head)
        .unwrap()
}

pub fn try_load(model: impl AsRef<Path>, precision: Precision) -> kelm_bert::Result<Bert> {
    Bert::load(
        model.as_ref(),
        &Options {
            device: Device::Cpu,
            precision,
        },
    )
}

pub fn load(model: impl AsRef<Path>, precision: Precision) -> Bert {
    try_load(model, precision).unwrap()
}

/// The oracle's formula for a tensor's values.
fn values(name: &str, shape: &[usize]) -> Vec<f32> {
    let seed = name
        .bytes()
        .zip(1..)
        .map(|(byte, at)| at * u32::from(byte))
        .sum::<u32>()
        * 7919;
    let centre = f32::from(shape.len() == 1 && name.ends_with("weight"));
    let mix = |state: u32| (state ^ (state >> 15)).wrapping_mul(2_654_435_761);
    let states = (0..shape.iter().product::<usize>() as u32).map(|index| mix(mix(seed + index)));
    states
        .map(|state| ((state >> 8) as f32 / 16_777_216.0 - 0.5) / 4.0 + centre)
        .collect()
}

impl Case {
    pub fn folder(&self) -> TempDir {
        self.folder_with(|_, _| {})
    }

    /// Writes the model, after `change` has seen each tensor's name and values.
    pub fn folder_with(&self, change: impl Fn(&mut String, &mut [f32])) -> TempDir {
        let folder = TempDir::new().unwrap();
        let write = |file: &str, bytes: &[u8]| {
            let path = folder.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        };
        for (file, text) in &self.files {
            write(file, text.as_bytes());
        }
        for (file, shapes) in &self.tensors {
            let mut tensors = Vec::new();
            for (name, shape) in shapes {
                let (mut name, mut values) = (name.clone(), values(name, shape));
                change(&mut name, &mut values);
                tensors.push((name, shape, values));
            }
            let views = tensors.iter().map(|(name, shape, values)| {
                let bytes = bytemuck::cast_slice(values);
                (
                    name,
                    TensorView::new(Dtype::F32, shape.to_vec(), bytes).unwrap(),
                )
            });
            write(file, &safetensors::serialize(views, None).unwrap());
        }
        folder
    }
}

pub fn greatest_difference<'a>(
    a: impl IntoIterator<Item = &'a f32>,
    b: impl IntoIterator<Item = &'a f32>,
) -> f32 {
    let (a, b): (Vec<_>, Vec<_>) = (a.into_iter().collect(), b.into_iter().collect());
    assert!(!a.is_empty() && a.len() == b.len());
    a.iter()
        .zip(b)
        .map(|(a, b)| (*a - b).abs())
        .max_by(f32::total_cmp)
        .unwrap()
}
