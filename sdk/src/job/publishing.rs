//! The job's part in publishing: which days to visit tonight, and what to make of each day's plan.

use std::collections::BTreeSet;

use observation_roots_core::primitives::{Day, Hash32, Result};

use super::{context::Context, plan::Days, report::JobReport, state::JobState};
use crate::{
    alerts::{Alert, AlertKind, Problem},
    publisher::{
        publish::{NamedKey, Publishing, find_stray, has_deployment, public_days, stray_error},
        store::sample_of,
    },
};

/// Publishing goes in rounds, because what one day says of a URL's seller can release a failure of
/// another.
pub(super) struct Rounds<'a> {
    context: Context<'a>,
    publishing: Publishing<'a>,
    due: BTreeSet<Day>,
    visited: BTreeSet<Day>,
    /// The fingerprint of the policy that every day which is not due has been held to.
    policy: Option<Hash32>,
}

impl<'a> Rounds<'a> {
    pub fn start(
        context: Context<'a>,
        mut publishing: Publishing<'a>,
        days: &Days,
        state: &mut JobState,
    ) -> Result<Self> {
        if !context.is_dry {
            publishing.prepare()?;
        }
        let mut due = days_to_visit(context, &publishing, days)?;
        due.append(&mut state.unsettled);
        Ok(Self {
            context,
            publishing,
            due,
            visited: BTreeSet::new(),
            policy: state.policy.filter(|_| !days.is_thorough),
        })
    }

    /// The days of the next round, if another is needed.
    pub fn next(&mut self, days: &Days) -> Option<BTreeSet<Day>> {
        let present = Some(self.publishing.policy_fingerprint());
        if std::mem::replace(&mut self.policy, present) != present {
            let has_news = |day: &&Day| self.publishing.has_news(**day);
            self.due.extend(days.built.iter().filter(has_news));
        }
        self.visited.extend(&self.due);
        Some(std::mem::take(&mut self.due)).filter(|round| !round.is_empty())
    }

    /// A day that fails is reported, and the others go out.
    pub fn visit(
        &mut self,
        round: &BTreeSet<Day>,
        days: &Days,
        state: &mut JobState,
        report: &mut JobReport,
    ) {
        for &day in round {
            // The day's plan meets the same fault, and reports it.
            self.publishing.learn_from(day).ok();
        }
        for &day in round {
            let failure = self.publish_day(day, report).err();
            if days.broken.contains(&day) {
                // What is wrong with it has been reported. A lost day waits for its files to change.
                if !state.lost.contains_key(&day) {
                    state.unsettled.insert(day);
                }
            } else if failure.is_some() && state.unsettled.insert(day) {
                report.errors.extend(failure);
            }
        }
    }

    /// The later failures that wait to be published.
    pub fn accusations(&mut self) -> Vec<Problem> {
        let accusations = self.publishing.accusations().into_iter();
        Vec::from_iter(accusations.map(|(key, first, message)| Problem {
            key,
            alert: Alert::quoting(AlertKind::Accusation, Some(first.day), Some(first), message),
        }))
    }

    /// Writes what concerns all the days or, in a dry run, says what of that is due.
    pub fn finish(
        mut self,
        days: &Days,
        state: &mut JobState,
        report: &mut JobReport,
    ) -> Result<()> {
        let job = self.context.job;
        let stray = find_stray(&job.out, |day| days.is_known(day))?;
        report.errors.extend(stray.as_deref().map(stray_error));
        if self.context.is_dry {
            return self.note_what_is_due(days, state, report);
        }
        self.write_index(days, state, report)?;
        let written = job.page().map(|page| page.write_into(&job.out));
        report.errors.extend(written.and_then(Result::err));
        Ok(())
    }

    fn publish_day(&mut self, day: Day, report: &mut JobReport) -> Result<()> {
        let Some(plan) = self.publishing.plan(day)? else {
            return Ok(());
        };
        if !self.context.is_dry {
            return self.publishing.apply(plan);
        }
        let is_noted = report.due.iter().any(|due| due.day == Some(day));
        if let Some(work) = self.publishing.describe(&plan).filter(|_| !is_noted) {
            report.note_due(day, work);
        }
        Ok(())
    }

    fn note_what_is_due(
        &mut self,
        days: &Days,
        state: &JobState,
        report: &mut JobReport,
    ) -> Result<()> {
        let job = self.context.job;
        if !days.listed.is_empty() && !has_deployment(job.extras(), &job.trusted) {
            report.note_due(None, "the deployment file is to be published");
        }
        if !days.listed.is_empty() && job.page().is_some_and(|page| !page.is_in(&job.out)) {
            report.note_due(None, "the page is to be published");
        }
        for due in self.publishing.due_retractions()? {
            let id = due.id;
            report.note_due(
                id.day,
                format_args!("the retraction of {id} is to be published"),
            );
        }
        let settled = &self.visited - &state.unsettled;
        if self.publishing.are_lookups_due(&settled)? && report.due.is_empty() {
            report.note_due(None, "the look-up files are to be written");
        }
        report.warnings.append(&mut self.publishing.warnings);
        Ok(())
    }

    fn write_index(
        &mut self,
        days: &Days,
        state: &mut JobState,
        report: &mut JobReport,
    ) -> Result<()> {
        let Self {
            context,
            publishing,
            ..
        } = self;
        let listed = publishing.catalog.days();
        let is_unanchored = |day: &Day| {
            !listed.contains_key(day)
                && !days.on_chain.contains(day)
                && !state.unsettled.contains(day)
        };
        let unanchored = Vec::from_iter(days.built.iter().copied().filter(is_unanchored));
        let configured_keys = context.job.named_keys();
        let mut keys = Vec::new();
        if days.is_thorough || configured_keys.is_empty() {
            keys.extend(
                self.visited
                    .iter()
                    .filter_map(|&day| NamedKey::of(&context.folder(day))),
            );
            keys.dedup();
        }
        keys.extend(configured_keys);
        let policy = publishing.policy_fingerprint();
        let published = publishing.finish(&context.job.trusted, &keys, unanchored)?;
        report.warnings.extend_from_slice(&published.warnings);
        report.published = Some(published);
        report.newest_day = publishing.catalog.days().keys().copied().max();
        state.policy = Some(policy);
        state.index = publishing.catalog.hash;
        Ok(())
    }
}

/// The days that have news, those that have lost their public folder, and a sample of the others.
fn days_to_visit(context: Context, publishing: &Publishing, days: &Days) -> Result<BTreeSet<Day>> {
    let job = context.job;
    let mut due = days.touched.clone();
    due.extend(days.unfinished());
    due.extend(
        days.built
            .iter()
            .filter(|&&day| publishing.has_yet_to_learn(day)),
    );
    if job.is_deep {
        due.extend(days.listed.keys());
    }
    let have_folders = BTreeSet::from_iter(public_days(&job.out)?);
    let always_has_folder = job.publish.digests_dir.is_none() || publishing.catalog.is_split();
    for entry in days.listed.values() {
        if (entry.published > 0 || always_has_folder) && !have_folders.contains(&entry.day) {
            due.insert(entry.day);
        }
    }
    let listed = Vec::from_iter(days.listed.values().map(|entry| entry.summary()));
    let new_records = days.signed.iter().map(|root| u64::from(root.count)).sum();
    due.extend(sample_of(&listed, new_records));
    Ok(due)
}
