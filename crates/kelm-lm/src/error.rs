/// The result of asking a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A cloze has no blank, or several.
    #[error("the question \"{text}\" has {found} blanks; write [MASK] once, where the answer goes")]
    MaskCount {
        /// The start of the question.
        text: String,
        /// How many blanks it has.
        found: usize,
    },
    /// An input does not fit the model's window.
    #[error("\"{text}\" is {pieces} pieces long and the model reads at most {window}; shorten it")]
    TooLong {
        /// The start of the input.
        text: String,
        /// Its length, special pieces included.
        pieces: usize,
        /// The model's window.
        window: usize,
    },
    /// The implementation failed; downcast to reach its own error.
    #[error(transparent)]
    Model(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps an implementation's own error.
    pub fn model(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Model(cause.into())
    }

    /// The error for a `text` of `pieces` pieces that does not fit `window`.
    pub fn too_long(text: &str, pieces: usize, window: usize) -> Self {
        Self::TooLong {
            text: opening(text),
            pieces,
            window,
        }
    }
}

/// Enough of a text to recognise it in a one-line message.
pub(crate) fn opening(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(SHOWN).collect();
    if chars.next().is_some() {
        shown.push('…');
    }
    shown
}
