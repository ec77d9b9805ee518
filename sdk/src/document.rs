//! Any JSON document. It is never changed, so its place in a log is written in a file beside it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{DisplayFromStr, serde_as};

use crate::{
    Deployment, Digest, Hash32, Kind, Pubkey, RecordId, Result, json, record::Anchor,
    version::Version,
};

pub(crate) const PROOF_TYPE: &str = "observation-roots-proof";
pub(crate) const PROOF_SUFFIX: &str = ".proof.json";

/// A document's claim to a place in a log. Only the chain can confirm it.
#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Proof {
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
    pub fn new(id: RecordId, digest: Digest, deployment: &Deployment) -> Self {
        let (program, log) = (deployment.program, deployment.log.unwrap_or_default());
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

    /// A proof for another log is no forgery, so this is the caller's mistake.
    pub fn require_log(&self, deployment: &Deployment) -> Result<()> {
        ensure!(
            (self.program, Some(self.log)) == (deployment.program, deployment.log),
            Input,
            "the proof is for log {} of program {}, which is not deployment {}; check --deployment",
            self.log,
            self.program,
            deployment.name
        );
        Ok(())
    }
}

impl Digest {
    /// The SHA-256 of a JSON document's RFC 8785 form.
    pub fn of_document(json: &[u8]) -> Result<Self> {
        json::parse(json).map(|value| Self::of_value(&value))
    }

    /// As [`Digest::of_document`], but refuses a document whose digest its neighbours share.
    pub(crate) fn of_exact_document(json: &[u8]) -> Result<Self> {
        json::parse_exact(json).map(|value| Self::of_value(&value))
    }

    pub(crate) fn of_value(document: &Value) -> Self {
        Self(Hash32::sha256(json::canonical(document)).0)
    }

    /// A digest that stands in for its document: 64 hex digits, perhaps quoted, and perhaps after
    /// `0x` or `sha256:`.
    pub(crate) fn bare(text: &[u8]) -> Option<Self> {
        let text = json::text(text, 1_000).ok()?;
        let text = text.trim().trim_matches('"');
        alloy_primitives::hex::decode_to_array(text.strip_prefix("sha256:").unwrap_or(text))
            .ok()
            .map(Self)
    }
}
