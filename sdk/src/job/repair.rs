//! Holds days of the working folder to the chain, and rebuilds those that are missing, damaged or
//! stale.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use observation_roots_core::{
    ensure,
    primitives::{Day, Error, Hash32, Result, Summary},
};

use super::{job_run::JobRun, state::Loss};
use crate::publisher::{ledger::recipes_of, recover::Rebuild, sign::Recipe, store::DayFolder};

/// A day's root as the chain has it or, for a day without an account, as the index does.
#[derive(Clone, Copy)]
pub(super) struct Anchored {
    pub summary: Summary,
    time: Option<i64>,
}

impl JobRun<'_> {
    /// Afterwards each of these days is whole, or broken and reported, or not anchored.
    pub fn repair(&mut self, days: &BTreeSet<Day>) -> Result<()> {
        let is_open = |day: &Day| !self.days.whole.contains(day) && !self.days.broken.contains(day);
        let days = Vec::from_iter(days.iter().copied().filter(is_open));
        let anchored = self.find_anchored(&days)?;
        self.days.history.extend(
            anchored
                .iter()
                .map(|(day, anchored)| (*day, anchored.summary)),
        );
        self.days.on_chain.extend(anchored.keys());
        for day in days {
            let is_ours = day >= self.job.first_day || self.days.built.contains(&day);
            let outcome = match anchored.get(&day) {
                Some(anchored) if is_ours => self.repair_anchored(anchored),
                None if self.days.built.contains(&day) => self.repair_unanchored(day),
                _ => continue,
            };
            match outcome {
                Ok(()) => {}
                Err(lost @ Error::DayLost { .. }) if self.job.lost_days.contains(&day) => {
                    self.days.broken.insert(day);
                    self.report.warnings.push(lost.to_string());
                }
                Err(error) => {
                    self.days.broken.insert(day);
                    self.report.errors.push(error);
                }
            }
        }
        Ok(())
    }

    pub fn find_anchored(&self, days: &[Day]) -> Result<BTreeMap<Day, Anchored>> {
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
            .filter_map(|day| self.days.listed.get(day))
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

    pub fn repair_anchored(&mut self, anchored: &Anchored) -> Result<()> {
        let day = anchored.summary.day;
        if let Some(known) = self.state.lost.get(&day)
            && !self.job.is_deep
            && known.evidence == self.evidence(&anchored.summary)
        {
            let cause = known.cause.clone();
            return Err(Error::DayLost { day, cause });
        }
        let damage = match self.days.built.contains(&day) {
            true => self.check(&self.folder(day), Some(&anchored.summary)).err(),
            false => Some(Error::Input("the working folder lacks it".to_owned())),
        };
        let Some(damage) = damage else {
            self.state.lost.remove(&day);
            self.days.whole.insert(day);
            return Ok(());
        };
        if self.folder(day).has_newer_format() {
            return Err(damage);
        }
        let warnings = self.rebuild(anchored)?;
        if self.is_dry {
            self.days.broken.insert(day);
            self.note_due(day, format_args!("to be rebuilt, since {damage}"));
            return Ok(());
        }
        self.report.warnings.push(format!(
            "{day} was rebuilt, and gives the chain's root: {damage}"
        ));
        self.report.warnings.extend(warnings);
        self.report.rebuilt_days.push(day);
        self.ledger.tallies.remove(&day);
        self.days.built.insert(day);
        self.days.whole.insert(day);
        self.days.touched.insert(day);
        Ok(())
    }

    fn rebuild(&mut self, anchored: &Anchored) -> Result<Vec<String>> {
        let root = &anchored.summary;
        let shelf = &self.ledger.shelf;
        let mut rebuilt = self.rebuild_by(anchored, recipes_of(root, shelf, &self.ledger.nodes));
        if matches!(rebuilt, Err(Error::DayLost { .. }))
            && shelf.decisions.of(root).is_none()
            && let Ok(recipe) = self.recipe_as_if_new(root)
            && let decision = recipe.decision.clone()
            && let Ok(warnings) = self.rebuild_by(anchored, Ok(vec![recipe]))
        {
            self.ledger.shelf.decisions.add(decision)?;
            rebuilt = Ok(warnings);
        }
        match &rebuilt {
            Err(Error::DayLost { cause, .. }) => {
                let cause = cause.clone();
                let evidence = self.evidence(root);
                self.state.lost.insert(root.day, Loss { evidence, cause })
            }
            _ => self.state.lost.remove(&root.day),
        };
        rebuilt
    }

    fn rebuild_by(&self, anchored: &Anchored, recipes: Result<Vec<Recipe>>) -> Result<Vec<String>> {
        let day = anchored.summary.day;
        let shelf = &self.ledger.shelf;
        let decision = shelf.decisions.of(&anchored.summary);
        self.with_builder(day, Some(&anchored.summary), |builder| {
            let rebuild = Rebuild {
                builder,
                due: anchored.summary,
                posted_at: anchored.time,
                has_input: !shelf.paths(day).is_empty()
                    || decision.is_some_and(|it| !it.late.is_empty()),
                silent_decisions: decision.is_none().then(|| shelf.decisions.path()),
                public_folders: [&self.job.out, self.job.extras()],
                entry: self
                    .days
                    .listed
                    .get(&day)
                    .filter(|entry| entry.summary() == anchored.summary),
            };
            rebuild.run(recipes)
        })
    }

    /// A hash that changes with anything that a rebuild of the day rests on.
    fn evidence(&self, day: &Summary) -> Hash32 {
        let folders =
            [&self.job.folder, &self.job.out].map(|folder| DayFolder::new(folder, day.day).path);
        let decision = self.ledger.shelf.decisions.of(day);
        let filed = decision
            .iter()
            .flat_map(|decision| decision.late.keys())
            .chain([&day.day]);
        let places = folders
            .iter()
            .chain(filed.flat_map(|&day| self.inputs_of(day)));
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
            "{} {files:?} {} {:?}",
            env!("CARGO_PKG_VERSION"),
            serde_json::json!(decision),
            build.observer
        ))
    }

    /// Says what is wrong with a day's folder, where `due` is what the chain has for the day.
    pub fn check(&self, folder: &DayFolder, due: Option<&Summary>) -> Result<()> {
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
            .days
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
