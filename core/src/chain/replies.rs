//! The JSON shapes of a Solana node's replies.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use serde_with::{DisplayFromStr, base64::Base64, serde_as};

use super::answers::{Failure, Simulation};
use crate::primitives::{Hash, Pubkey, Signature};

/// A value that a node writes as a string.
#[serde_as]
#[derive(Deserialize)]
#[serde(bound = "T: std::str::FromStr<Err: std::fmt::Display>")]
pub(super) struct Text<T>(#[serde_as(as = "DisplayFromStr")] pub T);

/// Bytes as a node writes them: `[data, "base64"]`.
#[serde_as]
#[derive(Deserialize)]
pub(super) struct Bytes(#[serde_as(as = "Base64")] pub Vec<u8>, IgnoredAny);

#[derive(Deserialize)]
pub(super) struct InContext<T> {
    pub context: Context,
    pub value: T,
}

#[derive(Deserialize)]
pub(super) struct Context {
    pub slot: u64,
}

#[derive(Deserialize)]
pub(super) struct AccountReply {
    pub lamports: u64,
    pub owner: Text<Pubkey>,
    pub data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PriceReply {
    pub prioritization_fee: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BlockhashReply {
    pub blockhash: Text<Hash>,
    pub last_valid_block_height: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SimulationReply {
    // Here and below, a missing `err` is a broken reply and not a success.
    #[serde(deserialize_with = "Option::deserialize")]
    pub err: Option<Failure>,
    pub logs: Option<Vec<String>>,
    pub units_consumed: Option<u64>,
    pub return_data: Option<ReturnData>,
    pub accounts: Option<Vec<Option<AccountReply>>>,
}

impl From<SimulationReply> for Simulation {
    fn from(reply: SimulationReply) -> Self {
        let watched = reply.accounts.into_iter().flatten().flatten().next();
        Self {
            failure: reply.err,
            logs: reply.logs.unwrap_or_default(),
            compute_units: reply.units_consumed.unwrap_or_default(),
            return_data: reply
                .return_data
                .map(|data| (data.program_id.0, data.data.0)),
            watched_balance: watched.map(|account| account.lamports),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReturnData {
    pub program_id: Text<Pubkey>,
    pub data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TransactionReply {
    pub slot: u64,
    pub block_time: Option<i64>,
    pub transaction: Bytes,
    pub meta: Box<RawValue>,
}

#[derive(Deserialize)]
pub(super) struct MetaOutcome {
    #[serde(deserialize_with = "Option::deserialize")]
    pub err: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HistoryReply {
    pub signature: Text<Signature>,
    pub slot: u64,
    pub block_time: Option<i64>,
    #[serde(deserialize_with = "Option::deserialize")]
    pub err: Option<IgnoredAny>,
    pub memo: Option<String>,
}
