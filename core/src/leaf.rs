//! One leaf of a day, of either kind, as the store, a verifier and an audit see it.

use serde_json::Value;

use crate::{
    document::{PROOF_TYPE, Proof},
    json,
    primitives::{Digest, Hash32, Kind, RecordId, Result},
    record::{Anchor, Record},
};

#[derive(Clone, Debug)]
pub enum Leaf {
    Observation(Box<Record>),
    Document(Box<Proof>),
}

impl Leaf {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        match Record::parse_as_written(bytes) {
            Some(record) => Ok(record.into()),
            None => Self::from_value(&json::parse_exact(bytes)?),
        }
    }

    pub fn from_value(value: &Value) -> Result<Self> {
        match value["type"] == PROOF_TYPE {
            true => json::typed(value).map(Self::Document),
            false => Record::from_value(value).map(Self::from),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Observation(record) => record.to_bytes(),
            Self::Document(proof) => json::pretty(proof),
        }
    }

    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Observation(record) => Some(record),
            Self::Document(_) => None,
        }
    }

    pub fn id(&self) -> RecordId {
        match self {
            Self::Observation(record) => record.id,
            Self::Document(proof) => proof.id,
        }
    }

    pub fn digest(&self) -> Digest {
        match self {
            Self::Observation(record) => record.digest(),
            Self::Document(proof) => proof.digest,
        }
    }

    /// The hash of the file that it is the proof of, unless it is a record or the proof of JSON.
    pub fn file_sha256(&self) -> Option<Hash32> {
        match self {
            Self::Observation(_) => None,
            Self::Document(proof) => proof.file_sha256,
        }
    }

    /// Where a folder keeps what this is the proof of, if it keeps that at all.
    pub fn document_file(&self) -> Option<String> {
        match self {
            Self::Observation(_) => None,
            Self::Document(proof) if proof.file_sha256.is_some() => {
                Some(proof.id.attachment_file())
            }
            Self::Document(proof) => Some(proof.id.document_file()),
        }
    }

    pub fn anchor(&self) -> Option<&Anchor> {
        match self {
            Self::Observation(record) => record.anchor.as_ref(),
            Self::Document(proof) => proof.anchor.as_ref(),
        }
    }

    pub fn anchor_mut(&mut self) -> &mut Option<Anchor> {
        match self {
            Self::Observation(record) => &mut record.anchor,
            Self::Document(proof) => &mut proof.anchor,
        }
    }

    /// Runs every check that needs neither a chain nor a list of trusted keys.
    pub fn check(&self, digest: Digest) -> Result<&Anchor> {
        self.check_content(digest)?;
        self.check_inclusion(digest)
    }

    /// Runs the checks that need no tree either.
    pub fn check_content(&self, digest: Digest) -> Result<()> {
        match self {
            Self::Observation(record) => record.check_content(digest),
            Self::Document(proof) => proof.check_schema(),
        }
    }

    /// Checks the leaf against the root in its own `anchor` block.
    pub fn check_inclusion(&self, digest: Digest) -> Result<&Anchor> {
        let id = self.id();
        let Some(anchor) = self.anchor() else {
            fail!(Invalid, "the record has no anchor block");
        };
        let record = self.record();
        ensure!(
            anchor.day == id.day,
            Invalid,
            "anchor.day must be the date in the id"
        );
        ensure!(
            anchor.summary().observer == record.and_then(Record::observer_address),
            Invalid,
            "anchor.observerAddress must be observer.address"
        );
        anchor.check_leaf(self.kind().leaf_hash(id.sequence, digest), id.sequence)?;
        Ok(anchor)
    }

    /// What the leaf is, whatever its id says.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Observation(_) => Kind::Observations,
            Self::Document(_) => Kind::Documents,
        }
    }
}

impl From<Record> for Leaf {
    fn from(record: Record) -> Self {
        Self::Observation(Box::new(record))
    }
}
