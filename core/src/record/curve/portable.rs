use k256::{
    AffinePoint, ProjectivePoint,
    ecdsa::{RecoveryId, Signature, SigningKey, VerifyingKey},
    elliptic_curve::point::{AffineCoordinates, BatchNormalize},
};

use super::{address::address_of_point, term::Term};
use crate::primitives::{Digest, EthAddress};

/// The address of a secret key, if the curve allows that secret.
pub fn address_of_secret(secret: &[u8; 32]) -> Option<EthAddress> {
    Some(address_of(
        SigningKey::from_slice(secret).ok()?.verifying_key(),
    ))
}

/// The address of a public key in SEC 1 form, compressed or not.
pub fn address_of_public_key(sec1: &[u8]) -> Option<EthAddress> {
    // The library also reads the compact form, which libsecp256k1 does not.
    let is_usual = matches!(sec1.first(), Some(2..=4));
    let key = VerifyingKey::from_sec1_bytes(sec1)
        .ok()
        .filter(|_| is_usual)?;
    Some(address_of(&key))
}

/// Signs as RFC 6979 says, with a low `s`. Returns `r` and `s`, and whether the point's `y` is odd.
pub fn sign(secret: &[u8; 32], digest: Digest) -> ([u8; 64], bool) {
    let secret = SigningKey::from_slice(secret).expect("the key was checked when it was made");
    let (signature, id) = secret.sign_prehash_recoverable(&digest.0);
    (signature.to_bytes().into(), id.is_y_odd())
}

/// Who made a signature that has a low `s`.
pub fn recover(digest: Digest, r_and_s: &[u8; 64], is_odd: bool) -> Option<EthAddress> {
    let signature = Signature::from_slice(r_and_s).ok()?;
    let key =
        VerifyingKey::recover_from_prehash(&digest.0, &signature, RecoveryId::new(is_odd, false));
    key.ok().as_ref().map(address_of)
}

/// The form of a signature that has a low `s`, if `r` and `s` are both in range.
pub fn with_low_s(r_and_s: &[u8; 64]) -> Option<[u8; 64]> {
    Some(
        Signature::from_slice(r_and_s)
            .ok()?
            .normalize_s()
            .to_bytes()
            .into(),
    )
}

/// The `r` and `s` of a signature in ASN.1 DER.
pub fn from_der(der: &[u8]) -> Option<[u8; 64]> {
    Some(Signature::from_der(der).ok()?.to_bytes().into())
}

fn address_of(key: &VerifyingKey) -> EthAddress {
    address_of_point(&key.to_sec1_point(false).as_bytes()[1..])
}

pub(super) type Point = AffinePoint;

impl Term for Point {
    fn from_affine(point: AffinePoint) -> Self {
        point
    }

    fn sum(terms: &[Self]) -> Option<([u8; 32], bool)> {
        let sum = terms
            .iter()
            .fold(ProjectivePoint::IDENTITY, |sum, term| sum + term);
        let [sum] = ProjectivePoint::batch_normalize_vartime(&[sum]);
        (sum != Self::IDENTITY).then(|| (sum.x().into(), sum.y_is_odd().into()))
    }
}
