//! The rows that are in no record: those that were set aside, and those that came late.

use std::path::{Path, PathBuf};

use observation_roots_core::primitives::{Day, Hash32, Version};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::day::DayFolder;
use crate::publisher::{
    input::{Input, RawRow},
    secrets::OwnKeys,
};

/// One line of a file of such rows.
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub(crate) struct LeftOutRow {
    version: Version<1>,
    pub file: String,
    pub line: u32,
    pub reason: String,
    /// It tells this row from others, wherever in the input it may move.
    pub sha256: Hash32,
    /// A row that holds a key or is too large stays in the input alone.
    pub row: Option<String>,
}

impl LeftOutRow {
    pub fn new(raw: &RawRow, input: &Input, reason: String, keys: &OwnKeys) -> Self {
        let text = raw.content.text().trim_ascii();
        let is_copied = !text.is_empty() && !keys.is_unfit_to_copy(text);
        Self {
            version: Version,
            file: file_name(raw, input),
            line: raw.place.line,
            reason,
            sha256: Self::hash(raw, input),
            row: is_copied.then(|| String::from_utf8_lossy(text).into_owned()),
        }
    }

    pub fn hash(raw: &RawRow, input: &Input) -> Hash32 {
        match raw.content.text().trim_ascii() {
            [] => Hash32::sha256(format!("{} {}", file_name(raw, input), raw.place.line)),
            text => Hash32::sha256(text),
        }
    }

    pub fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("it is plain JSON");
        line.push(b'\n');
        line
    }
}

fn file_name(raw: &RawRow, input: &Input) -> String {
    let name = input.path(raw.place).file_name().unwrap_or_default();
    name.display().to_string()
}

impl DayFolder {
    pub fn set_aside_path(&self) -> PathBuf {
        self.file("set-aside.jsonl")
    }
}

/// Where the working folder keeps the rows that came late in the input of `day`.
pub(crate) fn late_path(folder: &Path, day: Day) -> PathBuf {
    folder.join(format!("late/{day}.jsonl"))
}
