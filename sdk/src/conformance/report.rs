use observation_roots_core::{
    fail,
    primitives::{Error, Result, Status},
};
use serde::Serialize;

use crate::send::Connection;

/// Whether a deployed program does all that it should.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conformance {
    /// It is `Pending` after a dry run in which nothing failed.
    pub status: Status,
    /// What it spends, in lamports. Nearly all of it is rent, which never comes back.
    pub cost: u64,
    /// What a second key is lent, in lamports. It returns what it has not spent.
    pub loan: u64,
    /// The steps that were tried, in order.
    pub steps: Vec<ConformanceStep>,
}

/// One step of the cycle.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConformanceStep {
    /// What was tried.
    pub name: String,
    /// It is `Done` if the step held.
    pub status: Status,
    /// Why it did not hold.
    pub error: Option<String>,
}

impl Conformance {
    /// Adds a step, and says whether it held.
    pub(super) fn note(
        &mut self,
        connection: &Connection,
        name: impl ToString,
        outcome: Result<()>,
    ) -> bool {
        let name = name.to_string();
        let status = outcome
            .as_ref()
            .map_or_else(Error::status, |()| Status::Done);
        connection.report(format_args!("{name}: {status}"));
        self.status = self.status.max(status);
        self.steps.push(ConformanceStep {
            name,
            status,
            error: outcome.err().map(|error| error.to_string()),
        });
        status == Status::Done
    }
}

pub(super) fn expect(found: Status, due: Status) -> Result<()> {
    match found {
        _ if found == due => Ok(()),
        Status::Pending | Status::Unknown => fail!(
            Unavailable,
            "the result is {found}; try again, or ask another node"
        ),
        _ => fail!(Invalid, "the result is {found}, where {due} is due"),
    }
}
