//! The core's front door, which the SDK's verifiers and the npm package stand on.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use crate::{
    advice::{Testimony, hear_publisher},
    audit::{Audit, AuditOptions, run_audit},
    chain::{RootsReader, evm_chain_id},
    deployment::{Deployment, PostedDay},
    find::{Found, History, HistoryQuery, find, read_history},
    host::{Files, Machine, Reporter, Transport},
    primitives::{Day, Endpoint, Location, Result},
    record::terms::Family,
    verify::{Session, Setup, Subject, Trust, Verification, VerifyOptions},
    watch::{Fresh, Look, Watcher, look},
};

/// Verifies records and audits publishers, through the nodes, files and machine that it is given.
///
/// It remembers nothing from one call to the next. Each call reads the index, the DID document and
/// the chain afresh, so one verifier can serve for as long as its process lives.
pub struct Engine(Setup);

impl Engine {
    /// A verifier that knows no node yet. Unless it is offline, add one with
    /// [`Engine::with_node`].
    pub fn new(
        deployment: Deployment,
        options: VerifyOptions,
        files: Arc<dyn Files>,
        machine: Arc<dyn Machine>,
    ) -> Result<Self> {
        Ok(Self(Setup {
            trust: Trust::new(&options)?,
            deployment: Arc::new(deployment),
            options,
            nodes: Vec::new(),
            payment_nodes: BTreeMap::new(),
            files,
            machine,
            reporter: Reporter::default(),
        }))
    }

    /// Adds a node of the deployment's cluster. All that are added must agree.
    pub fn with_node(mut self, node: Arc<dyn Transport>) -> Self {
        self.0.nodes.push(node);
        self
    }

    /// Adds a node that is asked about payments on `network`, which is a CAIP-2 id. All that are added
    /// for one network must agree.
    pub fn with_payment_node(mut self, network: &str, node: Arc<dyn Transport>) -> Result<Self> {
        ensure!(
            evm_chain_id(network).is_some() || Family::of(network) == Some(Family::Solana),
            Input,
            "a payment chain is solana:<genesis> or eip155:<chain id>, with the URL of a node"
        );
        self.0
            .payment_nodes
            .entry(network.to_owned())
            .or_default()
            .push(node);
        Ok(self)
    }

    /// Adds `nodes`, and the payment nodes of the deployment and the options, each through the
    /// transport that `open` makes. Offline, it opens none.
    #[doc(hidden)]
    pub fn connect(
        mut self,
        nodes: &[Endpoint],
        open: impl Fn(&Endpoint) -> Result<Arc<dyn Transport>>,
    ) -> Result<Self> {
        if self.0.options.offline {
            return Ok(self);
        }
        require_distinct(nodes)?;
        for node in nodes {
            self = self.with_node(open(node)?);
        }
        let is_sandbox = nodes.iter().any(|node| node.sandbox().is_some());
        let usual = self.0.deployment.payment_nodes(is_sandbox).into_iter();
        let mut payment_nodes =
            BTreeMap::from_iter(usual.map(|(network, node)| (network, vec![node])));
        payment_nodes.extend(self.0.options.payment_rpcs.0.clone());
        for (network, nodes) in &payment_nodes {
            require_distinct(nodes)?;
            for node in nodes {
                ensure!(
                    node.url().is_some() || !network.starts_with("eip155:"),
                    Input,
                    "{network} needs the URL of a node, since a sandbox is a Solana cluster"
                );
                self = self.with_payment_node(network, open(node)?)?;
            }
        }
        Ok(self)
    }

    /// Reads a publisher's files and DID documents through `files` from now on.
    pub fn with_files(mut self, files: Arc<dyn Files>) -> Self {
        self.0.files = files;
        self
    }

    /// Has an audit say how far it is.
    pub fn with_reporter(mut self, reporter: Reporter) -> Self {
        self.0.reporter = reporter;
        self
    }

    /// Reads a record, or a document with its proof, through this verifier's files.
    pub async fn load(&self, location: &Location, proof: Option<&Location>) -> Result<Subject> {
        Subject::load(location, proof, &*self.0.files).await
    }

    /// Runs every check. A node that is down is a result, `Status::Unknown`, not an error.
    pub async fn verify(&self, subject: &Subject) -> Result<Verification> {
        Session::new(&self.0).verify(subject.clone()).await
    }

    /// Verifies each subject, and also fails a record whose payment an earlier one claims.
    pub async fn verify_all(&self, subjects: Vec<Result<Subject>>) -> Vec<Result<Verification>> {
        Session::new(&self.0).verify_all(subjects).await
    }

    /// The same, handing each result over before the next subject is taken.
    pub async fn verify_each(
        &self,
        subjects: impl IntoIterator<Item = Result<Subject>>,
        take: impl FnMut(Result<Verification>),
    ) {
        Session::new(&self.0).verify_each(subjects, take).await;
    }

    /// Finds the records that have a transaction, an id or a digest in a public folder, and
    /// verifies them. To find none is a result, `Status::Unknown`.
    pub async fn find(&self, source: &Location, query: &str) -> Result<Found> {
        find(&Session::new(&self.0), source, query).await
    }

    /// Lists the public purchases of a seller or a payer, and counts the records that are withheld.
    pub async fn history(&self, source: &Location, query: &HistoryQuery) -> Result<History> {
        read_history(&Session::new(&self.0), source, query).await
    }

    /// Reads and verifies a publisher's last 30 days, apart from what an `earlier` testimony has.
    pub async fn testimony(
        &self,
        source: &Location,
        earlier: Option<Testimony>,
    ) -> Result<Testimony> {
        hear_publisher(&Session::new(&self.0), source, earlier).await
    }

    /// Audits a public folder, given its path or URL, or that of its index.
    pub async fn audit(&self, source: &Location, options: &AuditOptions) -> Result<Audit> {
        run_audit(&Session::new(&self.0), source, options).await
    }

    /// Looks at what is new in a public folder and on chain.
    #[doc(hidden)]
    pub async fn look(
        &self,
        source: &Location,
        options: &AuditOptions,
        watcher: Watcher<'_>,
    ) -> Result<Look> {
        let fresh = watcher.max_age.map(|max_age| Fresh {
            files: &*self.0.files,
            max_age,
        });
        let mut session = Session::new(&self.0);
        if let Some(fresh) = &fresh {
            session.files = fresh;
        }
        look(&session, source, options, watcher).await
    }

    /// What it reads files through.
    pub fn files(&self) -> &dyn Files {
        &*self.0.files
    }

    /// The deployment that it trusts.
    pub fn deployment(&self) -> &Deployment {
        &self.0.deployment
    }

    /// Reads a day's root from the chain. It is `None` if the day has no account.
    pub async fn day_root(&self, day: Day) -> Result<Option<PostedDay>> {
        let session = Session::new(&self.0);
        session.require_cluster().await?;
        session
            .ask_all(|node| node.posted_day(day, 0), Option::clone)
            .await
    }

    /// Reads every day of the deployment's log from the chain, oldest first.
    pub async fn log_days(&self) -> Result<Vec<PostedDay>> {
        let session = Session::new(&self.0);
        session.require_cluster().await?;
        session.ask_all(RootsReader::log_days, Vec::clone).await
    }

    /// Fails if the DID document to trust is a file that cannot be read, which is the user's
    /// mistake.
    #[doc(hidden)]
    pub async fn require_local_did(&self, can_be_read_twice: impl Fn(&Path) -> bool) -> Result<()> {
        if let Trust::Did(did) = &self.0.trust
            && did.location.path().is_some_and(can_be_read_twice)
            && let Err(unreadable) = did.load(&*self.0.files).await
        {
            fail!(Input, "{unreadable}");
        }
        Ok(())
    }
}

/// A node that agrees with itself is no second opinion.
fn require_distinct(nodes: &[Endpoint]) -> Result<()> {
    for (position, node) in nodes.iter().enumerate() {
        ensure!(
            !nodes[..position].contains(node),
            Input,
            "{node} is named twice"
        );
    }
    Ok(())
}
