//! Finding and decoding the files that spaCy writes.

mod folder;
mod layers;
mod value;

pub use folder::{Folder, default_model};
pub use layers::Layers;
pub use value::Value;

/// What is wrong with the file being read.
#[derive(Debug)]
pub struct Damage(String);

pub type Checked<T> = Result<T, Damage>;

impl<T: Into<String>> From<T> for Damage {
    fn from(reason: T) -> Self {
        Self(reason.into())
    }
}
