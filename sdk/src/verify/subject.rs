use std::{io::Read, time::Duration};

use crate::{
    Digest, Error, Kind, Location, RecordId, Result,
    document::{PROOF_SUFFIX, PROOF_TYPE},
    entry::Entry,
    error::AtPath,
    json, record,
};

/// What is to be verified: a record, or a document with its proof.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Or else how it breaks the format.
    pub(super) entry: Result<Entry, String>,
    /// The digest of the document that came with a proof.
    pub(super) document: Option<Digest>,
    pub(super) origin: Option<Location>,
}

impl Subject {
    /// A record, or a proof without its document.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let entry = match Entry::parse(bytes) {
            Err(Error::Invalid(cause)) => Err(cause),
            parsed => Ok(parsed?),
        };
        Ok(Self {
            entry,
            document: None,
            origin: None,
        })
    }

    /// A JSON document or its bare digest, with its proof.
    pub fn document(document: &[u8], proof: &[u8]) -> Result<Self> {
        let entry = Entry::parse(proof).map_err(|error| error.within("the proof"))?;
        ensure!(
            entry.record().is_none(),
            Input,
            "expected a document's proof, and found a record"
        );
        let digest =
            Digest::bare(document).map_or_else(|| Digest::of_exact_document(document), Ok)?;
        Ok(Self {
            entry: Ok(entry),
            document: Some(digest),
            origin: None,
        })
    }

    /// From a stream, which is a document if there is a `proof`.
    pub fn from_reader(
        reader: impl Read,
        proof: Option<&Location>,
        deadline: Duration,
    ) -> Result<Self> {
        let mut bytes = Vec::new();
        reader
            .take(json::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .at("-".as_ref())?;
        match proof {
            Some(proof) => Self::document(&bytes, &proof.require(json::MAX_BYTES, deadline)?),
            None => Self::parse(&bytes),
        }
    }

    /// From a file or a URL. Of `NAME.json` and `NAME.proof.json`, either finds the other, unless
    /// `proof` says where that is. With `proof`, the location may also be a bare digest.
    ///
    /// Where the name holds an id, a record with another id is refused.
    pub fn load(location: &Location, proof: Option<&Location>, deadline: Duration) -> Result<Self> {
        let subject = Self::fetch(location, proof, deadline)?;
        let Ok(entry) = &subject.entry else {
            return Ok(subject);
        };
        let named = proof.unwrap_or(location);
        // A log of documents can hold a record, under that record's own name.
        let asked_for = RecordId::last_in(&named.decoded_name())
            .or_else(|| RecordId::last_in(&named.request()))
            .filter(|id| id.kind == Kind::Documents || subject.document.is_none());
        if let Some(asked_for) = asked_for.filter(|&id| id != entry.id()) {
            fail!(
                Input,
                "{named}: {asked_for} was asked for, and this is {}",
                entry.id()
            );
        }
        if subject
            .document
            .is_some_and(|digest| digest != entry.digest())
        {
            ensure!(
                !location.host_answers_any_name(deadline),
                Unavailable,
                "{location}: the host answers for any name, so what it gave may not be the document"
            );
        }
        Ok(subject)
    }

    fn fetch(location: &Location, proof: Option<&Location>, deadline: Duration) -> Result<Self> {
        let name = location.name();
        let require = |location: &Location| location.require(json::MAX_BYTES, deadline);
        let beside = |name: String| {
            location
                .parent()
                .child(&name)
                .read(json::MAX_BYTES, deadline)
        };
        if let (Some(proof), Some(_)) = (proof, Digest::bare(location.to_string().as_bytes())) {
            return Self::document(name.as_bytes(), &require(proof)?);
        }
        let (bytes, proof) = (require(location)?, proof.map(require).transpose()?);
        let load = || {
            if let Some(proof) = proof {
                return Self::document(&bytes, &proof);
            }
            let stem = name
                .strip_suffix(PROOF_SUFFIX)
                .or(name.strip_suffix(".json"))
                .unwrap_or(&name);
            // A log of documents can hold anything, even a record.
            let is_named_a_document = stem
                .parse()
                .is_ok_and(|id: RecordId| id.kind == Kind::Documents);
            let stated = json::parse(&bytes)?
                .get("type")
                .cloned()
                .unwrap_or_default();
            let pair = if stated == PROOF_TYPE && name.ends_with(PROOF_SUFFIX) {
                beside(format!("{stem}.json"))?.map(|document| Self::document(&document, &bytes))
            } else if stated != record::TYPE || is_named_a_document {
                beside(format!("{stem}{PROOF_SUFFIX}"))?.map(|proof| Self::document(&bytes, &proof))
            } else {
                None
            };
            pair.unwrap_or_else(|| Self::parse(&bytes))
        };
        let subject = load().map_err(|error| error.within(location))?;
        Ok(Self {
            origin: Some(location.clone()),
            ..subject
        })
    }

    /// A document speaks for itself, whatever digest its proof names.
    pub(super) fn digest(&self, entry: &Entry) -> Digest {
        self.document.unwrap_or_else(|| entry.digest())
    }
}

impl From<crate::Record> for Subject {
    fn from(record: crate::Record) -> Self {
        Self {
            entry: Ok(record.into()),
            document: None,
            origin: None,
        }
    }
}
