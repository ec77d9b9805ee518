//! Reads one deployment's accounts from one node.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, OnceLock},
};

use observation_roots_interface::account::Log;

use super::{
    answers::Landed,
    rpc::Rpc,
    solana::{MAX_ACCOUNTS_PER_READ, SolanaNode},
};
use crate::{
    deployment::{Account, Deployment, Head, LogState, PostedDay, Target},
    primitives::{Day, Error, Pubkey, Remedy, Result, Signature},
};

/// One node, and the deployment that it is asked about.
///
/// Nothing is believed until the node has shown the deployment's genesis hash.
pub struct RootsReader {
    node: SolanaNode,
    deployment: Arc<Deployment>,
    is_on_cluster: OnceLock<()>,
    /// The transactions that were listed as our memos and proved not to be.
    pub(super) lookalikes: Mutex<HashSet<Signature>>,
    /// A wallet that a simulation has found to be funded.
    pub(super) fee_payer: OnceLock<Pubkey>,
    /// Whether the program has been found to be one without retractions.
    pub(super) lacks_retractions: OnceLock<bool>,
}

/// A day's account and the target's head, from one slot.
pub struct DayAccounts {
    pub slot: u64,
    pub posted: Option<PostedDay>,
    /// It is `None` where the original roots are not set up, as for a publisher who sends only
    /// memos.
    pub head: Option<Head>,
}

impl DayAccounts {
    /// The day's account. A day that has none, and that its log has passed, never will.
    pub fn posted_unless_passed(&self, day: Day) -> Result<Option<PostedDay>> {
        let last = self
            .head
            .as_ref()
            .and_then(Head::log)
            .and_then(|log| Day::from_yyyymmdd(log.last_day));
        if let Some(last) = last.filter(|last| self.posted.is_none() && day < *last) {
            fail!(
                Conflict,
                "the log has gone on to {last} without {day}, which can never be added"
            );
        }
        Ok(self.posted)
    }
}

impl RootsReader {
    pub fn new(rpc: Rpc, deployment: Arc<Deployment>) -> Self {
        Self {
            node: SolanaNode::new(rpc),
            deployment,
            is_on_cluster: OnceLock::new(),
            lookalikes: Mutex::default(),
            fee_payer: OnceLock::new(),
            lacks_retractions: OnceLock::new(),
        }
    }

    pub fn name(&self) -> String {
        self.node.name()
    }

    pub fn deployment(&self) -> &Deployment {
        &self.deployment
    }

    pub fn target(&self) -> Target {
        self.deployment.target()
    }

    /// The node, once it has shown that it is on the deployment's cluster.
    pub async fn node(&self) -> Result<&SolanaNode> {
        if self.is_on_cluster.get().is_none() {
            let expected = self.deployment.genesis_hash;
            let found = self.node.genesis_hash().await?;
            if found != expected {
                return Err(Error::WrongCluster { expected, found });
            }
            self.is_on_cluster.get_or_init(|| ());
        }
        Ok(&self.node)
    }

    pub async fn account(&self, address: Pubkey, min_slot: u64) -> Result<Option<Account>> {
        let (_, mut accounts) = self.node().await?.accounts(&[address], min_slot).await?;
        Ok(accounts.pop().flatten())
    }

    pub async fn transaction(&self, signature: &Signature) -> Result<Option<Landed>> {
        self.node().await?.transaction(signature).await
    }

    pub async fn posted_day(&self, day: Day, min_slot: u64) -> Result<Option<PostedDay>> {
        Ok(self.posted_among(&[day], min_slot).await?.pop())
    }

    /// The accounts of those of `days` that have one, in the same order.
    pub async fn posted_among(&self, days: &[Day], min_slot: u64) -> Result<Vec<PostedDay>> {
        let target = self.target();
        let mut posted = Vec::new();
        for days in days.chunks(MAX_ACCOUNTS_PER_READ) {
            let addresses: Vec<_> = days.iter().map(|&day| target.day_address(day)).collect();
            let (_, accounts) = self.node().await?.accounts(&addresses, min_slot).await?;
            for (&day, account) in days.iter().zip(&accounts) {
                posted.extend(target.read_day(day, account.as_ref())?);
            }
        }
        Ok(posted)
    }

    /// Every day of the deployment's log, oldest first. Each names the one before it, so a node
    /// cannot leave one out unnoticed.
    pub async fn log_days(&self) -> Result<Vec<PostedDay>> {
        ensure!(
            self.deployment.log.is_some(),
            Input,
            "deployment {} names no log, and the original roots do not link their days",
            self.deployment.name
        );
        let slot = self.node().await?.tip().await?.slot;
        let head = self.head(slot).await?;
        let mut wanted = head.log().and_then(|log| Day::from_yyyymmdd(log.last_day));
        let mut days = Vec::new();
        while let Some(newest) = wanted {
            // Most logs have a root for nearly every day, so a whole run is asked for at once.
            let run: Vec<_> = (0..MAX_ACCOUNTS_PER_READ as i32)
                .map_while(|back| newest.offset(-back))
                .collect();
            for posted in self.posted_among(&run, slot).await? {
                if wanted == Some(posted.summary.day) && posted.previous_day < wanted {
                    wanted = posted.previous_day;
                    days.push(posted);
                }
            }
            ensure!(
                wanted != Some(newest),
                Unavailable,
                "the log names {newest}, and the node does not show that day"
            );
        }
        days.reverse();
        Ok(days)
    }

    /// The account that says who may post.
    pub async fn head(&self, min_slot: u64) -> Result<Head> {
        let target = self.target();
        let account = self.account(target.head_address(), min_slot).await?;
        match target.read_head(account.as_ref())? {
            Some(head) => Ok(head),
            None => Err(self.why_not_set_up().await),
        }
    }

    pub async fn day_accounts(&self, day: Day, min_slot: u64) -> Result<DayAccounts> {
        let target = self.target();
        let addresses = [target.head_address(), target.day_address(day)];
        let (slot, accounts) = self.node().await?.accounts(&addresses, min_slot).await?;
        let head = target.read_head(accounts[0].as_ref())?;
        if head.is_none() && target.log.is_some() {
            return Err(self.why_not_set_up().await);
        }
        Ok(DayAccounts {
            slot,
            posted: target.read_day(day, accounts[1].as_ref())?,
            head,
        })
    }

    /// Reads a log of the deployment's program: the one at `address`, or else the deployment's.
    pub async fn log(&self, address: Option<Pubkey>) -> Result<LogState> {
        let Some(address) = address.or(self.deployment.log) else {
            self.require_logs(None).await?;
            fail!(
                Input,
                "deployment {} names no log; give a log's address",
                self.deployment.name
            );
        };
        let account = self.account(address, 0).await?;
        match self.target().decode::<Log>(account.as_ref()) {
            Ok(Some(log)) => Ok(LogState::of(address, log)),
            _ => Err(self.why_no_log_at(address).await),
        }
    }

    pub(super) async fn why_not_set_up(&self) -> Error {
        match self.deployment.log {
            Some(address) => self.why_no_log_at(address).await,
            None => Error::Input(format!(
                "program {} is not initialized on this cluster",
                self.deployment.program
            ))
            .with_remedy(Remedy::Initialize),
        }
    }

    async fn why_no_log_at(&self, address: Pubkey) -> Error {
        let has_no_logs = self.require_logs(None).await.err();
        has_no_logs.unwrap_or(
            Error::Input(format!("there is no log at {address} on this cluster"))
                .with_remedy(Remedy::CreateLog),
        )
    }
}
