//! Tests of the public interface.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    reason = "a test stops on any failure"
)]

mod bases;
mod blocks;
mod facts;

use std::path::PathBuf;

/// A file that lasts as long as its folder.
fn file(name: &str, content: impl AsRef<[u8]>) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    (folder, path)
}
