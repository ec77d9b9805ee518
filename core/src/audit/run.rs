//! An audit from its start to its end.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    auditor::Auditor,
    chain_state::ChainState,
    day_result::DayResult,
    downloads::Downloads,
    findings::Findings,
    listing::{Listed, Listing},
    options::AuditOptions,
    report::Audit,
    spot_check::draw_days,
};
use crate::{
    primitives::{Day, Location, Result},
    public::Index,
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
    for name in UNSKIPPABLE {
        ensure!(session.runs(name), Input, "an audit cannot skip `{name}`");
    }
    let machine = &*session.setup.machine;
    let today = machine.today()?;
    let (folder, index_file) = Index::locate(source);
    let index = Index::load(&index_file, session.files).await?;

    let mut across_days = Findings::default();
    let listing = Listing::new(&index, &mut across_days);
    listing.require_deployment(session.deployment)?;
    let mut chain = None;
    if !session.options.offline {
        session.require_cluster().await?;
        chain = ChainState::read(session, &listing, today, &mut across_days).await;
    }
    let auditor = Auditor {
        session,
        options,
        machine,
        today,
        folder,
        downloads: Downloads::new(session.files),
        days_to_spot_check: draw_days(&listing, machine),
        records_done: AtomicUsize::new(0),
        records_in_all: listing.days.values().map(Listed::count).sum(),
        listing,
        chain,
    };
    auditor.find_unlisted(&mut across_days).await?;

    let mut results = auditor.check_days().await?;
    auditor.check_lookups(&results, &mut across_days).await;
    let summaries = auditor.check_history(&results, &mut across_days);
    let mut findings = Vec::new();
    for result in results.values_mut() {
        findings.append(&mut result.findings);
    }
    findings.extend(across_days.into_vec());
    Ok(auditor.conclude(source, &summaries, results, findings))
}

impl Auditor<'_> {
    async fn check_days(&self) -> Result<BTreeMap<Day, DayResult>> {
        let days = &self.listing.days;
        let mut results = BTreeMap::new();
        let mut has_used_cache = false;
        self.report_records(0);
        for (day, listed) in days {
            let line = format!("{day}: day {} of {}", results.len() + 1, days.len());
            self.session.setup.reporter.line(line);
            let result = self.check_day(listed, !has_used_cache).await?;
            has_used_cache |= result.is_cached;
            results.insert(*day, result);
            self.records_done
                .fetch_add(listed.count(), Ordering::Relaxed);
            self.report_records(0);
        }
        Ok(results)
    }
}
