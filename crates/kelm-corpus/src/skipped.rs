//! What was left out of a corpus, and why.

use std::fmt;
use std::path::PathBuf;

use crate::error::abridged;

/// A file, or a part of one, that gave no document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// The file or folder.
    pub path: PathBuf,
    /// Why it was left out.
    pub reason: SkipReason,
}

/// Why something was left out. Its `Display` names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkipReason {
    /// Its name begins with a dot, or marks it as an editor's lock file.
    Hidden,
    /// No reader knows this kind of file.
    Unsupported(String),
    /// Its reader needs the feature `formats`.
    NeedsFormats,
    /// It is binary, or text in an encoding other than UTF-8 or UTF-16.
    NotText,
    /// It holds no text.
    Empty,
    /// It is JSON, but no row has a `text` field.
    NoTextField,
    /// It is a PDF whose pages are only pictures.
    Scanned,
    /// It needs a password.
    Encrypted,
    /// It cannot be opened, or is damaged.
    Unreadable(String),
    /// These pages of a PDF are only pictures. The others were read.
    ScannedPages(Vec<u32>),
    /// These pages of a PDF cannot be decoded. The others were read.
    UnreadablePages(Vec<u32>),
    /// These lines have no text. One that has a title is still a document.
    EmptyRows(Vec<usize>),
    /// This many MedQuAD questions have no answer. The others were read.
    Unanswered(usize),
    /// This many pages of a dump are outside the articles or hold no prose. The others were read.
    NotArticles(usize),
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.reason)
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hidden => f.write_str("it is hidden; name it as an input to read it"),
            Self::Unsupported(kind) => write!(
                f,
                "{kind} is not a document format; save it as text, Markdown, HTML, PDF, DOCX, CSV or JSON Lines"
            ),
            Self::NeedsFormats => {
                f.write_str("HTML, PDF and DOCX need the feature `formats` of kelm-corpus")
            }
            Self::NotText => f.write_str(
                "it is binary or not UTF-8; if it is text in another encoding, save it as UTF-8",
            ),
            Self::Empty => f.write_str("it holds no text"),
            Self::NoTextField => f.write_str("no row has a \"text\" field"),
            Self::Scanned => f.write_str("it is scanned, with no text layer; run OCR on it"),
            Self::Encrypted => f.write_str("it is encrypted; save a copy without the password"),
            Self::Unreadable(cause) => write!(f, "it cannot be read: {cause}"),
            Self::ScannedPages(pages) => write!(
                f,
                "no text layer on {}; run OCR on it",
                numbered("page", pages)
            ),
            Self::UnreadablePages(pages) => write!(
                f,
                "cannot decode {}; export the PDF again",
                numbered("page", pages)
            ),
            Self::EmptyRows(rows) => write!(f, "no text on {}", numbered("line", rows)),
            Self::Unanswered(count) => write!(f, "questions without an answer: {count}"),
            Self::NotArticles(count) => write!(f, "pages that are not articles: {count}"),
        }
    }
}

fn numbered(noun: &str, numbers: &[impl ToString]) -> String {
    let plural = if numbers.len() == 1 { "" } else { "s" };
    let list = abridged(numbers.iter().map(ToString::to_string), ", ");
    format!("{noun}{plural} {list}")
}

impl From<kelm_io::Error> for SkipReason {
    fn from(error: kelm_io::Error) -> Self {
        match error {
            kelm_io::Error::NotText { .. } => Self::NotText,
            kelm_io::Error::CutOff { .. } => Self::cut_off(),
            kelm_io::Error::Read { source, .. } => Self::unreadable(source),
            other => Self::unreadable(other),
        }
    }
}

impl SkipReason {
    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }

    pub(crate) fn cut_off() -> Self {
        Self::unreadable("it is cut off; download or copy it again")
    }
}
