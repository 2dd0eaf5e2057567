//! The stage cache: each finished piece of work is kept under a hash of all that it depends on.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use kelm_io::{Format, Progress};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, Result};

const FORMAT: Format = Format {
    name: "kelm-study-stage",
    version: 1,
};
const SAMPLING: Duration = Duration::from_millis(50);

/// What a stage took.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Cost {
    pub seconds: f64,
    /// The most memory that the whole process held meanwhile.
    pub gigabytes: f64,
}

impl Cost {
    /// That of two stages, one after the other.
    pub fn and(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            gigabytes: self.gigabytes.max(other.gigabytes),
        }
    }

    fn of<T>(work: impl FnOnce() -> T) -> (T, Self) {
        // What earlier stages freed must not count.
        kelm_bert::train::release_memory();
        let (start, (alive, ended)) = (Instant::now(), mpsc::channel::<()>());
        let watcher = std::thread::spawn(move || {
            let held = || memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
            let mut peak = held();
            while ended.recv_timeout(SAMPLING) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(held());
            }
            peak
        });
        let (result, seconds) = (work(), start.elapsed().as_secs_f64());
        drop(alive);
        (
            result,
            Self {
                seconds,
                gigabytes: watcher.join().unwrap_or_default() as f64 / 1e9,
            },
        )
    }
}

/// A finished stage.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Done<T> {
    pub value: T,
    pub cost: Cost,
    /// Where it keeps its files, such as a checkpoint. Its name holds the stage's hash.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl<T> Done<T> {
    /// Stands for this stage in the key of a later one, wherever the study's folder is.
    pub fn key(&self) -> Value {
        json!(self.folder.file_name().map(|name| name.to_string_lossy()))
    }
}

pub(crate) struct Stages {
    folder: PathBuf,
    progress: Progress,
    _lock: File,
}

pub(crate) fn fingerprint(value: &impl Serialize) -> String {
    format!(
        "{:016x}",
        xxhash_rust::xxh3::xxh3_64(json!(value).to_string().as_bytes())
    )
}

/// Reads a JSON object that names its format and version.
pub(crate) fn read_stored<T: DeserializeOwned>(
    file: &Path,
    format: Format,
    remedy: &str,
) -> Result<T> {
    let damaged =
        |cause| Error::Invalid(format!("{} is damaged ({cause}); {remedy}", file.display()));
    let stored: Value = serde_json::from_str(&kelm_io::read_text(file)?).map_err(damaged)?;
    let version = stored["version"].as_u64().unwrap_or_default();
    format.check(
        file,
        stored["format"].as_str().unwrap_or_default(),
        version.try_into().unwrap_or(u32::MAX),
    )?;
    serde_json::from_value(stored).map_err(damaged)
}

impl Stages {
    pub fn open(out: &Path, progress: &Progress) -> Result<Self> {
        let folder = out.join("stages");
        let failed = |cause| Error::from(kelm_io::Error::writing(&folder, cause));
        std::fs::create_dir_all(&folder).map_err(failed)?;
        let lock = File::create(folder.join("lock")).map_err(failed)?;
        lock.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => Error::Busy {
                folder: out.to_owned(),
            },
            TryLockError::Error(cause) => failed(cause),
        })?;
        Ok(Self {
            folder,
            progress: progress.clone(),
            _lock: lock,
        })
    }

    fn place(&self, name: &str, key: &Value) -> PathBuf {
        let words = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let mut slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        slug.truncate(80);
        self.folder.join(format!(
            "{slug}-{}",
            fingerprint(&(env!("CARGO_PKG_VERSION"), name, key))
        ))
    }

    /// The stored result of `work` for this name and key, or else a new one. `work` gets a folder,
    /// which is the same after an interruption.
    pub fn run<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        key: Value,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Done<T>> {
        self.progress.report(name, 0, None)?;
        self.run_quietly(name, key, work)
    }

    /// For one of many small stages, whose caller reports the progress.
    pub fn run_quietly<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        key: Value,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Done<T>> {
        let folder = self.place(name, &key);
        let file = folder.with_extension("json");
        if file.is_file() {
            let stored = read_stored(&file, FORMAT, "delete it to run its stage again")?;
            return Ok(Done { folder, ..stored });
        }
        let done = self.run_unstored(name, key, work)?;
        let stored = json!({"format": FORMAT.name, "version": FORMAT.version, "value": done.value, "cost": done.cost});
        kelm_io::write_atomic(&file, |out| writeln!(out, "{stored}"))?;
        Ok(done)
    }

    /// For work that depends on a caller's own code, which no key can stand for.
    pub fn run_unstored<T>(
        &self,
        name: &str,
        key: Value,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Done<T>> {
        let folder = self.place(name, &key);
        let (value, cost) = Cost::of(|| work(&folder));
        Ok(Done {
            value: value?,
            cost,
            folder,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_of_the_first_version_opens() -> Result<()> {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stage-v1.json");
        let done: Done<Vec<u8>> = read_stored(file.as_ref(), FORMAT, "")?;
        assert_eq!((done.value, done.cost.seconds), (vec![5, 7], 1.5));
        Ok(())
    }

    #[test]
    fn only_a_finished_stage_with_the_same_key_is_kept() -> Result<()> {
        let out = tempfile::tempdir().map_err(|cause| kelm_io::Error::writing("", cause))?;
        let open = || Stages::open(out.path(), &Progress::default());
        let stages = open()?;
        assert!(matches!(open(), Err(Error::Busy { .. })));
        assert!(
            stages
                .run::<u8>("a/b.c", json!(1), |_| Err(Error::Invalid("cut".into())))
                .is_err()
        );
        assert_eq!(stages.run("a/b.c", json!(1), |_| Ok(5))?.value, 5);
        drop(stages);
        let stages = open()?;
        assert_eq!(stages.run("a/b.c", json!(1), |_| Ok(6))?.value, 5);
        assert_eq!(stages.run("a/b.c", json!(2), |_| Ok(7))?.value, 7);
        Ok(())
    }
}
