//! `knowbert.json`, the file that makes a folder a KnowBERT checkpoint.

use std::path::Path;

use kelm_io::Format;
use serde::{Deserialize, Serialize};

use crate::recall::Gate;
use crate::{Block, Error, Result};

pub(crate) const FILE: &str = "knowbert.json";
const FORMAT: Format = Format {
    name: "kelm-knowbert",
    version: 1,
};

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "design", rename_all = "lowercase")]
pub(crate) enum Manifest {
    /// Fact attention over a BERT that is kept elsewhere.
    Facts {
        /// Its hub name or folder.
        bert: String,
        identity: String,
        gate: Gate,
    },
    /// Peters' blocks, whose tensors are in the folder's own `model.safetensors`.
    Kar { blocks: Vec<Block> },
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let text = kelm_io::read_text(&path)?;
        let damaged = |cause: serde_json::Error| {
            Error::syntax(
                &path,
                cause.line().max(1),
                format!("the checkpoint is damaged ({cause}); train it again"),
            )
        };
        let header: Header = serde_json::from_str(&text).map_err(damaged)?;
        FORMAT.check(&path, &header.format, header.version)?;
        match serde_json::from_str(&text).map_err(damaged)? {
            Self::Facts { gate, .. } if !gate.is_whole() => Err(Error::syntax(
                &path,
                1,
                "the gate lacks weights; train it again",
            )),
            manifest => Ok(manifest),
        }
    }

    pub fn text(&self) -> String {
        let mut json = serde_json::json!(self);
        (json["format"], json["version"]) = (FORMAT.name.into(), FORMAT.version.into());
        format!("{json}\n")
    }
}
