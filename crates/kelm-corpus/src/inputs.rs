//! From the user's files and folders to an ordered list of files, each with a name for citations.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::{Result, SkipReason, Skipped};

pub(crate) struct InputFile {
    pub path: PathBuf,
    /// The path relative to its input, with `/`, lengthened where two inputs would share it.
    pub name: String,
    /// The user named this very file, not a folder above it.
    pub named: bool,
}

/// A file's absolute path, and how many of its last parts make its name.
struct Found {
    path: PathBuf,
    absolute: PathBuf,
    parts: usize,
    named: bool,
}

impl Found {
    fn name(&self) -> String {
        let is_name = |part: &Component| matches!(part, Component::Normal(_));
        let parts = self.absolute.components().rev().filter(is_name);
        let mut parts: Vec<_> = parts
            .take(self.parts)
            .map(|part| part.as_os_str().to_string_lossy())
            .collect();
        parts.reverse();
        parts.join("/")
    }
}

pub(crate) fn list(inputs: &[PathBuf], skipped: &mut Vec<Skipped>) -> Result<Vec<InputFile>> {
    let mut found = Vec::new();
    for input in inputs {
        let unreadable = |cause| kelm_io::Error::reading(input, cause);
        if fs::metadata(input).map_err(unreadable)?.is_dir() {
            let absolute = fs::canonicalize(input).map_err(unreadable)?;
            walk(input, &absolute, &mut found, skipped);
        } else {
            // Only the folder is resolved: a symbolic link is cited by its own name.
            let absolute = std::path::absolute(input).map_err(unreadable)?;
            let folder = fs::canonicalize(absolute.parent().unwrap_or(&absolute));
            found.push(Found {
                path: input.clone(),
                absolute: (folder.map_err(unreadable)?).join(input.file_name().unwrap_or_default()),
                parts: 1,
                named: true,
            });
        }
    }
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(file.absolute.clone()));
    let names = distinct_names(&mut found);
    let files = found.into_iter().zip(names).map(|(file, name)| InputFile {
        path: file.path,
        name,
        named: file.named,
    });
    Ok(files.collect())
}

fn walk(folder: &Path, absolute: &Path, found: &mut Vec<Found>, skipped: &mut Vec<Skipped>) {
    let mut skip = |path: &Path, reason| {
        let path = path.to_owned();
        skipped.push(Skipped { path, reason });
    };
    let mut entries = WalkDir::new(folder)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Err(error) => {
                let cause = error.io_error().map(ToString::to_string);
                let cause = cause.unwrap_or_else(|| "it links to a folder above it".into());
                skip(
                    error.path().unwrap_or(folder),
                    SkipReason::Unreadable(cause),
                );
            }
            Ok(entry) if is_hidden(&entry) => {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                skip(entry.path(), SkipReason::Hidden);
            }
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() => found.push(Found {
                absolute: absolute.join(entry.path().strip_prefix(folder).unwrap_or(entry.path())),
                parts: entry.depth(),
                path: entry.into_path(),
                named: false,
            }),
            // Opening a pipe would wait for ever.
            Ok(entry) => skip(entry.path(), SkipReason::unreadable("not a regular file")),
        }
    }
}

fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    name.starts_with(b".") || name.starts_with(b"~$")
}

fn distinct_names(found: &mut [Found]) -> Vec<String> {
    loop {
        let names: Vec<String> = found.iter().map(Found::name).collect();
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for name in &names {
            *uses.entry(name).or_default() += 1;
        }
        let mut settled = true;
        for (file, name) in found.iter_mut().zip(&names) {
            if uses[name.as_str()] > 1 && file.parts < file.absolute.components().count() {
                file.parts += 1;
                settled = false;
            }
        }
        if settled {
            return names;
        }
    }
}
