//! A `did:web` document, and the keys that it lists.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::key::{Jwk, PublicKey, SECP256K1_PREFIX};
use crate::primitives::{Day, EthAddress, Location, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DidDocument {
    pub id: String,
    #[serde(default)]
    verification_method: Vec<Method>,
    #[serde(default)]
    assertion_method: Vec<Relationship>,
}

/// A relationship either holds a method of its own or refers to a listed one.
#[derive(Deserialize)]
#[serde(untagged)]
enum Relationship {
    Embedded(Box<Method>),
    Reference(Value),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Method {
    id: String,
    blockchain_account_id: Option<String>,
    ethereum_address: Option<String>,
    public_key_hex: Option<String>,
    public_key_base58: Option<String>,
    public_key_multibase: Option<String>,
    public_key_jwk: Option<Jwk>,
    revoked: Option<Value>,
    expires: Option<Value>,
}

/// The URL of a DID's document.
pub(crate) fn document_url(did: &str) -> Result<Location> {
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

impl DidDocument {
    /// The id of the method under which `address` may sign the records of `day`. A record names
    /// its key by `id`, and a day's summary by its address alone.
    pub fn method_of(&self, address: EthAddress, id: Option<&str>, day: Day) -> Result<String> {
        let Some(method) = self.methods().find(|method| match id {
            Some(id) => self.full_id(method) == id,
            None => method.address() == Some(address),
        }) else {
            fail!(
                Input,
                "the document of {} does not list this record's key",
                self.id
            )
        };
        let id = self.full_id(method);
        let Some(listed) = method.address() else {
            fail!(
                Input,
                "the DID document gives {id} no secp256k1 key or address that can be read"
            )
        };
        ensure!(
            listed == address,
            Invalid,
            "the DID document gives {id} another key than {address}"
        );
        // A key that is withdrawn under one id does not live on under another.
        for same_key in self
            .methods()
            .filter(|other| other.address() == Some(address))
        {
            require_after(
                day,
                &self.full_id(same_key),
                "was revoked",
                same_key.revoked.as_ref(),
            )?;
        }
        require_after(day, &id, "expired", method.expires.as_ref())?;
        Ok(id)
    }

    /// The keys that `id` names, apart from those that the document has withdrawn. The bare DID names
    /// all those that it has for assertions.
    pub fn keys(&self, id: &str) -> impl Iterator<Item = PublicKey> {
        let is_named = move |method: &&Method| {
            self.full_id(method) == id || (id == self.id && self.may_assert(method))
        };
        let stands = |method: &&Method| method.revoked.iter().all(|stated| *stated == false);
        self.methods()
            .filter(is_named)
            .filter(stands)
            .filter_map(Method::key)
    }

    fn may_assert(&self, method: &Method) -> bool {
        let id = self.full_id(method);
        self.assertion_method.iter().any(|entry| match entry {
            Relationship::Embedded(embedded) => self.full_id(embedded) == id,
            Relationship::Reference(named) => named
                .as_str()
                .is_some_and(|named| named == id || format!("{}{named}", self.id) == id),
        })
    }

    fn methods(&self) -> impl Iterator<Item = &Method> {
        let embedded = self
            .assertion_method
            .iter()
            .filter_map(|entry| match entry {
                Relationship::Embedded(method) => Some(&**method),
                Relationship::Reference(_) => None,
            });
        self.verification_method.iter().chain(embedded)
    }

    fn full_id(&self, method: &Method) -> String {
        match method.id.starts_with('#') {
            true => format!("{}{}", self.id, method.id),
            false => method.id.clone(),
        }
    }
}

impl Method {
    fn address(&self) -> Option<EthAddress> {
        if let Some(account) = &self.blockchain_account_id {
            // CAIP-10 is `eip155:1:0x…`, and its first draft was `0x…@eip155:1`.
            let address = match account.split_once("@eip155:") {
                Some((address, _)) => address,
                None => account.strip_prefix("eip155:")?.split_once(':')?.1,
            };
            return address.parse().ok();
        }
        match (&self.ethereum_address, self.key()) {
            (Some(address), _) => address.parse().ok(),
            (None, Some(PublicKey::Secp256k1(address))) => Some(address),
            (None, _) => EthAddress::from_public_key(&self.key_bytes()?),
        }
    }

    fn key(&self) -> Option<PublicKey> {
        let of_jwk = self.public_key_jwk.as_ref().and_then(PublicKey::from_jwk);
        of_jwk.or_else(|| PublicKey::from_multibase(self.public_key_multibase.as_ref()?))
    }

    /// The public key in SEC 1 form.
    fn key_bytes(&self) -> Option<Vec<u8>> {
        if let Some(multibase) = &self.public_key_multibase {
            let bytes = bs58::decode(multibase.strip_prefix('z')?).into_vec().ok()?;
            return Some(
                bytes
                    .strip_prefix(&SECP256K1_PREFIX)
                    .unwrap_or(&bytes)
                    .to_vec(),
            );
        }
        match &self.public_key_base58 {
            Some(base58) => bs58::decode(base58).into_vec().ok(),
            None => alloy_primitives::hex::decode(self.public_key_hex.as_ref()?).ok(),
        }
    }
}

/// A day's records are signed once it is over, so a key must outlast the day.
fn require_after(day: Day, id: &str, event: &str, stated: Option<&Value>) -> Result<()> {
    let Some(stated) = stated.filter(|stated| **stated != false) else {
        return Ok(());
    };
    let Some(time) = stated
        .as_str()
        .and_then(|text| text.parse::<Timestamp>().ok())
    else {
        fail!(
            Input,
            "the DID document says that {id} {event}, and gives no time that can be read"
        )
    };
    ensure!(
        time.as_second() > day.end(),
        Invalid,
        "the DID document says that {id} {event} at {time}, before the records of {day} were signed"
    );
    Ok(())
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
            assert_eq!(super::document_url(did).unwrap().to_string(), url);
        }
        assert!(super::document_url("did:key:z6Mk").is_err());
    }
}
