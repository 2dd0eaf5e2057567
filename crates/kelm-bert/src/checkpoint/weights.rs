use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use half::{bf16, f16};
use kelm_io::ModelFiles;
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};
use tch::{Kind, Tensor};
use xxhash_rust::xxh3::Xxh3;

use super::{Family, read_json};
use crate::{Error, Result};

const SAFETENSORS: &str = "model.safetensors";
const SHARD_INDEX: &str = "model.safetensors.index.json";
const PICKLE: &str = "pytorch_model.bin";

/// A checkpoint's floating-point tensors, under the names that transformers gives them today.
///
/// Safetensors files are mapped, not read, so a tensor costs nothing until it is used.
#[derive(Clone, Debug, Default)]
pub struct Weights(BTreeMap<String, Stored>);

#[derive(Clone, Debug)]
struct Stored {
    shape: Vec<usize>,
    dtype: Dtype,
    bytes: Bytes,
}

#[derive(Clone, Debug)]
enum Bytes {
    Mapped(Arc<Mmap>, Range<usize>),
    Owned(Arc<Vec<f32>>),
}

impl Bytes {
    fn get(&self) -> &[u8] {
        match self {
            Self::Mapped(file, range) => &file[range.clone()],
            Self::Owned(values) => bytemuck::cast_slice(values),
        }
    }
}

/// A tensor's values, still where the checkpoint has them and in whatever alignment and type.
#[derive(Clone, Debug)]
pub(crate) struct Floats(Stored);

impl Floats {
    /// Fills `out` with the values from `start` on.
    pub fn read(&self, start: usize, out: &mut [f32]) {
        fn convert<const N: usize>(bytes: &[u8], out: &mut [f32], widen: impl Fn([u8; N]) -> f32) {
            for (value, bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
                *value = widen(*bytes);
            }
        }
        let size = self.0.dtype.bitsize() / 8;
        let bytes = &self.0.bytes.get()[start * size..(start + out.len()) * size];
        match self.0.dtype {
            Dtype::F16 => convert(bytes, out, |b| f16::from_le_bytes(b).to_f32()),
            Dtype::BF16 => convert(bytes, out, |b| bf16::from_le_bytes(b).to_f32()),
            Dtype::F64 => convert(bytes, out, |b| f64::from_le_bytes(b) as f32),
            _ => bytemuck::cast_slice_mut(out).copy_from_slice(bytes),
        }
    }

    pub fn to_vec(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.0.shape.iter().product()];
        self.read(0, &mut values);
        values
    }
}

impl Weights {
    /// Reads a model's safetensors, whole or in shards, or else its `pytorch_model.bin`.
    pub fn load(files: &ModelFiles, family: Family) -> Result<Self> {
        Ok(Self::read(files, "")?.renamed(family))
    }

    /// The tensors in one of a model's folders (empty, or ending in `/`), named as in the file.
    pub(crate) fn read(files: &ModelFiles, folder: &str) -> Result<Self> {
        let find = |file: &str| files.optional(&format!("{folder}{file}"));
        let mut weights = Self::default();
        if let Some(path) = find(SAFETENSORS)? {
            weights.map(&path)?;
        } else if let Some(path) = find(SHARD_INDEX)? {
            for shard in shards(&path)? {
                weights.map(&files.get(&format!("{folder}{shard}"))?)?;
            }
        } else if let Some(path) = find(PICKLE)? {
            weights.copy(crate::pickle::read(&path)?)?;
        } else {
            return Err(Error::Io(kelm_io::Error::MissingModelFile {
                model: files.name().to_owned(),
                file: format!("{folder}{SAFETENSORS} or {PICKLE}"),
            }));
        }
        Ok(weights)
    }

    fn map(&mut self, path: &Path) -> Result<()> {
        let unreadable = |cause| kelm_io::Error::reading(path, cause);
        let file = File::open(path).map_err(unreadable)?;
        // SAFETY: the mapping is only read. Model files are replaced by renaming, in the hub's
        // cache and by the trainer, which leaves a mapped file as it was.
        let file = Arc::new(unsafe { Mmap::map(&file) }.map_err(unreadable)?);
        let (header, metadata) =
            SafeTensors::read_metadata(&file).map_err(|cause| Error::damaged(path, cause))?;
        let data = size_of::<u64>() + header;
        for (name, info) in metadata.tensors() {
            if matches!(
                info.dtype,
                Dtype::F32 | Dtype::F16 | Dtype::BF16 | Dtype::F64
            ) {
                let (start, end) = info.data_offsets;
                let stored = Stored {
                    shape: info.shape.clone(),
                    dtype: info.dtype,
                    bytes: Bytes::Mapped(file.clone(), data + start..data + end),
                };
                self.0.insert(name, stored);
            }
        }
        Ok(())
    }

    fn copy(&mut self, tensors: impl IntoIterator<Item = (String, Tensor)>) -> Result<()> {
        for (name, tensor) in tensors {
            if tensor.f_is_floating_point()? {
                let stored = Stored {
                    shape: tensor.size().iter().map(|&size| size as usize).collect(),
                    dtype: Dtype::F32,
                    bytes: Bytes::Owned(Arc::new(crate::network::to_vec(&tensor)?)),
                };
                self.0.insert(name, stored);
            }
        }
        Ok(())
    }

    fn renamed(self, family: Family) -> Self {
        let tensors = self.0.into_iter();
        Self(
            tensors
                .map(|(name, stored)| (current_name(name, family), stored))
                .collect(),
        )
    }

    /// The names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Whether there is a tensor of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// A tensor's shape.
    pub fn shape(&self, name: &str) -> Result<&[usize]> {
        Ok(&self.stored(name)?.shape)
    }

    /// A copy of a tensor, in fp32 on the processor.
    pub fn tensor(&self, name: &str) -> Result<Tensor> {
        let stored = self.stored(name)?;
        let shape: Vec<i64> = stored.shape.iter().map(|&size| size as i64).collect();
        let kind = match stored.dtype {
            Dtype::F16 => Kind::Half,
            Dtype::BF16 => Kind::BFloat16,
            Dtype::F64 => Kind::Double,
            _ => Kind::Float,
        };
        Ok(Tensor::f_from_data_size(stored.bytes.get(), &shape, kind)?.f_to_kind(Kind::Float)?)
    }

    /// An error unless there is a tensor of this name and shape.
    pub fn check(&self, name: &str, shape: &[usize]) -> Result<()> {
        let found = self.shape(name)?;
        if found == shape {
            return Ok(());
        }
        Err(Error::Shape {
            name: name.to_owned(),
            expected: shape.to_vec(),
            found: found.to_vec(),
        })
    }

    pub(crate) fn floats(&self, name: &str, shape: &[usize]) -> Result<Floats> {
        self.check(name, shape)?;
        Ok(Floats(self.stored(name)?.clone()))
    }

    pub(crate) fn hash(&self, hasher: &mut Xxh3) {
        for (name, stored) in &self.0 {
            hasher.update(name.as_bytes());
            hasher.update(stored.bytes.get());
        }
    }

    fn stored(&self, name: &str) -> Result<&Stored> {
        self.0.get(name).ok_or_else(|| Error::MissingTensor {
            name: name.to_owned(),
        })
    }
}

fn shards(index: &Path) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    let mut files: Vec<String> = read_json::<Index>(index)?
        .weight_map
        .into_values()
        .collect();
    files.sort();
    files.dedup();
    match files.iter().find(|file| file.contains(['/', '\\'])) {
        Some(file) => Err(Error::damaged(
            index,
            format!("{file} is in another folder"),
        )),
        None => Ok(files),
    }
}

/// Old checkpoints say `gamma` and `beta`, bare encoders have no prefix, and the masked-word
/// head's bias has two names.
fn current_name(name: String, family: Family) -> String {
    let endings = [
        (".gamma", ".weight"),
        (".beta", ".bias"),
        (".decoder.bias", ".bias"),
    ];
    let name = endings
        .iter()
        .find_map(|(old, new)| Some(format!("{}{new}", name.strip_suffix(old)?)))
        .unwrap_or(name);
    match name.split('.').next() {
        Some("embeddings" | "encoder" | "transformer" | "pooler") => {
            format!("{}.{name}", family.prefix())
        }
        _ => name,
    }
}
