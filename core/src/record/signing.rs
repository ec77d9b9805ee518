//! Signs a record, and finds out who signed one.

use alloy_primitives::hex;

use super::{
    curve,
    key::{EcdsaSignature, ObserverKey, ObserverSigner},
    observation::Record,
    parts::ObserverSignature,
};
use crate::primitives::{Digest, Error, EthAddress, Result, decode_hex};

/// Ethereum writes a signature's recovery id as 27 or 28.
const FIRST_V: u8 = 27;

impl Record {
    /// Makes `key` the record's observer and signs. Returns the digest.
    pub fn sign(&mut self, key: &ObserverKey) -> Digest {
        key.written_address().clone_into(&mut self.observer.address);
        let digest = self.digest();
        let (r_and_s, is_odd) = curve::sign(&key.secret_bytes(), digest);
        self.set_signature(r_and_s, is_odd);
        digest
    }

    /// Makes `signer` the record's observer and has it sign. Returns the digest.
    pub fn sign_with(&mut self, signer: &dyn ObserverSigner) -> Result<Digest> {
        let address = signer.address();
        self.observer.address = address.to_string();
        let digest = self.digest();
        let r_and_s = match signer
            .sign(digest)
            .map_err(|cause| Error::Signer { cause })?
        {
            EcdsaSignature::Der(der) => curve::from_der(&der),
            EcdsaSignature::Compact(r_and_s) => Some(r_and_s),
        };
        let recovered = r_and_s
            .as_ref()
            .and_then(curve::with_low_s)
            .and_then(|r_and_s| {
                let gives_address =
                    |&is_odd: &bool| curve::recover(digest, &r_and_s, is_odd) == Some(address);
                Some((r_and_s, [false, true].into_iter().find(gives_address)?))
            });
        let Some((r_and_s, is_odd)) = recovered else {
            let cause = format!("what it returned is not a signature of {address} over the digest");
            return Err(Error::Signer {
                cause: cause.into(),
            });
        };
        self.set_signature(r_and_s, is_odd);
        Ok(digest)
    }

    fn set_signature(&mut self, r_and_s: [u8; 64], is_odd: bool) {
        let v = FIRST_V + u8::from(is_odd);
        self.signature = Some(ObserverSignature {
            format: "eip712".to_owned(),
            signature: hex::encode_prefixed([&r_and_s[..], &[v]].concat()),
        });
    }

    /// Checks that the observer that the record names signed `digest`.
    #[doc(hidden)]
    pub fn check_signature(&self, digest: Digest) -> Result<()> {
        let Some(signature) = &self.signature else {
            fail!(Invalid, "the record is not signed");
        };
        let named = self.observer_address();
        let signer = signer_of(digest, &signature.signature, named)?;
        ensure!(
            named == Some(signer),
            Invalid,
            "{} did not sign this content",
            self.observer.address
        );
        Ok(())
    }

    #[doc(hidden)]
    pub fn observer_address(&self) -> Option<EthAddress> {
        self.observer.address.parse().ok()
    }
}

fn signer_of(digest: Digest, signature: &str, expected: Option<EthAddress>) -> Result<EthAddress> {
    let malformed = || Error::Invalid("the signature is malformed".to_owned());
    let [r_and_s @ .., v] = decode_hex::<65>(signature).ok_or_else(malformed)?;
    let is_odd = match v {
        // Hardware wallets write 0 and 1.
        0 | 27 => false,
        1 | 28 => true,
        _ => fail!(Invalid, "the signature's v is {v}, not 0, 1, 27 or 28"),
    };
    ensure!(
        curve::with_low_s(&r_and_s).ok_or_else(malformed)? == r_and_s,
        Invalid,
        "the signature has a high s, a form that anyone can derive from a genuine one"
    );
    curve::recover_expecting(expected, digest, &r_and_s, is_odd).ok_or_else(malformed)
}

impl EthAddress {
    /// The address of a secp256k1 public key in SEC 1 form, compressed or not.
    pub fn from_public_key(sec1: &[u8]) -> Option<Self> {
        curve::address_of_public_key(sec1)
    }
}
