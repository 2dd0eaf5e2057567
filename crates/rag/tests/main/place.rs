//! Where the tests keep an index. With `KELM_TEST_STORE=postgres`, that is the database.

use std::env;
use std::path::PathBuf;

use rag::{Index, IndexBuilder, Result};
use tempfile::TempDir;

const PARENT: &str = "KELM_TEST_INDEX";

pub enum Place {
    Folder(
        PathBuf,
        #[expect(dead_code, reason = "dropping it deletes the folder")] Option<TempDir>,
    ),
    Schema(String),
}

fn in_database() -> bool {
    env::var("KELM_TEST_STORE").is_ok_and(|store| store == "postgres")
}

impl Place {
    pub fn new() -> Self {
        if in_database() {
            return Self::schema();
        }
        let folder = tempfile::tempdir().unwrap();
        Self::Folder(folder.path().into(), Some(folder))
    }

    /// A new one, with a name that needs quoting.
    pub fn schema() -> Self {
        Self::Schema(format!("Test \"{:x}\"; --", rand::random::<u64>()))
    }

    pub fn for_child(&self) -> (&str, String) {
        match self {
            Self::Folder(path, _) => (PARENT, path.display().to_string()),
            Self::Schema(name) => (PARENT, name.clone()),
        }
    }

    pub fn of_parent() -> Self {
        match env::var(PARENT).unwrap() {
            name if in_database() => Self::Schema(name),
            path => Self::Folder(path.into(), None),
        }
    }

    pub fn open(&self, builder: IndexBuilder) -> Result<Index> {
        match self {
            Self::Folder(path, _) => builder.open(path),
            #[cfg(feature = "postgres")]
            Self::Schema(name) => builder.connect(&crate::postgres::url(), name),
            #[cfg(not(feature = "postgres"))]
            Self::Schema(_) => unreachable!("this needs the feature postgres"),
        }
    }

    pub fn has_hnsw(&self) -> bool {
        match self {
            Self::Folder(path, _) => path.join("vectors-1.usearch").exists(),
            #[cfg(feature = "postgres")]
            Self::Schema(_) => !self
                .sql("SELECT 1 WHERE to_regclass('passages_nearest') IS NOT NULL")
                .is_empty(),
            #[cfg(not(feature = "postgres"))]
            Self::Schema(_) => false,
        }
    }
}

/// An index that no test opens again.
pub fn empty(builder: IndexBuilder) -> Index {
    match in_database() {
        true => Place::schema().open(builder).unwrap(),
        false => builder.in_memory().unwrap(),
    }
}
