//! What a sandbox remembers between commands.

use std::collections::BTreeMap;

use observation_roots_core::{
    chain::{HistoryEntry, Landed, memo},
    deployment::Account,
    primitives::{Hash, Pubkey, Version},
};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, base64::Base64, serde_as};

use crate::io::random_bytes;

const BLOCKHASH_LIFETIME: u64 = 150;

/// No slot is skipped, so the slot is also the block height.
#[serde_as]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Ledger {
    version: Version<1>,
    #[serde_as(as = "DisplayFromStr")]
    pub genesis_hash: Hash,
    #[serde_as(as = "DisplayFromStr")]
    pub upgrade_authority: Pubkey,
    pub slot: u64,
    /// These leave out the programs that come with the release.
    #[serde_as(as = "BTreeMap<DisplayFromStr, _>")]
    pub accounts: BTreeMap<Pubkey, Account>,
    pub transactions: Vec<Entry>,
}

#[serde_as]
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub slot: u64,
    pub time: i64,
    pub succeeded: bool,
    #[serde_as(as = "Base64")]
    pub wire: Vec<u8>,
    /// The balances and the inner calls, if it has a token account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<serde_json::Value>,
}

impl Ledger {
    pub fn new(upgrade_authority: Pubkey) -> Self {
        Self {
            version: Version,
            genesis_hash: Hash::new_from_array(random_bytes()),
            upgrade_authority,
            slot: 1,
            accounts: BTreeMap::new(),
            transactions: Vec::new(),
        }
    }

    pub fn blockhash(&self) -> (Hash, u64) {
        (self.blockhash_at(self.slot), self.slot + BLOCKHASH_LIFETIME)
    }

    pub fn is_recent(&self, blockhash: &Hash) -> bool {
        (self.slot.saturating_sub(BLOCKHASH_LIFETIME)..=self.slot)
            .any(|slot| self.blockhash_at(slot) == *blockhash)
    }

    fn blockhash_at(&self, slot: u64) -> Hash {
        let mut bytes = self.genesis_hash.to_bytes();
        bytes[..8].copy_from_slice(&slot.to_le_bytes());
        Hash::new_from_array(bytes)
    }

    /// Every transaction, newest first.
    pub fn landed(&self) -> impl Iterator<Item = Landed> {
        self.transactions.iter().rev().filter_map(|entry| {
            let transaction: solana_transaction::versioned::VersionedTransaction =
                wincode::deserialize(&entry.wire).ok()?;
            transaction.sanitize().ok()?;
            Some(Landed {
                transaction,
                slot: entry.slot,
                time: Some(entry.time),
                succeeded: entry.succeeded,
                effects: Default::default(),
            })
        })
    }
}

/// Describes a transaction as a node does in an address's history.
pub(super) fn listed(landed: &Landed) -> HistoryEntry {
    let memos: Vec<_> = landed
        .instructions()
        .filter(|(program, _)| memo::MEMO_PROGRAMS.contains(program))
        .map(|(_, data)| {
            let text = str::from_utf8(data).unwrap_or("(unparseable)");
            format!("[{}] {text}", data.len())
        })
        .collect();
    HistoryEntry {
        signature: landed.signature(),
        slot: landed.slot,
        time: landed.time,
        succeeded: landed.succeeded,
        memo: (!memos.is_empty()).then(|| memos.join("; ")),
    }
}
