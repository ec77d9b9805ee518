//! Where roots go: a program's original roots, or one of its logs.

mod instructions;

use anchor_lang::{AccountDeserialize, Discriminator, Space};
use observation_roots::{
    CONFIG_SEED, Config, DayRoot, LOG_DAY_SEED, LOG_SEED, Log, LogDay, ROOT_SEED,
};

use crate::{Day, Error, EthAddress, Kind, Pubkey, Result, Role, Root, Summary, chain::Account};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target {
    pub program: Pubkey,
    pub log: Option<Pubkey>,
    pub kind: Kind,
}

/// The account that says who may post.
pub(crate) enum Head {
    Roots(Config),
    Log(Box<Log>),
}

/// A day's account.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Posted {
    pub summary: Summary,
    pub slot: u64,
    pub time: i64,
}

pub(crate) const fn account_size<T: Discriminator + Space>() -> usize {
    T::DISCRIMINATOR.len() + T::INIT_SPACE
}

impl Target {
    pub fn head_address(&self) -> Pubkey {
        self.log.unwrap_or_else(|| self.derive(&[CONFIG_SEED]))
    }

    pub fn log_address(&self, creator: Pubkey, name: &str) -> Pubkey {
        self.derive(&[LOG_SEED, creator.as_ref(), name.as_bytes()])
    }

    pub fn day_address(&self, day: Day) -> Pubkey {
        let day = day.yyyymmdd().to_le_bytes();
        match self.log {
            Some(log) => self.derive(&[LOG_DAY_SEED, log.as_ref(), &day]),
            None => self.derive(&[ROOT_SEED, &day]),
        }
    }

    pub fn day_size(&self) -> usize {
        self.log
            .map_or(account_size::<DayRoot>(), |_| account_size::<LogDay>())
    }

    pub fn memo_prefix(&self) -> String {
        match self.log {
            Some(log) => format!("observation-roots/v1 log={log} "),
            None => "x402-observation/v0 ".to_owned(),
        }
    }

    /// From the account at `head_address`.
    pub fn head(&self, account: Option<&Account>) -> Result<Option<Head>> {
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

    /// From the account at `day_address(day)`.
    pub fn posted(&self, day: Day, account: Option<&Account>) -> Result<Option<Posted>> {
        let found = match self.log {
            Some(_) => self
                .decode::<LogDay>(account)?
                .map(|stored| (Some(stored.log), stored.day_root)),
            None => self
                .decode::<DayRoot>(account)?
                .map(|stored| (None, stored)),
        };
        let Some((log, stored)) = found else {
            return Ok(None);
        };
        ensure!(
            (log, stored.day) == (self.log, day.yyyymmdd()),
            Unavailable,
            "asked for the account of {day}, the node returned another day's"
        );
        let observer = (stored.observer != [0; 20]).then_some(EthAddress(stored.observer));
        let summary = Summary::new(
            day,
            Root(stored.root),
            stored.count,
            [stored.seq_start, stored.seq_end],
            observer,
        );
        Ok(Some(Posted {
            summary,
            slot: stored.posted_slot,
            time: stored.posted_at,
        }))
    }

    fn derive(&self, seeds: &[&[u8]]) -> Pubkey {
        Pubkey::find_program_address(seeds, &self.program).0
    }

    /// Anyone can send lamports to an address, so one that the program does not own is still empty.
    pub fn decode<T: AccountDeserialize>(&self, account: Option<&Account>) -> Result<Option<T>> {
        account
            .filter(|account| account.owner == self.program)
            .map(|account| T::try_deserialize(&mut &account.data[..]))
            .transpose()
            .map_err(|_| Error::Unavailable("the node returned a malformed account".to_owned()))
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
