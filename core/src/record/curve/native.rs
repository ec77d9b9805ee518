use k256::{AffinePoint, elliptic_curve::sec1::ToSec1Point};
use secp256k1::{
    Message, PublicKey, SECP256K1, SecretKey,
    ecdsa::{RecoverableSignature, RecoveryId, Signature},
};

use super::{address::address_of_point, term::Term};
use crate::primitives::{Digest, EthAddress};

/// The address of a secret key, if the curve allows that secret.
pub fn address_of_secret(secret: &[u8; 32]) -> Option<EthAddress> {
    let secret = SecretKey::from_byte_array(*secret).ok()?;
    Some(address_of(&secret.public_key(SECP256K1)))
}

/// The address of a public key in SEC 1 form, compressed or not.
pub fn address_of_public_key(sec1: &[u8]) -> Option<EthAddress> {
    // The library also reads the hybrid form, which `k256` does not.
    let is_usual = matches!(sec1.first(), Some(2..=4));
    let key = PublicKey::from_slice(sec1).ok().filter(|_| is_usual)?;
    Some(address_of(&key))
}

/// Signs as RFC 6979 says, with a low `s`. Returns `r` and `s`, and whether the point's `y` is odd.
pub fn sign(secret: &[u8; 32], digest: Digest) -> ([u8; 64], bool) {
    let secret = SecretKey::from_byte_array(*secret).expect("the key was checked when it was made");
    let (id, r_and_s) = SECP256K1
        .sign_ecdsa_recoverable(Message::from_digest(digest.0), &secret)
        .serialize_compact();
    (r_and_s, id == RecoveryId::One)
}

/// Who made a signature that has a low `s`.
pub fn recover(digest: Digest, r_and_s: &[u8; 64], is_odd: bool) -> Option<EthAddress> {
    let id = if is_odd {
        RecoveryId::One
    } else {
        RecoveryId::Zero
    };
    let signature = RecoverableSignature::from_compact(r_and_s, id).ok()?;
    let key = SECP256K1.recover_ecdsa(Message::from_digest(digest.0), &signature);
    key.ok().as_ref().map(address_of)
}

/// The form of a signature that has a low `s`, if `r` and `s` are both in range.
pub fn with_low_s(r_and_s: &[u8; 64]) -> Option<[u8; 64]> {
    let mut signature = Signature::from_compact(r_and_s).ok()?;
    signature.normalize_s();
    without_zeros(signature)
}

/// The `r` and `s` of a signature in ASN.1 DER.
pub fn from_der(der: &[u8]) -> Option<[u8; 64]> {
    without_zeros(Signature::from_der(der).ok()?)
}

/// The library reads an `r` or an `s` of zero, and refuses it only later.
fn without_zeros(signature: Signature) -> Option<[u8; 64]> {
    let r_and_s = signature.serialize_compact();
    let has_zero = r_and_s.chunks(32).any(|half| half == [0; 32]);
    (!has_zero).then_some(r_and_s)
}

fn address_of(key: &PublicKey) -> EthAddress {
    address_of_point(&key.serialize_uncompressed()[1..])
}

pub(super) type Point = PublicKey;

impl Term for Point {
    fn from_affine(point: AffinePoint) -> Self {
        Self::from_slice(point.to_sec1_point(false).as_bytes()).expect("it is on the curve")
    }

    fn sum(terms: &[Self]) -> Option<([u8; 32], bool)> {
        let [parity, x @ ..] = Self::combine_keys(&Vec::from_iter(terms)).ok()?.serialize();
        Some((x, parity == 3))
    }
}
