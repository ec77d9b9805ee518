use observation_roots_core::primitives::{Day, Error, Status};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use crate::publisher::{anchor::DayReport, ledger::LedgerReport, publish::Published};

/// What one run of the job did, or would do.
#[serde_as]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobReport {
    /// The worst status of any day or error.
    pub status: Status,
    /// The days that this run tried to anchor.
    pub days: Vec<DayReport>,
    /// The days that a run without `send` would have built.
    pub unbuilt_days: Vec<Day>,
    /// What else such a run would have done.
    pub due: Vec<DueWork>,
    /// The anchored days that this run put together again.
    pub rebuilt_days: Vec<Day>,
    /// What the public folder holds now, if the run came to publish.
    pub published: Option<Published>,
    /// The newest day in the public index.
    pub newest_day: Option<Day>,
    /// How long ago that day ended.
    pub newest_day_age_seconds: Option<i64>,
    /// Where the purchases stand, today's too.
    pub ledger: LedgerReport,
    /// What the operator should know, such as a wallet that is running low.
    pub warnings: Vec<String>,
    /// What stopped a day, or the whole run.
    #[serde_as(as = "Vec<DisplayFromStr>")]
    pub errors: Vec<Error>,
}

/// Something that a run with `send` would do, other than to build a new day.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct DueWork {
    /// The UTC day, unless the work is about none.
    pub day: Option<Day>,
    /// What is to be done, in words.
    pub work: String,
}

impl JobReport {
    pub(super) fn new() -> Self {
        Self {
            status: Status::Done,
            days: Vec::new(),
            unbuilt_days: Vec::new(),
            due: Vec::new(),
            rebuilt_days: Vec::new(),
            published: None,
            newest_day: None,
            newest_day_age_seconds: None,
            ledger: LedgerReport::default(),
            warnings: Vec::new(),
            errors: Vec::new(),
        }
    }

    pub(super) fn conclude(mut self) -> Self {
        let has_work = !self.unbuilt_days.is_empty() || !self.due.is_empty();
        let idle = if has_work {
            Status::Pending
        } else {
            Status::Done
        };
        let of_days = self.days.iter().map(|day| day.status);
        self.status = of_days
            .chain(self.errors.iter().map(Error::status))
            .fold(idle, Status::max);
        self
    }
}
