//! Questions whose answers have been judged.

use std::path::Path;

use serde::Serialize;

use crate::Result;
use crate::rows::{self, text_of, texts_of};

/// A question to a corpus.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct JudgedQuery {
    /// Its id in the judgments.
    pub id: String,
    /// The asker's words.
    pub text: String,
    /// Answers that count as the truth. Without one, it is left out of the similarity tables.
    pub references: Vec<String>,
}

impl JudgedQuery {
    /// Reads JSON Lines with `id` or `_id`, `text`, and `reference_answers`, which may be inside `metadata`.
    pub fn read(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        rows::read(path.as_ref(), |id, row| {
            let text = text_of(&row["text"]).ok_or("the row has no \"text\"")?;
            rag::Query::new(&text)
                .check()
                .map_err(|cause| cause.to_string())?;
            let references = [&row, &row["metadata"]]
                .into_iter()
                .flat_map(|fields| texts_of(&fields["reference_answers"]));
            Ok(Self {
                id,
                text,
                references: references.collect(),
            })
        })
    }
}
