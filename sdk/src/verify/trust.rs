//! Whose signature counts: the deployment's observers, unless the user names others.

use std::{sync::OnceLock, time::Duration};

use serde::Deserialize;

use super::VerifyOptions;
use crate::{Day, Deployment, Error, EthAddress, Location, Result, json};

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
    document: OnceLock<Result<Document, String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    id: String,
    verification_method: Vec<Method>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Method {
    id: String,
    blockchain_account_id: Option<String>,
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
                let method = did.document()?.method_of(address, id)?;
                Ok(format!(
                    "{address} is {method} according to {}, {instead}",
                    did.location
                ))
            }
        }
    }
}

impl Did {
    fn document(&self) -> Result<&Document> {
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
            Ok(document)
        };
        let loaded = self
            .document
            .get_or_init(|| load().map_err(|error| error.to_string()));
        loaded
            .as_ref()
            .map_err(|cause| Error::Unavailable(cause.clone()))
    }
}

impl Document {
    fn method_of(&self, address: EthAddress, id: Option<&str>) -> Result<String> {
        for method in &self.verification_method {
            let full = if method.id.starts_with('#') {
                format!("{}{}", self.id, method.id)
            } else {
                method.id.clone()
            };
            let account = method
                .blockchain_account_id
                .as_deref()
                .and_then(|account| account.strip_prefix("eip155:"));
            let is_its_key = account.and_then(|account| account.split_once(':')?.1.parse().ok())
                == Some(address);
            if id.map_or(is_its_key, |id| id == full) {
                ensure!(
                    is_its_key,
                    Invalid,
                    "the DID document gives {full} another key than {address}"
                );
                return Ok(full);
            }
        }
        fail!(
            Input,
            "the document of {} does not list this record's key",
            self.id
        )
    }
}

fn resolve(did: &str) -> Result<Location> {
    let Some(name) = did.strip_prefix("did:web:") else {
        fail!(Input, "only a did:web can be resolved")
    };
    let (host, path) = name.split_once(':').unwrap_or((name, ".well-known"));
    format!(
        "https://{}/{}/did.json",
        host.replace("%3A", ":").replace("%3a", ":"),
        path.replace(':', "/")
    )
    .parse()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_did_web_names_an_https_url() {
        for (did, url) in [
            (
                "did:web:a.example",
                "https://a.example/.well-known/did.json",
            ),
            (
                "did:web:a.example%3A8443:user:b",
                "https://a.example:8443/user/b/did.json",
            ),
        ] {
            assert_eq!(super::resolve(did).unwrap().to_string(), url);
        }
        assert!(super::resolve("did:key:z6Mk").is_err());
    }
}
