use std::path::Path;

use crate::{Error, Result};

/// The name and current version of a stored format. Writers put both in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Such as `kelm-graph`.
    pub name: &'static str,
    /// The version that this release writes. It reads all earlier ones.
    pub version: u32,
}

impl Format {
    /// Checks the `name` and `version` found in the file at `path`.
    pub fn check(&self, path: impl AsRef<Path>, name: &str, version: u32) -> Result<()> {
        let path = path.as_ref().to_owned();
        if name != self.name {
            Err(Error::WrongFormat {
                path,
                expected: self.name,
                found: name.to_owned(),
            })
        } else if version > self.version {
            Err(Error::Version {
                path,
                format: self.name,
                found: version,
                newest: self.version,
            })
        } else {
            Ok(())
        }
    }
}
