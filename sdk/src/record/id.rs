use std::{fmt, str::FromStr, sync::LazyLock};

use regex::Regex;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::{Day, Error, Kind, Result, document::PROOF_SUFFIX};

/// `obs_<day>_<sequence>`, or `doc_…` for a document. The sequence has six digits or more.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct RecordId {
    pub kind: Kind,
    pub day: Day,
    pub sequence: u64,
}

impl FromStr for RecordId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = || {
            let (day, sequence) = text.get(4..)?.split_once('_')?;
            let kind = if text.starts_with("doc_") {
                Kind::Documents
            } else {
                Kind::Observations
            };
            Some(Self {
                kind,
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
        let prefix = if self.kind.is_signed() { "obs" } else { "doc" };
        write!(f, "{prefix}_{}_{:06}", self.day, self.sequence)
    }
}

impl RecordId {
    /// Of the file that holds its `anchor` block: the record itself, or a document's proof.
    pub(crate) fn file_name(self) -> String {
        format!(
            "{self}{}",
            if self.kind.is_signed() {
                ".json"
            } else {
                PROOF_SUFFIX
            }
        )
    }

    pub(crate) fn from_file_name(name: &str) -> Option<Self> {
        let id: Self = name.split_once('.')?.0.parse().ok()?;
        (id.file_name() == name).then_some(id)
    }

    /// The last id that `text` holds, as a file's name or a URL may.
    pub(crate) fn last_in(text: &str) -> Option<Self> {
        static ID: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?:obs|doc)_[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{6,}")
                .expect("the pattern is valid")
        });
        ID.find_iter(text).last()?.as_str().parse().ok()
    }

    /// Its path below a public folder.
    pub(crate) fn public_file(self) -> String {
        format!("{}/{}", self.day, self.file_name())
    }

    /// Where the document that it names is, below a public or a working folder.
    pub(crate) fn document_file(self) -> String {
        format!("{}/{self}.json", self.day)
    }
}
