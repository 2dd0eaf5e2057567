//! Finding libtorch, or installing it from PyTorch's wheel.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cache::cache_dir;
use crate::process::run_aside;
use crate::setup::{install, quoted};
use crate::{Result, python};

/// The one version that `tch` 0.24 binds.
const VERSION: &str = "2.11.0";

const SIZE: &str = if cfg!(target_os = "linux") {
    "about 2.7 GB to download and 4.7 GB on disk, as the Linux wheel includes CUDA"
} else {
    "about 100 MB to download and 450 MB on disk"
};

/// The folder in `LIBTORCH`, else the cache's. `local_config` is what the last set-up wrote.
pub fn find_or_install(local_config: &str) -> Result<PathBuf> {
    if let Some(given) = std::env::var_os("LIBTORCH").filter(|value| !value.is_empty()) {
        let folder = std::path::absolute(given)?;
        // Cargo passes the last set-up's choice on to us, even after the cache was emptied.
        let stale = !folder.exists() && local_config.contains(&quoted(&folder.to_string_lossy()));
        if !stale {
            return check(folder);
        }
    }
    let packages = cache_dir().join(format!("libtorch-{VERSION}"));
    // pip's cache lets an interrupted run keep the wheels that it has finished.
    let downloads = cache_dir().join("downloads");
    install(&packages, |staging| {
        eprintln!(
            "Installing libtorch {VERSION} into {}: {SIZE}.",
            packages.display()
        );
        eprintln!("To use a copy that you have, stop now and set LIBTORCH to its folder.");
        let target = staging.join("packages");
        run_aside(
            python::interpreter()?
                .args([
                    "-m",
                    "pip",
                    "install",
                    "--no-compile",
                    "--no-warn-conflicts",
                    "--only-binary=:all:",
                ])
                .arg(format!("torch=={VERSION}"))
                .arg("--target")
                .arg(&target)
                .arg("--cache-dir")
                .arg(&downloads)
                // The system's temporary folder is often too small.
                .env("TMPDIR", staging),
        )
        .map_err(|cause| {
            format!("{cause}; it needs Python 3.10 or later with pip. Run this again to go on")
        })?;
        let _ = fs::remove_dir_all(&downloads);
        Ok(target)
    })?;
    check(packages.join("torch"))
}

fn check(folder: PathBuf) -> Result<PathBuf> {
    let remedy =
        "point LIBTORCH at the `torch` folder of that version, or unset it to have one installed";
    let place = folder.display();
    match version(&folder) {
        Some(found) if found == VERSION => Ok(folder),
        Some(found) => Err(format!(
            "{place} holds libtorch {found}, and kelm needs {VERSION}; {remedy}"
        )
        .into()),
        None => Err(format!("{place} holds no libtorch {VERSION}; {remedy}").into()),
    }
}

/// The wheel states its version in `version.py`, the archive in `build-version`.
fn version(folder: &Path) -> Option<String> {
    let read = |file| fs::read_to_string(folder.join(file)).ok();
    let stated = read("build-version").or_else(|| {
        read("version.py")?
            .lines()
            .find(|line| line.starts_with("__version__"))
            .map(str::to_owned)
    })?;
    let number = stated.trim_start_matches(|c: char| !c.is_ascii_digit());
    number
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()
        .map(str::to_owned)
}
