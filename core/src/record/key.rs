//! Who signs records: a key in memory, or one that lives elsewhere.

use std::{fmt, str::FromStr};

use alloy_primitives::hex;

use super::curve;
use crate::primitives::{Digest, Error, EthAddress, Result};

/// The secp256k1 key that signs records. It shows only its address.
#[derive(Clone)]
pub struct ObserverKey {
    secret: [u8; 32],
    address: EthAddress,
    /// Every record carries the address as text, and its checksum takes a hash.
    written_address: String,
}

impl ObserverKey {
    /// The address that a deployment lists in order to trust this key.
    pub fn address(&self) -> EthAddress {
        self.address
    }

    /// Makes a key from the system's randomness.
    #[cfg(feature = "random")]
    pub fn generate() -> Self {
        loop {
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).expect("the operating system supplies randomness");
            if let Some(key) = Self::from_secret(secret) {
                return key;
            }
        }
    }

    /// The key with this secret, if it is one that the curve allows.
    pub(crate) fn from_secret(secret: [u8; 32]) -> Option<Self> {
        let address = curve::address_of_secret(&secret)?;
        Some(Self {
            secret,
            address,
            written_address: address.to_string(),
        })
    }

    #[doc(hidden)]
    pub fn secret_bytes(&self) -> [u8; 32] {
        self.secret
    }

    pub(crate) fn written_address(&self) -> &str {
        &self.written_address
    }
}

impl ObserverSigner for ObserverKey {
    fn address(&self) -> EthAddress {
        self.address
    }

    fn sign(&self, digest: Digest) -> Result<EcdsaSignature, SignerError> {
        Ok(EcdsaSignature::Compact(curve::sign(&self.secret, digest).0))
    }

    fn salt(&self, purpose: &str) -> Result<[u8; 32], SignerError> {
        // Keccak has no length extension, so a secret prefix makes it a keyed hash.
        Ok(solana_keccak_hasher::hashv(&[&self.secret, purpose.as_bytes()]).to_bytes())
    }

    fn in_memory(&self) -> Option<&ObserverKey> {
        Some(self)
    }
}

/// A key is read from 64 hex digits, with or without `0x`.
impl FromStr for ObserverKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let secret = hex::decode_to_array(text.trim().trim_start_matches("0x"));
        match secret.ok().and_then(Self::from_secret) {
            Some(key) => Ok(key),
            None => fail!(Input, "not an observer key: expected 64 hex digits"),
        }
    }
}

impl fmt::Debug for ObserverKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObserverKey({})", self.address)
    }
}

/// What signs for an observer. Implement it for a key that is in a KMS or an HSM.
///
/// A build calls it from several threads at once, and each call may block.
pub trait ObserverSigner: Send + Sync {
    /// The address of the key. [`EthAddress::from_public_key`] gives it from the public key.
    fn address(&self) -> EthAddress;

    /// Signs these 32 bytes as they are, with ECDSA on secp256k1. They must not be hashed again.
    ///
    /// Any valid signature will do. Its `s` is made low, and its recovery id is worked out.
    fn sign(&self, digest: Digest) -> Result<EcdsaSignature, SignerError>;

    /// A secret salt for `purpose`, which must be the same whenever it is asked for.
    ///
    /// A salt hides a record's query, and goes into the day's root, so a lost day can be built
    /// again only with the same salts. Use HMAC-SHA-256 of `purpose`, under a second key that you
    /// keep as long as the first. A signature will not do, since most devices randomise theirs.
    fn salt(&self, purpose: &str) -> Result<[u8; 32], SignerError>;

    /// The key itself, if this process holds it.
    #[doc(hidden)]
    fn in_memory(&self) -> Option<&ObserverKey> {
        None
    }
}

/// Why an [`ObserverSigner`] failed. It reaches messages, so it must hold no credential.
pub type SignerError = Box<dyn std::error::Error + Send + Sync>;

/// A signature in the form that the device gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EcdsaSignature {
    /// ASN.1 DER, as the cloud services return it.
    Der(Vec<u8>),
    /// `r` and then `s`, each as 32 big-endian bytes, as PKCS #11 returns them.
    Compact([u8; 64]),
}
