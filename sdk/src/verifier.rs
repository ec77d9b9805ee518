//! The core's checks on this machine: over HTTP, the disk and rayon's threads.

use std::{io::Read, path::Path, sync::Arc, time::Duration};

use observation_roots_core::{
    Engine,
    advice::Testimony,
    audit::{Audit, AuditOptions},
    deployment::{Deployment, PostedDay},
    find::{Found, History, HistoryQuery},
    host::{Files, Reporter, Transport},
    json,
    primitives::{AtPath, Day, Endpoint, Hash32, Location, Result},
    verify::{Subject, Verification, VerifyOptions},
};
use pollster::block_on;

use crate::{
    io::{
        DiskAndWeb, Limits, ReadFile, StateFile, ThisMachine, block_on_reads,
        create_private_folder, durable,
    },
    send::Cluster,
    watch::{WatchOptions, WatchReport, Watched, run_pass},
};

/// Verifies records and audits publishers without blocking, on tokio or on any other runtime.
///
/// Share one among all tasks, as in an `Arc`. It remembers nothing from one call to the next, so it
/// never answers from a stale index, DID document or failed download. An audit's hashing runs on
/// other threads than the runtime's, and a call that is dropped stops.
pub struct AsyncVerifier(Engine);

impl AsyncVerifier {
    /// Asks the nodes in `options` over HTTP or, if it names none, the deployment's.
    pub fn new(deployment: Deployment, options: VerifyOptions) -> Result<Self> {
        let endpoints = options.nodes_of(&deployment)?;
        Self::with_endpoints(deployment, options, &endpoints)
    }

    /// Asks the deployment's cluster through `transport`, and not at the deployment's own URL. Any
    /// nodes in `options` are asked too, and must agree with it.
    pub fn with_transport(
        transport: impl Transport + 'static,
        deployment: Deployment,
        options: VerifyOptions,
    ) -> Result<Self> {
        let endpoints = options.nodes.clone();
        let Self(verifier) = Self::with_endpoints(deployment, options, &endpoints)?;
        Ok(Self(verifier.with_node(Arc::new(transport))))
    }

    /// Asks about payments on `network`, which is a CAIP-2 id, through `transport`.
    pub fn with_payment_transport(
        self,
        network: &str,
        transport: impl Transport + 'static,
    ) -> Result<Self> {
        self.0
            .with_payment_node(network, Arc::new(transport))
            .map(Self)
    }

    /// Reads records, indexes and DID documents through `files`, instead of from disk and the web.
    pub fn with_files(self, files: impl Files + 'static) -> Self {
        Self(self.0.with_files(Arc::new(files)))
    }

    /// Has an audit say how far it is.
    pub fn with_reporter(self, reporter: Reporter) -> Self {
        Self(self.0.with_reporter(reporter))
    }

    /// Reads a file or a URL. Of `NAME.json` and `NAME.proof.json`, either finds the other, unless `proof`
    /// says where that is. Where the name holds an id, a record with another id is refused.
    pub async fn load(&self, location: &Location, proof: Option<&Location>) -> Result<Subject> {
        self.0.load(location, proof).await
    }

    /// Runs every check. A node that is down is a result,
    /// [`Status::Unknown`](crate::Status::Unknown), not an error.
    pub async fn verify(&self, subject: &Subject) -> Result<Verification> {
        self.0.verify(subject).await
    }

    /// Verifies each subject, and also fails a record whose payment an earlier one claims.
    pub async fn verify_all(&self, subjects: Vec<Result<Subject>>) -> Vec<Result<Verification>> {
        self.0.verify_all(subjects).await
    }

    /// Finds the records that have a transaction, an id or a digest in a public folder, and
    /// verifies them. To find none is a result, `Status::Unknown`.
    pub async fn find(&self, source: &Location, query: &str) -> Result<Found> {
        self.0.find(source, query).await
    }

    /// Lists the public purchases of a seller or a payer, and counts the records that are withheld.
    pub async fn history(&self, source: &Location, query: &HistoryQuery) -> Result<History> {
        self.0.history(source, query).await
    }

    /// Audits a public folder, given its path or URL, or that of its index.
    pub async fn audit(&self, source: &Location, options: &AuditOptions) -> Result<Audit> {
        self.0.audit(source, options).await
    }

    /// Reads and verifies a publisher's last 30 days, for [`advise`](crate::advise). What an `earlier`
    /// testimony has is not fetched again.
    pub async fn testimony(
        &self,
        source: &Location,
        earlier: Option<Testimony>,
    ) -> Result<Testimony> {
        self.0.testimony(source, earlier).await
    }

    /// Reads a day's root from the chain. It is `None` if the day has no account.
    pub async fn day_root(&self, day: Day) -> Result<Option<PostedDay>> {
        self.0.day_root(day).await
    }

    /// Reads every day of the deployment's log from the chain, oldest first.
    pub async fn log_days(&self) -> Result<Vec<PostedDay>> {
        self.0.log_days().await
    }

    fn with_endpoints(
        deployment: Deployment,
        options: VerifyOptions,
        endpoints: &[Endpoint],
    ) -> Result<Self> {
        let limits = Limits {
            deadline: options.deadline,
            rate: options.rate,
        };
        let files = Arc::new(DiskAndWeb {
            deadline: options.deadline,
        });
        let verifier = Engine::new(deployment, options, files, Arc::new(ThisMachine))?;
        // Looking into a pipe would leave nothing in it for the checks.
        block_on(
            verifier.require_local_did(|path| path.is_file() || path.is_dir() || !path.exists()),
        )?;
        verifier
            .connect(endpoints, |node| Ok(Cluster::open(node, limits)?.transport))
            .map(Self)
    }
}

/// Verifies records and audits publishers, with no wallet. Each call blocks until it has its
/// result.
///
/// It remembers nothing from one call to the next, so one can serve for as long as its process
/// lives. [`AsyncVerifier`] does the same without blocking, and converts into this.
pub struct Verifier(AsyncVerifier);

impl Verifier {
    /// Asks the nodes in `options` or, if it names none, the deployment's.
    pub fn new(deployment: Deployment, options: VerifyOptions) -> Result<Self> {
        AsyncVerifier::new(deployment, options).map(Self)
    }

    /// Reads a subject as [`AsyncVerifier::load`] does.
    pub fn load(&self, location: &Location, proof: Option<&Location>) -> Result<Subject> {
        block_on_reads(self.0.load(location, proof))
    }

    /// Reads a stream, which is a document if there is a `proof`.
    pub fn read(&self, mut stream: impl Read, proof: Option<&Location>) -> Result<Subject> {
        let fetch = |proof| block_on(self.0.0.files().require(proof, json::MAX_BYTES));
        let proof = proof.map(fetch).transpose()?;
        let name = Path::new("-");
        if let Some(proof) = &proof
            && let Some(file) =
                Subject::hashed_file(proof, || Hash32::sha256_of_stream(&mut stream).at(name))?
        {
            return Ok(file);
        }
        let mut bytes = Vec::new();
        stream
            .take(json::MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .at(name)?;
        match proof {
            Some(proof) => Subject::document(&bytes, &proof),
            None => Subject::parse(&bytes),
        }
    }

    /// Has an audit say how far it is, in counts and in words.
    pub fn with_reporter(self, reporter: Reporter) -> Self {
        Self(self.0.with_reporter(reporter))
    }

    /// Runs every check. A node that is down is a result,
    /// [`Status::Unknown`](crate::Status::Unknown), not an error.
    pub fn verify(&self, subject: &Subject) -> Result<Verification> {
        block_on(self.0.verify(subject))
    }

    /// Verifies each subject, and also fails a record whose payment an earlier one claims.
    pub fn verify_all(
        &self,
        subjects: impl IntoIterator<Item = Result<Subject>>,
    ) -> Vec<Result<Verification>> {
        block_on_reads(self.0.verify_all(subjects.into_iter().collect()))
    }

    /// Does the same with any number of subjects, since each result is handed to `take` before the next
    /// subject is taken.
    pub fn verify_each(
        &self,
        subjects: impl IntoIterator<Item = Result<Subject>>,
        take: impl FnMut(Result<Verification>),
    ) {
        block_on_reads(self.0.0.verify_each(subjects, take));
    }

    /// Finds the records that have a transaction, an id or a digest in a public folder, and
    /// verifies them. To find none is a result, `Status::Unknown`.
    pub fn find(&self, source: &Location, query: &str) -> Result<Found> {
        block_on(self.0.find(source, query))
    }

    /// Lists the public purchases of a seller or a payer, and counts the records that are withheld.
    pub fn history(&self, source: &Location, query: &HistoryQuery) -> Result<History> {
        block_on(self.0.history(source, query))
    }

    /// Audits a public folder, given its path or URL, or that of its index.
    pub fn audit(&self, source: &Location, options: &AuditOptions) -> Result<Audit> {
        block_on(self.0.audit(source, options))
    }

    /// Reads and verifies a publisher's last 30 days, for [`advise`](crate::advise). With a `cache` folder,
    /// a record is fetched only once.
    pub fn testimony(&self, source: &Location, cache: Option<&Path>) -> Result<Testimony> {
        let fingerprint = self.0.0.deployment().fingerprint();
        let file = cache.map(|folder| folder.join(format!("{fingerprint}.json")));
        let earlier = file.as_deref().map(Testimony::load_from).transpose()?;
        let testimony = block_on(
            self.0
                .testimony(source, earlier.and_then(|loaded| loaded.sound())),
        )?;
        if let Some((folder, file)) = cache.zip(file) {
            // It only saves work, and another process may be writing it or be the only one that can.
            let lock = create_private_folder(folder).and_then(|()| durable::lock(folder));
            lock.and_then(|_lock| testimony.save_to(&file)).ok();
        }
        Ok(testimony)
    }

    /// Makes one pass of a watch: it audits what is new in a public folder, and holds the publisher
    /// to all that the folder `state` remembers. A host or a node that is down is a result.
    ///
    /// The alerts count as sent once `show` and the `notify` command have had them, so a crash may
    /// repeat one and never loses one.
    pub fn watch(
        &self,
        source: &Location,
        state: &Path,
        options: &WatchOptions,
        show: impl FnOnce(&WatchReport),
    ) -> Result<Watched> {
        run_pass(&self.0.0, source, state, options, show)
    }
}

impl StateFile for Testimony {}

impl From<AsyncVerifier> for Verifier {
    fn from(verifier: AsyncVerifier) -> Self {
        Self(verifier)
    }
}

/// Reads a deployment file from a path or a URL. It decides whom you trust, so take the location
/// from the user, and never from a record or an index.
///
/// A file from the web cannot name a sandbox or a node on this machine, and those are left out.
pub fn load_deployment(location: &Location, deadline: Duration) -> Result<Deployment> {
    if let Some(path) = location.path() {
        return Deployment::read(path);
    }
    block_on(Deployment::fetch(location, &DiskAndWeb { deadline }))
}
