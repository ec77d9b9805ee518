//! Lists the retractions that the chain has, and holds the folder to them.

use std::collections::BTreeSet;

use super::{
    across_days::DAYS_TO_PUBLISH,
    auditor::Auditor,
    findings::Findings,
    report::{Finding, Issue},
};
use crate::{
    deployment::Retraction,
    primitives::{Day, Digest, RecordId, Summary},
    verify::CheckName,
};

/// What came of reading the retractions' files.
#[derive(Default)]
pub(super) struct RetractionFiles {
    pub published: BTreeSet<Digest>,
    /// The days that have one which could not be read.
    pub unread: BTreeSet<Day>,
}

/// `seen_before` are those that the folder is known to have had.
pub(super) async fn check_retractions(
    auditor: &Auditor<'_>,
    seen_before: &BTreeSet<Digest>,
    findings: &mut Findings,
) -> RetractionFiles {
    let mut files = RetractionFiles::default();
    for retraction in auditor.retractions() {
        let id = retraction.id;
        let name = id.retraction_file();
        let mut reason = None;
        match auditor.folder.retraction(id).await {
            Ok(Some(file)) if file.describes(retraction) => {
                files.published.insert(retraction.digest);
                reason = file.reason;
            }
            Ok(Some(_)) => findings.add(
                Issue::RetractionOmitted,
                id,
                format_args!("{name} does not say what the chain says"),
            ),
            Ok(None) => {
                let issue = match seen_before.contains(&retraction.digest)
                    || is_overdue(auditor, retraction)
                {
                    true => Issue::RetractionOmitted,
                    false => Issue::RetractionUnpublished,
                };
                findings.add(
                    issue,
                    id,
                    format_args!("the chain has its retraction, and the folder lacks {name}"),
                );
            }
            Err(error) => {
                files.unread.insert(id.day);
                findings.add(Issue::Unchecked, id, error.within(&name));
            }
        }
        let retraction = match reason {
            Some(_) => Retraction {
                reason,
                ..retraction.clone()
            },
            None => auditor.session.with_reason(retraction.clone(), None).await,
        };
        findings.push(Finding {
            links: Vec::from_iter(auditor.session.retraction_link(&retraction)),
            ..Finding::new(
                Issue::Retracted,
                id,
                format_args!("it {}", retraction.describe()),
            )
        });
    }
    files
}

/// Holds a file that says that `id` is retracted to the chain.
pub(super) async fn require_retracted(
    auditor: &Auditor<'_>,
    id: RecordId,
    findings: &mut Findings,
) {
    if auditor.session.options.offline {
        return doubt_offline(auditor, id, findings).await;
    }
    let names_it = |retraction: &Retraction| retraction.id == id;
    if !auditor.asks(CheckName::Retraction) || auditor.retractions().any(names_it) {
        return;
    }
    // It may have landed since the audit began.
    let present = auditor.session.retractions(|_| true).await;
    if findings
        .check(Issue::Unchecked, id, present)
        .is_some_and(|all| !all.iter().any(names_it))
    {
        let detail = format!(
            "{} is in the folder, and the chain has no such retraction",
            id.retraction_file()
        );
        findings.add(Issue::RetractionInvalid, id, detail);
    }
}

/// Without the chain, a retraction's file leaves its record in doubt.
pub(super) async fn doubt_offline(auditor: &Auditor<'_>, id: RecordId, findings: &mut Findings) {
    if auditor.session.runs(CheckName::Retraction) {
        let day_folder = auditor.folder.location.child(&id.day.to_string());
        let stands = auditor
            .session
            .require_no_retraction_file(&day_folder, id)
            .await;
        findings.check(Issue::Unchecked, id, stands);
    }
}

/// The program proves a retraction's digest, and takes the posting key's word for its number.
pub(super) fn check_retracted_ids(
    auditor: &Auditor<'_>,
    day: &Summary,
    digests: &[Digest],
    findings: &mut Findings,
) {
    for retraction in auditor.retractions_on(day.day) {
        let named = day
            .position(retraction.id)
            .map(|position| digests[position as usize]);
        if named != Some(retraction.digest) {
            let detail = format!(
                "a retraction names it, and is of another record, with digest {}",
                retraction.digest
            );
            findings.add(Issue::RetractionInvalid, retraction.id, detail);
        }
    }
}

/// A publisher has a few days to publish one, unless it has published a later root already.
fn is_overdue(auditor: &Auditor<'_>, retraction: &Retraction) -> bool {
    let mut posted = auditor
        .listing
        .days
        .values()
        .filter_map(|listed| listed.day.program_root.as_ref());
    let seconds = auditor.machine.now().saturating_sub(retraction.time);
    seconds > i64::from(DAYS_TO_PUBLISH) * 86_400 || posted.any(|root| root.slot > retraction.slot)
}
