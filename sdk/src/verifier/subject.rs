use std::{io::Read, path::Path, time::Duration};

use observation_roots_core::{
    disclosure::BodyHashes,
    host::Files,
    json,
    primitives::{AtPath, Location, Result},
    record::Record,
    verify::Subject as CoreSubject,
};
use pollster::block_on;

use crate::io::{DiskAndWeb, sha256_of};

/// What is to be verified: a record, or a document with its proof.
#[derive(Clone, Debug)]
pub struct Subject(pub(crate) CoreSubject);

impl Subject {
    /// Reads a record, a disclosure, or a proof without its document.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        CoreSubject::parse(bytes).map(Self)
    }

    /// Reads a JSON document or its bare digest, or the bytes of any file, with its proof.
    pub fn document(document: &[u8], proof: &[u8]) -> Result<Self> {
        CoreSubject::document(document, proof).map(Self)
    }

    /// Reads a stream, which is a document if there is a `proof`.
    pub fn from_reader(
        mut reader: impl Read,
        proof: Option<&Location>,
        deadline: Duration,
    ) -> Result<Self> {
        let files: &dyn Files = &DiskAndWeb { deadline };
        let proof = proof.map(|proof| block_on(files.require(proof, json::MAX_BYTES)));
        let proof = proof.transpose()?;
        let name = Path::new("-");
        if let Some(proof) = &proof
            && let Some(file) = CoreSubject::hashed_file(proof, || sha256_of(&mut reader).at(name))?
        {
            return Ok(Self(file));
        }
        let mut bytes = Vec::new();
        reader
            .take(json::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .at(name)?;
        match proof {
            Some(proof) => Self::document(&bytes, &proof),
            None => Self::parse(&bytes),
        }
    }

    /// Has the record also held to `body` being the response that its observer received. The body may be of
    /// any size.
    pub fn with_body(self, mut body: impl Read) -> std::io::Result<Self> {
        let mut start = Vec::new();
        body.by_ref()
            .take(json::MAX_BYTES as u64 + 1)
            .read_to_end(&mut start)?;
        let hashes = BodyHashes {
            raw: sha256_of(start[..].chain(body))?,
            ..BodyHashes::of(&start)
        };
        Ok(Self(self.0.with_body(hashes)))
    }

    /// Reads a file or a URL. Of `NAME.json` and `NAME.proof.json`, either finds the other, unless
    /// `proof` says where that is. With `proof`, the location may also be a bare digest.
    ///
    /// Where the name holds an id, a record with another id is refused. This blocks, and
    /// [`AsyncVerifier::load`](crate::AsyncVerifier::load) does not.
    pub fn load(location: &Location, proof: Option<&Location>, deadline: Duration) -> Result<Self> {
        block_on(CoreSubject::load(location, proof, &DiskAndWeb { deadline })).map(Self)
    }
}

impl From<Record> for Subject {
    fn from(record: Record) -> Self {
        Self(record.into())
    }
}
