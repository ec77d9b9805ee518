//! Writes single lines. A closed pipe is ignored, since it must not change the exit code.

use std::{fmt::Display, io::Write};

use observation_roots_core::primitives::{neutralise, plain};

use super::{
    progress,
    styles::{self, Styled},
};

/// Writes a line on standard output.
pub fn say(line: impl Display) {
    write_line(anstream::stdout(), &[Styled::plain(line)]);
}

/// Writes a line on standard error, which is what cron mails and systemd highlights.
pub fn note(line: impl Display) {
    write_line(anstream::stderr(), &[Styled::plain(line)]);
}

pub fn warn(warnings: &[String]) {
    for warning in warnings {
        let label = Styled::new(styles::CAUTION, "warning");
        write_line(
            anstream::stderr(),
            &[label, Styled::plain(format_args!(": {warning}"))],
        );
    }
}

/// The stream drops the colours unless it is a terminal and `NO_COLOR` is not set.
pub(super) fn write_line(mut stream: impl Write, parts: &[Styled]) {
    progress::clear();
    let paint = |Styled { style, text }: &Styled| format!("{style}{}{style:#}", plain(text));
    let line: String = parts.iter().map(paint).collect();
    writeln!(stream, "{line}").ok();
}

pub(super) fn write_json(json: &serde_json::Value) {
    progress::clear();
    let escape = |c: char| match c {
        '\n' => c.to_string(),
        _ => format!("\\u{:04x}", c as u32),
    };
    writeln!(
        std::io::stdout(),
        "{}",
        neutralise(&format!("{json:#}"), escape)
    )
    .ok();
}
