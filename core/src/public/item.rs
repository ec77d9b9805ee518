use serde::{Deserialize, Serialize};

use crate::{
    document::Proof,
    json,
    leaf::Leaf,
    primitives::{Digest, Error, Kind, RecordId, Result, Summary},
    record::Record,
};

/// This much is left for the `anchor` block of the deepest tree, with its memo.
const ROOM_FOR_ANCHOR: usize = 2_500;
/// Indentation cannot take a shorter line anywhere near the limit of a file.
const SURELY_FITS: usize = 5_000;

/// A leaf and, for a proof, its document, unless only the digest was given.
pub struct Item {
    pub leaf: Leaf,
    pub document: Option<String>,
}

/// An item as a chunk holds it.
pub struct Line {
    pub id: RecordId,
    pub digest: Digest,
    pub bytes: Vec<u8>,
}

/// The document is a string, which keeps its bytes.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct DocumentLine {
    proof: Box<Proof>,
    document: Option<String>,
}

impl Item {
    pub fn from_line(kind: Kind, line: &[u8]) -> Result<Self> {
        if kind.is_signed() {
            return Ok(Record::parse(line)?.into());
        }
        let DocumentLine { proof, document } =
            serde_json::from_slice(line).map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(Self {
            leaf: Leaf::Document(proof),
            document,
        })
    }

    pub fn into_line(self, digest: Digest) -> Result<Line> {
        let id = self.leaf.id();
        let mut bytes = match self.leaf {
            Leaf::Document(proof) => serde_json::to_vec(&DocumentLine {
                proof,
                document: self.document,
            })
            .expect("a proof is plain JSON"),
            Leaf::Observation(record) => {
                let bytes = record.to_compact();
                ensure!(
                    bytes.len() < SURELY_FITS
                        || record.to_bytes().len() + ROOM_FOR_ANCHOR <= json::MAX_BYTES,
                    Input,
                    "{id} would be over 1 MB"
                );
                bytes
            }
        };
        bytes.push(b'\n');
        Ok(Line { id, digest, bytes })
    }

    /// Runs the checks that need no tree, as one of that day's records.
    pub fn check(&self, day: &Summary) -> Result<Digest> {
        let digest = self.leaf.digest();
        self.leaf.check_content(digest)?;
        ensure!(
            self.leaf.record().and_then(Record::observer_address) == day.observer,
            Invalid,
            "its observer is not the day's"
        );
        if let Some(document) = &self.document {
            ensure!(
                Digest::of_document(document.as_bytes())? == digest,
                Invalid,
                "the document is not the one that its proof names"
            );
        }
        Ok(digest)
    }

    /// The name and the bytes of each file that it takes when it stands alone.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let id = self.leaf.id();
        let document = self
            .document
            .iter()
            .map(|text| (format!("{id}.json"), text.clone().into_bytes()));
        document
            .chain([(id.file_name(), self.leaf.to_bytes())])
            .collect()
    }
}

impl From<Record> for Item {
    fn from(record: Record) -> Self {
        Self {
            leaf: record.into(),
            document: None,
        }
    }
}
