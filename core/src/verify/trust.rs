//! Whose signature counts: the deployment's observers, unless the user names others.

use super::options::VerifyOptions;
use crate::{
    did::{DidDocument, document_url},
    host::Files,
    json,
    primitives::{EthAddress, Hash32, Location, Result},
};

pub(crate) enum Trust {
    Deployment,
    Signers(Vec<EthAddress>),
    Did(Box<Did>),
}

pub(crate) struct Did {
    /// The `did:web`, if one was given rather than the place of its document.
    name: Option<String>,
    pub location: Location,
}

/// A DID's document and the hash of its bytes, or why it could not be read.
pub(crate) type LoadedDid = Result<(DidDocument, Hash32), String>;

impl Trust {
    pub fn new(options: &VerifyOptions) -> Result<Self> {
        Ok(match (&options.did, &options.signers[..]) {
            (None, []) => Self::Deployment,
            (None, signers) => Self::Signers(signers.to_vec()),
            (Some(did), []) => {
                let without_key = did.split('#').next().unwrap_or(did);
                let name = did.starts_with("did:").then(|| without_key.to_owned());
                let location = name.as_deref().map_or_else(|| did.parse(), document_url)?;
                Self::Did(Box::new(Did { name, location }))
            }
            (Some(_), _) => fail!(Input, "give signers or a DID, not both"),
        })
    }
}

impl Did {
    pub async fn load(&self, files: &dyn Files) -> Result<(DidDocument, Hash32)> {
        let bytes = files.require(&self.location, json::MAX_BYTES).await?;
        let document: DidDocument = json::parse(&bytes)
            .and_then(|value| json::typed(&value))
            .map_err(|error| error.within(&self.location))?;
        ensure!(
            self.name.iter().all(|name| *name == document.id),
            Input,
            "{} is the document of another DID",
            self.location
        );
        Ok((document, Hash32::sha256(bytes)))
    }
}
