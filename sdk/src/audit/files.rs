//! Reads the publisher's files, and stops asking a host that has stopped answering.

use std::{sync::Mutex, time::Duration};

use super::{Issue, day::DayAudit, findings::About};
use crate::{Error, Location, Result, mishap::Mishap};

/// Each failure has had its retries, so a few are enough to tell.
const MAX_FAILURES_IN_A_ROW: u32 = 3;
const MAX_FAILURES: u32 = 10;

/// A file's contents, or what befell the file of that name.
pub(super) type Fetched<T> = Result<T, (String, Mishap)>;

pub(super) struct Files {
    deadline: Duration,
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    in_a_row: u32,
    in_all: u32,
    /// The error that ended the asking.
    last_straw: Option<String>,
}

impl Files {
    pub fn new(deadline: Duration) -> Self {
        Self {
            deadline,
            failures: Mutex::default(),
        }
    }

    /// `None` if there is no such file.
    pub fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        if file.path().is_some() {
            return file.read(limit, self.deadline);
        }
        if let Some(why) = self.why_given_up() {
            return Err(Error::Unavailable(why));
        }
        let read = file.read(limit, self.deadline);
        let mut failures = self.failures.lock().expect("no panic while it was held");
        match &read {
            Ok(_) => failures.in_a_row = 0,
            Err(error) => {
                failures.in_a_row += 1;
                failures.in_all += 1;
                if failures.in_a_row >= MAX_FAILURES_IN_A_ROW || failures.in_all >= MAX_FAILURES {
                    failures.last_straw.get_or_insert(error.to_string());
                }
            }
        }
        read
    }

    pub fn why_given_up(&self) -> Option<String> {
        let failures = self.failures.lock().expect("no panic while it was held");
        let last = failures.last_straw.as_ref()?;
        Some(format!(
            "the host is not asked again after {} failures, the last being {last}",
            failures.in_all
        ))
    }
}

impl DayAudit<'_> {
    /// Reports why a listed file could not be used, if it could not.
    pub fn take<T>(&mut self, about: impl Into<About>, read: Result<Fetched<T>>) -> Option<T> {
        let about = about.into();
        // One finding a day says that the host is down, however many files that leaves unread.
        if matches!(read, Err(Error::Unavailable(_)))
            && let Some(why) = self.auditor.files.why_given_up()
        {
            if !std::mem::replace(&mut self.knows_host_is_down, true) {
                self.findings.add(
                    Issue::Unchecked,
                    self.summary.day,
                    format_args!("its files are unread: {why}"),
                );
            }
            return None;
        }
        let (file, mishap) = match self
            .findings
            .check_file(Issue::RecordAltered, about, read)?
        {
            Ok(contents) => return Some(contents),
            Err(befallen) => befallen,
        };
        let is_on_disk = self.auditor.folder.path().is_some();
        let issue = match mishap {
            Mishap::Absent => Issue::RecordMissing,
            // A host may give an error page for a file that it has, which a disk does not do.
            Mishap::Foreign(_) if is_on_disk => Issue::RecordMissing,
            _ => Issue::Unchecked,
        };
        self.findings
            .add(issue, about, format_args!("{file} {mishap}"));
        None
    }
}
