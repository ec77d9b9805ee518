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

fn write_line(stream: impl Write, parts: &[Styled]) {
    let mut line = String::new();
    paint_line(&mut line, parts);
    write_text(stream, &line);
}

/// Adds a line to `lines`, in which the parts' own text can steer no terminal.
pub(super) fn paint_line(lines: &mut String, parts: &[Styled]) {
    for Styled { style, text } in parts {
        match style.is_plain() {
            true => *lines += &plain(text),
            false => *lines += &format!("{style}{}{style:#}", plain(text)),
        }
    }
    lines.push('\n');
}

/// The stream drops the colours unless it is a terminal and `NO_COLOR` is not set.
pub(super) fn write_text(mut stream: impl Write, painted: &str) {
    progress::clear();
    stream.write_all(painted.as_bytes()).ok();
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
