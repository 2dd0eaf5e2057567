//! A run's folder. Each file is replaced atomically, in an order that a crash cannot make harmful.
//!
//! `training.json` comes first and says whose folder it is. A checkpoint is written before the state
//! that knows of it: after a crash between the two, the run repeats those steps and that checkpoint.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use kelm_io::{Format, write_atomic};
use serde::{Deserialize, Serialize};
use tch::Tensor;
use xxhash_rust::xxh3::Xxh3;

use super::trainable::WEIGHTS;
use super::{History, Settings, Trainable};
use crate::checkpoint::read_json;
use crate::network::to_vec;
use crate::{Error, Result};

const FORMAT: Format = Format {
    name: "kelm-training",
    version: 1,
};
const RECORD: &str = "training.json";
/// A [`Record`] on one line, the optimiser's fp32 values, and a hash of both.
const STATE: &str = "resume.bin";
const CHUNK_VALUES: i64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Record {
    format: String,
    version: u32,
    fingerprint: String,
    finished: bool,
    settings: Settings,
    history: History,
}

pub(super) struct Folder<'a> {
    pub path: &'a Path,
    fingerprint: String,
    settings: Settings,
    earlier: Option<Record>,
    /// Locked for as long as the run lasts.
    _lock: File,
}

impl<'a> Folder<'a> {
    /// Makes sure that the folder can be written and holds nothing that this run would destroy.
    pub fn claim(path: &'a Path, fingerprint: &str, settings: &Settings) -> Result<Self> {
        let unwritable = |cause| kelm_io::Error::writing(path, cause);
        let taken = |by| Error::FolderTaken {
            path: path.to_owned(),
            by,
        };
        fs::create_dir_all(path)
            .and_then(|()| tempfile::tempfile_in(path))
            .map_err(unwritable)?;
        let lock = File::open(path).map_err(unwritable)?;
        // Some network file systems have no locks; training must still work there.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(taken("a run that is still going"));
        }
        let has = |name: &str| path.join(name).exists();
        let earlier = has(RECORD)
            .then(|| read_json::<Record>(&path.join(RECORD)))
            .transpose()?;
        match &earlier {
            Some(record) => {
                FORMAT.check(path.join(RECORD), &record.format, record.version)?;
                if record.fingerprint != fingerprint && (has(WEIGHTS) || has(STATE)) {
                    return Err(taken(
                        "a run with another model, other examples or other settings",
                    ));
                }
                // Drafts that a killed run left behind, each as large as a checkpoint.
                for entry in fs::read_dir(path).map_err(unwritable)?.flatten() {
                    if entry.file_name().to_string_lossy().starts_with(".kelm-") {
                        fs::remove_file(entry.path()).map_err(unwritable)?;
                    }
                }
            }
            None => {
                let ours = [
                    WEIGHTS,
                    STATE,
                    "config.json",
                    "tokenizer.json",
                    "tokenizer_config.json",
                    "vocab.txt",
                    "vocab.json",
                    "curves.svg",
                ];
                if ours.into_iter().any(has) {
                    return Err(taken("files of another model"));
                }
            }
        }
        Ok(Self {
            path,
            fingerprint: fingerprint.to_owned(),
            settings: settings.clone(),
            earlier,
            _lock: lock,
        })
    }

    /// The history of this same run, if it has already ended.
    pub fn finished(&self) -> Option<History> {
        let record = self
            .earlier
            .as_ref()
            .filter(|record| record.finished && self.path.join(WEIGHTS).exists())?;
        Some(record.history.clone())
    }

    pub fn save_model(&self, history: &History, model: &Trainable) -> Result<()> {
        self.describe(history, false)?;
        model.save(self.path)
    }

    pub fn save_state(&self, history: &History, state: &[Tensor]) -> Result<()> {
        let record = self.describe(history, false)?;
        Ok(write_atomic(self.path.join(STATE), |out| {
            let mut hasher = Xxh3::new();
            let mut write = |bytes: &[u8]| {
                hasher.update(bytes);
                out.write_all(bytes)
            };
            write(record.as_bytes())?;
            for chunk in chunks(state).map_err(io::Error::other)? {
                write(bytemuck::cast_slice(
                    &to_vec(&chunk).map_err(io::Error::other)?,
                ))?;
            }
            out.write_all(&hasher.digest().to_le_bytes())
        })?)
    }

    /// Reads the saved values into `state`, if there are any.
    pub fn resume(&self, state: &[Tensor]) -> Result<Option<History>> {
        let path = self.path.join(STATE);
        if !path.exists() {
            return Ok(None);
        }
        let damaged = |reason: &dyn std::fmt::Display| {
            Error::Invalid(format!(
                "{} is damaged ({reason}); delete it to train from the start",
                path.display()
            ))
        };
        let (mut file, mut line) = (BufReader::new(kelm_io::open(&path)?), String::new());
        file.read_line(&mut line).map_err(|cause| damaged(&cause))?;
        let record: Record = serde_json::from_str(&line).map_err(|cause| damaged(&cause))?;
        FORMAT.check(&path, &record.format, record.version)?;
        let mut hasher = Xxh3::new();
        hasher.update(line.as_bytes());
        for mut chunk in chunks(state)? {
            let mut values = vec![0f32; chunk.numel()];
            file.read_exact(bytemuck::cast_slice_mut(&mut values))
                .map_err(|_| damaged(&"it ends early"))?;
            hasher.update(bytemuck::cast_slice(&values));
            chunk.f_copy_(&Tensor::f_from_slice(&values)?)?;
        }
        let mut hash = [0; 8];
        if file.read_exact(&mut hash).is_err()
            || hash != hasher.digest().to_le_bytes()
            || record.fingerprint != self.fingerprint
        {
            return Err(damaged(&"its checksum is wrong"));
        }
        Ok(Some(record.history))
    }

    /// Marks the run as finished and removes its state, which is three times the model's size.
    pub fn finish(&self, history: &History) -> Result<()> {
        self.describe(history, true)?;
        match fs::remove_file(self.path.join(STATE)) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(kelm_io::Error::writing(self.path.join(STATE), cause).into())
            }
            _ => Ok(()),
        }
    }

    /// Writes the record and the curves, and returns the record's line.
    fn describe(&self, history: &History, finished: bool) -> Result<String> {
        let record = Record {
            format: FORMAT.name.to_owned(),
            version: FORMAT.version,
            fingerprint: self.fingerprint.clone(),
            finished,
            settings: self.settings.clone(),
            history: history.clone(),
        };
        let path = self.path.join(RECORD);
        let line = serde_json::to_string(&record)
            .map_err(|cause| kelm_io::Error::writing(&path, cause.into()))?
            + "\n";
        let curves = history.curves()?;
        write_atomic(path, |out| out.write_all(line.as_bytes()))?;
        write_atomic(self.path.join("curves.svg"), |out| {
            out.write_all(curves.as_bytes())
        })?;
        Ok(line)
    }
}

fn chunks(state: &[Tensor]) -> Result<Vec<Tensor>> {
    let parts = state.iter().map(|flat| flat.f_split(CHUNK_VALUES, 0));
    Ok(parts
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}
