//! What a record can be held to with nothing but itself.

use serde_json::Value;

use super::{
    anchor::AnchorStatus,
    observation::{RECORD_TYPE, Record},
    parts::Artifact,
};
use crate::primitives::{Digest, EthAddress, Hash32, Result, decode_hex};

fn is_resource_url(text: &str) -> bool {
    let rest = text
        .strip_prefix("https://")
        .or(text.strip_prefix("http://"));
    rest.is_some_and(|rest| !rest.is_empty() && !rest.contains(['?', '#']))
}

fn is_caip2(text: &str) -> bool {
    text.split_once(':').is_some_and(|(namespace, reference)| {
        (3..=8).contains(&namespace.len())
            && (1..=32).contains(&reference.len())
            && namespace
                .bytes()
                .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
            && reference
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    })
}

/// Fails with the first field that does not meet its expectation.
fn require(rules: &[(&str, bool, &str)]) -> Result<()> {
    match rules.iter().find(|(_, holds, _)| !holds) {
        Some((field, _, expected)) => fail!(Invalid, "{field} must be {expected}"),
        None => Ok(()),
    }
}

impl Record {
    /// Runs the checks that need no chain, no list of trusted keys and no tree.
    pub(crate) fn check_content(&self, digest: Digest) -> Result<()> {
        self.check_schema()?;
        self.check_signature(digest)?;
        self.check_verdict()
    }

    /// The rules that the types do not already enforce.
    #[rustfmt::skip]
#[doc(hidden)]
    pub fn check_schema(&self) -> Result<()> {
        let Self { observer, payment, request, response, anchor, signature, .. } = self;
        let is_address = |text: &str| text.parse::<EthAddress>().is_ok();
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        let null_or = |value: &Option<String>, allowed: &[&str]| {
            value.as_deref().is_none_or(|text| allowed.contains(&text))
        };
        let kinds = ["seller-receipt", "seller-note", "recheck", "retraction"];
        let artifact = "null, or have a `format` of eip712 or jws, a `signature` string and, \
                        if it has a `payload`, an object there";
        require(&[
            ("type", self.r#type == RECORD_TYPE && self.version == 0, "x402-observation, version 0"),
            ("id", self.id.kind.is_signed(), "an id that starts with obs_"),
            ("observer.id", observer.id.starts_with("did:web:"), "a did:web"),
            ("observer.address", is_address(&observer.address), "0x and 40 hex digits"),
            ("observer.sequence", observer.sequence > 0, "1 or more"),
            ("observer.sequence", observer.sequence == self.id.sequence, "the number in the id"),
            ("resourceUrl", is_resource_url(&self.resource_url), "http or https, with no query or fragment"),
            ("payment.network", is_caip2(&payment.network), "a CAIP-2 id such as eip155:8453"),
            ("payment.scheme", ["x402-exact", "mpp-charge"].contains(&&*payment.scheme), "x402-exact or mpp-charge"),
            ("payment.transaction", !payment.transaction.is_empty(), "filled in"),
            ("payment.payer", !payment.payer.is_empty(), "filled in"),
            ("payment.payTo", !payment.pay_to.is_empty(), "filled in"),
            ("payment.asset", !payment.asset.is_empty(), "filled in"),
            ("payment.amount", is_number(&payment.amount), "digits only, in the asset's smallest unit"),
            ("request.url_hash", request.url_hash == Hash32::sha256(&self.resource_url), "the SHA-256 of resourceUrl"),
            ("request.params_salted", request.params_hash.is_some() || !request.params_salted, "false without a params_hash"),
            ("response.responseHash", response.response_hash.iter().all(|hash| decode_hex::<32>(hash).is_some()), "null, or 0x and 64 hex digits"),
            ("response.responseHashAlg", null_or(&response.response_hash_alg, &["sha256"]), "null or sha256"),
            ("response.responseHashEncoding", null_or(&response.response_hash_encoding, &["raw", "jcs"]), "null, raw or jcs"),
            ("offer", self.offer.iter().all(is_artifact), artifact),
            ("sellerReceipt", self.seller_receipt.iter().all(is_artifact), artifact),
            ("anchor.observerAddress", anchor.iter().all(|a| is_address(&a.observer_address)), "0x and 40 hex digits"),
            ("anchor.tx", anchor.iter().all(|a| a.tx.is_some() == (a.status == AnchorStatus::Anchored)), "null exactly while the status is pending"),
            ("corrections[].kind", self.corrections.iter().all(|c| kinds.contains(&&*c.kind)), "seller-receipt, seller-note, recheck or retraction"),
            ("signature.format", signature.iter().all(|s| s.format == "eip712"), "eip712"),
            ("signature.signature", signature.iter().all(|s| decode_hex::<65>(&s.signature).is_some()), "0x and 130 hex digits"),
        ])
    }

    #[doc(hidden)]
    pub fn check_verdict(&self) -> Result<()> {
        let stated = self.verdict.code;
        let checks = &self.verdict.checks;
        ensure!(
            checks.http_status == self.response.status,
            Invalid,
            "verdict.checks.httpStatus differs from response.status"
        );
        match checks.verdict() {
            None => fail!(Invalid, "the payment did not settle, so no verdict applies"),
            Some(_) if checks.gave_under_first_rule(stated) => Ok(()),
            Some(due) if due != stated => fail!(Invalid, "its checks give {due}, not {stated}"),
            Some(_) => Ok(()),
        }
    }
}

pub fn is_artifact(artifact: &Artifact) -> bool {
    matches!(
        artifact.get("format").and_then(Value::as_str),
        Some("eip712" | "jws")
    ) && artifact.get("signature").is_some_and(Value::is_string)
        && artifact.get("payload").is_none_or(Value::is_object)
}
