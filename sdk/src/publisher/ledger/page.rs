//! The rows of one day's input that are not anchored, and `private/ledger/<day>.json`, which keeps
//! what is known of them. If that is lost, the chains are asked again.

use std::{collections::BTreeMap, path::Path};

use jiff::Timestamp;
use observation_roots_core::{
    primitives::{Count, Day, Result, Version, iso_time},
    reconcile::PaymentOutcome,
};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    entry::{Entry, Subject},
    report::{EntryState, LedgerEntry},
    shelf::InputStamp,
};
use crate::{
    io::{StateFile, durable, sorted_names, utc_today},
    publisher::{
        input::{Input, RowKey},
        secrets::OwnKeys,
        sign::BadRow,
        store::layout,
    },
};

const AGE_PER_DAY_OF_REST: i64 = 8;

pub(super) struct Page {
    pub input: Input,
    /// That of the input before it was read.
    pub stamp: InputStamp,
    pub entries: Vec<Entry>,
    pub is_edited: bool,
    /// The purchases whose file went away while they waited.
    orphans: Lines,
}

pub(super) type Lines = BTreeMap<RowKey, Line>;

#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Line {
    /// A call that another has superseded is not listed.
    pub listed: Option<LedgerEntry>,
    outcome: Option<PaymentOutcome>,
    refusal: Option<BadRow>,
    /// The name of its file, if it would be a loss for that to go away.
    needs_file: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: Version<1>,
    lines: Lines,
}

/// What the job remembers of a page, by which it knows whether to read the day's input again.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tally {
    pub(super) input: InputStamp,
    /// The day on which its chains were last asked, if they may still answer otherwise.
    open_on: Option<Day>,
    /// Whether a row that is in its day's root has been changed or taken out.
    pub is_edited: bool,
    pub(super) waiting: u64,
    pub(super) unpaid: u64,
    pub unrecordable: u64,
    /// How many of those the operator has been told of.
    pub announced: u64,
}

impl Tally {
    pub(super) fn listed(&self) -> u64 {
        self.waiting + self.unpaid + self.unrecordable
    }

    /// A copy of a file has a new time of change, so that counts only where a row may have been mended.
    pub(super) fn is_of(&self, stamp: InputStamp) -> bool {
        self.input == stamp
            || (self.input.bytes == stamp.bytes && self.listed() == 0 && !self.is_edited)
    }

    /// Whether the entries of `day` may have changed while its input has not. A seller may leave a
    /// payment uncollected for years, so the older that is, the less often it is asked about.
    pub(super) fn is_due(&self, day: Day) -> bool {
        let days_since = |then: Day| (utc_today().start() - then.start()) / 86_400;
        let has_rested = |asked: Day| days_since(asked) >= days_since(day) / AGE_PER_DAY_OF_REST;
        self.waiting > 0 || self.open_on.is_some_and(has_rested)
    }
}

impl Page {
    /// Takes up what an earlier run has `saved`. What that concluded from other rows holds only while
    /// the input `is_unchanged`.
    pub fn new(
        input: Input,
        stamp: InputStamp,
        mut entries: Vec<Entry>,
        mut saved: Lines,
        is_unchanged: bool,
    ) -> Self {
        for entry in &mut entries {
            let Some(line) = saved.remove(&entry.key).filter(|_| entry.root.is_none()) else {
                continue;
            };
            entry.outcome = line.outcome;
            if is_unchanged {
                entry.was_superseded = line.listed.is_none();
                entry.refusal = entry.refusal.take().or(line.refusal);
            }
        }
        let files = input.file_names();
        saved.retain(|_, line| match (&line.needs_file, &mut line.listed) {
            (Some(file), Some(listed)) if !files.contains(file) => {
                listed.state = EntryState::Unrecordable;
                listed.reason = format!("{file} went away before this was anchored; restore it");
                true
            }
            _ => false,
        });
        Self {
            input,
            stamp,
            entries,
            is_edited: false,
            orphans: saved,
        }
    }

    /// `is_anchored` says whether the root of a day is on chain.
    pub fn lines(&self, keys: &OwnKeys, is_anchored: impl Fn(Day) -> bool) -> Lines {
        let open = self
            .entries
            .iter()
            .filter(|entry| !entry.root.is_some_and(&is_anchored));
        let line = |entry: &Entry| {
            let listed = (!entry.is_superseded).then(|| self.list(entry, keys));
            let waits = listed
                .as_ref()
                .is_some_and(|listed| listed.state == EntryState::Waiting);
            Line {
                listed,
                outcome: entry.outcome.clone(),
                refusal: entry
                    .refusal
                    .clone()
                    .filter(|_| !matches!(entry.subject, Subject::Unreadable)),
                needs_file: (waits && entry.root.is_none())
                    .then(|| self.input.file_name(entry.place)),
            }
        };
        open.map(|entry| (entry.key, line(entry)))
            .chain(self.orphans.clone())
            .collect()
    }

    fn list(&self, entry: &Entry, keys: &OwnKeys) -> LedgerEntry {
        let waiting = |reason: &str| (EntryState::Waiting, reason.to_owned());
        let (state, reason) = match (entry.root, entry.obstacle(Timestamp::now().as_second())) {
            (Some(root), _) => waiting(&format!(
                "it is for the root of {root}, which is not on chain yet"
            )),
            (None, Some(obstacle)) => obstacle,
            (None, None) if entry.day() >= utc_today() => waiting("its day has not ended"),
            (None, None) => waiting("it goes into the next root"),
        };
        let call = entry.call();
        let time = call.and_then(|call| Timestamp::from_millisecond(call.answer.sent_at).ok());
        let shown = call.and_then(|call| {
            let payer = &call.purchase.payment.payer;
            Some(keys.show_url(&call.url, payer).url).filter(|url| keys.is_fit_to_show(url, payer))
        });
        LedgerEntry {
            day: entry.day(),
            time: time.map(iso_time),
            url: shown.map(|url| format!("{url:.300}")),
            row: self.input.name(entry.place),
            state,
            reason,
        }
    }

    /// Says which rows have just been found to repeat a payment. In a recording that is routine.
    pub fn news_of_repeats(&self) -> Option<String> {
        let mut repeats = self.entries.iter().filter(|entry| {
            let is_written = entry.call().is_some_and(|call| !call.answer.is_recorded);
            is_written && entry.is_superseded && !entry.was_superseded
        });
        let first = self.input.name(repeats.next()?.place);
        let rows = Count(1 + repeats.count(), "row");
        Some(format!(
            "left out {rows} whose payment has another answer that counts, from {first}"
        ))
    }

    pub fn tally(&self, lines: &Lines) -> Tally {
        let count = |state| {
            lines
                .values()
                .flat_map(|line| &line.listed)
                .filter(|listed| listed.state == state)
                .count() as u64
        };
        let now = Timestamp::now().as_second();
        let may_be_paid = |entry: &Entry| entry.outcome.is_some() && entry.is_open(now);
        let waiting = count(EntryState::Waiting);
        Tally {
            input: self.stamp,
            open_on: self.entries.iter().any(may_be_paid).then(utc_today),
            is_edited: self.is_edited,
            waiting,
            unpaid: count(EntryState::Unpaid),
            unrecordable: count(EntryState::Unrecordable),
            announced: 0,
        }
    }
}

/// The days that have a page in the working `folder`.
pub(super) fn saved_days(folder: &Path) -> Vec<Day> {
    let day_of = |name: &str| name.strip_suffix(".json")?.parse().ok();
    sorted_names(&layout::LEDGER.below(folder), day_of).unwrap_or_default()
}

/// A file that is missing or damaged says nothing.
pub(super) fn load_lines(folder: &Path, day: Day) -> Result<Lines> {
    let stored = Stored::load_from(&layout::LEDGER.of_day(folder, day))?.sound();
    Ok(stored.map(|stored| stored.lines).unwrap_or_default())
}

pub(super) fn save_lines(folder: &Path, day: Day, lines: Lines) -> Result<()> {
    let path = layout::LEDGER.of_day(folder, day);
    if lines.is_empty() {
        return if path.exists() {
            durable::remove(&path)
        } else {
            Ok(())
        };
    }
    Stored {
        version: Version,
        lines,
    }
    .save_to(&path)
}

impl StateFile for Stored {}
