//! Any JSON document. It is never changed, so its place in a log is written in a file beside it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{DisplayFromStr, serde_as};

use crate::{
    json,
    primitives::{Digest, Hash32, Kind, Pubkey, RecordId, Result, Version},
    record::Anchor,
};

pub const PROOF_TYPE: &str = "observation-roots-proof";

/// A document's claim to a place in a log. Only the chain can confirm it.
#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    r#type: String,
    version: Version<1>,
    pub id: RecordId,
    pub digest: Digest,
    #[serde_as(as = "DisplayFromStr")]
    pub program: Pubkey,
    #[serde_as(as = "DisplayFromStr")]
    pub log: Pubkey,
    /// Names the cluster and the day.
    pub anchor: Option<Anchor>,
}

impl Proof {
    pub fn new(id: RecordId, digest: Digest, program: Pubkey, log: Pubkey) -> Self {
        Self {
            r#type: PROOF_TYPE.to_owned(),
            version: Version,
            id,
            digest,
            program,
            log,
            anchor: None,
        }
    }

    pub fn check_schema(&self) -> Result<()> {
        ensure!(
            self.r#type == PROOF_TYPE,
            Invalid,
            "type must be {PROOF_TYPE}"
        );
        ensure!(
            self.id.kind == Kind::Documents,
            Invalid,
            "id must start with doc_"
        );
        ensure!(
            self.anchor.iter().all(|a| a.observer_address.is_empty()),
            Invalid,
            "a document has no observer"
        );
        Ok(())
    }
}

impl Digest {
    /// The SHA-256 of a JSON document's RFC 8785 form.
    pub fn of_document(json: &[u8]) -> Result<Self> {
        json::parse(json).map(|value| Self::of_value(&value))
    }

    /// Hashes as [`Digest::of_document`] does, but refuses a document whose digest its neighbours
    /// share.
    pub(crate) fn of_exact_document(json: &[u8]) -> Result<Self> {
        json::parse_exact(json).map(|value| Self::of_value(&value))
    }

    #[doc(hidden)]
    pub fn of_value(document: &Value) -> Self {
        Self(Hash32::sha256(json::canonical(document)).0)
    }

    /// A digest that stands in for its document: 64 hex digits, perhaps quoted, and perhaps after
    /// `0x` or `sha256:`.
    #[doc(hidden)]
    pub fn bare(text: &[u8]) -> Option<Self> {
        let text = json::text(text, 1_000).ok()?;
        let text = text.trim().trim_matches('"');
        alloy_primitives::hex::decode_to_array(text.strip_prefix("sha256:").unwrap_or(text))
            .ok()
            .map(Self)
    }
}
