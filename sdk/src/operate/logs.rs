use observation_roots::Log;
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};
use solana_program::pubkey::MAX_SEED_LEN;

use crate::{
    Client, Day, Deployment, Error, Kind, Pubkey, Result, SendOptions, Signer, Submitted,
    send::Intent, target::account_size,
};

/// A log to open.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewLog {
    pub name: String,
    pub kind: Kind,
    pub owner: Pubkey,
    pub posting_key: Pubkey,
}

impl NewLog {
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
    #[serde_as(as = "DisplayFromStr")]
    pub address: Pubkey,
    pub name: String,
    pub kind: Kind,
    #[serde_as(as = "DisplayFromStr")]
    pub creator: Pubkey,
    #[serde_as(as = "DisplayFromStr")]
    pub owner: Pubkey,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub proposed_owner: Option<Pubkey>,
    #[serde_as(as = "DisplayFromStr")]
    pub posting_key: Pubkey,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub proposed_posting_key: Option<Pubkey>,
    pub last_day: Option<Day>,
    /// 0 before the first day.
    pub last_sequence: u64,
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
        deployment.log = Some(self.target().log_address(creator, &log.name));
        deployment.kind = log.kind;
        deployment.memo_signers.push(log.posting_key);
        deployment.rpc.clone_from(&self.rpc);
        deployment.payment_rpcs.clone_from(&self.payment_rpcs);
        Ok(deployment)
    }
}

impl Client {
    /// Opens a log on the deployment's program. Repeating it with the same values changes nothing.
    pub fn create_log(
        &self,
        log: &NewLog,
        creator: &dyn Signer,
        payer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        let target = self.deployment().for_log(log, creator.pubkey())?.target();
        let (address, fee_payer) = (target.head_address(), payer.pubkey());
        self.require_logs(Some(fee_payer))?;
        self.submit(address, &[creator, payer], options, |slot| {
            let Some::<Log>(found) = target.decode(self.account(address, slot)?.as_ref())? else {
                return Ok(Some(Intent { creates: Some((fee_payer, account_size::<Log>())), ..Intent::plain(fee_payer, target.create_log(log, creator.pubkey(), fee_payer)) }));
            };
            let Log { owner, authority, kind, .. } = found;
            ensure!((owner, authority, kind.into()) == (log.owner, log.posting_key, log.kind), Conflict, "log {address} exists already, for {}, with owner {owner} and posting key {authority}", Kind::from(kind));
            Ok(None)
        })
    }

    /// Reads a log of the deployment's program: the one at `address`, or else the deployment's.
    pub fn log(&self, address: Option<Pubkey>) -> Result<LogState> {
        let Some(address) = address.or(self.deployment().log) else {
            self.require_logs(None)?;
            fail!(
                Input,
                "deployment {} names no log; give a log's address",
                self.deployment().name
            );
        };
        let Ok(Some::<Log>(log)) = self.target().decode(self.account(address, 0)?.as_ref()) else {
            return Err(self.no_log_at(address));
        };
        Ok(LogState {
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
        })
    }

    pub(crate) fn no_log_at(&self, address: Pubkey) -> Error {
        self.require_logs(None).err().unwrap_or_else(|| {
            Error::Input(format!(
                "there is no log at {address} on this cluster; see `log create`"
            ))
        })
    }
}
