//! A Solana cluster, as little of it as we need. Every read is at `finalized`.

pub(crate) mod effects;
pub(crate) mod endpoint;
mod rpc;
#[cfg(feature = "sandbox")]
pub(crate) mod sandbox;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{DisplayFromStr, base64::Base64, serde_as};
use solana_transaction::versioned::VersionedTransaction;

use self::effects::Effects;
pub use self::endpoint::Endpoint;
pub(crate) use self::rpc::Rpc;
use crate::{Hash, Pubkey, Result, Signature};

pub(crate) const MAX_ACCOUNTS_PER_READ: usize = 100;
pub(crate) const HISTORY_PAGE: usize = 1_000;
pub(crate) const MAX_TRANSACTION_BYTES: usize = 1_232;

/// Behind a load balancer each call may reach another node, so a call that must not see the past
/// takes `min_slot`, and fails rather than answer from before it.
pub(crate) trait Chain: Send + Sync {
    fn genesis_hash(&self) -> Result<Hash>;

    fn tip(&self) -> Result<Tip>;

    /// Reads at most `MAX_ACCOUNTS_PER_READ`, and returns the slot of the first. The later ones are
    /// from that slot too, or from a later one if the node takes only a few at a time.
    fn accounts(&self, addresses: &[Pubkey], min_slot: u64) -> Result<(u64, Vec<Option<Account>>)>;

    /// The balance that an account of this size must hold.
    fn rent(&self, size: usize) -> Result<u64>;

    /// Identities of validators that lead from `slot` on.
    fn validators(&self, slot: u64) -> Result<Vec<Pubkey>>;

    /// The lowest price paid in each recent block, in micro-lamports a compute unit.
    fn recent_prices(&self, writable: &[Pubkey]) -> Result<Vec<u64>>;

    /// A blockhash, and the last block height at which it is valid.
    fn blockhash(&self, min_slot: u64) -> Result<(Hash, u64)>;

    /// Ignores signatures and blockhash. `watch` is an account whose final balance is wanted.
    fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        min_slot: u64,
    ) -> Result<Simulation>;

    /// Success means only that a node took the bytes.
    fn send(&self, transaction: &VersionedTransaction) -> Result<()>;

    /// `None` may also mean that the node has forgotten it.
    fn transaction(&self, signature: &Signature) -> Result<Option<Landed>>;

    /// One page of the transactions that name `address`, newest first.
    fn history(
        &self,
        address: &Pubkey,
        before: Option<Signature>,
        min_slot: u64,
    ) -> Result<Vec<HistoryEntry>>;

    /// The time from which the node keeps transactions, if it can tell.
    fn history_start(&self) -> Result<Option<i64>>;

    /// Whether the last call failed because this client may not make it, which no wait mends.
    fn was_denied(&self) -> bool {
        false
    }

    /// Lets time pass on the cluster.
    fn pause(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tip {
    #[serde(rename = "absoluteSlot")]
    pub slot: u64,
    pub block_height: u64,
}

impl Tip {
    /// Whether no later block can hold a transaction that is valid up to this height.
    pub fn is_past(self, last_valid_height: u64) -> bool {
        // The block after the last valid one can still hold it, so leave some room.
        self.block_height > last_valid_height.saturating_add(10)
    }
}

#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Account {
    pub lamports: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub owner: Pubkey,
    #[serde_as(as = "Base64")]
    pub data: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Simulation {
    pub failure: Option<Failure>,
    pub logs: Vec<String>,
    pub compute_units: u64,
    pub return_data: Option<(Pubkey, Vec<u8>)>,
    pub watched_balance: Option<u64>,
}

/// A transaction error in the RPC's JSON form, which gains variants faster than we release.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Failure(pub Value);

impl Failure {
    /// Such a failure says nothing about the instructions, which never ran.
    pub fn is_fee_payers(&self) -> bool {
        let names = [
            "AccountNotFound",
            "InvalidAccountForFee",
            "InsufficientFundsForFee",
        ];
        names.iter().any(|name| self.0 == *name)
            || self.0["InsufficientFundsForRent"]["account_index"] == 0
    }

    pub fn program_code(&self) -> Option<u32> {
        self.0["InstructionError"][1]["Custom"]
            .as_u64()?
            .try_into()
            .ok()
    }
}

impl Simulation {
    /// Why it failed, in the program's own words where it logged any.
    pub fn refusal(&self) -> Option<String> {
        let failure = self.failure.as_ref()?;
        let logged = self.logs.iter().rev().find_map(|line| {
            let (name, rest) = line
                .split_once("Error Code: ")?
                .1
                .split_once(". Error Number: ")?;
            let (number, message) = rest.split_once(". Error Message: ")?;
            Some(format!(
                "{} (error {number}, {name})",
                message.trim_end_matches('.')
            ))
        });
        Some(logged.unwrap_or_else(|| failure.0.to_string()))
    }
}

/// A finalized transaction, whose signatures have been checked.
#[derive(Clone, Debug)]
pub(crate) struct Landed {
    pub transaction: VersionedTransaction,
    pub slot: u64,
    pub time: Option<i64>,
    pub succeeded: bool,
    pub effects: Effects,
}

impl Landed {
    pub fn signature(&self) -> Signature {
        self.transaction.signatures[0]
    }

    pub fn fee_payer(&self) -> Pubkey {
        self.transaction.message.static_account_keys()[0]
    }

    /// Every account, in the order by which instructions and balances refer to them.
    pub fn accounts(&self) -> Vec<Pubkey> {
        let mut accounts = self.transaction.message.static_account_keys().to_vec();
        if let Some(loaded) = &self.effects.loaded_addresses {
            accounts.extend(loaded.writable.iter().chain(&loaded.readonly));
        }
        accounts
    }

    /// The program and the data of each top-level instruction.
    pub fn instructions(&self) -> impl Iterator<Item = (&Pubkey, &[u8])> {
        let message = &self.transaction.message;
        let keys = message.static_account_keys();
        (message.instructions().iter()).map(|ix| (ix.program_id(keys), &ix.data[..]))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HistoryEntry {
    pub signature: Signature,
    pub slot: u64,
    pub time: Option<i64>,
    pub succeeded: bool,
    pub memo: Option<String>,
}

pub(crate) fn encode(transaction: &VersionedTransaction) -> Vec<u8> {
    wincode::serialize(transaction).expect("a compiled transaction can be serialized")
}

/// Only a well-formed transaction whose every signature holds.
pub(crate) fn decode(wire: &[u8]) -> Option<VersionedTransaction> {
    let transaction: VersionedTransaction = wincode::deserialize(wire).ok()?;
    transaction.sanitize().ok()?;
    transaction.verify_and_hash_message().ok()?;
    Some(transaction)
}
