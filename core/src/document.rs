//! A JSON document, or any file. It is never changed, so its place in a log is written in a file beside it.

use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use serde_json::Value;
use serde_with::{DisplayFromStr, serde_as};

use crate::{
    json,
    primitives::{Digest, Hash32, Kind, Pubkey, RecordId, Result},
    record::Anchor,
};

pub const PROOF_TYPE: &str = "observation-roots-proof";
/// A larger file can be anchored, but not published, since an audit downloads it.
pub const MAX_PUBLISHED_FILE_BYTES: usize = 100_000_000;
/// No JSON text starts like this, so no file has the digest of a JSON document.
const FILE_PREFIX: &[u8] = b"observation-roots/file/v1\0";
const JSON_PROOF_VERSION: u32 = 1;
const FILE_PROOF_VERSION: u32 = 2;

/// A document's claim to a place in a log. Only the chain can confirm it.
#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof {
    r#type: String,
    #[serde(deserialize_with = "known_version")]
    version: u32,
    pub id: RecordId,
    pub digest: Digest,
    /// The hash of the bytes, if this is the proof of a file and not of JSON.
    #[serde(
        default,
        rename = "fileSha256",
        skip_serializing_if = "Option::is_none"
    )]
    pub file_sha256: Option<Hash32>,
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
            version: JSON_PROOF_VERSION,
            id,
            digest,
            file_sha256: None,
            program,
            log,
            anchor: None,
        }
    }

    /// The proof of the file whose bytes have this SHA-256.
    pub fn of_file(id: RecordId, sha256: Hash32, program: Pubkey, log: Pubkey) -> Self {
        Self {
            version: FILE_PROOF_VERSION,
            file_sha256: Some(sha256),
            ..Self::new(id, Digest::of_file(sha256), program, log)
        }
    }

    pub fn check_schema(&self) -> Result<()> {
        ensure!(
            self.file_sha256.is_some() == (self.version == FILE_PROOF_VERSION),
            Invalid,
            "a proof has fileSha256 if its version is {FILE_PROOF_VERSION}, and not otherwise"
        );
        ensure!(
            self.file_sha256
                .is_none_or(|sha256| Digest::of_file(sha256) == self.digest),
            Invalid,
            "digest does not follow from fileSha256"
        );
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

fn known_version<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        known @ (JSON_PROOF_VERSION | FILE_PROOF_VERSION) => Ok(known),
        found => Err(D::Error::custom(format!(
            "this release reads versions 1 and 2 of the format, not {found}"
        ))),
    }
}

impl Digest {
    /// The digest of the file whose bytes have this SHA-256.
    pub fn of_file(sha256: Hash32) -> Self {
        Self(Hash32::sha256([FILE_PREFIX, &sha256.0].concat()).0)
    }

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
