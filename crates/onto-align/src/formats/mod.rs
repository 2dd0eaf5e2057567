//! Files of mappings.

mod cells;
mod curies;
mod oaei;
mod page;
mod sssom;

use std::path::Path;

pub(crate) use cells::tsv_line;

use crate::{Alignment, Error, Ontology, Result, read, xml};

/// A way to write an alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// SSSOM TSV with its metadata on top: `.sssom.tsv` or `.tsv`.
    Sssom,
    /// The Alignment format of OAEI, which cannot hold rejections: `.rdf` or `.xml`.
    Oaei,
    /// A page to review the mappings in: `.html`.
    Page,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        match kelm_io::extension(&path).as_str() {
            "tsv" | "sssom" => Ok(Self::Sssom),
            "rdf" | "xml" => Ok(Self::Oaei),
            "html" | "htm" => Ok(Self::Page),
            _ => Err(Error::unusable(
                path.as_ref(),
                "does not name a format; end it in .sssom.tsv, .rdf or .html",
            )),
        }
    }
}

impl Alignment {
    /// Reads SSSOM TSV or the Alignment format, whichever the content is. A row that cannot be
    /// read is an error.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if xml::is_xml(&read::opening(path)?) {
            oaei::read(path)
        } else {
            sssom::read(path)
        }
    }

    /// Replaces a file atomically, in the [`Format`] of its name. Returns the number of rejected
    /// mappings that the format has no way to write.
    pub fn write(
        &self,
        path: impl AsRef<Path>,
        source: &Ontology,
        target: &Ontology,
    ) -> Result<usize> {
        let format = Format::of(&path)?;
        kelm_io::write_atomic(path, |out| match format {
            Format::Sssom => sssom::write(self, [source, target], out),
            Format::Oaei => oaei::write(self, [source, target], out),
            Format::Page => page::write(self, [source, target], out),
        })?;
        let rejected = self.mappings.iter().filter(|mapping| mapping.is_negated);
        Ok(if format == Format::Oaei {
            rejected.count()
        } else {
            0
        })
    }
}
