//! Judges what has changed in a publisher's files: what is growth, and what a contradiction.

use std::path::PathBuf;

use observation_roots_core::{
    audit::{Finding, Issue, Pass, Severity},
    json,
    primitives::{Count, Day, RecordId, Result},
    public::{DayListing, DigestList, MAX_RETRACTION_FILE_BYTES, RetractionFile, Witness},
};

use super::{
    archive::{Changes, DiskArchive, ENTRY},
    evidence::keep_evidence,
};
use crate::{
    alerts::{Alert, AlertKind},
    io::load_json,
};

/// These change whenever a day gains a record.
const LISTS: [&str; 2] = [ENTRY, DayListing::FILE_NAME];

/// These faults are about a day's files, and the others about its place in the history.
const FAULTS_OF_FILES: [Issue; 5] = [
    Issue::RecordAltered,
    Issue::RecordMissing,
    Issue::DigestsInvalid,
    Issue::IndexInvalid,
    Issue::RootMismatch,
];

/// A day whose files are not as they were.
pub(super) struct ChangedDay {
    pub day: Day,
    /// The files that differ or are gone.
    changes: Changes,
    pub has_fault: bool,
    /// The folder that holds both versions, if they contradict each other.
    pub evidence: Option<PathBuf>,
}

/// Whether a pass has seen anything but growth. It changes nothing.
pub(super) fn may_contradict(archive: &DiskArchive, pass: &Pass) -> bool {
    let has_gone_back = |(&day, now): (&Day, &Option<DayListing>)| {
        archive
            .entry(day)
            .is_some_and(|before| !goes_on_from(now.as_ref(), &before))
    };
    archive.has_seen_a_change(|name| !LISTS.contains(&name))
        || pass.entries.iter().any(has_gone_back)
}

/// Keeps the files that are new, and the evidence of any contradiction.
pub(super) fn judge_changes(archive: &DiskArchive, pass: &Pass) -> Result<Vec<ChangedDay>> {
    for (&day, entry) in &pass.entries {
        archive.witness(day, ENTRY, entry.as_ref().map(json::pretty).as_deref());
    }
    let judge = |(day, changes)| {
        let is_fault_of_day =
            |finding: &&Finding| finding.severity == Severity::Fault && finding.day == Some(day);
        let judge = Judge {
            archive,
            day,
            entry: pass.entries.get(&day).and_then(Option::as_ref),
            faults: pass.findings.iter().filter(is_fault_of_day).collect(),
            is_unread: pass.unread.contains(&day),
        };
        judge.judge(changes)
    };
    archive.take_changes()?.into_iter().map(judge).collect()
}

struct Judge<'a> {
    archive: &'a DiskArchive<'a>,
    day: Day,
    /// What the index says of the day now.
    entry: Option<&'a DayListing>,
    faults: Vec<&'a Finding>,
    /// Whether some of its files could not be checked.
    is_unread: bool,
}

impl Judge<'_> {
    fn judge(&self, mut changes: Changes) -> Result<ChangedDay> {
        let has_fault = !self.faults.is_empty();
        // What may be a host's error page is not the publisher's word, and is left for later.
        changes.retain(|name, change| {
            !self.is_unread
                || has_fault
                    && (name == ENTRY || change.now.is_none() || self.is_named_by_a_fault(name))
        });
        self.archive.drop_damaged(self.day, &mut changes)?;
        let (new, changes): (Changes, Changes) = changes
            .into_iter()
            .partition(|(_, change)| change.before.is_none());
        // Digests that still make the root are the same, so it is the watch's copy that differs.
        let has_same_digests = !has_fault && !changes.contains_key(ENTRY);
        let is_contradiction = changes.iter().any(|(name, change)| {
            self.contradicts(name)
                && !(has_same_digests && name == DigestList::FILE_NAME && change.now.is_some())
        });
        let evidence = is_contradiction
            .then(|| keep_evidence(self.archive, self.day, &changes, &new))
            .transpose()?;
        self.archive.accept(
            self.day,
            new.keys().filter(|name| !self.may_be_damaged(name)),
        )?;
        Ok(ChangedDay {
            day: self.day,
            changes,
            has_fault,
            evidence,
        })
    }

    fn is_named_by_a_fault(&self, name: &str) -> bool {
        let named = record_of(name);
        named.is_some() && self.faults.iter().any(|fault| fault.record == named)
    }

    /// The publisher is not held to a file that was wrong from the start, as when it is half copied.
    fn may_be_damaged(&self, name: &str) -> bool {
        let mut of_files = self
            .faults
            .iter()
            .filter(|fault| FAULTS_OF_FILES.contains(&fault.issue));
        let may_be_of_any = |fault: &&Finding| fault.record.is_none() || record_of(name).is_none();
        name != ENTRY && (self.is_named_by_a_fault(name) || of_files.any(may_be_of_any))
    }

    fn contradicts(&self, name: &str) -> bool {
        let seen = self.archive.seen(self.day);
        let before = self.archive.entry(self.day);
        if LISTS.contains(&name) {
            let has_lost_a_record = self
                .faults
                .iter()
                .filter(|fault| FAULTS_OF_FILES.contains(&fault.issue))
                .filter_map(|fault| fault.record)
                .any(|id| seen.join(id.file_name()).exists());
            return has_lost_a_record
                || before.is_some_and(|before| !goes_on_from(self.entry, &before));
        }
        // Records that were published before their memo come to name it, and a lost reason may be found.
        let has_just_been_anchored = before.is_some_and(|before| {
            goes_on_from(self.entry, &before)
                && before.day.anchor.tx.is_none()
                && self.entry.is_some_and(|now| now.day.anchor.tx.is_some())
        });
        let has_gained_its_reason = || {
            load_json::<RetractionFile>(&seen.join(name), MAX_RETRACTION_FILE_BYTES)
                .is_ok_and(|file| file.reason.is_none())
        };
        !self.faults.is_empty() || !(has_just_been_anchored || has_gained_its_reason())
    }
}

/// Whether the index has only added to what it said of a day.
fn goes_on_from(now: Option<&DayListing>, before: &DayListing) -> bool {
    let before = &before.day;
    now.is_some_and(|DayListing { day: now, .. }| {
        now.summary() == before.summary()
            && now.published >= before.published
            && (before.anchor.tx.is_none() || now.anchor.tx == before.anchor.tx)
    })
}

/// The record that a file belongs to.
fn record_of(name: &str) -> Option<RecordId> {
    RecordId::from_retraction_name(name).or_else(|| name.split_once('.')?.0.parse().ok())
}

impl ChangedDay {
    pub fn alert(&self) -> Option<Alert> {
        let names = || self.changes.keys();
        let example = names()
            .find(|name| !LISTS.contains(&name.as_str()))
            .map_or("its entry in the index", String::as_str);
        let others = match self.changes.len() - 1 {
            0 => String::new(),
            count => format!(" and {}", Count(count, "other file")),
        };
        let day = self.day;
        let evidence = self.evidence.as_ref()?.display();
        let message = format!(
            "{day} is not as it was published before, in {example}{others}; both versions are in {evidence}"
        );
        Some(Alert::new(AlertKind::Contradiction, Some(day), message))
    }

    /// Holds the publisher to the new version from now on, unless that has a fault.
    pub fn accept(&self, archive: &DiskArchive) -> Result<()> {
        archive.accept(self.day, self.changes.keys().filter(|_| !self.has_fault))
    }
}
