use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::compression::Compression;
use crate::{Error, Result};

/// Writes a file whole or not at all: after a failure or a crash, the earlier content is intact.
///
/// The content is compressed if the name ends in `.gz` or `.bz2`. Missing folders are made. A
/// replaced file keeps its permissions, a symbolic link keeps pointing at it, and a device or
/// pipe such as `/dev/stdout` is written to directly.
pub fn write_atomic(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    replace(path, |file| encode(file, Compression::of(path), write))
        .map_err(|cause| Error::writing(path, cause))
}

fn replace(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let target = match &existing {
        Some(found) if !found.is_file() => return fill(&File::create(path)?),
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    // `File::create_new` follows the user's umask, where tempfile's own files are private.
    let draft = tempfile::Builder::new()
        .prefix(".kelm-")
        .make_in(folder, |p| File::create_new(p))?;
    if let Some(found) = existing {
        draft.as_file().set_permissions(found.permissions())?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    File::open(folder)?.sync_all()
}

fn encode(
    file: &File,
    compression: Option<Compression>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    match compression {
        Some(Compression::Gzip) => buffered(
            flate2::write::GzEncoder::new(file, Default::default()),
            write,
        )?
        .try_finish(),
        Some(Compression::Bzip2) => buffered(
            bzip2::write::BzEncoder::new(file, Default::default()),
            write,
        )?
        .try_finish(),
        None => buffered(file, write).map(drop),
    }
}

fn buffered<W: Write>(
    sink: W,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<W> {
    let mut out = BufWriter::with_capacity(256 << 10, sink);
    write(&mut out)?;
    out.into_inner().map_err(io::IntoInnerError::into_error)
}
