//! Reads `pytorch_model.bin`, in both of `torch.save`'s layouts, without running anything in it.

mod machine;
mod state_dict;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::Path;

use tch::Tensor;

use crate::{Error, Result};
use machine::{Fault, Input, Parsed, Pickle, damaged};
use state_dict::StateDict;

/// How the number that opens the legacy layout is pickled, in every protocol.
const LEGACY_MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
/// PyTorch does not compress, and weights that another tool has zipped shrink by little.
const MAX_INFLATION: usize = 16;

/// The tensors of a saved state dict, in its order. Tied tensors share their memory.
pub fn read(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let bytes = std::fs::read(path).map_err(|cause| kelm_io::Error::reading(path, cause))?;
    parse(&bytes).map_err(|fault| match fault {
        Fault::Damaged(reason) => Error::damaged(path, reason),
        Fault::Code(name) => Error::unsupported(
            &path.display().to_string(),
            format!("calls for the Python code {name}, which is never run; only a plain state dict can be read"),
        ),
    })
}

fn parse(bytes: &[u8]) -> Parsed<Vec<(String, Tensor)>> {
    if bytes.starts_with(b"PK") {
        zipped(bytes)
    } else if bytes
        .windows(LEGACY_MAGIC.len())
        .take(16)
        .any(|window| window == LEGACY_MAGIC)
    {
        legacy(Input(bytes))
    } else if bytes.starts_with(b"version https://git-lfs") {
        damaged("it is a Git LFS pointer, which `git lfs pull` replaces with the weights")
    } else {
        damaged("it is not a file that torch.save wrote")
    }
}

/// Five pickles (a magic number, a version, system facts, the dict and its storages' keys), then
/// each storage behind its length.
fn legacy(mut input: Input<'_>) -> Parsed<Vec<(String, Tensor)>> {
    for _ in 0..3 {
        Pickle::read(&mut input)?;
    }
    let (pickle, root) = Pickle::read(&mut input)?;
    let dict = StateDict::new(&pickle, root)?;
    let (keys, list) = Pickle::read(&mut input)?;
    let mut values = HashMap::new();
    for &key in keys.items(list)? {
        let key = keys.text(key)?;
        let Some(storage) = dict.storages.get(key) else {
            return damaged("it holds data that no tensor names");
        };
        input.take(size_of::<u64>())?;
        values.insert(key, storage.tensor(input.take(storage.bytes())?)?);
    }
    dict.tensors(&values)
}

/// One folder with `data.pkl`, and a file under `data/` for each storage.
fn zipped(bytes: &[u8]) -> Parsed<Vec<(String, Tensor)>> {
    let broken = |cause: &dyn std::fmt::Display| Fault::Damaged(cause.to_string());
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|cause| broken(&cause))?;
    let folder = archive
        .file_names()
        .find_map(|name| Some(name.ok()?.strip_suffix("/data.pkl")?.to_owned()));
    let Some(folder) = folder else {
        return damaged("the archive has no data.pkl");
    };
    let mut allowance = bytes.len().saturating_mul(MAX_INFLATION);
    let mut entry = |name: &str| -> Parsed<Vec<u8>> {
        let file = archive
            .by_name(&format!("{folder}/{name}"))
            .map_err(|cause| broken(&cause))?;
        let mut content = Vec::with_capacity(bytes.len().min(file.size() as usize));
        file.take(allowance as u64)
            .read_to_end(&mut content)
            .map_err(|cause| broken(&cause))?;
        allowance -= content.len();
        if allowance == 0 {
            damaged("it unpacks to far more than weights would")
        } else {
            Ok(content)
        }
    };
    if entry("byteorder").is_ok_and(|order| order == b"big") {
        return damaged("it was saved on a big-endian machine");
    }
    let index = entry("data.pkl")?;
    let (pickle, root) = Pickle::read(&mut Input(&index))?;
    let dict = StateDict::new(&pickle, root)?;
    let mut values = HashMap::new();
    for (&key, storage) in &dict.storages {
        values.insert(key, storage.tensor(&entry(&format!("data/{key}"))?)?);
    }
    dict.tensors(&values)
}
