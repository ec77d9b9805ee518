//! The calls that we make to a Solana node. Solana's own client is not used: it retries for
//! minutes, reports a transport error as a missing account, and cannot decode version 1
//! transactions.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use solana_transaction::versioned::VersionedTransaction;

use super::{
    answers::{HistoryEntry, Landed, Simulation, Tip, decode_transaction, encode_transaction},
    effects::Effects,
    formats::is_version_1,
    replies::{
        AccountReply, BlockhashReply, HistoryReply, InContext, MetaOutcome, PriceReply,
        SimulationReply, Text, TransactionReply,
    },
    rpc::Rpc,
};
use crate::{
    deployment::Account,
    primitives::{Error, Hash, Pubkey, Result, Signature},
};

pub const MAX_ACCOUNTS_PER_READ: usize = 100;
pub const HISTORY_PAGE: usize = 1_000;

const GET_ACCOUNTS: &str = "getMultipleAccounts";
/// How many accounts to ask for at once, after a node has refused more. Free plans take 5 or 10.
const GROUP_SIZES: [usize; 6] = [50, 20, 10, 5, 2, 1];
const PAYLOAD_TOO_LARGE: u16 = 413;
/// These are the codes for "invalid params" and for QuickNode's "plan limit".
const TOO_MANY_ACCOUNTS: [i64; 2] = [-32602, -32615];
/// These are the codes with which a node turns down a transaction that it cannot decode.
const UNREADABLE_TRANSACTION: [i64; 3] = [-32600, -32602, -32015];
const BAD_REQUEST: u16 = 400;
/// A block was purged, is not available, was skipped (two codes), or is in unreachable storage.
pub const NO_SUCH_BLOCK: [i64; 5] = [-32001, -32004, -32007, -32009, -32019];

/// Behind a load balancer each call may reach another node, so a call that must not see the past
/// takes `min_slot`, and fails rather than answer from before it.
pub struct SolanaNode {
    rpc: Rpc,
    /// The most accounts that the node is believed to give in one call.
    group_size: AtomicUsize,
    has_refused_version_1: AtomicBool,
}

impl SolanaNode {
    pub fn new(rpc: Rpc) -> Self {
        Self {
            rpc,
            group_size: AtomicUsize::new(MAX_ACCOUNTS_PER_READ),
            has_refused_version_1: AtomicBool::new(false),
        }
    }

    pub fn name(&self) -> String {
        self.rpc.name()
    }

    pub async fn genesis_hash(&self) -> Result<Hash> {
        let Text(hash) = self.rpc.call("getGenesisHash", json!([])).await?;
        Ok(hash)
    }

    pub async fn tip(&self) -> Result<Tip> {
        self.rpc
            .call("getEpochInfo", json!([{"commitment": "finalized"}]))
            .await
    }

    /// Reads at most `MAX_ACCOUNTS_PER_READ`, and returns the slot of the first. The later ones are
    /// from that slot too, or from a later one if the node takes only a few at a time.
    pub async fn accounts(
        &self,
        addresses: &[Pubkey],
        min_slot: u64,
    ) -> Result<(u64, Vec<Option<Account>>)> {
        let (first_slot, mut found) = self.first_accounts(addresses, min_slot).await?;
        let mut slot = first_slot;
        while found.len() < addresses.len() {
            let (later_slot, more) = self.first_accounts(&addresses[found.len()..], slot).await?;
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

    /// The balance that an account of this size must hold.
    pub async fn rent(&self, size: usize) -> Result<u64> {
        self.rpc
            .call("getMinimumBalanceForRentExemption", json!([size]))
            .await
    }

    /// Asks the cluster's faucet for lamports, which come a little later.
    pub async fn request_airdrop(&self, wallet: Pubkey, lamports: u64) -> Result<()> {
        let params = json!([wallet.to_string(), lamports]);
        self.rpc
            .call::<String>("requestAirdrop", params)
            .await
            .map(drop)
    }

    /// The identities of the validators that lead from `slot` on.
    pub async fn validators(&self, slot: u64) -> Result<Vec<Pubkey>> {
        let leaders: Vec<Text<Pubkey>> = self.rpc.call("getSlotLeaders", json!([slot, 16])).await?;
        Ok(leaders.into_iter().map(|Text(key)| key).collect())
    }

    /// The lowest price paid in each recent block, in micro-lamports a compute unit.
    pub async fn recent_prices(&self, writable: &[Pubkey]) -> Result<Vec<u64>> {
        let params = json!([base58(writable)]);
        let blocks: Vec<PriceReply> = self.rpc.call("getRecentPrioritizationFees", params).await?;
        Ok(blocks
            .iter()
            .map(|block| block.prioritization_fee)
            .collect())
    }

    /// A blockhash, and the last block height at which it is valid.
    pub async fn blockhash(&self, min_slot: u64) -> Result<(Hash, u64)> {
        let params = json!([config(min_slot, json!({}))]);
        let reply: BlockhashReply = self
            .call_since(min_slot, "getLatestBlockhash", params)
            .await?;
        Ok((reply.blockhash.0, reply.last_valid_block_height))
    }

    /// Simulates without signatures or a blockhash. `watch` is an account whose final balance is
    /// wanted.
    pub async fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        min_slot: u64,
    ) -> Result<Simulation> {
        let run = self.simulate_if_known(transaction, watch, min_slot).await?;
        run.ok_or_else(|| {
            let name = self.name();
            Error::Refused(format!(
                "it is over 1,232 bytes, and {name} takes no version 1 transaction"
            ))
        })
    }

    /// Simulates as `simulate` does, but gives `None` if the transaction is of version 1 and the
    /// node refuses that. Such a node is not asked twice.
    pub(super) async fn simulate_if_known(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        min_slot: u64,
    ) -> Result<Option<Simulation>> {
        const METHOD: &str = "simulateTransaction";
        let is_new_format = is_version_1(transaction);
        if is_new_format && self.has_refused_version_1() {
            return Ok(None);
        }
        let mut options =
            json!({"encoding": "base64", "sigVerify": false, "replaceRecentBlockhash": true});
        if let Some(address) = watch {
            options["accounts"] = json!({"encoding": "base64", "addresses": [address.to_string()]});
        }
        let params = json!([base64(transaction), config(min_slot, options)]);
        let refuses_format = |code: Option<i64>, status| {
            let is_unreadable = matches!(status, Some(BAD_REQUEST | PAYLOAD_TOO_LARGE))
                || code.is_some_and(|code| UNREADABLE_TRANSACTION.contains(&code));
            is_new_format && is_unreadable
        };
        let reply: Option<InContext<SimulationReply>> = self
            .rpc
            .call_expecting(METHOD, params, refuses_format)
            .await?;
        if let Some(reply) = &reply {
            self.require_slot(min_slot, METHOD, reply.context.slot)?;
        }
        let run = reply
            .map(|reply| Simulation::from(reply.value))
            .filter(|run| !(is_new_format && run.refuses_version()));
        self.has_refused_version_1
            .fetch_or(run.is_none(), Ordering::Relaxed);
        Ok(run)
    }

    pub(super) fn has_refused_version_1(&self) -> bool {
        self.has_refused_version_1.load(Ordering::Relaxed)
    }

    /// Hands a transaction to the node. Success means only that the node took the bytes.
    pub async fn send(&self, transaction: &VersionedTransaction) -> Result<()> {
        // It was simulated before it was signed, and the caller does the rebroadcasting.
        let options = json!({"encoding": "base64", "skipPreflight": true, "maxRetries": 0});
        let params = json!([base64(transaction), options]);
        let IgnoredAny = self.rpc.call("sendTransaction", params).await?;
        Ok(())
    }

    /// A finalized transaction. `None` may also mean that the node has forgotten it.
    pub async fn transaction(&self, signature: &Signature) -> Result<Option<Landed>> {
        const METHOD: &str = "getTransaction";
        // Strangers can name our addresses in a transaction of any version.
        let options = json!({
            "commitment": "finalized", "encoding": "base64", "maxSupportedTransactionVersion": 1,
        });
        let params = json!([signature.to_string(), options]);
        let Some::<TransactionReply>(reply) = self.rpc.call(METHOD, params).await? else {
            return Ok(None);
        };
        let transaction = decode_transaction(&reply.transaction.0)
            .filter(|transaction| transaction.signatures[0] == *signature)
            .ok_or_else(|| {
                self.rpc
                    .unusable(METHOD, "not the transaction that was signed")
            })?;
        let meta = reply.meta.get();
        let outcome: MetaOutcome = serde_json::from_str(meta).map_err(|error| {
            self.rpc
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

    /// One page of the transactions that name `address`, newest first.
    pub async fn history(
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
        let page: Vec<HistoryReply> = self.rpc.call("getSignaturesForAddress", params).await?;
        let entry = |reply: HistoryReply| HistoryEntry {
            signature: reply.signature.0,
            slot: reply.slot,
            time: reply.block_time,
            succeeded: reply.err.is_none(),
            memo: reply.memo,
        };
        Ok(page.into_iter().map(entry).collect())
    }

    /// The time from which the node keeps transactions, if it can tell.
    pub async fn history_start(&self) -> Result<Option<i64>> {
        let slot: u64 = self.rpc.call("getFirstAvailableBlock", json!([])).await?;
        if slot == 0 {
            return Ok(Some(0));
        }
        // A node that prunes may have dropped the block that it has just named.
        let is_gone = |code: Option<i64>, _| code.is_some_and(|code| NO_SUCH_BLOCK.contains(&code));
        let time = self
            .rpc
            .call_expecting("getBlockTime", json!([slot]), is_gone)
            .await?;
        Ok(time.flatten())
    }

    pub(crate) async fn block_time(&self, slot: u64) -> Result<Option<i64>> {
        self.rpc.call("getBlockTime", json!([slot])).await
    }

    pub(crate) async fn is_blockhash_valid(&self, blockhash: &Hash, min_slot: u64) -> Result<bool> {
        let params = json!([blockhash.to_string(), config(min_slot, json!({}))]);
        self.call_since(min_slot, "isBlockhashValid", params).await
    }

    async fn call_since<T: DeserializeOwned>(
        &self,
        min_slot: u64,
        method: &str,
        params: Value,
    ) -> Result<T> {
        let reply: InContext<T> = self.rpc.call(method, params).await?;
        self.require_slot(min_slot, method, reply.context.slot)?;
        Ok(reply.value)
    }

    /// Some nodes ignore `minContextSlot`, so the slot of the answer is checked here too.
    fn require_slot(&self, min_slot: u64, method: &str, slot: u64) -> Result<()> {
        if slot < min_slot {
            return Err(self.rpc.unusable(method, "the node is behind"));
        }
        Ok(())
    }

    /// Reads as many of the first `addresses` as the node gives in one call.
    async fn first_accounts(
        &self,
        addresses: &[Pubkey],
        min_slot: u64,
    ) -> Result<(u64, Vec<Option<AccountReply>>)> {
        loop {
            let size = self.group_size.load(Ordering::Relaxed).min(addresses.len());
            let smaller = GROUP_SIZES.into_iter().find(|&smaller| smaller < size);
            let may_ask_for_fewer = |code: Option<i64>, status| {
                let is_too_many = status == Some(PAYLOAD_TOO_LARGE)
                    || code.is_some_and(|code| TOO_MANY_ACCOUNTS.contains(&code));
                is_too_many && smaller.is_some()
            };
            let options = config(min_slot, json!({"encoding": "base64"}));
            let params = json!([base58(&addresses[..size]), options]);
            let reply: Option<InContext<Vec<_>>> = self
                .rpc
                .call_expecting(GET_ACCOUNTS, params, may_ask_for_fewer)
                .await?;
            let Some(reply) = reply else {
                self.group_size
                    .fetch_min(smaller.unwrap_or(1), Ordering::Relaxed);
                continue;
            };
            if reply.value.len() != size {
                return Err(self
                    .rpc
                    .unusable(GET_ACCOUNTS, "the wrong number of accounts"));
            }
            self.require_slot(min_slot, GET_ACCOUNTS, reply.context.slot)?;
            return Ok((reply.context.slot, reply.value));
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
    BASE64_STANDARD.encode(encode_transaction(transaction))
}
