use crate::{
    document::PROOF_TYPE,
    host::Files,
    json,
    leaf::Leaf,
    primitives::{Digest, Error, Kind, Location, PROOF_SUFFIX, RecordId, Result},
    record::{RECORD_TYPE, Record},
};

/// What is to be verified: a record, or a document with its proof.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The record or the proof, or else how it breaks the format.
    pub(super) leaf: Result<Leaf, String>,
    /// The digest of the document that came with a proof.
    pub(super) document: Option<Digest>,
    pub(super) origin: Option<Location>,
}

impl Subject {
    /// Reads a record, or a proof without its document.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let leaf = match Leaf::parse(bytes) {
            Err(Error::Invalid(cause)) => Err(cause),
            parsed => Ok(parsed?),
        };
        Ok(Self {
            leaf,
            document: None,
            origin: None,
        })
    }

    /// Reads a JSON document or its bare digest, with its proof.
    pub fn document(document: &[u8], proof: &[u8]) -> Result<Self> {
        let leaf = Leaf::parse(proof).map_err(|error| error.within("the proof"))?;
        ensure!(
            leaf.record().is_none(),
            Input,
            "expected a document's proof, and found a record"
        );
        let digest =
            Digest::bare(document).map_or_else(|| Digest::of_exact_document(document), Ok)?;
        Ok(Self {
            leaf: Ok(leaf),
            document: Some(digest),
            origin: None,
        })
    }

    /// Reads a file or a URL. Of `NAME.json` and `NAME.proof.json`, either finds the other, unless
    /// `proof` says where that is. With `proof`, the location may also be a bare digest.
    ///
    /// Where the name holds an id, a record with another id is refused.
    pub async fn load(
        location: &Location,
        proof: Option<&Location>,
        files: &dyn Files,
    ) -> Result<Self> {
        let subject = Self::fetch(location, proof, files).await?;
        let Ok(leaf) = &subject.leaf else {
            return Ok(subject);
        };
        let named = proof.unwrap_or(location);
        // A log of documents can hold a record, under that record's own name.
        let asked_for = RecordId::last_in(&named.decoded_name())
            .or_else(|| RecordId::last_in(&named.request()))
            .filter(|id| id.kind == Kind::Documents || subject.document.is_none());
        if let Some(asked_for) = asked_for.filter(|&id| id != leaf.id()) {
            fail!(
                Input,
                "{named}: {asked_for} was asked for, and this is {}",
                leaf.id()
            );
        }
        if subject
            .document
            .is_some_and(|digest| digest != leaf.digest())
        {
            ensure!(
                !files.answers_any_name(location).await,
                Unavailable,
                "{location}: the host answers for any name, so what it gave may not be the document"
            );
        }
        Ok(subject)
    }

    async fn fetch(
        location: &Location,
        proof: Option<&Location>,
        files: &dyn Files,
    ) -> Result<Self> {
        let is_digest = Digest::bare(location.to_string().as_bytes()).is_some();
        if let Some(proof) = proof.filter(|_| is_digest) {
            let proof = files.require(proof, json::MAX_BYTES).await?;
            return Self::document(location.name().as_bytes(), &proof);
        }
        let bytes = files.require(location, json::MAX_BYTES).await?;
        let subject = match proof {
            Some(proof) => Self::document(&bytes, &files.require(proof, json::MAX_BYTES).await?),
            None => Self::pair_up(location, &bytes, files).await,
        };
        Ok(Self {
            origin: Some(location.clone()),
            ..subject.map_err(|error| error.within(location))?
        })
    }

    /// Reads `bytes` as a record or, if its partner lies beside it, as a document or a proof.
    async fn pair_up(location: &Location, bytes: &[u8], files: &dyn Files) -> Result<Self> {
        let name = location.name();
        let stem = name
            .strip_suffix(PROOF_SUFFIX)
            .or(name.strip_suffix(".json"))
            .unwrap_or(&name);
        // A log of documents can hold anything, even a record.
        let is_named_a_document = stem
            .parse()
            .is_ok_and(|id: RecordId| id.kind == Kind::Documents);
        let stated_type = json::parse(bytes)?.get("type").cloned().unwrap_or_default();

        if stated_type == PROOF_TYPE && name.ends_with(PROOF_SUFFIX) {
            let beside = location.parent().child(&format!("{stem}.json"));
            if let Some(document) = files.read(&beside, json::MAX_BYTES).await? {
                return Self::document(&document, bytes);
            }
        } else if stated_type != RECORD_TYPE || is_named_a_document {
            let beside = location.parent().child(&format!("{stem}{PROOF_SUFFIX}"));
            if let Some(proof) = files.read(&beside, json::MAX_BYTES).await? {
                return Self::document(bytes, &proof);
            }
        }
        Self::parse(bytes)
    }

    /// A document speaks for itself, whatever digest its proof names.
    pub(super) fn digest(&self, leaf: &Leaf) -> Digest {
        self.document.unwrap_or_else(|| leaf.digest())
    }
}

impl From<Record> for Subject {
    fn from(record: Record) -> Self {
        Self {
            leaf: Ok(record.into()),
            document: None,
            origin: None,
        }
    }
}
