//! Every place in a working folder, other than the days' own. `docs/folders.md` says what each is for.

use std::path::{Path, PathBuf};

use observation_roots_core::primitives::Day;

/// A file or a folder, by its path below the working folder.
#[derive(Clone, Copy)]
pub(crate) struct WorkingPath(&'static str);

impl WorkingPath {
    pub fn below(self, working_folder: &Path) -> PathBuf {
        working_folder.join(self.0)
    }

    /// The JSON file of `day`, in a folder that has one for each.
    pub fn of_day(self, working_folder: &Path, day: Day) -> PathBuf {
        self.below(working_folder).join(format!("{day}.json"))
    }
}

pub(crate) const JOB_STATE: WorkingPath = WorkingPath("private/job.json");
pub(crate) const LEDGER: WorkingPath = WorkingPath("private/ledger");
pub(crate) const PAYMENTS: WorkingPath = WorkingPath("private/payments");
pub(crate) const PUBLISHERS: WorkingPath = WorkingPath("private/publishers");
pub(crate) const RETRACTIONS: WorkingPath = WorkingPath("private/retractions");
pub(crate) const SELLERS: WorkingPath = WorkingPath("private/sellers.json");
pub(crate) const DECISIONS_COPY: WorkingPath = WorkingPath("private/decisions.jsonl");
pub(crate) const NOTIFIED_COPY: WorkingPath = WorkingPath("private/notified.json");
pub(crate) const PREVIEW: WorkingPath = WorkingPath("preview");
pub(crate) const REPLACED: WorkingPath = WorkingPath("replaced");
pub(crate) const STRAYS: WorkingPath = WorkingPath("strays");

// Only earlier releases wrote these.
pub(crate) const FORMER_ATTEMPTS: WorkingPath = WorkingPath("attempts");
pub(crate) const FORMER_LATE_ROWS: WorkingPath = WorkingPath("late");
pub(crate) const FORMER_WITHHELD: WorkingPath = WorkingPath("private/withheld.json");
