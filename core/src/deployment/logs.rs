//! A shared log: one publisher's history on a program that others use too.

use observation_roots_interface::{
    account::{Log, LogRole},
    address,
};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};
use solana_address::MAX_SEED_LEN;

use super::file::Deployment;
use crate::primitives::{Day, Kind, Pubkey, Result};

/// One of the keys that govern a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Role {
    /// Posts roots.
    #[serde(rename = "posting key")]
    Posting,
    /// Offers either of a log's roles to another key.
    #[serde(rename = "owner")]
    Owner,
}

display_as_serialized!(Role);

impl From<Role> for LogRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Posting => Self::Authority,
            Role::Owner => Self::Owner,
        }
    }
}

/// A log to open.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewLog {
    /// Up to 32 bytes, which with the creator give the log's address.
    pub name: String,
    /// What the log is to hold.
    pub kind: Kind,
    /// Who can hand the log's roles to other keys.
    pub owner: Pubkey,
    /// Who can post roots.
    pub posting_key: Pubkey,
}

impl NewLog {
    /// Takes the fields in their order.
    pub fn new(name: &str, kind: Kind, owner: Pubkey, posting_key: Pubkey) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            owner,
            posting_key,
        }
    }
}

/// What a log's account holds.
#[serde_as]
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LogState {
    /// The address of the log's account.
    #[serde_as(as = "DisplayFromStr")]
    pub address: Pubkey,
    /// The name that its creator gave it.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// The key that opened it.
    #[serde_as(as = "DisplayFromStr")]
    pub creator: Pubkey,
    /// Who can hand its roles to other keys.
    #[serde_as(as = "DisplayFromStr")]
    pub owner: Pubkey,
    /// The key that has been offered the ownership.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub proposed_owner: Option<Pubkey>,
    /// Who can post roots.
    #[serde_as(as = "DisplayFromStr")]
    pub posting_key: Pubkey,
    /// The key that has been offered the posting role.
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub proposed_posting_key: Option<Pubkey>,
    /// The newest day that has a root.
    pub last_day: Option<Day>,
    /// That day's last sequence number, or 0 before the first day.
    pub last_sequence: u64,
}

impl LogState {
    pub(crate) fn of(address: Pubkey, log: Log) -> Self {
        Self {
            address,
            name: log.name,
            kind: log.kind.into(),
            creator: log.creator,
            owner: log.owner,
            proposed_owner: log.pending_owner,
            posting_key: log.authority,
            proposed_posting_key: log.pending_authority,
            last_day: Day::from_yyyymmdd(log.last_day),
            last_sequence: log.last_sequence,
        }
    }
}

impl Deployment {
    /// The deployment of a new log of this one's program. It trusts the log's posting key to sign
    /// memos, and no observer yet.
    pub fn for_log(&self, log: &NewLog, creator: Pubkey) -> Result<Self> {
        let length = log.name.len();
        ensure!(
            (1..=MAX_SEED_LEN).contains(&length),
            Input,
            "a log's name takes 1 to {MAX_SEED_LEN} bytes, and this one has {length}"
        );
        let mut deployment = Self::new(&log.name, self.genesis_hash, self.program);
        deployment.log = Some(address::log(&self.program, &creator, &log.name));
        deployment.kind = log.kind;
        deployment.memo_signers.push(log.posting_key);
        deployment.rpc.clone_from(&self.rpc);
        deployment.payment_rpcs.clone_from(&self.payment_rpcs);
        Ok(deployment)
    }
}
