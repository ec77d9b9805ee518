//! Publishes the days that have news, and checks a few of the others.

use std::collections::BTreeSet;

use observation_roots_core::primitives::{Day, Result};

use super::job_run::JobRun;
use crate::alerts::{Alert, AlertKind, Problem};
use crate::publisher::{
    publish::{
        Catalog, NamedKey, PublishOptions, Publishing, Site, find_stray, has_deployment,
        public_days, stray_error,
    },
    store::sample_of,
};

impl JobRun<'_> {
    /// A day that fails is reported, and the others go out.
    pub fn publish(&mut self, catalog: Catalog) -> Result<()> {
        let job = self.job;
        let options = PublishOptions {
            reporter: self.connection.reporter.clone(),
            ..job.publish.clone()
        };
        let to_rebuild = self.report.due.iter().filter_map(|due| due.day);
        let coming_days =
            Vec::from_iter(to_rebuild.chain(self.report.unbuilt_days.iter().copied()));
        let site = Site {
            folder: &job.folder,
            out: &job.out,
            deployment: self.connection.deployment(),
            options: &options,
            checks_sources: false,
            coming_days: &coming_days,
            first_new_day: self.first_new_day,
            has_unsent_alert: self
                .state
                .outbox
                .unsent
                .iter()
                .any(|alert| alert.kind == AlertKind::Accusation),
        };
        let mut publishing = Publishing::start(site, catalog, &self.keys.wallets(), self.is_dry)?;
        self.report.errors.extend(publishing.take_mistake());
        if !self.is_dry {
            publishing.prepare()?;
        }
        let visited = self.visit_days(&mut publishing)?;
        self.accusations
            .extend(
                publishing
                    .accusations()
                    .into_iter()
                    .map(|(key, first, message)| Problem {
                        key,
                        alert: Alert::quoting(
                            AlertKind::Accusation,
                            Some(first.day),
                            Some(first),
                            message,
                        ),
                    }),
            );

        let stray = find_stray(&job.out, |day| self.days.is_known(day))?;
        self.report.errors.extend(stray.as_deref().map(stray_error));
        if !self.is_dry {
            self.write_index(&mut publishing, &visited)?;
            let written = job.page().map(|(page, path)| page.write(&path));
            self.report.errors.extend(written.and_then(Result::err));
            return Ok(());
        }
        if !self.days.listed.is_empty() && !has_deployment(job.extras(), &job.trusted) {
            self.note_due(None, "the deployment file is to be published");
        }
        if !self.days.listed.is_empty() && job.page().is_some_and(|(page, path)| !page.is_at(&path))
        {
            self.note_due(None, "the page is to be published");
        }
        for due in publishing.due_retractions()? {
            self.note_due(
                due.id.day,
                format_args!("the retraction of {} is to be published", due.id),
            );
        }
        if publishing.are_lookups_due(&(&visited - &self.state.unsettled))?
            && self.report.due.is_empty()
        {
            self.note_due(None, "the look-up files are to be written");
        }
        self.report.warnings.append(&mut publishing.warnings);
        Ok(())
    }

    /// Returns the days that it has visited.
    fn visit_days(&mut self, publishing: &mut Publishing) -> Result<BTreeSet<Day>> {
        let mut visited = BTreeSet::new();
        let mut days = self.days_to_visit(publishing)?;
        let mut policy = self.state.policy.filter(|_| !self.is_thorough);
        self.state.unsettled.clear();
        // What one day says of a URL's seller can release a failure of another.
        loop {
            let present = Some(publishing.policy_fingerprint());
            if policy != present {
                policy = present;
                days.extend(
                    self.days
                        .built
                        .iter()
                        .filter(|&&day| publishing.has_news(day)),
                );
            }
            if days.is_empty() {
                return Ok(visited);
            }
            self.visit(&days, publishing);
            visited.append(&mut days);
        }
    }

    fn write_index(&mut self, publishing: &mut Publishing, visited: &BTreeSet<Day>) -> Result<()> {
        let listed = publishing.catalog.days();
        let is_unanchored = |day: &Day| {
            !listed.contains_key(day)
                && !self.days.on_chain.contains(day)
                && !self.state.unsettled.contains(day)
        };
        let unanchored = Vec::from_iter(self.days.built.iter().copied().filter(is_unanchored));
        let configured_keys = self.job.named_keys();
        let mut keys = Vec::new();
        if self.is_thorough || configured_keys.is_empty() {
            keys.extend(
                visited
                    .iter()
                    .filter_map(|&day| NamedKey::of(&self.folder(day))),
            );
            keys.dedup();
        }
        keys.extend(configured_keys);
        let policy = publishing.policy_fingerprint();
        let published = publishing.finish(&self.job.trusted, &keys, unanchored)?;
        self.report.warnings.extend_from_slice(&published.warnings);
        self.report.published = Some(published);
        self.report.newest_day = publishing.catalog.days().keys().copied().max();
        self.state.policy = Some(policy);
        self.state.index = publishing.catalog.hash;
        Ok(())
    }

    fn days_to_visit(&self, publishing: &Publishing) -> Result<BTreeSet<Day>> {
        let catalog = &publishing.catalog;
        let mut days = &self.days.touched | &self.state.unsettled;
        days.extend(
            self.days.built.iter().filter(|&&day| {
                !self.days.is_listed_in_full(day) || publishing.has_yet_to_learn(day)
            }),
        );
        if self.job.is_deep {
            days.extend(self.days.listed.keys());
        }
        let have_folders = BTreeSet::from_iter(public_days(&self.job.out)?);
        let has_digests_there = self.job.publish.digests_dir.is_none();
        let needs_folder = |published| published > 0 || has_digests_there || catalog.is_split();
        let without_folder =
            self.days.listed.values().filter(|entry| {
                needs_folder(entry.published) && !have_folders.contains(&entry.day)
            });
        days.extend(without_folder.map(|entry| entry.day));
        let listed = Vec::from_iter(self.days.listed.values().map(|entry| entry.summary()));
        days.extend(sample_of(&listed, self.new_records));
        Ok(days)
    }

    fn visit(&mut self, days: &BTreeSet<Day>, publishing: &mut Publishing) {
        // Without a node the days are not held to the chain, and those that are sound still go out.
        if self.has_node
            && let Err(error) = self.repair(days)
        {
            self.has_node = false;
            self.report.errors.push(error);
        }
        for &day in days {
            if self.has_node && !self.is_dry && self.lacks_its_memo(day) {
                let anchored = self.anchor(day);
                self.report.errors.extend(anchored.err());
            }
            // The day's plan meets the same fault, and reports it.
            publishing.learn_from(day).ok();
        }
        for &day in days {
            let failure = self.publish_day(day, publishing).err();
            if self.days.broken.contains(&day) {
                // What is wrong with it has been reported. A lost day waits for its files to change.
                self.state
                    .unsettled
                    .extend((!self.state.lost.contains_key(&day)).then_some(day));
            } else if failure.is_some() && self.state.unsettled.insert(day) {
                self.report.errors.extend(failure);
            }
        }
    }

    /// A day that was rebuilt with none of its records left has to ask the chain for its memo's time.
    fn lacks_its_memo(&self, day: Day) -> bool {
        let is_unmarked = || {
            self.folder(day)
                .settled_memo()
                .is_ok_and(|memo| memo.is_none())
        };
        self.days.whole.contains(&day) && self.days.is_listed_in_full(day) && is_unmarked()
    }

    fn publish_day(&mut self, day: Day, publishing: &mut Publishing) -> Result<()> {
        let Some(plan) = publishing.plan(day)? else {
            return Ok(());
        };
        if !self.is_dry {
            return publishing.apply(plan);
        }
        let is_noted = self.report.due.iter().any(|due| due.day == Some(day));
        if let Some(work) = publishing.describe(&plan).filter(|_| !is_noted) {
            self.note_due(day, work);
        }
        Ok(())
    }
}
