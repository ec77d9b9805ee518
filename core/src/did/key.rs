//! A public key of any curve that a seller may sign with.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use p256::ecdsa::signature::hazmat::PrehashVerifier;
use serde::Deserialize;

use crate::{
    json,
    primitives::{Digest, EthAddress, Hash32, Pubkey, Signature},
    record::curve,
};

/// The multicodec prefixes of the three kinds of key.
pub(super) const SECP256K1_PREFIX: [u8; 2] = [0xe7, 0x01];
const P256_PREFIX: [u8; 2] = [0x80, 0x24];
const ED25519_PREFIX: [u8; 2] = [0xed, 0x01];
const UNCOMPRESSED_TAG: u8 = 4;
/// No key is longer, and base58 takes time by the square of the length.
const MAX_MULTIBASE_LENGTH: usize = 100;

pub(crate) enum PublicKey {
    /// Recovery gives an address, so that is all that is kept.
    Secp256k1(EthAddress),
    P256(p256::ecdsa::VerifyingKey),
    Ed25519(Pubkey),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Jwk {
    crv: String,
    x: String,
    y: String,
}

pub(crate) fn from_base64url(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD
        .decode(text.trim_end_matches('='))
        .ok()
}

impl PublicKey {
    /// The key that a `did:key` or a `did:jwk` spells out.
    pub fn in_did(did: &str) -> Option<Self> {
        match did.strip_prefix("did:key:") {
            Some(multibase) => Self::from_multibase(multibase),
            None => {
                let jwk = json::parse(&from_base64url(did.strip_prefix("did:jwk:")?)?).ok()?;
                Self::from_jwk(&json::typed(&jwk).ok()?)
            }
        }
    }

    pub(super) fn from_multibase(text: &str) -> Option<Self> {
        let base58 = text
            .strip_prefix('z')
            .filter(|_| text.len() <= MAX_MULTIBASE_LENGTH)?;
        let bytes = bs58::decode(base58).into_vec().ok()?;
        match bytes.split_first_chunk()? {
            (&SECP256K1_PREFIX, key) => Self::secp256k1(key),
            (&P256_PREFIX, key) => Self::p256(key),
            (&ED25519_PREFIX, key) => key.try_into().ok().map(Self::Ed25519),
            _ => None,
        }
    }

    pub(super) fn from_jwk(jwk: &Jwk) -> Option<Self> {
        let x = from_base64url(&jwk.x)?;
        let point = || Some([&[UNCOMPRESSED_TAG][..], &x[..], &from_base64url(&jwk.y)?].concat());
        match &*jwk.crv {
            "secp256k1" => Self::secp256k1(&point()?),
            "P-256" => Self::p256(&point()?),
            "Ed25519" => x[..].try_into().ok().map(Self::Ed25519),
            _ => None,
        }
    }

    fn secp256k1(sec1: &[u8]) -> Option<Self> {
        EthAddress::from_public_key(sec1).map(Self::Secp256k1)
    }

    fn p256(sec1: &[u8]) -> Option<Self> {
        p256::ecdsa::VerifyingKey::from_sec1_bytes(sec1)
            .ok()
            .map(Self::P256)
    }

    /// What a JWS calls this key's signatures.
    pub fn algorithm(&self) -> &'static str {
        match self {
            Self::Secp256k1(_) => "ES256K",
            Self::P256(_) => "ES256",
            Self::Ed25519(_) => "EdDSA",
        }
    }

    /// A high `s` passes, since sellers' libraries make those too.
    pub fn has_signed(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        let hash = Hash32::sha256(message).0;
        match self {
            Self::Secp256k1(address) => curve::with_low_s(signature).is_some_and(|low| {
                let signer = |is_odd| curve::recover(Digest(hash), &low, is_odd);
                signer(false) == Some(*address) || signer(true) == Some(*address)
            }),
            Self::P256(key) => p256::ecdsa::Signature::from_slice(signature)
                .is_ok_and(|signature| key.verify_prehash(&hash, &signature).is_ok()),
            Self::Ed25519(key) => Signature::from(*signature).verify(key.as_ref(), message),
        }
    }

    /// Whether this is the key of the wallet at `address`.
    pub fn owns(&self, address: &str) -> bool {
        match self {
            Self::Secp256k1(own) => address
                .parse()
                .is_ok_and(|address: EthAddress| address == *own),
            Self::Ed25519(own) => own.to_string() == address,
            Self::P256(_) => false,
        }
    }
}
