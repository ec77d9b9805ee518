use std::fmt;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{day::Day, kind::Kind};

/// How the name of a document's proof ends.
#[doc(hidden)]
pub const PROOF_SUFFIX: &str = ".proof.json";

/// It comes first, so that a pattern such as `obs_*.json` finds only records.
const RETRACTION_PREFIX: &str = "retraction-";

/// The name of a record: `obs_<day>_<sequence>`, or `doc_…` for a document. The sequence is written
/// with six digits or more.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct RecordId {
    /// Whether it names a signed record or a document.
    pub kind: Kind,
    /// The UTC day whose root covers it.
    pub day: Day,
    /// Its number in the publisher's history, which starts at 1 and runs on from day to day.
    pub sequence: u64,
}

impl fmt::Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.kind.is_signed() { "obs" } else { "doc" };
        write!(f, "{prefix}_{}_{:06}", self.day, self.sequence)
    }
}

impl RecordId {
    /// The name of the file that holds its `anchor` block: the record itself, or a document's
    /// proof.
    #[doc(hidden)]
    pub fn file_name(self) -> String {
        let suffix = if self.kind.is_signed() {
            ".json"
        } else {
            PROOF_SUFFIX
        };
        format!("{self}{suffix}")
    }

    #[doc(hidden)]
    pub fn from_file_name(name: &str) -> Option<Self> {
        let id: Self = name.split_once('.')?.0.parse().ok()?;
        (id.file_name() == name).then_some(id)
    }

    /// The last id that `text` holds, as a file's name or a URL may.
    #[doc(hidden)]
    pub fn last_in(text: &str) -> Option<Self> {
        const SHAPE: &str = "_0000-00-00_000000";
        let id_at = |(start, _): (usize, char)| {
            let rest = &text[start..];
            let numbers = rest
                .strip_prefix("obs")
                .or(rest.strip_prefix("doc"))?
                .as_bytes();
            let (shaped, after) = numbers.split_at_checked(SHAPE.len())?;
            let fits =
                |(found, due): (&u8, u8)| *found == due || (due == b'0' && found.is_ascii_digit());
            let more_digits = after.iter().take_while(|b| b.is_ascii_digit()).count();
            let end = rest.len() - after.len() + more_digits;
            shaped
                .iter()
                .zip(SHAPE.bytes())
                .all(fits)
                .then(|| &rest[..end])
        };
        text.char_indices().rev().find_map(id_at)?.parse().ok()
    }

    /// Its path below a public folder.
    #[doc(hidden)]
    pub fn public_file(self) -> String {
        format!("{}/{}", self.day, self.file_name())
    }

    /// The name of the file that gives the reason for its retraction.
    #[doc(hidden)]
    pub fn retraction_name(self) -> String {
        format!("{RETRACTION_PREFIX}{self}.json")
    }

    #[doc(hidden)]
    pub fn from_retraction_name(name: &str) -> Option<Self> {
        name.strip_prefix(RETRACTION_PREFIX)?
            .strip_suffix(".json")?
            .parse()
            .ok()
    }

    /// Where that file is, below a public folder.
    #[doc(hidden)]
    pub fn retraction_file(self) -> String {
        format!("{}/{}", self.day, self.retraction_name())
    }

    /// The name under which the file that it names is published. No web host takes it for a page.
    #[doc(hidden)]
    pub fn attachment_name(self) -> String {
        format!("{self}.bin")
    }

    /// Where that file is, below a public or a working folder.
    #[doc(hidden)]
    pub fn attachment_file(self) -> String {
        format!("{}/{}", self.day, self.attachment_name())
    }

    /// Where the JSON document that it names is, below a public or a working folder.
    #[doc(hidden)]
    pub fn document_file(self) -> String {
        format!("{}/{self}.json", self.day)
    }
}
