//! Finds out who signed an offer or a receipt, as EIP-712 or as a JWS.

use serde_json::Value;

use super::eip712::Kind;
use crate::{
    did::{PublicKey, from_base64url},
    json,
    primitives::decode_hex,
    record::curve,
};

pub(super) enum Signer {
    /// This key signed it. In EIP-712, any change to the payload only gives another key.
    Key(PublicKey),
    /// A `did:web` is said to have signed it, under this key id.
    Web(String, Jws),
    /// The key that it names did not sign it.
    Forged,
    /// It cannot be checked, for this reason.
    Unknown(&'static str),
}

pub(super) struct Jws {
    header: Value,
    payload: Value,
    /// The first two parts as they were sent.
    message: String,
    signature: Vec<u8>,
}

impl Jws {
    fn parse(artifact: &Value) -> Option<Self> {
        let (message, signature) = artifact["signature"].as_str()?.rsplit_once('.')?;
        let (header, payload) = message.split_once('.')?;
        let part = |text| json::parse(&from_base64url(text)?).ok();
        Some(Self {
            header: part(header)?,
            payload: part(payload)?,
            message: message.to_owned(),
            signature: from_base64url(signature)?,
        })
    }

    /// It is `None` if the signature is not of a form that this key makes.
    pub fn is_signed_by(&self, key: &PublicKey) -> Option<bool> {
        let signature = self.signature[..].try_into().ok()?;
        let is_usual = self.header["alg"] == key.algorithm() && self.header.get("crit").is_none();
        is_usual.then(|| key.has_signed(self.message.as_bytes(), signature))
    }
}

/// What an offer or a receipt says, whoever signed it.
pub(super) fn stated_payload(artifact: &Value) -> Option<Value> {
    match artifact["format"].as_str()? {
        "eip712" => artifact.get("payload").cloned(),
        "jws" => Some(Jws::parse(artifact)?.payload),
        _ => None,
    }
}

pub(super) fn signer_of(artifact: &Value, kind: Kind) -> Signer {
    match artifact["format"] == "jws" {
        true => signer_of_jws(artifact),
        false => signer_of_eip712(artifact, kind),
    }
}

fn signer_of_jws(artifact: &Value) -> Signer {
    let Some(jws) = Jws::parse(artifact) else {
        return Signer::Unknown("it is not a JWS");
    };
    let key_id = jws.header["kid"].as_str().unwrap_or_default().to_owned();
    let did = key_id.split('#').next().unwrap_or_default();
    let key = PublicKey::in_did(did);
    match (key.as_ref().and_then(|key| jws.is_signed_by(key)), key) {
        (Some(false), _) => Signer::Forged,
        _ if !artifact["payload"].is_null() => {
            Signer::Unknown("it has a payload beside the one that is signed")
        }
        (Some(true), Some(key)) => Signer::Key(key),
        _ if did.starts_with("did:web:") => Signer::Web(key_id, jws),
        _ => Signer::Unknown("its key or its algorithm is of a kind that cannot be checked"),
    }
}

fn signer_of_eip712(artifact: &Value, kind: Kind) -> Signer {
    let payload = &artifact["payload"];
    let is_signed = |key: &String| kind.fields().1.iter().any(|(_, field)| field == key);
    if payload
        .as_object()
        .is_some_and(|members| !members.keys().all(is_signed))
    {
        return Signer::Unknown("its payload has a key that its signature does not cover");
    }
    let recover = || {
        let [r_and_s @ .., v] = decode_hex::<65>(artifact["signature"].as_str()?)?;
        let is_odd = matches!(v, 0 | 1 | 27 | 28).then_some(v == 1 || v == 28)?;
        // A high `s` is no forgery of a seller's, and its low twin has the other parity.
        let low = curve::with_low_s(&r_and_s)?;
        curve::recover(kind.digest(payload)?, &low, is_odd != (low != r_and_s))
    };
    match recover() {
        Some(address) => Signer::Key(PublicKey::Secp256k1(address)),
        None => Signer::Unknown("its signature is not that of a plain key"),
    }
}
