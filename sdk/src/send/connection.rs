//! One node and one deployment, for code that blocks.

use std::{fmt, sync::Arc, time::Duration};

use observation_roots_core::{
    chain::{Landed, MemoSearch, RootsReader, Rpc, Simulation, SolanaNode, Tip},
    deployment::{Account, Deployment, Head, PostedDay, Target},
    ensure, fail,
    host::{Reporter, Transport},
    primitives::{Day, Endpoint, Hash, Pubkey, Result, Signature, Summary},
    verify::DEFAULT_DEADLINE,
};
use pollster::block_on;
use solana_transaction::versioned::VersionedTransaction;

use crate::io::Limits;

/// A way to a cluster, and a way to let time pass on it.
#[derive(Clone)]
pub(crate) struct Cluster {
    pub transport: Arc<dyn Transport>,
    /// A sandbox moves its own clock on, where a real cluster has to be waited for.
    pub pause: Arc<dyn Fn(Duration) + Send + Sync>,
    pub is_sandbox: bool,
    /// How long a call may take, which holds for the nodes of payment chains too.
    pub deadline: Duration,
}

impl Cluster {
    pub fn open(endpoint: &Endpoint, limits: Limits) -> Result<Self> {
        match (endpoint.url(), endpoint.sandbox()) {
            (Some(url), _) => Ok(Self {
                deadline: limits.deadline,
                ..Self::behind(Arc::new(limits.transport_to(url)))
            }),
            #[cfg(feature = "sandbox")]
            (_, Some(folder)) => {
                let sandbox = crate::sandbox::Sandbox::open(folder, limits.deadline)?;
                Ok(Self {
                    transport: sandbox.clone(),
                    pause: Arc::new(move |duration| sandbox.pause(duration)),
                    is_sandbox: true,
                    deadline: limits.deadline,
                })
            }
            _ => fail!(Input, "this build lacks the SDK's `sandbox` feature"),
        }
    }

    /// A real cluster, on which time passes by itself.
    pub fn behind(transport: Arc<dyn Transport>) -> Self {
        Self {
            transport,
            pause: Arc::new(std::thread::sleep),
            is_sandbox: false,
            deadline: DEFAULT_DEADLINE,
        }
    }

    pub fn genesis_hash(&self) -> Result<Hash> {
        block_on(SolanaNode::new(Rpc::new(self.transport.clone())).genesis_hash())
    }
}

/// The core's [`RootsReader`] with each call waited for. Nothing is signed or believed until the
/// node has shown the deployment's genesis hash.
pub(crate) struct Connection {
    pub reader: RootsReader,
    pub cluster: Cluster,
    pub reporter: Reporter,
}

impl Connection {
    pub fn new(cluster: Cluster, deployment: Deployment) -> Self {
        Self {
            reader: RootsReader::new(Rpc::new(cluster.transport.clone()), Arc::new(deployment)),
            cluster,
            reporter: Reporter::default(),
        }
    }

    /// The same node, asked about another deployment on its cluster.
    pub fn with_deployment(&self, deployment: Deployment) -> Self {
        Self {
            reporter: self.reporter.clone(),
            ..Self::new(self.cluster.clone(), deployment)
        }
    }

    pub fn deployment(&self) -> &Deployment {
        self.reader.deployment()
    }

    pub fn target(&self) -> Target {
        self.reader.target()
    }

    pub fn report(&self, line: impl fmt::Display) {
        self.reporter.line(line);
    }

    pub fn pause(&self, duration: Duration) {
        (self.cluster.pause)(duration);
    }

    pub fn tip(&self) -> Result<Tip> {
        block_on(self.node()?.tip())
    }

    pub fn rent(&self, size: usize) -> Result<u64> {
        block_on(self.node()?.rent(size))
    }

    pub fn accounts(&self, addresses: &[Pubkey], min_slot: u64) -> Result<Vec<Option<Account>>> {
        let (_, accounts) = block_on(self.node()?.accounts(addresses, min_slot))?;
        Ok(accounts)
    }

    pub fn account(&self, address: Pubkey, min_slot: u64) -> Result<Option<Account>> {
        block_on(self.reader.account(address, min_slot))
    }

    pub fn balance(&self, address: Pubkey, min_slot: u64) -> Result<u64> {
        let account = self.account(address, min_slot)?;
        Ok(account.map_or(0, |account| account.lamports))
    }

    #[cfg(feature = "sandbox")]
    pub fn request_airdrop(&self, wallet: Pubkey, lamports: u64) -> Result<()> {
        block_on(self.node()?.request_airdrop(wallet, lamports))
    }

    pub fn recent_prices(&self, writable: &[Pubkey]) -> Result<Vec<u64>> {
        block_on(self.node()?.recent_prices(writable))
    }

    pub fn blockhash(&self, min_slot: u64) -> Result<(Hash, u64)> {
        block_on(self.node()?.blockhash(min_slot))
    }

    pub fn simulate(
        &self,
        transaction: &VersionedTransaction,
        watch: Option<Pubkey>,
        min_slot: u64,
    ) -> Result<Simulation> {
        block_on(self.node()?.simulate(transaction, watch, min_slot))
    }

    pub fn send(&self, transaction: &VersionedTransaction) -> Result<()> {
        block_on(self.node()?.send(transaction))
    }

    pub fn transaction(&self, signature: &Signature) -> Result<Option<Landed>> {
        block_on(self.reader.transaction(signature))
    }

    pub fn head(&self, min_slot: u64) -> Result<Head> {
        block_on(self.reader.head(min_slot))
    }

    pub fn posting_key(&self) -> Result<Pubkey> {
        Ok(self.head(0)?.posting_key())
    }

    pub fn require_posting_key(&self, given: Pubkey) -> Result<()> {
        let expected = self.posting_key()?;
        ensure!(
            given == expected,
            Input,
            "the posting key is {expected}, not {given}"
        );
        Ok(())
    }

    pub fn require_logs(&self, fee_payer: Pubkey) -> Result<()> {
        block_on(self.reader.require_logs(Some(fee_payer)))
    }

    /// The account of our day, if it has one. One that holds anything else is a conflict.
    pub fn posted_as(&self, ours: &Summary, min_slot: u64) -> Result<Option<PostedDay>> {
        let accounts = block_on(self.reader.day_accounts(ours.day, min_slot))?;
        let posted = accounts.posted_unless_passed(ours.day)?;
        if let Some(other) = posted.filter(|posted| posted.summary != *ours) {
            fail!(
                Conflict,
                "account {} already holds `{}`, and we have `{ours}`; a root cannot be replaced, so \
                 find the records that it was made from",
                self.target().day_address(ours.day),
                other.summary
            );
        }
        Ok(posted)
    }

    pub fn posted_among(&self, days: &[Day], min_slot: u64) -> Result<Vec<PostedDay>> {
        block_on(self.reader.posted_among(days, min_slot))
    }

    pub fn search_memos(
        &self,
        since: i64,
        min_slot: u64,
        wanted: impl Fn(&Summary) -> bool,
    ) -> Result<MemoSearch> {
        block_on(self.reader.search_memos(since, min_slot, wanted))
    }

    pub fn find_creator(&self, posted: &PostedDay) -> Result<Option<Landed>> {
        block_on(self.reader.find_creator(posted))
    }

    fn node(&self) -> Result<&SolanaNode> {
        block_on(self.reader.node())
    }
}
