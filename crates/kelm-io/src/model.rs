use std::path::{Path, PathBuf};

use crate::{Error, Progress, Result};

/// The files of one model, in a folder or on the Hugging Face hub.
///
/// Hub files live in the hub's standard cache, shared with Python. A file that is cached, or known
/// to be absent, costs no request; with `HF_HUB_OFFLINE=1` none is ever made.
#[derive(Clone, Debug)]
pub struct ModelFiles {
    name: String,
    folder: Option<PathBuf>,
    #[cfg_attr(
        not(feature = "hub"),
        expect(dead_code, reason = "only downloads report progress")
    )]
    progress: Progress,
}

impl ModelFiles {
    /// An existing folder, or else a hub name such as `google-bert/bert-base-uncased`.
    pub fn new(name_or_folder: impl AsRef<Path>) -> Result<Self> {
        let path = name_or_folder.as_ref();
        let name = path.display().to_string();
        let folder = path.is_dir().then(|| path.to_owned());
        if folder.is_none() && !(cfg!(feature = "hub") && is_hub_name(&name)) {
            return Err(Error::NoModel { model: name });
        }
        Ok(Self {
            name,
            folder,
            progress: Progress::default(),
        })
    }

    /// Reports the bytes of each download. Downloads cannot be cancelled.
    pub fn with_progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// The name or folder, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder, unless the model comes from the hub.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The local path of a file that the model must have, such as `1_Pooling/config.json`.
    pub fn get(&self, file: &str) -> Result<PathBuf> {
        self.optional(file)?.ok_or_else(|| Error::MissingModelFile {
            model: self.name.clone(),
            file: file.to_owned(),
        })
    }

    /// The local path of a file, or `None` if the model has no such file.
    pub fn optional(&self, file: &str) -> Result<Option<PathBuf>> {
        #[cfg(feature = "hub")]
        if self.folder.is_none() {
            return crate::hub::fetch(&self.name, file, &self.progress);
        }
        Ok(self
            .folder
            .as_ref()
            .map(|folder| folder.join(file))
            .filter(|path| path.is_file()))
    }
}

/// A mistyped path must not be sent to the hub as a name.
fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split('/').count() <= 2 && name.split('/').all(is_part) && !Path::new(name).exists()
}
