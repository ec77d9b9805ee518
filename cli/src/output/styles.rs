//! Which words get which colour. A colour only ever repeats what its word says.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use observation_roots_sdk::{Outcome, Severity, Status};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
const QUIET: Style = Style::new().dimmed();

/// A part of a line.
pub struct Styled {
    pub(super) style: Style,
    pub(super) text: String,
}

impl Styled {
    pub(super) fn new(style: Style, text: impl Display) -> Self {
        Self {
            style,
            text: text.to_string(),
        }
    }

    pub fn plain(text: impl Display) -> Self {
        Self::new(Style::new(), text)
    }

    /// Gives `text` the colour of a status.
    pub fn like(status: Status, text: impl Display) -> Self {
        let style = match status {
            Status::Done | Status::Verified | Status::Consistent => GOOD,
            Status::Pending | Status::Unknown => CAUTION,
            _ => BAD,
        };
        Self::new(style, text)
    }
}

impl From<Outcome> for Styled {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Passed => Self::new(GOOD, "passed "),
            Outcome::Failed => Self::new(BAD, "FAILED "),
            Outcome::Skipped => Self::new(QUIET, "not run"),
            _ => Self::new(CAUTION, "not run"),
        }
    }
}

impl From<Severity> for Styled {
    fn from(severity: Severity) -> Self {
        let style = match severity {
            Severity::Note => QUIET,
            Severity::Fault => BAD,
            _ => CAUTION,
        };
        Self::new(style, format_args!("{:<7}", severity.to_string()))
    }
}
