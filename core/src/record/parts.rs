//! The plain parts of a record. Text stays as it was written, since the signature covers its case.

use serde::{Deserialize, Serialize};

use crate::primitives::Hash32;

/// An offer or a receipt: `format`, `signature`, perhaps `payload`, and whatever else it came with.
pub type Artifact = serde_json::Map<String, serde_json::Value>;

/// Who signed a record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observer {
    /// The `did:web` under which the key is published.
    pub id: String,
    /// The key's Ethereum-style address.
    pub address: String,
    /// The record's number among all that this observer has signed.
    pub sequence: u64,
}

/// What a buyer paid for one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Payment {
    /// The CAIP-2 id of the chain that the payment was made on.
    pub network: String,
    /// The payment protocol, which is `x402-exact` or `mpp-charge`.
    pub scheme: String,
    /// The transaction that moved the money.
    pub transaction: String,
    /// The buyer's wallet.
    pub payer: String,
    /// The seller's wallet.
    pub pay_to: String,
    /// The token's mint or contract.
    pub asset: String,
    /// The amount in the asset's smallest unit, as digits.
    pub amount: String,
    /// How many of the amount's digits come after the point.
    pub decimals: u64,
    /// What the asset is called, such as `USDC`.
    pub asset_symbol: String,
    /// When the payment settled.
    pub settled_at: Option<String>,
}

/// What a buyer asked for. The query and the body stay private behind a hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The HTTP method.
    pub method: Option<String>,
    /// The SHA-256 of the record's `resource_url`.
    pub url_hash: Hash32,
    /// The hash of the query and the body, if there were any.
    pub params_hash: Option<Hash32>,
    /// Whether a secret salt keeps `params_hash` from being guessed.
    pub params_salted: bool,
    /// When the request was made.
    pub ts: Option<String>,
}

/// What came back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    /// The HTTP status, or `None` if no answer came.
    pub status: Option<u64>,
    /// The hash of the body.
    pub response_hash: Option<String>,
    /// The hash function, which is `sha256`.
    pub response_hash_alg: Option<String>,
    /// Whether the body was hashed as it came (`raw`) or as canonical JSON (`jcs`).
    pub response_hash_encoding: Option<String>,
    /// Why there is no hash.
    pub response_hash_note: Option<String>,
    /// The `Content-Type` header.
    pub content_type: Option<String>,
    /// The length of the body.
    pub bytes: Option<u64>,
    /// When the answer came.
    pub received_at: Option<String>,
    /// How many milliseconds the answer took.
    pub latency_ms: Option<u64>,
}

/// The observer's own statement of what its record is good for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    /// What the record shows.
    pub proves: Vec<String>,
    /// What must not be read into it.
    pub does_not_prove: Vec<String>,
    /// Where the observer made its call from.
    pub vantage: String,
    /// The same, in sentences.
    pub text: String,
}

/// Where a purchase is in the observer's own data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The name of the input.
    pub dataset: String,
    /// The place in that input.
    pub row: String,
}

/// A later remark on a record. Nothing vouches for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Correction {
    /// When it was made.
    pub at: String,
    /// One of `seller-receipt`, `seller-note`, `recheck` and `retraction`.
    pub kind: String,
    /// Who made it.
    pub by: String,
    /// What it says.
    pub text: String,
    /// Where there is more on it.
    pub r#ref: Option<String>,
}

/// The observer's signature over the record's digest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObserverSignature {
    /// This is always `eip712`.
    pub format: String,
    /// It is `0x`, and then r, s and v in hex.
    pub signature: String,
}
