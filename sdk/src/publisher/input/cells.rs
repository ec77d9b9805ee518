//! Reads one cell of a table. A cell that could mean two things is refused, and never quoted.

use jiff::{Timestamp, civil::DateTime};
use observation_roots_core::{
    ensure, fail,
    primitives::{Error, Result},
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

/// How databases write a missing value.
const NULLS: [&str; 4] = ["", "NULL", "null", "\\N"];
/// How statistics tools write one, which in a column of text could be the text.
const MISSING_NUMBERS: [&str; 4] = ["NA", "N/A", "NaN", "nan"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CellKind {
    Text,
    /// Every character counts, since it is hashed.
    Body,
    Json,
    Time,
    Amount,
    Integer,
    /// An empty cell says that no answer came.
    Status,
    Decimal,
    Flag,
}

/// What the table's header says about how its cells are written.
#[derive(Clone, Copy, Default)]
pub(super) struct CsvDialect {
    pub is_utc: bool,
    /// Tables that are split at semicolons come from places where 1.234 is over a thousand.
    pub may_group_with_points: bool,
    /// Whether a space follows each separator.
    pub is_padded: bool,
}

impl CellKind {
    /// The cell's value as JSON, or `None` if the field is not given.
    pub fn read(self, cell: &[u8], dialect: CsvDialect) -> Result<Option<Box<RawValue>>> {
        let Ok(written) = str::from_utf8(cell) else {
            fail!(Input, "not UTF-8 text; save the table as CSV UTF-8");
        };
        let written = written
            .strip_prefix(' ')
            .filter(|_| dialect.is_padded)
            .unwrap_or(written);
        let text = written.trim();
        ensure!(
            !dialect.is_padded || !text.starts_with('"'),
            Input,
            "its quotes may be part of the text; save the table without spaces after the separators"
        );
        Ok(Some(match self {
            Self::Body if written.is_empty() || written == "\\N" => return Ok(None),
            Self::Body if written == "NULL" => fail!(
                Input,
                "NULL may be the body or the lack of one; leave the cell empty, or use bodyBase64"
            ),
            Self::Body => raw(written),
            Self::Status if NULLS.contains(&text) => raw(()),
            _ if NULLS.contains(&text) => return Ok(None),
            Self::Integer | Self::Decimal | Self::Flag if MISSING_NUMBERS.contains(&text) => {
                return Ok(None);
            }
            Self::Text => raw(text),
            Self::Json => RawValue::from_string(text.to_owned()).unwrap_or_else(|_| raw(text)),
            Self::Time => raw(time(text, dialect)?),
            Self::Amount if is_digits(text) => raw(text),
            Self::Amount => fail!(
                Input,
                "expected only digits, in the asset's smallest unit; format the column as text"
            ),
            Self::Integer | Self::Status => raw(integer(text)?),
            Self::Decimal => raw(decimal(text, dialect)?),
            Self::Flag => raw(flag(text)?),
        }))
    }
}

fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("a cell is plain JSON")
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn time(text: &str, dialect: CsvDialect) -> Result<Timestamp> {
    let unix = text.parse().ok().and_then(|number| match text.len() {
        10 => Timestamp::from_second(number).ok(),
        13 => Timestamp::from_millisecond(number).ok(),
        _ => None,
    });
    let zoned = text
        .replace(" UTC", "Z")
        .replace(" +", "+")
        .replace(" -", "-");
    if let Some(time) = unix.or(zoned.parse().ok()) {
        return Ok(time);
    }
    match (text.parse::<DateTime>(), format!("{text}Z").parse()) {
        (Ok(_), Ok(in_utc)) if dialect.is_utc => Ok(in_utc),
        (Ok(_), Ok(_)) => fail!(
            Input,
            "it names no time zone; end it with Z or an offset, or end the column's name with _utc"
        ),
        _ => fail!(Input, "expected a time such as 2026-09-28T13:30:00Z"),
    }
}

fn integer(text: &str) -> Result<u64> {
    // A column with gaps comes out of a data frame as decimals.
    let whole = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zero| text.strip_suffix(zero));
    whole.unwrap_or(text).parse().map_err(|_| {
        Error::Input("expected a whole number, with no separator between thousands".to_owned())
    })
}

fn decimal(text: &str, dialect: CsvDialect) -> Result<f64> {
    let groups_with = |mark| {
        text.split_once(mark)
            .is_some_and(|(before, after)| before.len() <= 3 && before != "0" && after.len() == 3)
    };
    let is_ambiguous = groups_with(',') || (groups_with('.') && dialect.may_group_with_points);
    ensure!(
        !is_ambiguous,
        Input,
        "its separator may mark thousands or a fraction; write a whole number without one"
    );
    match text.replace(',', ".").parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => fail!(Input, "expected a number"),
    }
}

fn flag(text: &str) -> Result<bool> {
    match &*text.to_lowercase() {
        "true" | "t" | "yes" | "1" => Ok(true),
        "false" | "f" | "no" | "0" => Ok(false),
        _ => fail!(Input, "expected true or false"),
    }
}
