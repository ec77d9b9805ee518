use std::{path::Path, sync::Arc, time::Duration};

use observation_roots_core::{
    chain::ProgramStatus,
    deployment::{Deployment, LogState, NewLog, PostedDay, Role},
    host::{Reporter, Transport},
    primitives::{Day, Endpoint, Hash, Pubkey, RecordId, Result, Summary},
    verify::{DEFAULT_DEADLINE, Simulated, Subject, simulate_verify},
};
use pollster::block_on;
use solana_instruction::Instruction;
use solana_signer::Signer;
use solana_transaction::versioned::VersionedTransaction;

use crate::{
    admin::{ProgramFile, accept_role, create_log, initialize, post_root, propose_role},
    conformance::{Conformance, check_conformance},
    io::Limits,
    publisher::{
        anchor::{AnchorOptions, AnchorReport, Keys, Mode, anchor_folder, folder_status},
        apply_retractions::{Applied, apply_retractions},
        retract::{Retracted, retract},
    },
    send::{Cluster, Connection, SendOptions, Submitted, caller_transaction},
};

/// One node, and the deployment that it is asked about. Each call blocks until it has its result.
///
/// Nothing is signed or believed until the node has shown the deployment's genesis hash.
pub struct Client(pub(crate) Connection);

/// A node, with the time that one call to it may take. An [`Endpoint`] converts into one that allows
/// 20 seconds.
#[derive(Clone, Copy, Debug)]
pub struct RpcNode<'a> {
    /// Where it is.
    pub endpoint: &'a Endpoint,
    /// The time for one call, with its retries.
    pub deadline: Duration,
}

impl<'a> From<&'a Endpoint> for RpcNode<'a> {
    fn from(endpoint: &'a Endpoint) -> Self {
        Self {
            endpoint,
            deadline: DEFAULT_DEADLINE,
        }
    }
}

impl RpcNode<'_> {
    fn open(self) -> Result<Cluster> {
        Cluster::open(self.endpoint, Limits::within(self.deadline))
    }
}

impl Client {
    /// Connects to a node over HTTP, or opens a sandbox.
    pub fn new<'a>(node: impl Into<RpcNode<'a>>, deployment: Deployment) -> Result<Self> {
        Ok(Self(Connection::new(node.into().open()?, deployment)))
    }

    /// Makes every call through `transport`. Its futures are awaited on the calling thread.
    pub fn with_transport(transport: impl Transport + 'static, deployment: Deployment) -> Self {
        Self(Connection::new(
            Cluster::behind(Arc::new(transport)),
            deployment,
        ))
    }

    /// Asks a node which cluster it is on, for a new deployment.
    pub fn genesis_hash<'a>(node: impl Into<RpcNode<'a>>) -> Result<Hash> {
        node.into().open()?.genesis_hash()
    }

    /// Has long operations say how far they are, in counts and in words.
    pub fn with_reporter(self, reporter: Reporter) -> Self {
        Self(Connection { reporter, ..self.0 })
    }

    /// The deployment that this client is about.
    pub fn deployment(&self) -> &Deployment {
        self.0.deployment()
    }

    /// The key that may post roots now.
    pub fn posting_key(&self) -> Result<Pubkey> {
        self.0.posting_key()
    }

    /// Whether the program is a release of ours, and who can replace it. It is `None` if none is deployed.
    pub fn program(&self) -> Result<Option<ProgramStatus>> {
        block_on(self.0.reader.program_status())
    }

    /// Reads a day's root from the chain. It is `None` if the day has no account.
    pub fn day_root(&self, day: Day) -> Result<Option<PostedDay>> {
        Ok(block_on(self.0.reader.day_accounts(day, 0))?.posted)
    }

    /// Reads every day of the deployment's log from the chain, oldest first.
    pub fn log_days(&self) -> Result<Vec<PostedDay>> {
        block_on(self.0.reader.log_days())
    }

    /// Reads a log of the deployment's program: the one at `address`, or else the deployment's.
    pub fn log(&self, address: Option<Pubkey>) -> Result<LogState> {
        block_on(self.0.reader.log(address))
    }

    /// Asks the program, and nothing else, whether a record is in its day's root.
    ///
    /// A simulation needs the address of a funded wallet, though not its key. Without `fee_payer`
    /// it borrows that of the posting key, a memo signer or a validator.
    pub fn simulate_verify(
        &self,
        subject: &Subject,
        fee_payer: Option<Pubkey>,
    ) -> Result<Simulated> {
        block_on(simulate_verify(&self.0.reader, subject, fee_payer))
    }

    /// Anchors the folder's unfinished days in order, and halts at the first that it cannot finish.
    /// Without `send` it changes nothing, and reports what the next transaction would cost.
    pub fn anchor(
        &self,
        folder: &Path,
        keys: Keys,
        options: &AnchorOptions,
    ) -> Result<AnchorReport> {
        anchor_folder(&self.0, folder, keys, options, Mode::Anchor)
    }

    /// Anchors as [`Client::anchor`] does, but without `send` it still records in the folder what
    /// has landed.
    pub fn resume(
        &self,
        folder: &Path,
        keys: Keys,
        options: &AnchorOptions,
    ) -> Result<AnchorReport> {
        anchor_folder(&self.0, folder, keys, options, Mode::Resume)
    }

    /// Where every day of the folder stands. It only reads, so it can run beside the job. Of the
    /// finished days it checks the files of a few, unless the options ask for all.
    pub fn status(&self, folder: &Path, options: &AnchorOptions) -> Result<AnchorReport> {
        folder_status(&self.0, folder, options)
    }

    /// Posts a day's account alone, with no memo and no look at its records. A root is permanent.
    /// Repeating it with the same values changes nothing.
    pub fn post_root(
        &self,
        summary: &Summary,
        posting_key: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        post_root(&self.0, summary, posting_key, options)
    }

    /// Takes back an anchored record or document of a working folder, for good. The reason becomes
    /// public, and the next publishing puts it beside the record. Repeating it with the same reason
    /// changes nothing.
    pub fn retract(
        &self,
        id: RecordId,
        folder: &Path,
        reason: &str,
        posting_key: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Retracted> {
        retract(&self.0, id, folder, reason, posting_key, options)
    }

    /// Has the program refuse the records that an earlier build of it has retracted. Any wallet can pay
    /// for that, and repeating it changes nothing. With the working `folder` of a log of documents, it
    /// also finds each retracted document on the other days that hold it.
    pub fn apply_retractions(
        &self,
        folder: Option<&Path>,
        payer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Applied> {
        let retractions = block_on(self.0.reader.retractions(|_| true))?;
        let retracted = retractions.iter().map(|found| (found.id.day, found.digest));
        apply_retractions(&self.0, retracted.collect(), folder, payer, options)
    }

    /// Simulates, prices and signs `instructions`, which you then send. The first signer pays, at
    /// most `max_fee` lamports. The transaction is of version 0 if that holds them, and else of
    /// version 1, which has room for any proof.
    pub fn caller_transaction(
        &self,
        instructions: &[Instruction],
        signers: &[&dyn Signer],
        max_fee: u64,
    ) -> Result<VersionedTransaction> {
        caller_transaction(&self.0, instructions, signers, max_fee)
    }

    /// Names the deployment's first posting key. Repeating it with the same key changes nothing.
    pub fn initialize(
        &self,
        upgrade_authority: &dyn Signer,
        posting_key: Pubkey,
        options: &SendOptions,
    ) -> Result<Submitted> {
        initialize(&self.0, upgrade_authority, posting_key, options)
    }

    /// Opens a log on the deployment's program. Repeating it with the same values changes nothing.
    pub fn create_log(
        &self,
        log: &NewLog,
        creator: &dyn Signer,
        payer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        create_log(&self.0, log, creator, payer, options)
    }

    /// Offers a role to a key or, with `None`, withdraws the offer. The signer is the log's owner,
    /// or the upgrade authority for the original roots.
    pub fn propose(
        &self,
        role: Role,
        proposed: Option<Pubkey>,
        signer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        propose_role(&self.0, role, proposed, signer, options)
    }

    /// Takes up a role that has been offered to the signer.
    pub fn accept(
        &self,
        role: Role,
        signer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        accept_role(&self.0, role, signer, options)
    }

    /// Compares the deployed program with `file` and, with `send`, runs the cycle. It touches
    /// neither the original roots nor any other log.
    pub fn conformance(
        &self,
        file: &ProgramFile,
        payer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Conformance> {
        check_conformance(&self.0, file, payer, options)
    }
}
