//! Hashes and addresses that are written in hex.

use std::{fmt, io};

use alloy_primitives::hex;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::{Digest as _, Sha256};

macro_rules! hex_type {
    ($(#[$doc:meta])* $name:ident, $len:literal, $encode:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(SerializeDisplay, DeserializeFromStr)]
        #[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
 pub struct $name(pub [u8; $len]);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($encode(self.0).as_str())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

hex_type! {
    /// What names a record: the hash that its observer signs.
    Digest, 32, prefixed_hex
}
hex_type! {
    /// The top of a day's tree.
    Root, 32, prefixed_hex
}
hex_type! {
    /// Any other 32-byte hash, such as a step of a proof.
    Hash32, 32, prefixed_hex
}
hex_type! {
    /// The Ethereum-style address of a secp256k1 key. Read in any case, written as in EIP-55.
    EthAddress, 20, |bytes| alloy_primitives::Address::new(bytes).to_checksum_buffer(None)
}

fn prefixed_hex(bytes: [u8; 32]) -> hex::Buffer<32, true> {
    let mut text = hex::Buffer::new();
    text.format(&bytes);
    text
}

impl Hash32 {
    #[doc(hidden)]
    pub fn sha256(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    #[doc(hidden)]
    pub fn sha256_of_stream(mut stream: impl io::Read) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        io::copy(&mut stream, &mut hasher)?;
        Ok(Self(hasher.finalize().into()))
    }

    /// As an index lists a file's hash, without `0x`.
    #[doc(hidden)]
    pub fn to_bare_hex(self) -> String {
        hex::encode(self.0)
    }
}

/// The `N` bytes that `0x` and hex digits stand for.
pub(crate) fn decode_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode_to_array(text)
        .ok()
        .filter(|_| text.starts_with("0x"))
}

/// A file's SHA-256 as an index lists it, without `0x`.
#[doc(hidden)]
pub fn sha256_hex(bytes: &[u8]) -> String {
    Hash32::sha256(bytes).to_bare_hex()
}
