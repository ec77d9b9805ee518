//! Holds days of the working folder to the chain, and rebuilds those that are missing, damaged or
//! stale.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    time::Duration,
};

use observation_roots_core::{
    ensure,
    primitives::{AtPath, Day, Error, Hash32, Result, Summary},
};

use super::{night::Night, state::Loss};
use crate::publisher::{
    publish::Withheld,
    recover::Rebuild,
    store::{DayFolder, Journal, retire},
};

/// No transaction can land this long after it was signed.
const LONGEST_FLIGHT: Duration = Duration::from_secs(300);

/// A day's root as the chain has it or, for a day without an account, as the index does.
#[derive(Clone, Copy)]
struct Anchored {
    summary: Summary,
    time: Option<i64>,
}

impl Night<'_> {
    /// Afterwards each of these days is whole, or broken and reported, or not anchored.
    pub fn repair(&mut self, days: &BTreeSet<Day>) -> Result<()> {
        let is_open = |day: &Day| !self.whole.contains(day) && !self.broken.contains(day);
        let days = Vec::from_iter(days.iter().copied().filter(is_open));
        let anchored = self.find_anchored(&days)?;
        self.history.extend(
            anchored
                .iter()
                .map(|(day, anchored)| (*day, anchored.summary)),
        );
        self.on_chain.extend(anchored.keys());
        for day in days {
            let is_ours = day >= self.job.first_day || self.built.contains(&day);
            let outcome = match anchored.get(&day) {
                Some(anchored) if is_ours => self.repair_anchored(anchored),
                None if self.built.contains(&day) => self.repair_unanchored(day),
                _ => continue,
            };
            match outcome {
                Ok(()) => {}
                Err(lost @ Error::DayLost { .. }) if self.job.lost_days.contains(&day) => {
                    self.broken.insert(day);
                    self.report.warnings.push(lost.to_string());
                }
                Err(error) => {
                    self.broken.insert(day);
                    self.report.errors.push(error);
                }
            }
        }
        Ok(())
    }

    fn find_anchored(&self, days: &[Day]) -> Result<BTreeMap<Day, Anchored>> {
        let mut found = BTreeMap::new();
        for posted in self.connection.posted_among(days, 0)? {
            let time = Some(posted.time);
            found.insert(
                posted.summary.day,
                Anchored {
                    summary: posted.summary,
                    time,
                },
            );
        }
        for entry in days
            .iter()
            .filter_map(|day| self.listed.get(day))
            .filter(|entry| entry.anchor.tx.is_some())
        {
            ensure!(
                entry.program_root.is_none() || found.contains_key(&entry.day),
                Unavailable,
                "the index has an account for {}, and the node shows none; it may be behind, or the cluster may have been reset",
                entry.day
            );
            found.entry(entry.day).or_insert(Anchored {
                summary: entry.summary(),
                time: None,
            });
        }
        // The memos are the only trace of a day that has no account and is in no index.
        let mut unknown = days.iter().filter(|day| !found.contains_key(day));
        if let Some(first) = unknown.next().filter(|_| self.job.anchor.memo_only) {
            let is_wanted = |stated: &Summary| days.binary_search(&stated.day).is_ok();
            for (summary, landed) in self
                .connection
                .search_memos(first.end(), 0, is_wanted)?
                .memos
            {
                found.entry(summary.day).or_insert(Anchored {
                    summary,
                    time: landed.time,
                });
            }
        }
        Ok(found)
    }

    fn repair_anchored(&mut self, anchored: &Anchored) -> Result<()> {
        let day = anchored.summary.day;
        if let Some(known) = self.state.lost.get(&day)
            && !self.job.is_deep
            && known.evidence == self.evidence(&anchored.summary)
        {
            let cause = known.cause.clone();
            return Err(Error::DayLost { day, cause });
        }
        let damage = match self.built.contains(&day) {
            true => self.check(&self.folder(day), Some(&anchored.summary)).err(),
            false => Some(Error::Input("the working folder lacks it".to_owned())),
        };
        let Some(damage) = damage else {
            self.state.lost.remove(&day);
            self.whole.insert(day);
            return Ok(());
        };
        if self.folder(day).has_newer_format() {
            return Err(damage);
        }
        let warnings = self.rebuild(anchored)?;
        if self.is_dry {
            self.broken.insert(day);
            self.note_due(day, format_args!("it is to be rebuilt: {damage}"));
            return Ok(());
        }
        self.report.warnings.push(format!(
            "{day} was rebuilt, and gives the chain's root: {damage}"
        ));
        self.report.warnings.extend(warnings);
        self.report.rebuilt_days.push(day);
        self.state
            .inputs
            .entry(day)
            .and_modify(|seen| seen.bytes = 0);
        self.built.insert(day);
        self.whole.insert(day);
        self.touched.insert(day);
        Ok(())
    }

    fn rebuild(&mut self, anchored: &Anchored) -> Result<Vec<String>> {
        let day = anchored.summary.day;
        let rebuilt = self.with_builder(day, Some(&anchored.summary), |builder| {
            let rebuild = Rebuild {
                builder,
                due: anchored.summary,
                posted_at: anchored.time,
                inputs: self.inputs_of(day),
                public_folders: [&self.job.out, self.job.extras()],
                entry: self
                    .listed
                    .get(&day)
                    .filter(|entry| entry.summary() == anchored.summary),
            };
            rebuild.run()
        });
        match &rebuilt {
            Err(Error::DayLost { cause, .. }) => {
                let cause = cause.clone();
                let evidence = self.evidence(&anchored.summary);
                self.state.lost.insert(day, Loss { evidence, cause })
            }
            _ => self.state.lost.remove(&day),
        };
        rebuilt
    }

    /// A hash that changes with anything that a rebuild of the day rests on.
    fn evidence(&self, day: &Summary) -> Hash32 {
        let folders =
            [&self.job.folder, &self.job.out].map(|folder| DayFolder::new(folder, day.day).path);
        let places = folders.iter().chain(self.inputs_of(day.day));
        let files = places.flat_map(|place| {
            let inside = fs::read_dir(place)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            inside.chain([place.clone()])
        });
        let describe = |path: &Path| {
            path.metadata()
                .ok()
                .map(|file| (file.len(), file.modified().ok()))
        };
        let files = BTreeMap::from_iter(files.map(|path| (path.clone(), describe(&path))));
        let build = self.job.build_options(day.day, day.observer);
        Hash32::sha256(format!(
            "{} {files:?} {:?} {:?}",
            env!("CARGO_PKG_VERSION"),
            build.observer,
            build.remote_observer
        ))
    }

    /// A day that is not on chain is simply built again, unless its transaction may still land.
    fn repair_unanchored(&mut self, day: Day) -> Result<()> {
        let folder = self.folder(day);
        if !self.is_dry {
            self.set_unreadable_journals_aside(&folder)?;
        }
        let sound = self
            .check(&folder, None)
            .and_then(|()| self.require_present_input(&folder));
        let Err(damage) = sound else {
            self.whole.insert(day);
            return Ok(());
        };
        let has_landed = folder.settled_memo().is_ok_and(|memo| memo.is_some());
        let is_replaceable =
            day >= self.job.first_day && !self.inputs_of(day).is_empty() && !has_landed;
        // Another tool's day may have a memo that no journal knows of.
        let is_foreign = !folder.is_ours() && folder.claim().is_ok();
        if !is_replaceable
            || is_foreign
            || folder.has_newer_format()
            || self.built.last() != Some(&day)
        {
            return Err(damage);
        }
        ensure!(
            !self.withholds_from(day)?
                || folder
                    .has_same_sources(self.inputs_of(day))
                    .unwrap_or(false),
            Input,
            "{damage}; other rows would give {day} other numbers, and some of its records are withheld by \
             name, so restore its input, or release those and withhold them again once it is built"
        );
        if let Ok(Some(attempt)) = folder.attempt(Journal::Memo) {
            ensure!(
                self.connection
                    .tip()?
                    .is_past(attempt.last_valid_block_height),
                Unavailable,
                "{damage}; {day} is built again once its transaction can no longer land"
            );
            // It may have landed between the reading of the chain and that of the tip.
            if let Some(anchored) = self.find_anchored(&[day])?.get(&day) {
                self.history.insert(day, anchored.summary);
                self.on_chain.insert(day);
                return self.repair_anchored(anchored);
            }
        }
        if !self.is_dry {
            retire(&self.job.folder, day)?;
        }
        self.report.warnings.push(format!(
            "{day} is not on chain yet, and is built again: {damage}"
        ));
        self.built.remove(&day);
        self.history.remove(&day);
        Ok(())
    }

    fn require_present_input(&self, folder: &DayFolder) -> Result<()> {
        let inputs = self.inputs_of(folder.day);
        let may_be_stale =
            folder.is_ours() && !folder.has_journals() && self.built.last() == Some(&folder.day);
        ensure!(
            !may_be_stale
                || self.withholds_from(folder.day)?
                || !folder.names_any_of(inputs)?
                || folder.has_same_sources(inputs)?,
            Input,
            "its input has changed"
        );
        Ok(())
    }

    /// Whether any record of the day is withheld by name, and so must keep its number.
    fn withholds_from(&self, day: Day) -> Result<bool> {
        let withheld = Withheld::load(&self.job.folder, self.job.extras())?;
        let options = &self.job.publish;
        let mut named = withheld
            .ids()
            .iter()
            .filter(|id| !options.release.contains(id))
            .chain(&options.withhold);
        Ok(named.any(|id| id.day == day))
    }

    /// The day's account lets only one transaction through, whatever such a journal held.
    fn set_unreadable_journals_aside(&self, folder: &DayFolder) -> Result<()> {
        for journal in [Journal::Memo, Journal::Account] {
            let path = folder.file(&journal.file_name());
            if !matches!(folder.attempt(journal), Err(Error::Input(_))) || folder.has_newer_format()
            {
                continue;
            }
            let age = path
                .metadata()
                .and_then(|file| file.modified())
                .at(&path)?
                .elapsed();
            ensure!(
                !self.job.anchor.memo_only || age.is_ok_and(|age| age > LONGEST_FLIGHT),
                Unavailable,
                "{} cannot be read; the job goes on in five minutes, when what it held has expired",
                path.display()
            );
            folder.set_aside(journal, "unreadable")?;
        }
        Ok(())
    }

    /// Says what is wrong with a day's folder, where `due` is what the chain has for the day.
    fn check(&self, folder: &DayFolder, due: Option<&Summary>) -> Result<()> {
        let had_stamp = folder.has_stamp();
        let contents = folder.check(&self.connection.reporter)?;
        let summary = contents.summary;
        ensure!(
            due.is_none_or(|due| *due == summary),
            Conflict,
            "the working folder had another root"
        );
        // A proof is sound without its document, so only the stamp shows that one has gone.
        let may_lack_documents = had_stamp && !contents.is_stamped && !summary.kind().is_signed();
        ensure!(!may_lack_documents, Input, "its files had changed");
        folder.check_private(&summary)?;
        folder.check_bookkeeping()?;
        if let Some(entry) = self
            .listed
            .get(&folder.day)
            .filter(|entry| entry.anchor.tx.is_some())
        {
            let has_receipt = folder.receipt()?.is_some() || entry.program_root.is_none();
            let is_finished =
                contents.all_marked && folder.settled_memo()? == contents.memo && has_receipt;
            ensure!(
                is_finished,
                Input,
                "its journal was missing or behind the index"
            );
        }
        match self.is_dry {
            true => Ok(()),
            false => folder.stamp_if_new(&contents),
        }
    }
}
