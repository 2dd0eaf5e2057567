use std::path::Path;

/// The compression that a file's name announces.
#[derive(Clone, Copy)]
pub(crate) enum Compression {
    Gzip,
    Bzip2,
}

impl Compression {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match lower_extension(path).as_str() {
            "gz" => Some(Self::Gzip),
            "bz2" => Some(Self::Bzip2),
            _ => None,
        }
    }
}

fn lower_extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}

/// The lower-case extension that tells a file's format: `jsonl` for `Notes.JSONL.gz`, empty if none.
pub fn extension(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    match Compression::of(path) {
        Some(_) => lower_extension(&path.with_extension("")),
        None => lower_extension(path),
    }
}
