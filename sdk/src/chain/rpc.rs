//! [`Chain`] on a node's JSON-RPC. Solana's own client is not used: it retries for minutes, reports
//! a transport error as a missing account, and cannot decode version 1 transactions.

use std::sync::atomic::{AtomicUsize, Ordering};

use anchor_client::RpcSendTransactionConfig;
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::StatusCode;
use serde::{Deserialize, de::DeserializeOwned, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};
use serde_with::{DisplayFromStr, base64::Base64, serde_as};
use solana_transaction::versioned::VersionedTransaction;
use url::Url;

use super::{
    Account, Chain, Failure, HISTORY_PAGE, HistoryEntry, Landed, MAX_ACCOUNTS_PER_READ, Simulation,
    Tip, decode, effects::Effects, encode,
};
use crate::{
    Hash, Pubkey, Result, Signature,
    net::{JsonRpc, Limits, Refusal},
};

const GET_ACCOUNTS: &str = "getMultipleAccounts";
/// How many accounts to ask for at once, after a node has refused more. Free plans take 5 or 10.
const GROUP_SIZES: [usize; 6] = [50, 20, 10, 5, 2, 1];
/// The codes for "invalid params" and for QuickNode's "plan limit".
const TOO_MANY_ACCOUNTS: [i64; 2] = [-32602, -32615];
/// A block was purged, is not available, was skipped (two codes), or is in unreachable storage.
const NO_SUCH_BLOCK: [i64; 5] = [-32001, -32004, -32007, -32009, -32019];

pub(crate) struct Rpc {
    node: JsonRpc,
    /// The most accounts that the node is believed to give in one call.
    group_size: AtomicUsize,
}

impl Rpc {
    pub fn new(url: &Url, limits: Limits) -> Result<Self> {
        Ok(Self {
            node: JsonRpc::new(url, limits)?,
            group_size: AtomicUsize::new(MAX_ACCOUNTS_PER_READ),
        })
    }

    fn since<T: DeserializeOwned>(
        &self,
        min_slot: u64,
        method: &str,
        params: Value,
    ) -> Result<(u64, T)> {
        self.require_slot(min_slot, method, self.node.call(method, params)?)
    }

    /// Some nodes ignore `minContextSlot`, so the slot of the answer is checked here too.
    fn require_slot<T>(
        &self,
        min_slot: u64,
        method: &str,
        reply: InContext<T>,
    ) -> Result<(u64, T)> {
        if reply.context.slot < min_slot {
            return Err(self.node.unusable(method, "the node is behind"));
        }
        Ok((reply.context.slot, reply.value))
    }

    /// Reads as many of the first `addresses` as the node gives in one call.
    fn first_accounts(
        &self,
        addresses: &[Pubkey],
        min_slot: u64,
    ) -> Result<(u64, Vec<Option<AccountReply>>)> {
        loop {
            let size = self.group_size.load(Ordering::Relaxed).min(addresses.len());
            let smaller = GROUP_SIZES.into_iter().find(|&smaller| smaller < size);
            let is_too_many = |refusal: Refusal| {
                refusal.status == StatusCode::PAYLOAD_TOO_LARGE
                    || refusal
                        .code
                        .is_some_and(|code| TOO_MANY_ACCOUNTS.contains(&code))
            };
            let options = config(min_slot, json!({"encoding": "base64"}));
            let params = json!([base58(&addresses[..size]), options]);
            let reply: Option<InContext<Vec<_>>> =
                self.node.call_expecting(GET_ACCOUNTS, params, |refusal| {
                    smaller.is_some() && is_too_many(refusal)
                })?;
            match reply {
                Some(reply) if reply.value.len() == size => {
                    return self.require_slot(min_slot, GET_ACCOUNTS, reply);
                }
                Some(_) => {
                    return Err(self
                        .node
                        .unusable(GET_ACCOUNTS, "the wrong number of accounts"));
                }
                None => self
                    .group_size
                    .fetch_min(smaller.unwrap_or(1), Ordering::Relaxed),
            };
        }
    }
}

fn config(min_slot: u64, mut options: Value) -> Value {
    options["commitment"] = "finalized".into();
    options["minContextSlot"] = min_slot.into();
    options
}

fn base58(addresses: &[Pubkey]) -> Vec<String> {
    addresses.iter().map(Pubkey::to_string).collect()
}

fn base64(transaction: &VersionedTransaction) -> String {
    BASE64_STANDARD.encode(encode(transaction))
}

impl Chain for Rpc {
    fn genesis_hash(&self) -> Result<Hash> {
        self.node
            .call("getGenesisHash", json!([]))
            .map(|Text(hash)| hash)
    }

    fn tip(&self) -> Result<Tip> {
        self.node
            .call("getEpochInfo", json!([{"commitment": "finalized"}]))
    }

    fn accounts(&self, addresses: &[Pubkey], min_slot: u64) -> Result<(u64, Vec<Option<Account>>)> {
        let (first_slot, mut found) = self.first_accounts(addresses, min_slot)?;
        let mut slot = first_slot;
        while found.len() < addresses.len() {
            let (later_slot, more) = self.first_accounts(&addresses[found.len()..], slot)?;
            slot = later_slot;
            found.extend(more);
        }
        let account = |reply: AccountReply| Account {
            lamports: reply.lamports,
            owner: reply.owner.0,
            data: reply.data.0,
        };
        Ok((
            first_slot,
            found.into_iter().map(|reply| reply.map(account)).collect(),
        ))
    }

    fn rent(&self, size: usize) -> Result<u64> {
        self.node
            .call("getMinimumBalanceForRentExemption", json!([size]))
    }

    fn validators(&self, slot: u64) -> Result<Vec<Pubkey>> {
        let leaders: Vec<Text<Pubkey>> = self.node.call("getSlotLeaders", json!([slot, 16]))?;
        Ok(leaders.into_iter().map(|Text(key)| key).collect())
    }

    fn recent_prices(&self, writable: &[Pubkey]) -> Result<Vec<u64>> {
        let params = json!([base58(writable)]);
        let blocks: Vec<PriceReply> = self.node.call("getRecentPrioritizationFees", params)?;
        Ok(blocks
            .iter()
            .map(|block| block.prioritization_fee)
            .collect())
    }

    fn blockhash(&self, min_slot: u64) -> Result<(Hash, u64)> {
        let params = json!([config(min_slot, json!({}))]);
        let (_, reply): (_, BlockhashReply) = self.since(min_slot, "getLatestBlockhash", params)?;
        Ok((reply.blockhash.0, reply.last_valid_block_height))
    }

    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        min_slot: u64,
    ) -> Result<Simulation> {
        let mut options =
            json!({"encoding": "base64", "sigVerify": false, "replaceRecentBlockhash": true});
        if let Some(address) = watch {
            options["accounts"] = json!({"encoding": "base64", "addresses": [address.to_string()]});
        }
        let params = json!([base64(transaction), config(min_slot, options)]);
        let (_, reply): (_, SimulationReply) =
            self.since(min_slot, "simulateTransaction", params)?;
        let watched = reply.accounts.into_iter().flatten().flatten().next();
        Ok(Simulation {
            failure: reply.err,
            logs: reply.logs.unwrap_or_default(),
            compute_units: reply.units_consumed.unwrap_or_default(),
            return_data: (reply.return_data).map(|data| (data.program_id.0, data.data.0)),
            watched_balance: watched.map(|account| account.lamports),
        })
    }

    fn send(&self, transaction: &VersionedTransaction) -> Result<()> {
        // It was simulated before it was signed, and the caller does the rebroadcasting.
        let mut options = json!(RpcSendTransactionConfig {
            skip_preflight: true,
            max_retries: Some(0),
            ..Default::default()
        });
        options["encoding"] = "base64".into();
        let params = json!([base64(transaction), options]);
        self.node
            .call("sendTransaction", params)
            .map(|IgnoredAny| ())
    }

    fn transaction(&self, signature: &Signature) -> Result<Option<Landed>> {
        const METHOD: &str = "getTransaction";
        // Strangers can name our addresses in a transaction of any version.
        let options = json!({
            "commitment": "finalized", "encoding": "base64", "maxSupportedTransactionVersion": 1,
        });
        let params = json!([signature.to_string(), options]);
        let Some::<TransactionReply>(reply) = self.node.call(METHOD, params)? else {
            return Ok(None);
        };
        let transaction = decode(&reply.transaction.0)
            .filter(|transaction| transaction.signatures[0] == *signature)
            .ok_or_else(|| {
                self.node
                    .unusable(METHOD, "not the transaction that was signed")
            })?;
        let meta = reply.meta.get();
        let outcome: Outcome = serde_json::from_str(meta).map_err(|error| {
            self.node
                .unusable(METHOD, &format!("unexpected reply: {error}"))
        })?;
        Ok(Some(Landed {
            transaction,
            slot: reply.slot,
            time: reply.block_time,
            succeeded: outcome.err.is_none(),
            // A memo needs none of them, and a payment is not judged without them.
            effects: serde_json::from_str::<Effects>(meta).unwrap_or_default(),
        }))
    }

    fn history(
        &self,
        address: &Pubkey,
        before: Option<Signature>,
        min_slot: u64,
    ) -> Result<Vec<HistoryEntry>> {
        let mut options = config(min_slot, json!({"limit": HISTORY_PAGE}));
        if let Some(before) = before {
            options["before"] = before.to_string().into();
        }
        let params = json!([address.to_string(), options]);
        let page: Vec<HistoryReply> = self.node.call("getSignaturesForAddress", params)?;
        let entry = |reply: HistoryReply| HistoryEntry {
            signature: reply.signature.0,
            slot: reply.slot,
            time: reply.block_time,
            succeeded: reply.err.is_none(),
            memo: reply.memo,
        };
        Ok(page.into_iter().map(entry).collect())
    }

    fn history_start(&self) -> Result<Option<i64>> {
        match self.node.call("getFirstAvailableBlock", json!([]))? {
            0_u64 => Ok(Some(0)),
            slot => {
                // A node that prunes may have dropped the block that it has just named.
                let is_gone = |refusal: Refusal| {
                    refusal
                        .code
                        .is_some_and(|code| NO_SUCH_BLOCK.contains(&code))
                };
                let time = self
                    .node
                    .call_expecting("getBlockTime", json!([slot]), is_gone)?;
                Ok(time.flatten())
            }
        }
    }

    fn was_denied(&self) -> bool {
        self.node.was_denied()
    }
}

#[serde_as]
#[derive(Deserialize)]
#[serde(bound = "T: std::str::FromStr<Err: std::fmt::Display>")]
struct Text<T>(#[serde_as(as = "DisplayFromStr")] T);

/// `[data, "base64"]`.
#[serde_as]
#[derive(Deserialize)]
struct Bytes(#[serde_as(as = "Base64")] Vec<u8>, IgnoredAny);

#[derive(Deserialize)]
struct InContext<T> {
    context: Context,
    value: T,
}

#[derive(Deserialize)]
struct Context {
    slot: u64,
}

#[derive(Deserialize)]
struct AccountReply {
    lamports: u64,
    owner: Text<Pubkey>,
    data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PriceReply {
    prioritization_fee: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockhashReply {
    blockhash: Text<Hash>,
    last_valid_block_height: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SimulationReply {
    // Here and below, a missing `err` is a broken reply and not a success.
    #[serde(deserialize_with = "Option::deserialize")]
    err: Option<Failure>,
    logs: Option<Vec<String>>,
    units_consumed: Option<u64>,
    return_data: Option<ReturnData>,
    accounts: Option<Vec<Option<AccountReply>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReturnData {
    program_id: Text<Pubkey>,
    data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TransactionReply {
    slot: u64,
    block_time: Option<i64>,
    transaction: Bytes,
    meta: Box<RawValue>,
}

#[derive(Deserialize)]
struct Outcome {
    #[serde(deserialize_with = "Option::deserialize")]
    err: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HistoryReply {
    signature: Text<Signature>,
    slot: u64,
    block_time: Option<i64>,
    #[serde(deserialize_with = "Option::deserialize")]
    err: Option<IgnoredAny>,
    memo: Option<String>,
}
