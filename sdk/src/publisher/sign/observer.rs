//! Who signs a day's records.

use std::{fmt, sync::Arc};

use observation_roots_core::{
    fail,
    primitives::{Digest, Error, Hash32, Result},
    record::{ObserverKey, ObserverSigner, Record},
};

/// Who signs the records, with a key in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observer {
    /// The key that signs.
    pub key: ObserverKey,
    /// The `did:web` under which the key is published.
    pub id: String,
    /// Where a seller can dispute a record.
    pub contact: String,
}

impl Observer {
    /// `id` is a `did:web`. The contact starts as that site's front page.
    pub fn new(key: ObserverKey, id: &str) -> Result<Self> {
        Ok(Self {
            key,
            id: id.to_owned(),
            contact: front_page(id)?,
        })
    }
}

/// Who signs the records, with a key that lives elsewhere, such as in a KMS or an HSM.
#[derive(Clone)]
#[non_exhaustive]
pub struct RemoteObserver {
    /// What signs, and what makes the salts.
    pub signer: Arc<dyn ObserverSigner>,
    /// The `did:web` under which the key is published.
    pub id: String,
    /// Where a seller can dispute a record.
    pub contact: String,
}

impl RemoteObserver {
    /// `id` is a `did:web`. The contact starts as that site's front page.
    pub fn new(signer: impl ObserverSigner + 'static, id: &str) -> Result<Self> {
        Ok(Self {
            signer: Arc::new(signer),
            id: id.to_owned(),
            contact: front_page(id)?,
        })
    }
}

impl fmt::Debug for RemoteObserver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteObserver")
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}

fn front_page(id: &str) -> Result<String> {
    let host = id
        .strip_prefix("did:web:")
        .and_then(|rest| rest.split([':', '#']).next());
    let Some(host) = host.filter(|host| !host.is_empty()) else {
        fail!(
            Input,
            "the observer's id must look like did:web:example.com#key-1"
        );
    };
    Ok(format!("https://{}/", host.replace("%3A", ":")))
}

/// Either kind of observer, as a build uses it.
pub(crate) struct Signatory<'a> {
    key: SigningKey<'a>,
    pub id: &'a str,
    pub contact: &'a str,
    /// The address as records write it.
    pub address: String,
}

enum SigningKey<'a> {
    Local(&'a ObserverKey),
    Remote(&'a dyn ObserverSigner),
}

impl<'a> Signatory<'a> {
    pub fn choose(
        local: Option<&'a Observer>,
        remote: Option<&'a RemoteObserver>,
    ) -> Result<Option<Self>> {
        match (local, remote) {
            (None, None) => Ok(None),
            (Some(local), None) => Ok(Some(Self {
                key: SigningKey::Local(&local.key),
                id: &local.id,
                contact: &local.contact,
                address: local.key.address().to_string(),
            })),
            (None, Some(remote)) => {
                let signatory = Self {
                    key: SigningKey::Remote(&*remote.signer),
                    id: &remote.id,
                    contact: &remote.contact,
                    address: remote.signer.address().to_string(),
                };
                signatory.require_sound_salts()?;
                Ok(Some(signatory))
            }
            (Some(_), Some(_)) => fail!(Input, "give an observer or a remote observer, not both"),
        }
    }

    /// The key's bytes are looked for in the rows, where they are known.
    pub fn local_key(&self) -> Option<&'a ObserverKey> {
        match self.key {
            SigningKey::Local(key) => Some(key),
            SigningKey::Remote(_) => None,
        }
    }

    /// A salt is derived rather than drawn, so that the same input builds the same day again.
    pub fn salt(&self, purpose: &str) -> Result<Hash32> {
        match self.key {
            SigningKey::Local(key) => Ok(Hash32(key.derive(purpose))),
            SigningKey::Remote(signer) => signer
                .salt(purpose)
                .map(Hash32)
                .map_err(|cause| Error::Signer { cause }),
        }
    }

    pub fn sign(&self, record: &mut Record) -> Result<Digest> {
        match self.key {
            SigningKey::Local(key) => Ok(record.sign(key)),
            SigningKey::Remote(signer) => {
                let digest = record.sign_with(signer)?;
                // An alias in a KMS may be pointed at another key while a day is being signed.
                if record.observer.address != self.address {
                    let cause = format!(
                        "its address changed from {} to {}",
                        self.address, record.observer.address
                    );
                    return Err(Error::Signer {
                        cause: cause.into(),
                    });
                }
                Ok(digest)
            }
        }
    }

    /// Salts that change would show only when a lost day could not be built again, which is too
    /// late.
    fn require_sound_salts(&self) -> Result<()> {
        let salt = self.salt("probe 1")?;
        let cause = if self.salt("probe 1")? != salt {
            "it gives two salts for one purpose, so a day could never be built again"
        } else if self.salt("probe 2")? == salt {
            "it gives one salt for two purposes, so disclosing one query would expose the others"
        } else {
            return Ok(());
        };
        Err(Error::Signer {
            cause: cause.into(),
        })
    }
}
