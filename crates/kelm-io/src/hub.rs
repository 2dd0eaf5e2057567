//! Files from the Hugging Face hub.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError};

use crate::{Error, Progress, Result};

/// Where the hub's cache keeps one file of a model's main branch, and the mark for its absence.
struct CacheEntry {
    file: PathBuf,
    absent: PathBuf,
}

impl CacheEntry {
    /// Read directly, because a client first starts a runtime and loads every root certificate.
    fn find(model: &str, file: &str) -> Option<Self> {
        let folder =
            hf_hub::resolve_cache_dir().join(format!("models--{}", model.replace('/', "--")));
        let commit = fs::read_to_string(folder.join("refs/main")).ok()?;
        let under = |part: &str| folder.join(part).join(commit.trim()).join(file);
        Some(Self {
            file: under("snapshots"),
            absent: under(".no_exist"),
        })
    }

    fn mark_absent(&self) -> std::io::Result<()> {
        fs::create_dir_all(self.absent.parent().unwrap_or(&self.absent))?;
        fs::write(&self.absent, [])
    }
}

/// What the cache knows: the file, or that the model has none.
fn cached(model: &str, file: &str) -> Option<Option<PathBuf>> {
    let entry = CacheEntry::find(model, file)?;
    if entry.file.exists() {
        Some(Some(entry.file))
    } else {
        (entry.absent.exists() || offline()).then_some(None)
    }
}

pub(crate) fn fetch(model: &str, file: &str, progress: &Progress) -> Result<Option<PathBuf>> {
    // The client's file lock times out in seconds, so threads that want one model wait here.
    static DOWNLOADING: Mutex<()> = Mutex::new(());
    let failed = |source| Error::Hub {
        model: model.to_owned(),
        file: file.to_owned(),
        source,
    };
    if let Some(known) = cached(model, file) {
        return Ok(known);
    }
    if offline() {
        return Err(failed("it is not cached and HF_HUB_OFFLINE is set".into()));
    }
    let _turn = DOWNLOADING.lock();
    if let Some(known) = cached(model, file) {
        return Ok(known);
    }
    let (owner, name) = hf_hub::split_id(model);
    let reporter = Reporter {
        stage: format!("downloading {model} {file}"),
        progress: progress.clone(),
    };
    let downloaded = HFClientSync::new().and_then(|client| {
        client
            .model(owner, name)
            .download_file()
            .filename(file)
            .progress(reporter)
            .send()
    });
    match downloaded {
        Ok(path) => Ok(Some(path)),
        Err(HFError::EntryNotFound { .. }) => {
            // The client leaves no mark when a mirror's reply names no commit. Failing to write
            // one only costs a request next time.
            let _ = CacheEntry::find(model, file).map(|entry| entry.mark_absent());
            Ok(None)
        }
        Err(cause) => Err(failed(cause.into())),
    }
}

fn offline() -> bool {
    std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| {
        ["1", "on", "yes", "true"].contains(&value.to_ascii_lowercase().as_str())
    })
}

struct Reporter {
    stage: String,
    progress: Progress,
}

impl ProgressHandler for Reporter {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => match files.first() {
                Some(file) => (file.bytes_completed, file.total_bytes),
                None => return,
            },
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            _ => return,
        };
        // The client has no way to stop a download.
        let _ = self.progress.report(&self.stage, done, Some(total));
    }
}
