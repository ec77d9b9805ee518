//! Who signs a day's records.

use std::{fmt, sync::Arc};

use observation_roots_core::{
    fail,
    primitives::{Digest, Error, Hash32, Result},
    record::{ObserverKey, ObserverSigner, Record},
};

/// Who signs the records.
#[derive(Clone)]
#[non_exhaustive]
pub struct Observer {
    /// What signs and makes the salts: an [`ObserverKey`], or a key in a KMS or an HSM.
    pub key: Arc<dyn ObserverSigner>,
    /// The `did:web` under which the key is published.
    pub id: String,
    /// Where a seller can dispute a record.
    pub contact: String,
}

/// An observer whose key lives elsewhere is made and used like any other.
pub type RemoteObserver = Observer;

impl Observer {
    /// `id` is a `did:web`. The contact starts as that site's front page.
    pub fn new(key: impl ObserverSigner + 'static, id: &str) -> Result<Self> {
        Ok(Self {
            key: Arc::new(key),
            id: id.to_owned(),
            contact: front_page(id)?,
        })
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Observer({} as {}, at {})",
            self.key.address(),
            self.id,
            self.contact
        )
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

/// An observer whose salts have been tried, as a build uses it.
pub(crate) struct Signatory<'a> {
    key: &'a dyn ObserverSigner,
    pub id: &'a str,
    pub contact: &'a str,
    /// The address as records write it.
    pub address: String,
}

impl<'a> Signatory<'a> {
    pub fn new(observer: &'a Observer) -> Result<Self> {
        let signatory = Self {
            key: &*observer.key,
            id: &observer.id,
            contact: &observer.contact,
            address: observer.key.address().to_string(),
        };
        signatory.require_sound_salts()?;
        Ok(signatory)
    }

    /// The key's bytes are looked for in the rows, where they are known.
    pub fn local_key(&self) -> Option<&'a ObserverKey> {
        self.key.in_memory()
    }

    /// A salt is derived rather than drawn, so that the same input builds the same day again.
    pub fn salt(&self, purpose: &str) -> Result<Hash32> {
        self.key
            .salt(purpose)
            .map(Hash32)
            .map_err(|cause| Error::Signer { cause })
    }

    pub fn sign(&self, record: &mut Record) -> Result<Digest> {
        // Our own signatures need no checking, which would double the work.
        if let Some(key) = self.local_key() {
            return Ok(record.sign(key));
        }
        let digest = record.sign_with(self.key)?;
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
