//! Sums an audit up: each day's state, the whole's status, and what that does not cover.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    auditor::Auditor,
    day_result::DayResult,
    program::describe_program,
    report::{Audit, AuditTotals, AuditedDay, DayState, Finding, Issue, Severity},
};
use crate::{
    primitives::{Count, Day, Location, Status, Summary},
    verify::{CheckName, Link},
};

pub(super) fn sort_gravest_first(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| (Reverse(finding.severity), finding.day));
}

/// The gravest thing that was found about each day.
pub(super) struct DayStates {
    found: BTreeMap<Option<Day>, DayState>,
    otherwise: DayState,
}

impl DayStates {
    /// The findings must come gravest first.
    pub fn new(findings: &[Finding], is_cut_off: bool) -> Self {
        let mut found = BTreeMap::new();
        for finding in findings {
            let state = match (finding.severity, finding.issue) {
                (Severity::Fault, _) => DayState::Fault,
                (Severity::Unknown, _) => DayState::Unknown,
                (Severity::Pending, _) | (_, Issue::NotYetPublished) => DayState::Pending,
                (_, Issue::MemoWithoutAccount) => DayState::MemoOnly,
                _ => continue,
            };
            found.entry(finding.day).or_insert(state);
        }
        let otherwise = if is_cut_off {
            DayState::Unknown
        } else {
            DayState::Sound
        };
        Self { found, otherwise }
    }

    pub fn of(&self, day: Day) -> DayState {
        self.found
            .get(&Some(day))
            .copied()
            .unwrap_or(self.otherwise)
    }
}

pub(super) async fn conclude(
    auditor: &Auditor<'_>,
    source: &Location,
    summaries: &[Summary],
    mut checked: BTreeMap<Day, DayResult>,
    mut findings: Vec<Finding>,
) -> Audit {
    sort_gravest_first(&mut findings);
    let states = DayStates::new(&findings, auditor.is_cut_off());
    let newest_day = newest_anchored_day(auditor, &findings);
    let mut findings = one_for_each_cause(findings);
    findings
        .iter_mut()
        .for_each(|finding| add_links(auditor, finding));
    let totals = totals_of(auditor, summaries, &checked);
    let (program, mut caveats) = describe_program(auditor).await;
    caveats.extend(totals.only_confirmed().map(|confirmed| {
        format!(
            "Only {confirmed} of {} were confirmed.",
            Count(totals.published, "payment")
        )
    }));
    caveats.extend(caveats_of(auditor, newest_day));
    let day = |summary: &Summary| {
        let checked = checked.remove(&summary.day).unwrap_or_default();
        AuditedDay {
            summary: *summary,
            state: states.of(summary.day),
            published: auditor
                .listing
                .days
                .get(&summary.day)
                .map_or(0, |listed| listed.day.published),
            verdicts: checked.verdicts,
            retracted: checked.retracted,
            simulated: checked.simulated,
            cached: checked.is_cached,
            links: links_of(auditor, summary.day),
        }
    };
    Audit {
        status: status_of(auditor, &findings),
        source: source.to_string(),
        deployment: auditor.session.deployment.name.clone(),
        program,
        caveats,
        newest_day,
        newest_day_age_days: newest_day.map(|day| day.age_in_days(auditor.machine.now())),
        totals,
        days: summaries.iter().map(day).collect(),
        findings,
    }
}

/// An outage leaves many days unchecked, and is one thing to mend.
fn one_for_each_cause(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged = Vec::<Finding>::new();
    let mut places = BTreeMap::new();
    for finding in findings {
        if !finding.can_merge() {
            merged.push(finding);
            continue;
        }
        let key = (finding.issue, finding.detail.clone());
        let place = *places.entry(key).or_insert(merged.len());
        if !merged
            .get_mut(place)
            .is_some_and(|first| first.absorbs(&finding))
        {
            merged.push(finding);
        }
    }
    merged
}

fn totals_of(
    auditor: &Auditor<'_>,
    summaries: &[Summary],
    checked: &BTreeMap<Day, DayResult>,
) -> AuditTotals {
    let listed = || auditor.listing.days.values().map(|listed| listed.day);
    let confirmed = checked.values().filter_map(|day| day.payments_confirmed);
    let wants_payments = auditor.options.payments && auditor.session.deployment.kind.is_signed();
    AuditTotals {
        records: summaries.iter().map(|day| u64::from(day.count)).sum(),
        published: listed().map(|day| u64::from(day.published)).sum(),
        withheld: listed().map(|day| u64::from(day.withheld())).sum(),
        checked: checked.values().map(|day| day.sound.len() as u64).sum(),
        payments_confirmed: wants_payments.then(|| confirmed.map(u64::from).sum()),
    }
}

pub(super) fn status_of(auditor: &Auditor<'_>, findings: &[Finding]) -> Status {
    match findings.iter().map(|finding| finding.severity).max() {
        Some(Severity::Fault) => Status::Invalid,
        Some(Severity::Unknown) => Status::Unknown,
        Some(Severity::Pending) => Status::Pending,
        _ if auditor.asks(CheckName::Program) || auditor.asks(CheckName::Memo) => Status::Verified,
        _ => Status::Consistent,
    }
}

/// A day that is only listed does not count, or a publisher that has stopped could seem alive.
pub(super) fn newest_anchored_day(auditor: &Auditor<'_>, findings: &[Finding]) -> Option<Day> {
    let is_waiting = |day: Day| {
        findings
            .iter()
            .any(|finding| finding.issue == Issue::NotAnchored && finding.day == Some(day))
    };
    auditor
        .listing
        .days
        .range(..auditor.today)
        .map(|(day, _)| *day)
        .rfind(|&day| !is_waiting(day))
}

pub(super) fn add_links(auditor: &Auditor<'_>, finding: &mut Finding) {
    if let Some(day) = finding.day.filter(|_| finding.issue != Issue::EmptyDay) {
        finding.links.extend(links_of(auditor, day));
    }
}

fn links_of(auditor: &Auditor<'_>, day: Day) -> Vec<Link> {
    let memo = auditor
        .listing
        .days
        .get(&day)
        .and_then(|listed| listed.day.anchor.tx.as_deref());
    auditor.session.day_links(day, memo)
}

/// Names the fields of the index that neither a record nor a chain was held to.
fn unchecked_fields(auditor: &Auditor<'_>) -> String {
    let days = || auditor.listing.days.values();
    let checks_tempo =
        auditor.asks(CheckName::Tempo) && auditor.session.deployment.tempo_sender.is_some();
    let names_service = days()
        .flat_map(|listed| listed.records.values())
        .any(|record| {
            record
                .seller
                .as_ref()
                .is_some_and(|seller| seller.contains('#'))
        });
    let may_name_service = auditor.session.deployment.kind.is_signed()
        && days().any(|listed| listed.day.listing.is_some());
    let fields = [
        ("policy", true),
        ("notifiedSellers", true),
        ("a seller's #service", names_service || may_name_service),
        (
            "setAside",
            days().any(|listed| listed.day.set_aside.is_some()),
        ),
        (
            "anchoredAt",
            days().any(|listed| listed.day.packed.is_some()),
        ),
        ("anchor.tx", !auditor.asks(CheckName::Memo)),
        (
            "programRoot's tx and slot",
            !auditor.asks(CheckName::Program),
        ),
        (
            "tempoAnchor",
            !checks_tempo && days().any(|listed| listed.day.tempo_anchor.is_some()),
        ),
    ];
    let unchecked: Vec<_> = fields
        .iter()
        .filter(|(_, applies)| *applies)
        .map(|(name, _)| *name)
        .collect();
    format!(
        "These fields of the index are unchecked: {}.",
        unchecked.join(", ")
    )
}

fn describe_end(auditor: &Auditor<'_>, newest_day: Option<Day>) -> String {
    let Some(day) = newest_day else {
        return "The folder has no anchored day.".to_owned();
    };
    let age = match day.age_in_days(auditor.machine.now()) {
        0 => "less than a day".to_owned(),
        days => Count(days, "day").to_string(),
    };
    format!("The newest day is {day}, which ended {age} ago.")
}

pub(super) fn caveats_of(auditor: &Auditor<'_>, newest_day: Option<Day>) -> Vec<String> {
    let end = describe_end(auditor, newest_day);
    let has_read_retractions = auditor
        .chain
        .as_ref()
        .is_some_and(|chain| chain.retractions.is_some());
    let unchecked_fields = unchecked_fields(auditor);
    let options = auditor.session.options;
    let is_signed = auditor.session.deployment.kind.is_signed();
    let standing = [
        (
            options.offline,
            "No chain was asked, so nothing shows that these roots are the anchored ones.",
        ),
        (!has_read_retractions, "No retraction was looked for."),
        (
            is_signed && !auditor.asks(CheckName::Payment),
            "Payments were not looked up on their chains.",
        ),
        (
            auditor.folder.location.path().is_none(),
            "Files that the index does not list cannot be seen over HTTP.",
        ),
        (
            options.did.is_some() || !options.signers.is_empty(),
            "The keys that you named were trusted instead of the deployment's observers.",
        ),
        (true, &unchecked_fields),
        (true, "No root shows a record that was never made."),
        (true, &end),
    ];
    let skipped = options
        .skip
        .iter()
        .map(|name| format!("The {name} check was skipped on request."));
    skipped
        .chain(
            standing
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, text)| text.to_owned()),
        )
        .collect()
}
