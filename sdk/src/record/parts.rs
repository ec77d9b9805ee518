//! The plain parts of a record. Text stays as it was written, since the signature covers its case.

use serde::{Deserialize, Serialize};

use crate::Hash32;

/// An offer or a receipt: `format`, `signature`, perhaps `payload`, and whatever else it came with.
pub type Artifact = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observer {
    pub id: String,
    pub address: String,
    pub sequence: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Payment {
    /// CAIP-2.
    pub network: String,
    pub scheme: String,
    pub transaction: String,
    pub payer: String,
    pub pay_to: String,
    pub asset: String,
    /// In the asset's smallest unit.
    pub amount: String,
    pub decimals: u64,
    pub asset_symbol: String,
    pub settled_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: Option<String>,
    pub url_hash: Hash32,
    pub params_hash: Option<Hash32>,
    pub params_salted: bool,
    pub ts: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    pub status: Option<u64>,
    pub response_hash: Option<String>,
    pub response_hash_alg: Option<String>,
    pub response_hash_encoding: Option<String>,
    pub response_hash_note: Option<String>,
    pub content_type: Option<String>,
    pub bytes: Option<u64>,
    pub received_at: Option<String>,
    pub latency_ms: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub proves: Vec<String>,
    pub does_not_prove: Vec<String>,
    pub vantage: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub dataset: String,
    pub row: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub at: String,
    pub kind: String,
    pub by: String,
    pub text: String,
    pub r#ref: Option<String>,
}
