//! Reads the program's accounts.

use observation_roots_interface::account::{Config, DayRoot, Layout, Log, LogDay};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, base64::Base64, serde_as};

use super::{logs::Role, target::Target};
use crate::primitives::{Day, EthAddress, Kind, Pubkey, Result, Root, Summary};

/// A day's root as the chain holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PostedDay {
    /// The root, and which records it covers.
    pub summary: Summary,
    /// The slot in which it was posted.
    pub slot: u64,
    /// The Unix time at which it was posted.
    pub time: i64,
    /// The log's previous day. A log's first day has none, and neither have the original roots.
    pub previous_day: Option<Day>,
}

/// Any account, as a node shows it.
#[serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Account {
    pub lamports: u64,
    #[serde_as(as = "DisplayFromStr")]
    pub owner: Pubkey,
    #[serde_as(as = "Base64")]
    pub data: Vec<u8>,
}

/// The account that says who may post.
#[doc(hidden)]
pub enum Head {
    Roots(Config),
    Log(Box<Log>),
}

impl Target {
    /// Reads the account at `head_address`. It is `None` if nothing is set up there.
    pub fn read_head(&self, account: Option<&Account>) -> Result<Option<Head>> {
        let Some(address) = self.log else {
            return Ok(self.decode(account)?.map(Head::Roots));
        };
        let Ok(Some::<Log>(log)) = self.decode(account) else {
            return Ok(None);
        };
        let kind = Kind::from(log.kind);
        ensure!(
            kind == self.kind,
            Input,
            "log {address} holds {kind}, and the deployment's `kind` is {}",
            self.kind
        );
        Ok(Some(Head::Log(Box::new(log))))
    }

    /// Reads the account at `day_address(day)`. It is `None` if the day has not been posted.
    pub fn read_day(&self, day: Day, account: Option<&Account>) -> Result<Option<PostedDay>> {
        let found = match self.log {
            Some(_) => self
                .decode::<LogDay>(account)?
                .map(|stored| (Some(stored.log), stored.previous_day, stored.day_root)),
            None => self
                .decode::<DayRoot>(account)?
                .map(|stored| (None, 0, stored)),
        };
        let Some((log, previous_day, stored)) = found else {
            return Ok(None);
        };
        ensure!(
            log == self.log && stored.day == day.yyyymmdd(),
            Unavailable,
            "asked for the account of {day}, the node returned another day's"
        );
        let observer = (stored.observer != [0; 20]).then_some(EthAddress(stored.observer));
        let range = [stored.seq_start, stored.seq_end];
        Ok(Some(PostedDay {
            summary: Summary::new(day, Root(stored.root), stored.count, range, observer),
            slot: stored.posted_slot,
            time: stored.posted_at,
            previous_day: Day::from_yyyymmdd(previous_day),
        }))
    }

    /// Anyone can send lamports to an address, so one that the program does not own is still empty.
    pub fn decode<T: Layout>(&self, account: Option<&Account>) -> Result<Option<T>> {
        let Some(account) = account.filter(|account| account.owner == self.program) else {
            return Ok(None);
        };
        match T::from_data(&account.data) {
            Some(decoded) => Ok(Some(decoded)),
            None => fail!(Unavailable, "the node returned a malformed account"),
        }
    }
}

impl Head {
    pub fn posting_key(&self) -> Pubkey {
        match self {
            Self::Roots(config) => config.authority,
            Self::Log(log) => log.authority,
        }
    }

    /// Who holds a role, and who else has been offered it.
    pub fn role(&self, role: Role) -> Result<(Pubkey, Option<Pubkey>)> {
        let (holder, offered) = match (self, role) {
            (Self::Roots(config), Role::Posting) => (config.authority, config.pending_authority),
            (Self::Log(log), Role::Posting) => (log.authority, log.pending_authority),
            (Self::Log(log), Role::Owner) => (log.owner, log.pending_owner),
            (Self::Roots(_), Role::Owner) => fail!(
                Input,
                "only a log has an owner; the original roots answer to the upgrade authority"
            ),
        };
        Ok((holder, offered.filter(|offered| *offered != holder)))
    }

    pub fn log(&self) -> Option<&Log> {
        match self {
            Self::Log(log) => Some(log),
            Self::Roots(_) => None,
        }
    }
}
