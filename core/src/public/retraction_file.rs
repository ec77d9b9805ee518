//! The file beside a retracted record. The chain vouches for it, by the hash of its reason.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    deployment::Retraction,
    host::Files,
    json,
    primitives::{Digest, Location, RecordId, Result, Version, written_time},
};

pub const MAX_REASON_BYTES: usize = 1_000;
/// This leaves room for a reason that is written all in escapes, and in UTF-16.
pub const MAX_RETRACTION_FILE_BYTES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RetractionFile {
    version: Version<1>,
    pub id: RecordId,
    pub digest: Digest,
    pub retracted_at: String,
    /// It is `None` if the publisher does not have it, as when a thief of the posting key chose it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub reason: Option<String>,
}

impl RetractionFile {
    pub fn of(retraction: &Retraction) -> Self {
        Self {
            version: Version,
            id: retraction.id,
            digest: retraction.digest,
            retracted_at: written_time(retraction.time),
            reason: retraction.reason.clone(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        json::from_bytes(bytes, MAX_RETRACTION_FILE_BYTES)
    }

    /// Gives `None` for any failure, since such a file is only a hint of what the chain says.
    pub async fn load(file: &Location, files: &dyn Files) -> Option<Self> {
        let bytes = files.read(file, MAX_RETRACTION_FILE_BYTES).await.ok()??;
        Self::parse(&bytes).ok()
    }

    /// What it says, as a sentence.
    pub fn describe(&self) -> String {
        let reason = self
            .reason
            .as_ref()
            .map(|reason| format!(", with the reason: {reason}"));
        format!(
            "{} is marked as retracted at {:.40}{}",
            self.id,
            self.retracted_at,
            reason.unwrap_or_default()
        )
    }

    /// Whether all that it says is what the chain says.
    pub fn describes(&self, retraction: &Retraction) -> bool {
        let time = self.retracted_at.parse().map(Timestamp::as_second);
        (self.id, self.digest) == (retraction.id, retraction.digest)
            && time.ok() == Some(retraction.time)
            && self.reason == self.reason_of(retraction)
    }

    /// Its reason, if that is the one that `retraction` has the hash of.
    pub fn reason_of(&self, retraction: &Retraction) -> Option<String> {
        self.reason
            .clone()
            .filter(|text| retraction.has_reason(text))
    }
}
