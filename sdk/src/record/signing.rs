use std::{fmt, str::FromStr};

use alloy_primitives::hex::encode_prefixed;
use secp256k1::{
    Message, PublicKey, SECP256K1, SecretKey,
    ecdsa::{RecoverableSignature, RecoveryId},
};
use serde::{Deserialize, Serialize};

use super::Record;
use crate::{Digest, Error, EthAddress, Result, hex};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObserverSignature {
    pub format: String,
    /// `0x`, then r, s and v in hex.
    pub signature: String,
}

/// The secp256k1 key that signs records. It shows only its address.
#[derive(Clone)]
pub struct ObserverKey {
    secret: SecretKey,
    address: EthAddress,
    /// Its checksum takes a hash, and every record carries it.
    pub(crate) written_address: String,
}

impl ObserverKey {
    pub fn generate() -> Self {
        loop {
            if let Ok(secret) = SecretKey::from_byte_array(hex::random_bytes()) {
                return Self::new(secret);
            }
        }
    }

    pub fn address(&self) -> EthAddress {
        self.address
    }

    /// A secret that follows from the key and `purpose`, and reveals neither.
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        // Keccak has no length extension, so a secret prefix makes it a keyed hash.
        solana_program::keccak::hashv(&[&self.secret.secret_bytes(), purpose.as_bytes()]).to_bytes()
    }

    pub(crate) fn secret_bytes(&self) -> [u8; 32] {
        self.secret.secret_bytes()
    }

    pub(crate) fn expose(&self) -> String {
        encode_prefixed(self.secret.secret_bytes())
    }

    fn new(secret: SecretKey) -> Self {
        let address = EthAddress::of(&secret.public_key(SECP256K1));
        Self {
            secret,
            address,
            written_address: address.to_string(),
        }
    }
}

/// From 64 hex digits, with or without `0x`.
impl FromStr for ObserverKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().trim_start_matches("0x").parse() {
            Ok(secret) => Ok(Self::new(secret)),
            Err(_) => fail!(Input, "not an observer key: expected 64 hex digits"),
        }
    }
}

impl fmt::Debug for ObserverKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObserverKey({})", self.address)
    }
}

impl Record {
    /// Makes `key` the record's observer and signs. Returns the digest.
    pub fn sign(&mut self, key: &ObserverKey) -> Digest {
        self.observer.address.clone_from(&key.written_address);
        let digest = self.digest();
        let (parity, r_and_s) = SECP256K1
            .sign_ecdsa_recoverable(Message::from_digest(digest.0), &key.secret)
            .serialize_compact();
        let v = 27 + i32::from(parity) as u8;
        self.signature = Some(ObserverSignature {
            format: "eip712".to_owned(),
            signature: encode_prefixed([&r_and_s[..], &[v]].concat()),
        });
        digest
    }

    /// Checks that the observer that the record names signed `digest`.
    pub(crate) fn check_signature(&self, digest: Digest) -> Result<()> {
        let Some(signature) = &self.signature else {
            fail!(Invalid, "the record is not signed");
        };
        let signer = recover(digest, &signature.signature)?;
        ensure!(
            self.observer_address() == Some(signer),
            Invalid,
            "{} did not sign this content",
            self.observer.address
        );
        Ok(())
    }

    pub(crate) fn observer_address(&self) -> Option<EthAddress> {
        self.observer.address.parse().ok()
    }
}

fn recover(digest: Digest, signature: &str) -> Result<EthAddress> {
    let malformed = || Error::Invalid("the signature is malformed".to_owned());
    let [r_and_s @ .., v] = hex::decode::<65>(signature).map_err(|_| malformed())?;
    let parity = match v {
        // Hardware wallets write 0 and 1.
        0 | 27 => RecoveryId::Zero,
        1 | 28 => RecoveryId::One,
        _ => fail!(Invalid, "the signature's v is {v}, not 0, 1, 27 or 28"),
    };
    let signature =
        RecoverableSignature::from_compact(&r_and_s, parity).map_err(|_| malformed())?;
    let mut low_s = signature.to_standard();
    low_s.normalize_s();
    ensure!(
        low_s == signature.to_standard(),
        Invalid,
        "the signature has a high s, a form that anyone can derive from a genuine one"
    );
    let key = SECP256K1.recover_ecdsa(Message::from_digest(digest.0), &signature);
    Ok(EthAddress::of(&key.map_err(|_| malformed())?))
}

impl EthAddress {
    pub(crate) fn of(key: &PublicKey) -> Self {
        let [_tag, point @ ..] = key.serialize_uncompressed();
        Self(alloy_primitives::Address::from_raw_public_key(&point).into_array())
    }
}
