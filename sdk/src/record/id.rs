use std::{fmt, str::FromStr};

use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::{Day, Error, Result};

/// `obs_<day>_<sequence>`, the sequence padded to six digits.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct RecordId {
    pub day: Day,
    pub sequence: u64,
}

impl FromStr for RecordId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = || {
            let (day, sequence) = text.strip_prefix("obs_")?.split_once('_')?;
            Some(Self {
                day: day.parse().ok()?,
                sequence: sequence.parse().ok()?,
            })
        };
        match parsed() {
            Some(id) if id.to_string() == text => Ok(id),
            _ => fail!(Input, "expected an id such as obs_2026-09-28_000001"),
        }
    }
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "obs_{}_{:06}", self.day, self.sequence)
    }
}

impl RecordId {
    /// Its path below a public folder.
    pub(crate) fn public_file(self) -> String {
        format!("{}/{self}.json", self.day)
    }
}
