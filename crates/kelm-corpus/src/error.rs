use std::fmt;
use std::path::PathBuf;

use crate::Skipped;

/// The result of reading or collecting documents.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why documents could not be read or collected.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or the work was cancelled.
    #[error(transparent)]
    Io(#[from] kelm_io::Error),
    /// One row of a JSON Lines file or a table is malformed.
    #[error("{place}: {reason}")]
    Row {
        /// The row.
        place: Place,
        /// What is wrong, and the remedy.
        reason: String,
    },
    /// Two documents have the same id.
    #[error(
        "the id {id:?} is used twice, in {first} and in {second}; give each document its own id"
    )]
    DuplicateId {
        /// The id.
        id: String,
        /// Where it is first used.
        first: Place,
        /// Where it is used again.
        second: Place,
    },
    /// A MediaWiki export is cut off or damaged.
    #[error("the dump {} {problem} {}; download it again", path.display(), after(last_page.as_deref()))]
    Dump {
        /// The file.
        path: PathBuf,
        /// The title of the last page that was read whole.
        last_page: Option<String>,
        /// `is cut off`, or how it is damaged.
        problem: String,
    },
    /// The inputs hold no document.
    #[error("{}", nothing_in(inputs, skipped))]
    Empty {
        /// The files and folders that were given.
        inputs: Vec<PathBuf>,
        /// What they hold instead.
        skipped: Vec<Skipped>,
    },
    /// An option of the collector cannot be used.
    #[error("{0}")]
    CollectorOption(String),
    /// The wiki cannot be reached, refuses a request, or does not speak the Action API.
    #[error("{api}: {reason}")]
    Wiki {
        /// The address of its `api.php`.
        api: String,
        /// What happened, and the remedy.
        reason: String,
    },
    /// The wiki has no such category.
    #[error("{api} has no category {name:?}; check its spelling and letter case")]
    UnknownCategory {
        /// The address of the wiki's `api.php`.
        api: String,
        /// The name asked for.
        name: String,
    },
    /// A category and its subcategories hold no article.
    #[error("the category {name:?} of {api} holds no article")]
    EmptyCategory {
        /// The address of the wiki's `api.php`.
        api: String,
        /// The name asked for.
        name: String,
    },
    /// The collector's output file exists and holds something else.
    #[error("{} holds something other than pages collected from this wiki; give another file", path.display())]
    ForeignOutput {
        /// The file, which is untouched.
        path: PathBuf,
    },
    /// Some titles lead to no page. All the others were collected.
    #[error("{api} has no page {}; check spelling and letter case", quoted(titles))]
    MissingPages {
        /// The address of the wiki's `api.php`.
        api: String,
        /// The titles, as they were asked for.
        titles: Vec<String>,
    },
}

/// A file, and a line of it where the file holds many documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub path: PathBuf,
    /// The line, from 1; in a dump, a MedQuAD file or a JSON array, the number of the entry.
    pub row: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        let extension = kelm_io::extension(&self.path);
        let is_nested = extension == "json" || extension.starts_with("xml");
        let unit = if is_nested { "entry" } else { "line" };
        self.row.map_or(Ok(()), |row| write!(f, ", {unit} {row}"))
    }
}

impl Error {
    pub(crate) fn row(path: impl Into<PathBuf>, row: usize, reason: impl Into<String>) -> Self {
        Self::Row {
            place: Place {
                path: path.into(),
                row: Some(row),
            },
            reason: reason.into(),
        }
    }
}

fn after(page: Option<&str>) -> String {
    page.map_or("before its first page".into(), |title| {
        format!("after the page {title:?}")
    })
}

/// Joins the first few items and counts the rest, so that a message stays readable.
pub(crate) fn abridged(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    const SHOWN: usize = 10;
    let more = items.len().saturating_sub(SHOWN);
    let mut shown: Vec<String> = items.take(SHOWN).collect();
    shown.extend((more > 0).then(|| format!("and {more} more")));
    shown.join(separator)
}

fn quoted(titles: &[String]) -> String {
    abridged(titles.iter().map(|title| format!("{title:?}")), ", ")
}

fn nothing_in(inputs: &[PathBuf], skipped: &[Skipped]) -> String {
    let places = abridged(inputs.iter().map(|path| path.display().to_string()), ", ");
    match skipped {
        _ if inputs.is_empty() => "no documents: give at least one file or folder".into(),
        [] => format!("no documents in {places}: it holds no files"),
        [only] if inputs == [only.path.clone()] => format!("no documents in {only}"),
        _ => format!(
            "no documents in {places}; skipped {}",
            abridged(skipped.iter().map(Skipped::to_string), "; ")
        ),
    }
}
