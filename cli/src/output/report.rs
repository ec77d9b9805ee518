use std::{
    ffi::OsString,
    fmt::Display,
    io::{BufWriter, Write, stdout},
    process::ExitCode,
};

use anstream::AutoStream;
use observation_roots_core::primitives::Sol;
use observation_roots_sdk::{Cost, Endpoint, Error, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    hints,
    styles::Styled,
    text::{note, paint_line, write_json, write_text},
    trusted::Trusted,
};

/// A command's result, for people and for programs.
pub struct Report {
    status: Status,
    json: Value,
    /// Its lines, with their colours.
    text: String,
    /// Where the last line that gives a result starts.
    last_result: Option<usize>,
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
            text: String::new(),
            last_result: None,
            is_failure: false,
        }
    }

    /// The result of a command that has had to print before it could end.
    pub fn already_printed(status: Status) -> Self {
        Self {
            json: Value::Null,
            ..Self::new(status, ())
        }
    }

    /// Keeps the lines, for a result that is known only once they are written.
    pub fn with_result(self, status: Status, details: impl Serialize) -> Self {
        Self {
            text: self.text,
            last_result: self.last_result,
            ..Self::new(status, details)
        }
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        let ours = error.downcast_ref::<Error>();
        let status = ours.map_or(Status::Error, Error::status);
        let mut message = format!("{error:#}");
        hints::append(&mut message, ours.and_then(Error::remedy));
        let mut report = Self::new(status, json!({ "error": message }));
        report.is_failure = true;
        match ours {
            Some(ours) => report.error(ours, message),
            None => report.result(status, message),
        }
        report
    }

    /// Adds an error with its `message`. Bad rows get a line each.
    pub fn error(&mut self, error: &Error, message: String) {
        let Error::BadRows { count, reasons, .. } = error else {
            return self.result(error.status(), message);
        };
        self.result(error.status(), format_args!("{count} rows are refused"));
        for reason in reasons {
            self.line(format_args!("  {reason}"));
        }
    }

    pub fn usage(error: &clap::Error, arguments: &[OsString]) -> Self {
        // It quotes what it did not understand, which may be an RPC URL in the wrong place.
        let mut message = error.render().to_string();
        for argument in arguments {
            let argument = argument.to_string_lossy();
            if let Some(url) = argument.find("http").map(|start| &argument[start..])
                && let Ok(origin) = url.parse::<Endpoint>()
            {
                message = message.replace(url, &origin.to_string());
            }
        }
        let mut report = Self::new(Status::Error, json!({ "error": message.trim_end() }));
        report.is_failure = true;
        message.lines().for_each(|line| report.line(line));
        report
    }

    /// Says whom the result rests on, just before it.
    pub fn trusting(mut self, trusted: &Trusted) -> Self {
        self.set("trusted", json!(trusted));
        match self.last_result {
            Some(start) => {
                let result = self.text.split_off(start);
                self.line(trusted);
                self.text += &result;
            }
            // What has no result is data, such as a table.
            None => note(trusted),
        }
        self
    }

    /// Replaces one field of the JSON.
    pub fn set(&mut self, field: &str, value: Value) {
        self.json[field] = value;
    }

    pub fn line(&mut self, text: impl Display) {
        self.styled_line([Styled::plain(text)]);
    }

    pub fn styled_line(&mut self, parts: impl AsRef<[Styled]>) {
        paint_line(&mut self.text, parts.as_ref());
    }

    /// Adds a line that starts with a status.
    pub fn result(&mut self, status: Status, meaning: impl Display) {
        self.last_result = Some(self.text.len());
        self.styled_line([
            Styled::like(status, status),
            Styled::plain(format_args!(": {meaning}")),
        ]);
    }

    pub fn field(&mut self, name: &str, value: impl Display) {
        self.styled_line([Self::label(name), Styled::plain(value)]);
    }

    /// The start of an indented line, padded so that the values stand in a column.
    pub fn label(name: impl Display) -> Styled {
        Styled::plain(format_args!("  {:<14} ", name.to_string()))
    }

    pub fn cost(&mut self, cost: Option<Cost>) {
        let Some(cost) = cost else {
            return;
        };
        let mut text = format!("{} fee, {} rent", Sol(cost.fee), Sol(cost.rent));
        if cost.compute_units > 0 {
            text += &format!(", {} compute units", cost.compute_units);
        }
        self.field("cost", text);
    }

    pub fn print(self, as_json: bool) -> ExitCode {
        if as_json && !self.json.is_null() {
            write_json(&self.json);
        } else if self.is_failure {
            write_text(anstream::stderr(), &self.text);
        } else {
            // Standard output would take a system call for each line.
            let buffered: Box<dyn Write> = Box::new(BufWriter::with_capacity(1 << 16, stdout()));
            write_text(
                AutoStream::new(buffered, AutoStream::choice(&stdout())),
                &self.text,
            );
        }
        ExitCode::from(self.status.exit_code())
    }
}
