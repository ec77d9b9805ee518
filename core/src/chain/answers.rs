//! What a Solana node tells us.

use serde::Deserialize;
use serde_json::Value;
use solana_transaction::versioned::VersionedTransaction;

use super::effects::Effects;
use crate::primitives::{Pubkey, Signature};

/// How far the finalized chain has come.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tip {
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

#[derive(Clone, Debug)]
pub struct Simulation {
    pub failure: Option<Failure>,
    pub logs: Vec<String>,
    pub compute_units: u64,
    pub return_data: Option<(Pubkey, Vec<u8>)>,
    pub watched_balance: Option<u64>,
}

/// A transaction error in the RPC's JSON form, which gains variants faster than we release.
#[derive(Clone, Debug, Deserialize)]
pub struct Failure(pub Value);

impl Failure {
    fn is_fee_payers(&self) -> bool {
        let names = [
            "AccountNotFound",
            "InvalidAccountForFee",
            "InsufficientFundsForFee",
        ];
        names.iter().any(|name| self.0 == *name)
            || self.0["InsufficientFundsForRent"]["account_index"] == 0
    }

    fn program_code(&self) -> Option<u32> {
        self.0["InstructionError"][1]["Custom"]
            .as_u64()?
            .try_into()
            .ok()
    }
}

impl Simulation {
    /// The program's own error number, if it failed with one.
    pub fn program_code(&self) -> Option<u32> {
        self.failure.as_ref()?.program_code()
    }

    /// Which instruction failed, if one did.
    pub(super) fn failed_instruction(&self) -> Option<usize> {
        let position = self.failure.as_ref()?.0["InstructionError"][0].as_u64()?;
        position.try_into().ok()
    }

    /// Whether the cluster does not take the transaction's version.
    pub(super) fn refuses_version(&self) -> bool {
        self.failure
            .as_ref()
            .is_some_and(|failure| failure.0 == "UnsupportedVersion")
    }

    /// Whether it failed because its fee payer cannot pay, so that no instruction ran.
    pub fn lacks_fee_payer(&self) -> bool {
        self.failure.as_ref().is_some_and(Failure::is_fee_payers)
    }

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
pub struct Landed {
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
        message
            .instructions()
            .iter()
            .map(|ix| (ix.program_id(keys), &ix.data[..]))
    }
}

#[derive(Clone, Debug)]
pub struct HistoryEntry {
    pub signature: Signature,
    pub slot: u64,
    pub time: Option<i64>,
    pub succeeded: bool,
    pub memo: Option<String>,
}

pub fn encode_transaction(transaction: &VersionedTransaction) -> Vec<u8> {
    wincode::serialize(transaction).expect("a compiled transaction can be serialized")
}

/// Reads only a well-formed transaction whose every signature holds.
pub fn decode_transaction(wire: &[u8]) -> Option<VersionedTransaction> {
    let transaction: VersionedTransaction = wincode::deserialize(wire).ok()?;
    transaction.sanitize().ok()?;
    transaction.verify_and_hash_message().ok()?;
    Some(transaction)
}
