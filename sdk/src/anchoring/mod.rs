//! Puts each built day on chain exactly once, whatever is interrupted and whoever else tries.

mod continuity;
mod driver;
mod report;
mod step;
mod survey;
mod transaction;

use std::path::{Path, PathBuf};

pub use self::report::{AnchorReport, DayReport, State};
use crate::{
    Client, Cost, Day, Result, SendOptions, Signature, Signer, Status,
    store::{self, Contents, DayFolder, durable},
};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnchorOptions {
    pub sending: SendOptions,
    /// One day, rather than every unfinished day in order.
    pub day: Option<Day>,
    /// Sends the memo without the account. "Once" then rests on the node's history.
    pub memo_only: bool,
    /// The day's memo, for when a search cannot find it. It is checked like any other.
    pub memo_tx: Option<Signature>,
    /// Where the days' inputs are, if not where they were at the build.
    pub sources_dir: Option<PathBuf>,
}

/// Only a step that signs needs them.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Keys<'a> {
    /// Signs `post_root` and pays the rent.
    pub posting: Option<&'a dyn Signer>,
    /// Signs the memo and pays the fee. The posting key does, if this is `None`.
    pub memo: Option<&'a dyn Signer>,
}

impl<'a> Keys<'a> {
    pub fn new(posting: Option<&'a dyn Signer>, memo: Option<&'a dyn Signer>) -> Self {
        Self { posting, memo }
    }
}

/// The commands differ only in how far they go without `send`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Simulates the next transaction.
    Anchor,
    /// Brings the folder up to date with the chain.
    Resume,
    /// Only looks.
    Status,
}

/// One day on its way.
struct Anchoring<'a> {
    client: &'a Client,
    options: &'a AnchorOptions,
    keys: Keys<'a>,
    mode: Mode,
    folder: &'a DayFolder,
    contents: Contents,
    /// No node may take us back before this slot.
    seen_slot: u64,
    cost: Option<Cost>,
}

impl Client {
    /// Anchors the folder's unfinished days in order, and halts at the first that it cannot finish.
    /// Without `send` it changes nothing, and reports what the next transaction would cost.
    pub fn anchor(
        &self,
        folder: &Path,
        keys: Keys,
        options: &AnchorOptions,
    ) -> Result<AnchorReport> {
        let _lock = durable::lock(folder)?;
        self.anchor_locked(folder, keys, options, Mode::Anchor)
    }

    /// As [`Client::anchor`], but without `send` it still records in the folder what has landed.
    pub fn resume(
        &self,
        folder: &Path,
        keys: Keys,
        options: &AnchorOptions,
    ) -> Result<AnchorReport> {
        let _lock = durable::lock(folder)?;
        self.anchor_locked(folder, keys, options, Mode::Resume)
    }

    /// Where every day of the folder stands. It only reads, so it can run beside the job.
    pub fn status(&self, folder: &Path, memo_only: bool) -> Result<AnchorReport> {
        let options = AnchorOptions {
            memo_only,
            ..AnchorOptions::default()
        };
        let folders = store::built_days(folder)?;
        let days: Vec<_> = folders.iter().map(|folder| folder.day).collect();
        let posted = self.posted_among(&days, 0)?;
        // A finished day whose account agrees needs no further calls.
        let confirmed = |folder: &DayFolder| {
            let (summary, memo) = (folder.claim().ok()?.summary(), folder.settled_memo().ok()??);
            posted
                .iter()
                .any(|posted| posted.summary == summary)
                .then(|| DayReport {
                    summary: Some(summary),
                    memo_tx: Some(memo),
                    ..DayReport::new(
                        folder.day,
                        self.target().day_address(folder.day),
                        Ok(State::Anchored),
                    )
                })
        };
        let report = |folder| {
            confirmed(folder).unwrap_or_else(|| {
                self.anchor_day(folder, Keys::default(), &options, Mode::Status, &mut 0)
            })
        };
        Ok(AnchorReport::new(folders.iter().map(report).collect()))
    }

    pub(crate) fn anchor_locked(
        &self,
        folder: &Path,
        keys: Keys,
        options: &AnchorOptions,
        mode: Mode,
    ) -> Result<AnchorReport> {
        let mut folders = store::built_days(folder)?;
        if let Some(day) = options.day {
            folders.retain(|folder| folder.day == day);
            ensure!(
                !folders.is_empty(),
                Input,
                "{day} is not built in {}",
                folder.display()
            );
        } else {
            ensure!(
                !folders.is_empty(),
                Input,
                "no day is built in {}",
                folder.display()
            );
            ensure!(options.memo_tx.is_none(), Input, "--memo-tx needs --day");
            folders.retain(|folder| !self.is_finished(folder, options.memo_only));
        }
        let (mut days, mut seen_slot) = (Vec::new(), 0);
        for folder in &folders {
            let report = self.anchor_day(folder, keys, options, mode, &mut seen_slot);
            let halts = report.status != Status::Done;
            days.push(report);
            if halts {
                break;
            }
        }
        Ok(AnchorReport::new(days))
    }

    /// By the folder's own word. Anything odd is left for the full check to explain.
    pub(crate) fn is_finished(&self, folder: &DayFolder, memo_only: bool) -> bool {
        let account = self.target().day_address(folder.day);
        matches!(folder.settled_memo(), Ok(Some(_)))
            && (memo_only
                || matches!(folder.receipt(), Ok(Some(receipt)) if receipt.account == account))
            && folder
                .claim()
                .is_ok_and(|claim| claim.network == self.deployment().network())
    }

    fn anchor_day(
        &self,
        folder: &DayFolder,
        keys: Keys,
        options: &AnchorOptions,
        mode: Mode,
        seen_slot: &mut u64,
    ) -> DayReport {
        let report =
            |outcome| DayReport::new(folder.day, self.target().day_address(folder.day), outcome);
        let checked = folder.check().and_then(|contents| {
            self.deployment().require_network(&contents.network)?;
            self.deployment()
                .require_target_of(&folder.first_entry()?)?;
            Ok(contents)
        });
        let contents = match checked {
            Ok(contents) => contents,
            Err(error) => return report(Err(error)),
        };
        let mut anchoring = Anchoring {
            client: self,
            options,
            keys,
            mode,
            folder,
            contents,
            seen_slot: *seen_slot,
            cost: None,
        };
        let outcome = anchoring.drive();
        *seen_slot = anchoring.seen_slot;
        DayReport {
            summary: Some(anchoring.contents.summary),
            memo_tx: anchoring.contents.memo,
            cost: anchoring.cost,
            ..report(outcome)
        }
    }
}

#[cfg(test)]
mod tests;
