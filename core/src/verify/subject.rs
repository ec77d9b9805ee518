use std::io::{self, Read};

use crate::{
    disclosure::{BodyHashes, DISCLOSURE_TYPE, Disclosed, DisclosureFile},
    document::{MAX_PUBLISHED_FILE_BYTES, PROOF_TYPE},
    host::Files,
    json,
    leaf::Leaf,
    primitives::{Digest, Error, Hash32, Kind, Location, PROOF_SUFFIX, RecordId, Result},
    public::{Item, RetractionFile},
    record::{RECORD_TYPE, Record},
};

/// What is to be verified: a record, perhaps with parts that are disclosed, or a document with its proof.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The record or the proof, or else how it breaks the format.
    pub(super) leaf: Result<Leaf, String>,
    /// The digest of the document that came with a proof.
    pub(super) document: Option<Digest>,
    pub(super) origin: Option<Location>,
    pub(super) disclosed: Option<Disclosed>,
    pub(super) body: Option<BodyHashes>,
}

impl Subject {
    /// Reads a record, a disclosure, or a proof without its document.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        match Record::parse_as_written(bytes) {
            Some(record) => Ok(record.into()),
            None => Self::parse_any(bytes),
        }
    }

    fn parse_any(bytes: &[u8]) -> Result<Self> {
        let mut value = json::parse_exact(bytes)?;
        let mut disclosed = None;
        if value["type"] == DISCLOSURE_TYPE {
            ensure!(
                !json::has_reserved_key(&value),
                Input,
                "a key that starts with $serde_json:: cannot be read"
            );
            let file: DisclosureFile = json::typed(&value)?;
            ensure!(
                file.record["type"] == RECORD_TYPE,
                Input,
                "the disclosure holds no record"
            );
            value = file.record;
            disclosed = Some(file.disclosed);
        }
        if let Ok(RetractionFile { id, .. }) = json::typed(&value) {
            fail!(
                Input,
                "this gives a reason for retracting {id}, and proves nothing by itself; check that record instead"
            );
        }
        let leaf = match Leaf::from_value(&value) {
            Err(Error::Invalid(cause)) => Err(cause),
            parsed => Ok(parsed?),
        };
        Ok(Self {
            disclosed,
            ..Self::new(leaf)
        })
    }

    /// Has the record also held to this being the body of its response, which may be of any size.
    pub fn with_body(mut self, mut body: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        body.by_ref()
            .take(json::MAX_BYTES as u64 + 1)
            .read_to_end(&mut start)?;
        self.body = Some(BodyHashes {
            raw: Hash32::sha256_of_stream(start[..].chain(body))?,
            ..BodyHashes::of(&start)
        });
        Ok(self)
    }

    fn new(leaf: Result<Leaf, String>) -> Self {
        Self {
            leaf,
            document: None,
            origin: None,
            disclosed: None,
            body: None,
        }
    }

    /// Reads a JSON document, a file or the bare digest of either, with its proof. The proof says
    /// which of the two it is for.
    pub fn document(document: &[u8], proof: &[u8]) -> Result<Self> {
        let proof = parse_proof(proof)?;
        let digest = match (proof.file_sha256(), Digest::bare(document)) {
            (None, Some(bare)) => bare,
            (None, None) => Digest::of_exact_document(document)?,
            // A file may hold any text, even a digest, so it never stands for another.
            (Some(_), _) => Digest::of_file(Hash32::sha256(document)),
        };
        Ok(Self::proven(proof, digest))
    }

    /// Reads the proof of a file that `hash` can stream. It is `None` if the proof is of JSON,
    /// in which case `hash` is not called.
    #[doc(hidden)]
    pub fn hashed_file(
        proof: &[u8],
        hash: impl FnOnce() -> Result<Hash32>,
    ) -> Result<Option<Self>> {
        let proof = parse_proof(proof)?;
        if proof.file_sha256().is_none() {
            return Ok(None);
        }
        Ok(Some(Self::proven(proof, Digest::of_file(hash()?))))
    }

    /// A record or a proof that was taken from a public folder, where its file is `origin`.
    pub(crate) fn extracted(item: Item, origin: Location) -> Result<Self> {
        let document = item
            .document
            .map(|text| Digest::of_exact_document(text.as_bytes()));
        Ok(Self {
            document: document.transpose()?,
            origin: Some(origin),
            ..Self::new(Ok(item.leaf))
        })
    }

    fn proven(proof: Leaf, digest: Digest) -> Self {
        Self {
            document: Some(digest),
            ..Self::new(Ok(proof))
        }
    }

    /// Reads a file or a URL. Of `NAME.json` and `NAME.proof.json`, either finds the other, unless
    /// `proof` says where that is. With `proof`, the location may also be a bare digest.
    ///
    /// Where the name holds an id, a record with another id is refused.
    #[doc(hidden)]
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
        let name = Some(named.decoded_name()).filter(|name| RecordId::last_in(name).is_some());
        subject
            .require_name(&name.unwrap_or_else(|| named.request()))
            .map_err(|error| error.within(named))?;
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

    /// Fails if `name` holds the id of another record.
    #[doc(hidden)]
    pub fn require_name(&self, name: &str) -> Result<()> {
        // A log of documents can hold a record, under that record's own name.
        let asked_for = RecordId::last_in(name)
            .filter(|id| id.kind == Kind::Documents || self.document.is_none());
        match asked_for.zip(self.leaf().map(Leaf::id)) {
            Some((asked_for, id)) if asked_for != id => {
                fail!(Input, "{asked_for} was asked for, and this is {id}")
            }
            _ => Ok(()),
        }
    }

    /// The text of the record, with all that is disclosed beside it.
    #[doc(hidden)]
    pub fn record_file(&self) -> Option<Vec<u8>> {
        let record = self.leaf()?.record()?;
        Some(match &self.disclosed {
            Some(disclosed) => disclosed.to_file(record),
            None => record.to_compact(),
        })
    }

    /// Whether it came with a file that is to be its response.
    #[doc(hidden)]
    pub fn has_body(&self) -> bool {
        self.body.is_some()
    }

    async fn fetch(
        location: &Location,
        proof: Option<&Location>,
        files: &dyn Files,
    ) -> Result<Self> {
        let name = location.name();
        let beside = RecordId::last_in(&name)
            .filter(|id| id.attachment_name() == name)
            .map(|id| location.parent().child(&id.file_name()));
        let subject = match proof.or(beside.as_ref()) {
            Some(proof) => {
                let proof = files.require(proof, json::MAX_BYTES).await?;
                if let Some(typed) = Digest::bare(location.to_string().as_bytes()) {
                    return Self::typed_digest(typed, &proof);
                }
                Self::fetch_document(location, &proof, files).await
            }
            None => {
                let bytes = files.require(location, json::MAX_BYTES).await?;
                Self::pair_up(location, &bytes, files).await
            }
        };
        Ok(Self {
            origin: Some(location.clone()),
            ..subject.map_err(|error| error.within(location))?
        })
    }

    /// For a file, its plain SHA-256 will do as well as the digest.
    fn typed_digest(typed: Digest, proof: &[u8]) -> Result<Self> {
        let proof = parse_proof(proof)?;
        let digest = match proof.file_sha256() {
            Some(sha256) if sha256.0 == typed.0 => Digest::of_file(sha256),
            _ => typed,
        };
        Ok(Self::proven(proof, digest))
    }

    async fn fetch_document(location: &Location, proof: &[u8], files: &dyn Files) -> Result<Self> {
        let leaf = parse_proof(proof)?;
        if leaf.file_sha256().is_none() {
            let document = files.require(location, json::MAX_BYTES).await?;
            return Self::document(&document, proof)
                .map_err(|error| error.within("the proof is for JSON"));
        }
        if location.path().is_some()
            && let Some(sha256) = files.sha256(location).await
        {
            return Ok(Self::proven(leaf, Digest::of_file(sha256)));
        }
        let bytes = files.require(location, MAX_PUBLISHED_FILE_BYTES).await?;
        ensure!(
            bytes.len() <= MAX_PUBLISHED_FILE_BYTES,
            Input,
            "it is over 100 MB, so save it as a plain file and verify that"
        );
        Self::document(&bytes, proof)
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
        if let Some(record) = Record::parse_as_written(bytes).filter(|_| !is_named_a_document) {
            return Ok(record.into());
        }
        let parsed = json::parse(bytes).map_err(|error| match name.ends_with(".json") {
            true => error,
            false => Error::Input(format!(
                "{error}; any other file needs its proof to be named"
            )),
        });
        let stated_type = parsed?.get("type").cloned().unwrap_or_default();

        if stated_type == PROOF_TYPE && name.ends_with(PROOF_SUFFIX) {
            if parse_proof(bytes).is_ok_and(|proof| proof.file_sha256().is_some()) {
                return Self::parse_any(bytes);
            }
            let beside = location.parent().child(&format!("{stem}.json"));
            if let Some(document) = files.read(&beside, json::MAX_BYTES).await? {
                return Self::document(&document, bytes);
            }
        } else if (stated_type != RECORD_TYPE && stated_type != DISCLOSURE_TYPE)
            || is_named_a_document
        {
            let beside = location.parent().child(&format!("{stem}{PROOF_SUFFIX}"));
            if let Some(proof) = files.read(&beside, json::MAX_BYTES).await? {
                return Self::document(bytes, &proof);
            }
        }
        Self::parse_any(bytes)
    }

    /// The record or the proof, unless it breaks the format.
    #[doc(hidden)]
    pub fn leaf(&self) -> Option<&Leaf> {
        self.leaf.as_ref().ok()
    }

    /// Whether this is a proof that came without its document.
    #[doc(hidden)]
    pub fn lacks_document(&self) -> bool {
        matches!(self.leaf, Ok(Leaf::Document(_))) && self.document.is_none()
    }

    /// A document speaks for itself, whatever digest its proof names.
    pub(super) fn digest(&self, leaf: &Leaf) -> Digest {
        self.document.unwrap_or_else(|| leaf.digest())
    }
}

fn parse_proof(bytes: &[u8]) -> Result<Leaf> {
    let leaf = Leaf::parse(bytes).map_err(|error| error.within("the proof"))?;
    ensure!(
        leaf.record().is_none(),
        Input,
        "expected a document's proof, and found a record"
    );
    Ok(leaf)
}

impl From<Record> for Subject {
    fn from(record: Record) -> Self {
        Self::new(Ok(record.into()))
    }
}
