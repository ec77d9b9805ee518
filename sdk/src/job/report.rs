//! What a run did or, without `send`, what it plans to do.

use jiff::Timestamp;
use observation_roots_core::primitives::{Day, Error, Remedy, Status};
use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as};

use crate::publisher::{
    anchor::{AnchorReport, DayReport},
    ledger::LedgerReport,
    publish::Published,
};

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

    pub(super) fn warn(&mut self, warning: impl ToString) {
        self.warnings.push(warning.to_string());
    }

    pub(super) fn note_due(&mut self, day: impl Into<Option<Day>>, work: impl ToString) {
        let (day, work) = (day.into(), work.to_string());
        self.due.push(DueWork { day, work });
    }

    pub(super) fn add_anchoring(&mut self, anchored: AnchorReport) {
        for report in anchored.days {
            if let Some(Remedy::Renumber { .. }) = report.error.as_ref().and_then(Error::remedy) {
                self.warn(format_args!(
                    "the chain has days that the job does not know; set first_day to the first of them, or \
                     first_sequence to the number that is due, and it builds {} again by itself",
                    report.day
                ));
            }
            self.days.push(report);
        }
    }

    pub(super) fn conclude(mut self) -> Self {
        let now = Timestamp::now().as_second();
        self.newest_day_age_seconds = self.newest_day.map(|day| now - day.end());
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
