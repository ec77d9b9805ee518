//! Everything that is printed passes through here, so text from a record can only ever be text.

use std::{
    fmt::Display,
    io::{Write, stderr, stdout},
    process::ExitCode,
};

use observation_roots_sdk::{Cost, Endpoint, Error, Status};
use serde::Serialize;
use serde_json::{Value, json};

/// A command's result, for people and for programs.
pub struct Report {
    status: Status,
    json: Value,
    lines: Vec<String>,
    is_failure: bool,
}

impl Report {
    pub fn new(status: Status, details: impl Serialize) -> Self {
        let mut json = json!({ "status": status });
        if let (Some(all), Value::Object(details)) = (json.as_object_mut(), json!(details)) {
            all.extend(details.into_iter().filter(|(key, _)| key != "status"));
        }
        Self {
            status,
            json,
            lines: Vec::new(),
            is_failure: false,
        }
    }

    /// Keeps the lines, for a result that is known only once they are written.
    pub fn with_result(self, status: Status, details: impl Serialize) -> Self {
        Self {
            lines: self.lines,
            ..Self::new(status, details)
        }
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        let status = error.downcast_ref().map_or(Status::Error, Error::status);
        let message = format!("{error:#}");
        Self {
            lines: vec![format!("{status}: {message}")],
            is_failure: true,
            ..Self::new(status, json!({ "error": message }))
        }
    }

    pub fn usage(error: &clap::Error) -> Self {
        // It quotes what it did not understand, which may be an RPC URL in the wrong place.
        let mut message = error.render().to_string();
        for argument in std::env::args_os() {
            let argument = argument.to_string_lossy();
            if let Some(url) = argument.find("http").map(|start| &argument[start..])
                && let Ok(origin) = url.parse::<Endpoint>()
            {
                message = message.replace(url, &origin.to_string());
            }
        }
        Self {
            lines: message.lines().map(str::to_owned).collect(),
            is_failure: true,
            ..Self::new(Status::Error, json!({ "error": message.trim_end() }))
        }
    }

    pub fn line(&mut self, text: impl Display) {
        self.lines.push(text.to_string());
    }

    pub fn field(&mut self, name: &str, value: impl Display) {
        self.line(format_args!("  {name:<14} {value}"));
    }

    pub fn cost(&mut self, cost: Option<Cost>) {
        if let Some(Cost {
            fee,
            rent,
            compute_units,
            ..
        }) = cost
        {
            let units = if compute_units > 0 {
                format!(", {compute_units} compute units")
            } else {
                String::new()
            };
            self.field(
                "cost",
                format_args!("{fee} lamports fee, {rent} rent{units}"),
            );
        }
    }

    pub fn print(self, as_json: bool) -> ExitCode {
        // A closed pipe must not change the exit code, which is the verdict.
        if as_json {
            let text = format!("{:#}", self.json);
            let escape = |c: char| {
                if c == '\n' {
                    c.to_string()
                } else {
                    format!("\\u{:04x}", c as u32)
                }
            };
            writeln!(stdout(), "{}", neutralise(&text, escape)).ok();
        } else if self.is_failure {
            self.lines.iter().for_each(progress);
        } else {
            self.lines.iter().for_each(say);
        }
        ExitCode::from(self.status.exit_code())
    }
}

/// One line on standard output.
pub fn say(line: impl Display) {
    writeln!(stdout(), "{}", plain(line)).ok();
}

/// One line on standard error.
pub fn progress(line: impl Display) {
    writeln!(stderr(), "{}", plain(line)).ok();
}

pub fn plain(line: impl Display) -> String {
    neutralise(&line.to_string(), |c| c.escape_default().to_string())
}

/// Spells out the characters that steer a terminal, start a line or reorder text.
fn neutralise(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() || reorders {
            safe.push_str(&escape(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Prints on standard error, which is what cron mails and systemd highlights.
pub fn warn(warnings: &[String]) {
    for warning in warnings {
        progress(format_args!("warning: {warning}"));
    }
}
