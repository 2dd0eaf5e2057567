#![doc = include_str!("../README.md")]

mod cache;
mod compression;
mod error;
mod format;
#[cfg(feature = "hub")]
mod hub;
mod model;
mod progress;
mod read;
mod table;
mod write;

pub use cache::cache_dir;
pub use compression::extension;
pub use error::{Error, Result};
pub use format::Format;
pub use model::ModelFiles;
pub use progress::{Progress, Step};
pub use read::{JsonLines, MAX_LINE_BYTES, json_lines, open, open_text, read_text};
pub use table::{Row, split_table, split_table_among};
pub use write::write_atomic;
