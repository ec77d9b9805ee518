use std::time::Duration;

use observation_roots_core::{
    audit::{AuditOptions, Finding},
    primitives::{Day, Error, Status, written_time},
};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use crate::alerts::Alert;

/// What a watch looks for, and whom it tells.
#[derive(Clone)]
#[non_exhaustive]
pub struct WatchOptions {
    /// How deep each new day is audited. Its `cache` is not used, since the state is one.
    pub audit: AuditOptions,
    /// How long ago the newest day may have ended.
    pub max_silence: Duration,
    /// The hosts whose new records are news.
    pub sellers: Vec<String>,
    /// The addresses whose new records are news.
    pub payers: Vec<String>,
    /// A command for the shell, which gets each pass's alerts as JSON on standard input.
    pub notify: Option<String>,
}

impl Default for WatchOptions {
    fn default() -> Self {
        Self {
            audit: AuditOptions::default(),
            max_silence: Duration::from_hours(3 * 24),
            sellers: Vec::new(),
            payers: Vec::new(),
            notify: None,
        }
    }
}

/// The command may hold a webhook's secret.
impl std::fmt::Debug for WatchOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WatchOptions").finish_non_exhaustive()
    }
}

/// What one pass of a watch has found.
#[serde_as]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct WatchReport {
    /// That of an audit of the whole history, or `Pending` at best if the publisher is silent.
    pub status: Status,
    /// When the pass was made, as in RFC 3339.
    pub time: String,
    /// The news, with any that an earlier pass could not send.
    pub alerts: Vec<Alert>,
    /// All that stands in the way of a sound result, whether it is news or not.
    pub findings: Vec<Finding>,
    /// The newest anchored day of the index.
    pub newest_day: Option<Day>,
    /// Whether that day ended too long ago.
    pub is_silent: bool,
    /// How many days the index has.
    pub days: usize,
    /// How many of them were new, changed or in doubt, and so were audited.
    pub days_checked: usize,
    /// How many others had their files read again. The rest stand as an earlier pass found them.
    pub days_reread: usize,
    /// Why the index or the chain could not be read.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub errors: Vec<Error>,
}

impl WatchReport {
    pub(super) fn new(time: i64) -> Self {
        Self {
            status: Status::Done,
            time: written_time(time),
            alerts: Vec::new(),
            findings: Vec::new(),
            newest_day: None,
            is_silent: false,
            days: 0,
            days_checked: 0,
            days_reread: 0,
            errors: Vec::new(),
        }
    }

    pub(super) fn conclude(&mut self) {
        let of_silence = self.is_silent.then_some(Status::Pending);
        let others = self.errors.iter().map(Error::status).chain(of_silence);
        self.status = others.fold(self.status, Status::max);
    }
}

/// How a pass has ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Watched {
    /// What it has found.
    pub report: WatchReport,
    /// Why the `notify` command has not taken the alerts, which the next pass sends again. The report's
    /// status is then `Error` at best.
    pub warning: Option<String>,
}
