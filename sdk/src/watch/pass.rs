//! One pass, from its lock to its alerts. All that it learns and all that it has to tell are saved in
//! one write, so a pass that is killed is either done again or has only its sending left.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use observation_roots_core::{
    Engine,
    audit::Pass,
    ensure,
    primitives::{Day, Error, Location, Result, Status},
    public::INDEX,
    watch::Watcher,
};
use pollster::block_on;

use super::{
    archive::DiskArchive,
    changes::{ChangedDay, judge_changes, may_contradict},
    report::{WatchOptions, WatchReport, Watched},
    state::WatchState,
};
use crate::{
    alerts::{NotifyCommand, WithOutbox},
    io::{create_private_folder, durable, sorted_names},
};

pub(crate) fn run_pass(
    verifier: &Engine,
    source: &Location,
    folder: &Path,
    options: &WatchOptions,
    show: impl FnOnce(&WatchReport),
) -> Result<Watched> {
    create_private_folder(folder)?;
    let is_publishers = |name: &str| (name == INDEX || name.parse::<Day>().is_ok()).then_some(());
    ensure!(
        sorted_names(folder, is_publishers)?.is_empty(),
        Input,
        "{} is a publisher's folder, and a watch needs one of its own for its state",
        folder.display()
    );
    let _lock = durable::lock(folder)?;
    let mut state = WatchState::load(folder, verifier.deployment())?;
    let look_at = |max_age| {
        let archive = DiskArchive::open(folder)?;
        let watcher = Watcher {
            memory: &state.memory,
            archive: &archive,
            control: state.control,
            retractions: &state.retractions,
            sellers: &options.sellers,
            payers: &options.payers,
            max_age,
        };
        let look = block_on(verifier.look(source, &options.audit, watcher))?;
        Ok::<_, Error>((look, archive))
    };
    let (mut look, mut archive) = look_at(None)?;
    let would_accuse =
        |pass: &Pass| state.has_new_fault(&pass.findings) || may_contradict(&archive, pass);
    if source.url().is_some() && look.folder.as_ref().is_ok_and(would_accuse) {
        // A cache may have served what is older than the last pass saw, which is not the publisher's word.
        let seconds = state
            .checked_at
            .map_or(u64::MAX, |time| look.time.abs_diff(time));
        (look, archive) = look_at(Some(Duration::from_secs(seconds)))?;
    }

    state.started_at.get_or_insert(look.time);
    let mut report = WatchReport::new(look.time);
    match look.chain {
        Some(Ok(chain)) => state.learn_from_chain(chain),
        Some(Err(error)) => report.errors.push(error),
        None => {}
    }
    let mut changed = Vec::new();
    match look
        .folder
        .and_then(|pass| Ok((judge_changes(&archive, &pass)?, pass)))
    {
        Ok((days, pass)) => {
            changed = days;
            state.learn_from_folder(pass, &changed, &mut report);
            report.is_silent =
                state.learn_silence(report.newest_day, look.time, options.max_silence.as_secs());
        }
        Err(error) => report.errors.push(error),
    }
    report.conclude();
    state.learn_reach(&report, look.time);

    // The alerts go out even when the disk is full, and are then found again by the next pass.
    let saved = state.save(folder).and_then(|()| {
        changed.iter().try_for_each(|day| day.accept(&archive))?;
        archive.clear_incoming()
    });
    report.alerts.clone_from(&state.outbox.unsent);
    show(&report);
    let command = options.notify.clone().map(|line| NotifyCommand {
        line,
        folder: PathBuf::from("."),
        hidden_variables: Vec::new(),
    });
    let warning = state.save_and_send(folder, command.as_ref())?;
    if warning.is_some() {
        report.status = report.status.max(Status::Error);
    }
    saved.map(|()| Watched { report, warning })
}

impl WatchState {
    fn learn_from_folder(&mut self, pass: Pass, changed: &[ChangedDay], report: &mut WatchReport) {
        self.learn_faults(&pass.findings);
        self.learn_contradictions(changed);
        self.learn_records(&pass.records);
        self.memory = pass.memory;
        report.status = pass.status;
        report.findings = pass.findings;
        report.newest_day = pass.newest_day;
        report.days = pass.days;
        report.days_checked = pass.days_checked;
        report.days_reread = pass.days_reread;
    }
}
