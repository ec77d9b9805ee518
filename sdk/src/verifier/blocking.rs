use std::path::Path;

use observation_roots_core::{
    audit::{Audit, AuditOptions},
    deployment::Deployment,
    find::{Found, History, HistoryQuery},
    host::Reporter,
    primitives::{Location, Result},
    verify::{Verification, VerifyOptions},
};
use pollster::block_on;

use super::{asynchronous::AsyncVerifier, subject::Subject};
use crate::watch::{WatchOptions, WatchReport, Watched, run_pass};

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

    /// Has an audit report how far it is, a line at a time.
    pub fn with_progress(self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let reporter = self.0.reporter().clone().on_line(report);
        self.with_reporter(reporter)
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
        block_on(self.0.verify_all(subjects.into_iter().collect()))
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

impl From<AsyncVerifier> for Verifier {
    fn from(verifier: AsyncVerifier) -> Self {
        Self(verifier)
    }
}

/// Checks a record's bytes against themselves and the deployment's observers. At best the result is
/// [`Status::Consistent`](crate::Status::Consistent): only the chain can say that its root is the
/// day's.
pub fn verify_offline(bytes: &[u8], deployment: &Deployment) -> Result<Verification> {
    let mut options = VerifyOptions::default();
    options.offline = true;
    Verifier::new(deployment.clone(), options)?.verify(&Subject::parse(bytes)?)
}
