//! A whole audit, in the order of its checks. `watch_pass` is its twin for a watch.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;

use super::{
    across_days::check_history,
    auditor::Auditor,
    basis::Basis,
    cache::check_day_with_cache,
    chain_state::AlreadyRead,
    conclusion::conclude,
    day_result::DayResult,
    findings::Findings,
    index::{Listed, Listing},
    lookups::check_lookups,
    options::AuditOptions,
    report::{Audit, Finding},
    retractions::{check_retractions, doubt_offline},
    unlisted::find_unlisted,
};
use crate::{
    primitives::{Day, Location, Result},
    public::{Folder, days_at_a_time},
    verify::{CheckName, Session},
};

/// The checks that an audit runs on every record at once, and so cannot leave out.
const UNSKIPPABLE: [CheckName; 5] = [
    CheckName::Schema,
    CheckName::Signature,
    CheckName::Verdict,
    CheckName::Merkle,
    CheckName::Seller,
];

pub(crate) async fn run_audit(
    session: &Session<'_>,
    source: &Location,
    options: &AuditOptions,
) -> Result<Audit> {
    let folder = open_folder(session, source, options)?;
    let index = folder.public_index().await?;
    let mut across_days = Findings::default();
    let listing = Listing::new(index, &mut across_days);
    let known = AlreadyRead::default();
    let auditor =
        Auditor::start(session, options, &folder, listing, &known, &mut across_days).await?;
    find_unlisted(&auditor, &mut across_days).await?;

    if session.options.offline && auditor.folder.location.path().is_none() {
        for &id in &index.retracted {
            doubt_offline(&auditor, id, &mut across_days).await;
        }
    }
    let mut results = check_days(&auditor).await?;
    check_lookups(&auditor, &results, &mut across_days).await;
    check_retractions(&auditor, &BTreeSet::new(), &mut across_days).await;
    let summaries = check_history(&auditor, &results, &mut across_days);
    let findings = gather(&mut results, across_days);
    Ok(conclude(&auditor, source, &summaries, results, findings).await)
}

pub(super) fn open_folder<'a>(
    session: &Session<'a>,
    source: &Location,
    options: &AuditOptions,
) -> Result<Folder<'a>> {
    for name in UNSKIPPABLE {
        ensure!(session.runs(name), Input, "an audit cannot skip `{name}`");
    }
    let mut folder = Folder::new(source, session.files);
    folder.digests_apart.clone_from(&options.digests);
    Ok(folder)
}

/// Takes the findings out of the days' results, and adds the others.
pub(super) fn gather(
    results: &mut BTreeMap<Day, DayResult>,
    across_days: Findings,
) -> Vec<Finding> {
    let of_days = results
        .values_mut()
        .flat_map(|result| std::mem::take(&mut result.findings));
    of_days.chain(across_days.into_vec()).collect()
}

async fn check_days(auditor: &Auditor<'_>) -> Result<BTreeMap<Day, DayResult>> {
    let days = Vec::from_iter(auditor.listing.days.values());
    let mut results = BTreeMap::new();
    let mut has_used_cache = false;
    let basis = Basis::of(auditor.session, auditor.options).await;
    // The first day goes alone, and learns for the others what the nodes can do.
    let (first, later) = days.split_at(days.len().min(1));
    let records = |listed: &&Listed| listed.day.in_root;
    for group in [first, later]
        .into_iter()
        .flat_map(|days| days_at_a_time(days, records))
    {
        let day = group[0].day.day;
        let line = format!("{day}: day {} of {}", results.len() + 1, days.len());
        auditor.session.setup.reporter.line(line);
        auditor.report_records(day, 0);
        let checks = group
            .iter()
            .map(|listed| check_day_with_cache(auditor, listed, basis, !has_used_cache));
        for (listed, result) in group.iter().zip(join_all(checks).await) {
            let result = result?;
            has_used_cache |= result.is_cached;
            auditor.report_records(listed.day.day, result.sound.len());
            results.insert(listed.day.day, result);
        }
    }
    Ok(results)
}
