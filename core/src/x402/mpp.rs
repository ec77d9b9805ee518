//! A charge under MPP, which is another protocol on the same HTTP status.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Deserialize;
use serde_json::Value;

use super::payload::{Charge, Payload};
use crate::{
    json,
    primitives::{Error, Hash32, Result},
};

pub const MPP_CHARGE: &str = "mpp-charge";

/// What a recorder keeps of a credential. The whole could be spent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Credential {
    #[serde(default)]
    method: String,
    #[serde(default)]
    intent: String,
    /// The payer, as `did:pkh:eip155:<chain id>:<address>`.
    #[serde(default)]
    source: String,
    /// The challenge's `chainId`, `currency`, `recipient` and `amount`.
    #[serde(default)]
    request: Value,
    /// The memo by which a transfer on Tempo names its challenge.
    memo: Option<Hash32>,
    /// The transaction, if the buyer has sent that itself.
    hash: Option<Hash32>,
    /// The SHA-256 of what the buyer signed.
    digest: Option<Hash32>,
}

impl Credential {
    /// The chain id and the address of the payer.
    fn source(&self) -> Option<(&str, &str)> {
        self.source.strip_prefix("did:pkh:eip155:")?.split_once(':')
    }

    /// The charge, as an entry of x402's terms.
    pub fn entry(&self) -> Result<Value> {
        let without_record = |cause: &str| Error::NoTransaction {
            cause: cause.to_owned(),
        };
        if self.intent != "charge" || !["tempo", "evm"].contains(&&*self.method) {
            return Err(without_record(
                "it is no MPP charge on Tempo or on another EVM chain",
            ));
        }
        let request = &self.request;
        let chain = self
            .source()
            .map(|(chain, _)| chain)
            .or(request["chainId"].as_str());
        let chain = chain.ok_or_else(|| without_record("its MPP credential names no chain"))?;
        Ok(serde_json::json!({
            "scheme": MPP_CHARGE,
            "network": format!("eip155:{chain}"),
            "asset": request["currency"],
            "payTo": request["recipient"],
            "amount": request["amount"],
        }))
    }

    pub fn payload(&self) -> Payload {
        let charge = || {
            let from = self.source()?.1.parse().ok()?;
            Some(Charge {
                from,
                memo: self.memo,
                identity: self.hash.or(self.digest)?,
            })
        };
        charge().map_or(Payload::Other, |charge| Payload::Mpp(charge.into()))
    }

    /// What a `Payment-Receipt` says, as x402's settlement would. The buyer's own word on its transaction wins.
    pub fn settlement(&self, receipt: &Value) -> Value {
        let decoded = |text: &str| {
            json::parse(
                &BASE64_URL_SAFE_NO_PAD
                    .decode(text.trim().trim_end_matches('='))
                    .ok()?,
            )
            .ok()
        };
        let receipt = receipt.as_str().and_then(decoded).unwrap_or_default();
        match self.hash {
            Some(own) => serde_json::json!({ "success": true, "transaction": own }),
            None if receipt.is_null() => Value::Null,
            None => {
                serde_json::json!({ "success": receipt["status"] == "success", "transaction": receipt["reference"] })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::x402::Exchange;

    fn charge() -> Value {
        let receipt = json!({"status": "success", "reference": Hash32([7; 32])}).to_string();
        json!({
            "mpp": {
                "method": "tempo", "intent": "charge", "source": format!("did:pkh:eip155:4217:0x{:040x}", 1),
                "request": {"amount": "1000", "currency": format!("0x{:040x}", 2), "recipient": format!("0x{:040x}", 3)},
                "memo": Hash32([5; 32]), "digest": Hash32([6; 32]),
            },
            "settlement": BASE64_URL_SAFE_NO_PAD.encode(receipt),
        })
    }

    #[test]
    fn the_buyers_own_transaction_wins_over_the_receipt_and_a_session_has_none() {
        let settled = |exchange: &Value| json::typed::<Exchange>(exchange).unwrap().settled();
        let mut exchange = charge();
        assert_eq!(
            settled(&exchange).unwrap().transaction,
            Hash32([7; 32]).to_string()
        );
        exchange["mpp"]["hash"] = json!(Hash32([8; 32]));
        assert_eq!(
            settled(&exchange).unwrap().transaction,
            Hash32([8; 32]).to_string()
        );
        exchange["mpp"]["intent"] = "session".into();
        assert!(matches!(
            settled(&exchange),
            Err(Error::NoTransaction { .. })
        ));
    }

    #[test]
    fn a_damaged_credential_or_receipt_is_refused_or_read_consistently() {
        let (mut rng, whole) = (fastrand::Rng::with_seed(1), charge().to_string());
        let mut settled = 0;
        for _ in 0..20_000 {
            let mut bytes = whole.clone().into_bytes();
            for _ in 0..rng.usize(1..4) {
                let place = rng.usize(..bytes.len() - 8);
                bytes.splice(
                    place..place + rng.usize(..8),
                    rng.choice(*b"\"{}[]:,0x-_=a\\\xff"),
                );
            }
            let Ok(exchange) =
                json::parse(&bytes).and_then(|value| json::typed::<Exchange>(&value))
            else {
                continue;
            };
            if let Ok(purchase) = exchange.settled() {
                assert_eq!(
                    (purchase.transaction, Some(purchase.payer)),
                    (exchange.named_transaction(), exchange.payload().payer())
                );
                settled += 1;
            }
        }
        assert!(settled > 100, "{settled}");
    }
}
