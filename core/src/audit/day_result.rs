//! What the check of one day leaves for the checks across days, and for the cache.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::report::{Finding, Severity};
use crate::{primitives::Hash32, record::VerdictCode, verify::Claim};

/// What is kept of a day for the checks across days, and for a later audit.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DayResult {
    pub findings: Vec<Finding>,
    pub verdicts: BTreeMap<VerdictCode, u32>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub retracted: u32,
    pub simulated: u32,
    /// It is `None` if no payment was looked up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payments_confirmed: Option<u32>,
    #[serde(with = "as_borsh")]
    pub sound: Vec<SoundRecord>,
    pub memo_time: Option<i64>,
    /// The fingerprint of the entries that each kind of look-up file should have for a sound day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lookups: Option<[Hash32; 3]>,
    #[serde(skip)]
    pub is_cached: bool,
    /// Whether some of its files could not be checked.
    #[serde(skip)]
    pub has_unread_files: bool,
    /// The records that a follower wants to hear of, by their position.
    #[serde(skip)]
    pub wanted: Vec<(u32, Claim)>,
}

/// A field that is left out keeps the checksum of an entry that an earlier release wrote.
fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl DayResult {
    pub fn has_only_notes(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.severity == Severity::Note)
    }

    pub fn positions(&self) -> Vec<u32> {
        self.sound.iter().map(|record| record.position).collect()
    }
}

/// A published record that holds, in as few bytes as will do: there may be millions.
#[derive(Clone, Copy, borsh::BorshSerialize, borsh::BorshDeserialize)]
pub(super) struct SoundRecord {
    pub position: u32,
    /// The start of the hash of its payment's identity, or zero for a document.
    pub payment: [u8; 16],
}

/// The records are stored as Borsh in base64, since a JSON object for each of a million records
/// would not fit in memory.
mod as_borsh {
    use serde::{Deserializer, Serializer, de::Error as _};
    use serde_with::{As, base64::Base64};

    use super::SoundRecord;

    pub fn serialize<S: Serializer>(records: &[SoundRecord], out: S) -> Result<S::Ok, S::Error> {
        As::<Base64>::serialize(
            &borsh::to_vec(records).expect("a vector takes any write"),
            out,
        )
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<SoundRecord>, D::Error> {
        let bytes: Vec<u8> = As::<Base64>::deserialize(input)?;
        borsh::from_slice(&bytes).map_err(D::Error::custom)
    }
}
