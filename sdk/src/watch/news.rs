//! Compares what a pass has found with what the watch knew, and makes alerts of the difference.

use std::{collections::BTreeSet, fmt::Display};

use observation_roots_core::{
    audit::{DayState, Finding, Severity},
    chain::Control,
    primitives::{Count, Day, Error, Hash32, Status, written_time},
    verify::Claim,
    watch::ChainLook,
};

use super::{changes::ChangedDay, report::WatchReport, state::WatchState};
use crate::alerts::{Alert, AlertKind, Problem};

const SECONDS_OF_PATIENCE: i64 = 86_400;
/// Of more new records than this in one pass, the older are only counted.
const MAX_RECORD_ALERTS: usize = 10_000;

impl WatchState {
    pub fn learn_from_chain(&mut self, chain: ChainLook) {
        if let Some((_, before)) = self.control.replace((chain.slot, chain.control)) {
            for alert in changes_of_control(before, chain.control) {
                self.outbox.add(alert);
            }
        }
        for retraction in &chain.retractions {
            self.retractions.insert(retraction.digest);
            self.outbox.add(Alert::of_retraction(retraction));
        }
    }

    pub fn has_new_fault(&self, findings: &[Finding]) -> bool {
        let is_new = |finding: &Finding| {
            finding.severity == Severity::Fault && !self.faults.contains_key(&fault(finding).key)
        };
        findings.iter().any(is_new)
    }

    /// A fault is told of once for as long as it stands. One on a day that could not be checked has
    /// not been seen to be gone.
    pub fn learn_faults(&mut self, findings: &[Finding]) {
        let of_severity = |severity| {
            findings
                .iter()
                .filter(move |finding| finding.severity == severity)
        };
        let in_doubt =
            BTreeSet::from_iter(of_severity(Severity::Unknown).map(|finding| finding.day));
        let problems = Vec::from_iter(of_severity(Severity::Fault).map(fault));
        let present = BTreeSet::from_iter(problems.iter().map(|problem| problem.key));
        let is_gone = |key: &Hash32, day: &mut Option<Day>| {
            !present.contains(key) && !in_doubt.contains(day) && !in_doubt.contains(&None)
        };
        let gone = BTreeSet::from_iter(self.faults.extract_if(.., is_gone).map(|(key, _)| key));
        self.outbox.retain_problems(|key| !gone.contains(key));
        self.faults.extend(
            problems
                .iter()
                .map(|problem| (problem.key, problem.alert.day)),
        );
        self.outbox.add_problems(problems);
    }

    /// A contradiction stands for as long as its day has a fault. Without one, the new version is
    /// accepted, and so differs only once.
    pub fn learn_contradictions(&mut self, changed: &[ChangedDay]) {
        let faulty = BTreeSet::from_iter(self.faults.values().flatten());
        self.evidence.retain(|day, _| faulty.contains(day));
        for day in changed {
            let Some(name) = day.evidence.as_ref().and_then(|folder| folder.file_name()) else {
                continue;
            };
            let name = name.display().to_string();
            let is_told =
                day.has_fault && self.evidence.insert(day.day, name.clone()) == Some(name);
            if let Some(alert) = day.alert().filter(|_| !is_told) {
                self.outbox.add(alert);
            }
        }
    }

    pub fn learn_records(&mut self, records: &[(Claim, DayState)]) {
        let (older, newest) = records.split_at(records.len().saturating_sub(MAX_RECORD_ALERTS));
        if let Some(((first, _), (last, _))) = older.first().zip(older.last()) {
            let count = Count(older.len(), "more new record");
            let message = format!(
                "the watched sellers and payers have {count}, from {} to {}",
                first.id, last.id
            );
            self.outbox
                .add(Alert::new(AlertKind::Record, None, message));
        }
        for (claim, state) in newest {
            self.outbox.add(new_record(
                claim,
                *state,
                self.retractions.contains(&claim.digest),
            ));
        }
    }

    /// Says whether the publisher is silent.
    pub fn learn_silence(&mut self, newest_day: Option<Day>, now: i64, max_seconds: u64) -> bool {
        let since = newest_day.map(Day::end).or(self.started_at).unwrap_or(now);
        let is_silent = now.saturating_sub(since).max(0) as u64 > max_seconds;
        let message = || match newest_day {
            Some(day) => format!(
                "the publisher is silent: its newest day is {day}, which ended {} ago",
                Count((now - since) / 3_600, "hour")
            ),
            None => format!(
                "the publisher has had no anchored day since the watch began, at {}",
                written_time(since)
            ),
        };
        self.set_standing(AlertKind::Silence, is_silent.then(message));
        is_silent
    }

    /// A watch that cannot see says so after a day, so that its own silence is never taken for health.
    pub fn learn_reach(&mut self, report: &WatchReport, now: i64) {
        let doubt = report
            .findings
            .iter()
            .find(|finding| finding.severity == Severity::Unknown);
        let failure = report.errors.first().map(Error::to_string);
        if failure.is_none() {
            self.reached_at = Some(now);
            if doubt.is_none() && report.status != Status::Unknown {
                self.checked_at = Some(now);
            }
        }
        let started_at = self.started_at;
        let overdue = |last: Option<i64>| {
            last.or(started_at)
                .filter(|&since| now - since >= SECONDS_OF_PATIENCE)
                .map(written_time)
        };
        let unreachable = overdue(self.reached_at)
            .zip(failure.as_ref())
            .map(|(since, cause)| format!("the watch has not reached both the publisher and the chain since {since}: {cause}"));
        self.set_standing(AlertKind::Unreachable, unreachable);
        if failure.is_none() {
            let unchecked = overdue(self.checked_at).zip(doubt).map(|(since, doubt)| {
                format!(
                    "the watch has not been able to check everything since {since}: {}: {}",
                    doubt.subject(),
                    doubt.detail
                )
            });
            self.set_standing(AlertKind::Unchecked, unchecked);
        }
    }

    /// Tells of the one problem of this kind, unless it stands already. With `None` it is over.
    fn set_standing(&mut self, kind: AlertKind, message: Option<String>) {
        let key = Hash32::sha256(kind.to_string());
        match message {
            Some(message) => {
                let alert = Alert::quoting(kind, None, None, message);
                self.outbox.add_problems(vec![Problem { key, alert }]);
            }
            None => self.outbox.retain_problems(|other| *other != key),
        }
    }
}

fn changes_of_control(before: Control, now: Control) -> impl Iterator<Item = Alert> {
    fn change<T: Display + PartialEq>(
        kind: AlertKind,
        what: &str,
        before: Option<T>,
        now: Option<T>,
    ) -> Option<Alert> {
        let name = |value: &Option<T>| value.as_ref().map_or("none".to_owned(), T::to_string);
        let message = format!(
            "{what} has changed from {} to {}",
            name(&before),
            name(&now)
        );
        (before != now).then(|| Alert::new(kind, None, message))
    }
    [
        change(
            AlertKind::PostingKeyChanged,
            "the posting key",
            before.posting_key,
            now.posting_key,
        ),
        change(
            AlertKind::OwnerChanged,
            "the log's owner",
            before.owner,
            now.owner,
        ),
        change(
            AlertKind::OwnerChanged,
            "the program's upgrade authority",
            before.upgrade_authority,
            now.upgrade_authority,
        ),
        change(
            AlertKind::ProgramChanged,
            "the hash of the program's bytes",
            before.program,
            now.program,
        ),
    ]
    .into_iter()
    .flatten()
}

fn fault(finding: &Finding) -> Problem {
    let message = format!(
        "{} {}: {}",
        finding.subject(),
        finding.issue,
        finding.detail
    );
    Problem {
        key: Hash32::sha256(&message),
        alert: Alert::quoting(AlertKind::Fault, finding.day, finding.record, message),
    }
}

fn new_record(claim: &Claim, state: DayState, is_retracted: bool) -> Alert {
    let id = claim.id;
    let mut message = id.to_string();
    if let (Some(verdict), Some(url), Some(payment)) =
        (claim.verdict, &claim.resource_url, &claim.payment)
    {
        message += &format!(
            " claims {verdict} for {url:.500}, paid by {:.100}",
            payment.payer
        );
    }
    if is_retracted {
        message += "; it has been retracted";
    }
    if !matches!(state, DayState::Sound | DayState::MemoOnly) {
        message += &format!("; its day's state is `{state}`, so verify it before you rely on it");
    }
    Alert::quoting(AlertKind::Record, Some(id.day), Some(id), message)
}
