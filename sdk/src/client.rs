use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use crate::{
    Day, Deployment, Endpoint, Error, Hash, Pubkey, Result, Signature,
    chain::{Account, Chain, MAX_ACCOUNTS_PER_READ, Rpc, endpoint::Place},
    net::Limits,
    target::{Posted, Target},
};

/// One node, and the deployment that it is asked about.
///
/// Nothing is signed or believed until the node has shown the deployment's genesis hash.
pub struct Client {
    chain: Arc<dyn Chain>,
    deployment: Deployment,
    confirmed: OnceLock<()>,
    lookalikes: Mutex<HashSet<Signature>>,
    progress: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Client {
    /// How long one call to a node may take, with its retries, unless another limit is given.
    pub const DEADLINE: Duration = Duration::from_secs(20);

    pub fn new(endpoint: &Endpoint, deployment: Deployment) -> Result<Self> {
        Self::with_deadline(endpoint, deployment, Self::DEADLINE)
    }

    pub fn with_deadline(
        endpoint: &Endpoint,
        deployment: Deployment,
        deadline: Duration,
    ) -> Result<Self> {
        Ok(Self::on(
            open(endpoint, Limits::within(deadline))?,
            deployment,
        ))
    }

    /// Asks a node which cluster it is on, for a new deployment.
    pub fn genesis_hash(endpoint: &Endpoint) -> Result<Hash> {
        Self::genesis_hash_with_deadline(endpoint, Self::DEADLINE)
    }

    /// As [`Client::genesis_hash`], giving up after `deadline`.
    pub fn genesis_hash_with_deadline(endpoint: &Endpoint, deadline: Duration) -> Result<Hash> {
        open(endpoint, Limits::within(deadline))?.genesis_hash()
    }

    /// Has long operations report what they are doing, a line at a time.
    pub fn with_progress(mut self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(report);
        self
    }

    pub fn deployment(&self) -> &Deployment {
        &self.deployment
    }

    pub(crate) fn on(chain: Arc<dyn Chain>, deployment: Deployment) -> Self {
        Self {
            chain,
            deployment,
            confirmed: OnceLock::new(),
            lookalikes: Mutex::default(),
            progress: Arc::new(|_| ()),
        }
    }

    pub(crate) fn chain(&self) -> Result<&dyn Chain> {
        if self.confirmed.get().is_none() {
            let (expected, found) = (self.deployment.genesis_hash, self.chain.genesis_hash()?);
            if found != expected {
                return Err(Error::WrongCluster { expected, found });
            }
            self.confirmed.get_or_init(|| ());
        }
        Ok(&*self.chain)
    }

    /// The same node, asked about another deployment on its cluster.
    pub(crate) fn about(&self, deployment: Deployment) -> Self {
        Self {
            chain: self.chain.clone(),
            deployment,
            confirmed: OnceLock::new(),
            lookalikes: Mutex::default(),
            progress: self.progress.clone(),
        }
    }

    pub(crate) fn report(&self, line: impl std::fmt::Display) {
        (self.progress)(&line.to_string());
    }

    /// Transactions that were listed as our memos and proved not to be.
    pub(crate) fn lookalikes(&self) -> MutexGuard<'_, HashSet<Signature>> {
        self.lookalikes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn was_denied(&self) -> bool {
        self.chain.was_denied()
    }

    pub(crate) fn pause(&self, duration: Duration) {
        self.chain.pause(duration);
    }

    pub(crate) fn target(&self) -> Target {
        self.deployment.target()
    }

    pub(crate) fn account(&self, address: Pubkey, min_slot: u64) -> Result<Option<Account>> {
        let (_, mut accounts) = self.chain()?.accounts(&[address], min_slot)?;
        Ok(accounts.pop().flatten())
    }

    pub(crate) fn balance(&self, address: Pubkey, min_slot: u64) -> Result<u64> {
        Ok((self.account(address, min_slot)?).map_or(0, |account| account.lamports))
    }

    pub(crate) fn posted(&self, day: Day, min_slot: u64) -> Result<Option<Posted>> {
        Ok(self.posted_among(&[day], min_slot)?.pop())
    }

    /// The accounts of those of `days` that have one, in the same order.
    pub(crate) fn posted_among(&self, days: &[Day], min_slot: u64) -> Result<Vec<Posted>> {
        let target = self.target();
        let mut posted = Vec::new();
        for days in days.chunks(MAX_ACCOUNTS_PER_READ) {
            let addresses: Vec<_> = days.iter().map(|&day| target.day_address(day)).collect();
            let (_, accounts) = self.chain()?.accounts(&addresses, min_slot)?;
            for (&day, account) in days.iter().zip(&accounts) {
                posted.extend(target.posted(day, account.as_ref())?);
            }
        }
        Ok(posted)
    }
}

pub(crate) fn open(endpoint: &Endpoint, limits: Limits) -> Result<Arc<dyn Chain>> {
    Ok(match &endpoint.0 {
        Place::Http(url) => Arc::new(Rpc::new(url, limits)?),
        #[cfg(feature = "sandbox")]
        Place::Sandbox(folder) => crate::chain::sandbox::Sandbox::open(folder, limits.deadline)?,
        #[cfg(not(feature = "sandbox"))]
        Place::Sandbox(_) => fail!(Input, "this build lacks the SDK's `sandbox` feature"),
    })
}
