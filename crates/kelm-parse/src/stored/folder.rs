//! Where the model is, and whether it is the supported one.

use std::path::{Path, PathBuf};

use kelm_io::ModelFiles;

use super::{Checked, Damage, Value};
use crate::{Error, Result};

const NAME: &str = "en_core_web_sm";
const VERSION: &str = "3.8.0";

/// The folder in `KELM_PARSER_MODEL`, else the one in the user's cache, else the hub's name.
pub fn default_model() -> PathBuf {
    if let Some(chosen) = std::env::var_os("KELM_PARSER_MODEL").filter(|value| !value.is_empty()) {
        return chosen.into();
    }
    let cached = kelm_io::cache_dir()
        .join("models")
        .join(format!("{NAME}-{VERSION}"));
    if cached.is_dir() {
        cached
    } else {
        format!("spacy/{NAME}").into()
    }
}

/// The files of a model whose name and version have been checked.
pub struct Folder(ModelFiles);

impl Folder {
    pub fn open(name_or_folder: &Path) -> Result<Self> {
        // Python's package keeps the model one level down, and its source archive two.
        let versioned = format!("{NAME}-{VERSION}");
        let inner = [
            name_or_folder.join(&versioned),
            name_or_folder.join(NAME).join(&versioned),
        ];
        let place = inner
            .iter()
            .find(|inner| inner.is_dir())
            .map_or(name_or_folder, PathBuf::as_path);
        let folder = Self(ModelFiles::new(place).map_err(Error::MissingModel)?);
        let found = folder.json("meta.json", |meta| {
            let field = |name| {
                meta[name]
                    .as_str()
                    .ok_or_else(|| format!("it has no `{name}`"))
            };
            Ok(format!(
                "{}_{} {}",
                field("lang")?,
                field("name")?,
                field("version")?
            ))
        })?;
        if found != format!("{NAME} {VERSION}") {
            return Err(Error::UnsupportedModel {
                model: folder.name().to_owned(),
                found,
            });
        }
        Ok(folder)
    }

    pub fn name(&self) -> &str {
        self.0.name()
    }

    fn bytes<T>(&self, file: &str, read: impl FnOnce(&[u8]) -> Checked<T>) -> Result<T> {
        let path = self.0.get(file).map_err(Error::MissingModel)?;
        let bytes = std::fs::read(&path)
            .map_err(|cause| Error::MissingModel(kelm_io::Error::reading(&path, cause)))?;
        read(&bytes).map_err(|Damage(reason)| Error::DamagedModel { path, reason })
    }

    pub fn json<T>(
        &self,
        file: &str,
        read: impl FnOnce(serde_json::Value) -> Checked<T>,
    ) -> Result<T> {
        self.bytes(file, |bytes| {
            read(serde_json::from_slice(bytes).map_err(|cause| cause.to_string())?)
        })
    }

    pub fn packed<T>(&self, file: &str, read: impl FnOnce(Value) -> Checked<T>) -> Result<T> {
        self.bytes(file, |bytes| Value::decode(bytes, read))
    }
}
