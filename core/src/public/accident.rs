//! Tells an accident from an alteration, when a file is not the one that was listed.

use std::fmt;

use super::{chunk::Chunk, item::Item, listing::ListedRecord};
use crate::{
    leaf::Leaf,
    primitives::{Error, Summary, sha256_hex},
};

/// Why a file differs from its listing, where that proves no alteration.
pub enum Accident {
    Absent,
    /// Something else is in its place, such as a host's error page.
    Foreign(String),
    LineEnds,
    /// It is the listed record, minified or indented otherwise.
    Respelled,
}

impl fmt::Display for Accident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("is listed and is not there"),
            Self::Foreign(found) => {
                write!(f, "is listed, and something else is in its place: {found}")
            }
            Self::LineEnds => f.write_str(
                "has had its line ends changed to CRLF, as git's core.autocrlf does; copy the \
                 folder byte for byte",
            ),
            Self::Respelled => f.write_str(
                "has been reformatted, so its SHA-256 is not the listed one; copy the folder byte \
                 for byte",
            ),
        }
    }
}

impl Accident {
    /// Gives `None` if `bytes` are the listed record, or an altered one.
    pub fn of_record(listed: &ListedRecord, bytes: &[u8]) -> Option<Self> {
        if sha256_hex(bytes) == listed.sha256 {
            return None;
        }
        if has_other_line_ends(bytes, &listed.sha256) {
            return Some(Self::LineEnds);
        }
        match Leaf::parse(bytes) {
            Ok(leaf) if leaf.id() != listed.id => Some(Self::Foreign(leaf.id().to_string())),
            Ok(leaf) => (sha256_hex(&leaf.to_bytes()) == listed.sha256).then_some(Self::Respelled),
            Err(Error::Invalid(_)) => None,
            Err(not_ours) => Some(Self::Foreign(not_ours.to_string())),
        }
    }

    /// Explains why `bytes` are not the listed chunk of `day`, or gives `None` if they are an
    /// altered one.
    pub fn of_chunk(listed: &Chunk, day: &Summary, bytes: &[u8]) -> Option<Self> {
        if sha256_hex(bytes) == listed.sha256 {
            return None;
        }
        if has_other_line_ends(bytes, &listed.sha256) {
            return Some(Self::LineEnds);
        }
        let first_line = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        match Item::from_line(day.kind(), first_line).map(|item| item.leaf.id()) {
            Ok(id) if id != day.id(listed.sequence_range[0]) => {
                Some(Self::Foreign(format!("a chunk that starts with {id}")))
            }
            Ok(_) if memchr::memchr_iter(b'\n', bytes).count() < listed.count as usize => {
                Some(Self::Foreign("a part of it".to_owned()))
            }
            Ok(_) => None,
            Err(_) => Some(Self::Foreign("not a chunk of records".to_owned())),
        }
    }
}

fn has_other_line_ends(bytes: &[u8], hash: &str) -> bool {
    with_line_feeds(bytes).is_some_and(|restored| sha256_hex(&restored) == hash)
}

/// A file of ours as it was before its line ends were turned into CRLF, if they were.
pub fn with_line_feeds(bytes: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr(b'\r', bytes)?;
    Some(
        bytes
            .iter()
            .copied()
            .filter(|&byte| byte != b'\r')
            .collect(),
    )
}
