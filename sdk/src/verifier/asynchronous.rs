use std::sync::Arc;

use observation_roots_core::{
    Verifier as CoreVerifier,
    audit::{Audit, AuditOptions},
    deployment::{Deployment, PostedDay},
    find::{Found, History, HistoryQuery},
    host::{Files, Reporter, Transport},
    primitives::{Day, Endpoint, Location, Result},
    verify::{Verification, VerifyOptions},
};
use pollster::block_on;

use super::subject::Subject;
use crate::{
    io::{DiskAndWeb, Limits, ThisMachine},
    send::Cluster,
};

/// Verifies records and audits publishers without blocking, on tokio or on any other runtime.
///
/// Share one among all tasks, as in an `Arc`. It remembers nothing from one call to the next, so it
/// never answers from a stale index, DID document or failed download. An audit's hashing runs on
/// other threads than the runtime's, and a call that is dropped stops.
pub struct AsyncVerifier(pub(super) CoreVerifier);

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

    /// Reads a record or a document as [`Subject::load`] does.
    pub async fn load(&self, location: &Location, proof: Option<&Location>) -> Result<Subject> {
        self.0.load(location, proof).await.map(Subject)
    }

    /// Runs every check. A node that is down is a result,
    /// [`Status::Unknown`](crate::Status::Unknown), not an error.
    pub async fn verify(&self, subject: &Subject) -> Result<Verification> {
        self.0.verify(&subject.0).await
    }

    /// Verifies each subject, and also fails a record whose payment an earlier one claims.
    pub async fn verify_all(&self, subjects: Vec<Result<Subject>>) -> Vec<Result<Verification>> {
        let subjects = Vec::from_iter(subjects.into_iter().map(|subject| Ok(subject?.0)));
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

    /// Reads a day's root from the chain. It is `None` if the day has no account.
    pub async fn day_root(&self, day: Day) -> Result<Option<PostedDay>> {
        self.0.day_root(day).await
    }

    /// Reads every day of the deployment's log from the chain, oldest first.
    pub async fn log_days(&self) -> Result<Vec<PostedDay>> {
        self.0.log_days().await
    }

    pub(super) fn reporter(&self) -> &Reporter {
        self.0.reporter()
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
        let verifier = CoreVerifier::new(deployment, options, files, Arc::new(ThisMachine))?;
        // Looking into a pipe would leave nothing in it for the checks.
        block_on(
            verifier.require_local_did(|path| path.is_file() || path.is_dir() || !path.exists()),
        )?;
        verifier
            .connect(endpoints, |node| Ok(Cluster::open(node, limits)?.transport))
            .map(Self)
    }
}
