//! Collects what an audit finds, and says which kind of finding an error or a damaged file is.

use std::collections::{BTreeMap, BTreeSet};

use super::report::{Finding, Issue, Severity};
use crate::{
    primitives::{Day, Error, RecordId, Result, Status},
    public::{Accident, Fetched, Folder},
};

/// A day of a million bad records must not make a million findings.
const MAX_ALIKE: usize = 100;

/// Collects findings, and past a limit only counts those of one issue on one day.
#[derive(Default)]
pub(super) struct Findings {
    kept: Vec<Finding>,
    counts: BTreeMap<(Option<Day>, Issue), usize>,
    has_told_of_outage: bool,
}

/// What a finding points to.
#[derive(Clone, Copy)]
pub(super) struct About(pub Option<Day>, pub Option<RecordId>);

impl About {
    pub const ALL_DAYS: Self = Self(None, None);
}

impl From<Day> for About {
    fn from(day: Day) -> Self {
        Self(Some(day), None)
    }
}

impl From<RecordId> for About {
    fn from(id: RecordId) -> Self {
        Self(Some(id.day), Some(id))
    }
}

impl Finding {
    pub(super) fn new(issue: Issue, about: impl Into<About>, detail: impl ToString) -> Self {
        let About(day, record) = about.into();
        Self {
            severity: issue.severity(),
            issue,
            day,
            record,
            detail: detail.to_string(),
            others: None,
            remedy: None,
            links: Vec::new(),
        }
    }

    /// Counts `other` in, if both only say that one cause kept something from being checked.
    pub(super) fn absorbs(&mut self, other: &Self) -> bool {
        let has_one_cause =
            self.can_merge() && (self.issue, &self.detail) == (other.issue, &other.detail);
        if has_one_cause {
            *self.others.get_or_insert(0) += 1 + other.others.unwrap_or(0);
        }
        has_one_cause
    }

    pub(super) fn can_merge(&self) -> bool {
        matches!(self.issue, Issue::Unchecked | Issue::PaymentNotChecked)
    }
}

impl Findings {
    pub fn add(&mut self, issue: Issue, about: impl Into<About>, detail: impl ToString) {
        self.push(Finding::new(issue, about, detail));
    }

    pub fn push(&mut self, finding: Finding) {
        let mut recent = self.kept.iter_mut().rev().take(MAX_ALIKE);
        if recent.any(|kept| kept.day == finding.day && kept.absorbs(&finding)) {
            return;
        }
        let count = self.counts.entry((finding.day, finding.issue)).or_default();
        *count += 1;
        if *count <= MAX_ALIKE {
            self.kept.push(finding);
        }
    }

    /// Reports a failed check that asked a chain or a list of keys. Only proof of a fault is
    /// `issue`.
    pub fn check<T>(
        &mut self,
        issue: Issue,
        about: impl Into<About>,
        result: Result<T>,
    ) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let issue = match error.status() {
            Status::Invalid => issue,
            Status::Conflict => Issue::RootMismatch,
            _ => Issue::Unchecked,
        };
        self.push(Finding {
            remedy: error.remedy(),
            ..Finding::new(issue, about, &error)
        });
        None
    }

    /// Reports a failed check of a published file, where being unreadable as a record is the
    /// publisher's fault too.
    pub fn check_file<T>(
        &mut self,
        issue: Issue,
        about: impl Into<About>,
        result: Result<T>,
    ) -> Option<T> {
        let result = result.map_err(|error| match error {
            Error::Input(cause)
            | Error::OtherDeployment { cause }
            | Error::OtherKind { cause, .. } => Error::Invalid(cause),
            other => other,
        });
        self.check(issue, about, result)
    }

    /// Gives a listed file's contents, or else reports why they cannot be used.
    pub fn usable<T>(
        &mut self,
        folder: &Folder,
        about: impl Into<About>,
        read: Result<Fetched<T>>,
    ) -> Option<T> {
        let about = about.into();
        // One finding a day says that the host is down, however many files that leaves unread.
        if matches!(read, Err(Error::Unavailable(_)))
            && let Some(why) = folder.why_given_up()
        {
            if !std::mem::replace(&mut self.has_told_of_outage, true) {
                self.add(
                    Issue::Unchecked,
                    About(about.0, None),
                    format_args!("its files are unread: {why}"),
                );
            }
            return None;
        }
        let (file, accident) = match self.check_file(Issue::RecordAltered, about, read)? {
            Ok(contents) => return Some(contents),
            Err(befallen) => befallen,
        };
        let issue = match accident {
            Accident::Absent => Issue::RecordMissing,
            // A host may give an error page for a file that it has, which a disk does not do.
            Accident::Foreign(_) if folder.is_on_disk() => Issue::RecordMissing,
            _ => Issue::Unchecked,
        };
        self.add(issue, about, format_args!("{file} {accident}"));
        None
    }

    pub fn has_any(&self, issue: Issue) -> bool {
        self.kept.iter().any(|finding| finding.issue == issue)
    }

    pub fn days_with(&self, issue: Issue) -> BTreeSet<Day> {
        self.counts
            .keys()
            .filter(|(_, found)| *found == issue)
            .filter_map(|(day, _)| *day)
            .collect()
    }

    pub fn are_only_notes(&self) -> bool {
        self.kept
            .iter()
            .all(|finding| finding.severity == Severity::Note)
    }

    pub fn into_vec(mut self) -> Vec<Finding> {
        let more = self
            .counts
            .into_iter()
            .filter(|(_, count)| *count > MAX_ALIKE);
        self.kept.extend(more.map(|((day, issue), count)| {
            Finding::new(
                issue,
                About(day, None),
                format_args!("and {} more like it", count - MAX_ALIKE),
            )
        }));
        self.kept
    }
}
