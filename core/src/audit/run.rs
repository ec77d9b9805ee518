//! An audit from its start to its end.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    auditor::Auditor,
    chain_state::{AlreadyRead, ChainState},
    day_result::DayResult,
    findings::Findings,
    listing::{Listed, Listing},
    options::AuditOptions,
    report::{Audit, Finding},
};
use crate::{
    primitives::{Day, Location, Result},
    public::Folder,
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

    if session.options.offline && auditor.folder.location.path().is_none() {
        for &id in &index.retracted {
            auditor.doubt_offline(id, &mut across_days).await;
        }
    }
    let mut results = auditor.check_days().await?;
    auditor.check_lookups(&results, &mut across_days).await;
    auditor
        .check_retractions(&BTreeSet::new(), &mut across_days)
        .await;
    let summaries = auditor.check_history(&results, &mut across_days);
    let findings = gather(&mut results, across_days);
    Ok(auditor.conclude(source, &summaries, results, findings))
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

impl<'a> Auditor<'a> {
    /// Reads the chain, and looks for files that the index does not list.
    pub(super) async fn start(
        session: &'a Session<'a>,
        options: &'a AuditOptions,
        folder: &'a Folder<'a>,
        listing: Listing<'a>,
        known: &AlreadyRead,
        across_days: &mut Findings,
    ) -> Result<Self> {
        let machine = &*session.setup.machine;
        let today = machine.today()?;
        listing.require_deployment(session.deployment)?;
        let mut chain = None;
        if !session.options.offline {
            session.require_cluster().await?;
            chain = ChainState::read(session, &listing, today, known, across_days).await;
        }
        let auditor = Self {
            session,
            options,
            machine,
            today,
            folder,

            records_done: AtomicUsize::new(0),
            records_in_all: listing.days.values().map(Listed::count).sum(),
            wants_record: None,
            listing,
            chain,
        };
        auditor.find_unlisted(across_days).await?;
        Ok(auditor)
    }

    async fn check_days(&self) -> Result<BTreeMap<Day, DayResult>> {
        let days = &self.listing.days;
        let mut results = BTreeMap::new();
        let mut has_used_cache = false;
        self.report_records(0);
        for (day, listed) in days {
            let line = format!("{day}: day {} of {}", results.len() + 1, days.len());
            self.session.setup.reporter.line(line);
            let result = self.check_day_with_cache(listed, !has_used_cache).await?;
            has_used_cache |= result.is_cached;
            results.insert(*day, result);
            self.records_done
                .fetch_add(listed.count(), Ordering::Relaxed);
            self.report_records(0);
        }
        Ok(results)
    }
}
