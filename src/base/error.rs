//! The one error type.

use std::io;
use std::path::Path;

/// Why a request failed. Every message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request, or a file that it names, is wrong. Nothing was changed.
    #[error("{0}")]
    Input(String),
    /// The request is sound, but needs more memory or time than the exact solver has. Nothing was changed.
    #[error("{0}")]
    TooLarge(String),
    /// Reading or writing failed while the work was under way.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: String,
        /// What the system said.
        source: io::Error,
    },
    /// The work could not be finished.
    #[error("{0}")]
    Failed(String),
    /// The caller asked to stop. Finished trials are in the result folder, if there is one.
    #[error("interrupted")]
    Interrupted,
}

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`: failure to `verb` the file at `path`.
    pub(crate) fn io(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: format!("{verb} {}", path.display()), source }
    }
}

/// An [`Error::Input`] from a format string.
macro_rules! bad {
    ($($message:tt)*) => { $crate::base::error::Error::Input(format!($($message)*)) };
}

/// An [`Error::TooLarge`] from a format string.
macro_rules! too_large {
    ($($message:tt)*) => { $crate::base::error::Error::TooLarge(format!($($message)*)) };
}

/// Returns an [`Error::Input`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::base::error::bad!($($message)*)),
        }
    };
}

pub(crate) use {bad, require, too_large};
