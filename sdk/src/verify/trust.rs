//! Whose signature counts: the deployment's observers, unless the user names others.

use std::{sync::OnceLock, time::Duration};

use super::{
    VerifyOptions,
    did::{Document, resolve},
};
use crate::{Day, Deployment, Error, EthAddress, Hash32, Location, Result, json};

pub(crate) enum Trust {
    Deployment,
    Signers(Vec<EthAddress>),
    Did(Box<Did>),
}

pub(crate) struct Did {
    /// The `did:web`, if one was given rather than the place of its document.
    name: Option<String>,
    location: Location,
    deadline: Duration,
    document: OnceLock<Result<(Document, Hash32), String>>,
}

impl Trust {
    pub fn new(options: &VerifyOptions) -> Result<Self> {
        Ok(match (&options.did, &options.signers[..]) {
            (None, []) => Self::Deployment,
            (None, signers) => Self::Signers(signers.to_vec()),
            (Some(did), []) => {
                let name = did
                    .starts_with("did:")
                    .then(|| did.split('#').next().unwrap_or(did).to_owned());
                let location = name.as_deref().map_or_else(|| did.parse(), resolve)?;
                let did = Did {
                    name,
                    location,
                    deadline: options.deadline,
                    document: OnceLock::new(),
                };
                if did.location.path().is_some() {
                    did.document()
                        .map_err(|unreadable| Error::Input(unreadable.to_string()))?;
                }
                Self::Did(Box::new(did))
            }
            (Some(_), _) => fail!(Input, "give signers or a DID, not both"),
        })
    }

    /// Changes with the DID document, if there is one and it can be read.
    pub fn fingerprint(&self) -> Option<Hash32> {
        match self {
            Self::Did(did) => did.document().ok().map(|(_, hash)| *hash),
            Self::Deployment | Self::Signers(_) => None,
        }
    }

    /// Says on whose word `address` may sign the records of `day` under the key id `id`.
    pub fn check(
        &self,
        deployment: &Deployment,
        address: EthAddress,
        id: Option<&str>,
        day: Day,
    ) -> Result<String> {
        let name = &deployment.name;
        let instead = format!("instead of the observers of {name}");
        match self {
            Self::Deployment => match deployment.require_observer(address, day) {
                Ok(()) => Ok(format!("{address} is an observer of {name}")),
                // A key that is listed for other days is known not to count for this one.
                Err(error) if deployment.observers.iter().any(|o| o.address == address) => {
                    Err(Error::Invalid(error.to_string()))
                }
                Err(unlisted) => Err(unlisted),
            },
            Self::Signers(signers) => {
                ensure!(
                    signers.contains(&address),
                    Input,
                    "{address} is not a signer that you named"
                );
                Ok(format!("{address} is a signer that you named, {instead}"))
            }
            Self::Did(did) => {
                let method = did.document()?.0.method_of(address, id, day)?;
                Ok(format!(
                    "{address} is {method} according to {}, {instead}",
                    did.location
                ))
            }
        }
    }
}

impl Did {
    /// The document and the hash of its bytes.
    fn document(&self) -> Result<&(Document, Hash32)> {
        let load = || {
            let bytes = self.location.require(json::MAX_BYTES, self.deadline)?;
            let document: Document = json::parse(&bytes)
                .and_then(|value| json::typed(&value))
                .map_err(|error| error.within(&self.location))?;
            ensure!(
                self.name.iter().all(|name| *name == document.id),
                Input,
                "{} is the document of another DID",
                self.location
            );
            Ok((document, Hash32::sha256(bytes)))
        };
        let loaded = self
            .document
            .get_or_init(|| load().map_err(|error| error.to_string()));
        loaded
            .as_ref()
            .map_err(|cause| Error::Unavailable(cause.clone()))
    }
}
