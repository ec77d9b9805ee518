//! Sums an audit up: each day's state, the whole's status, and what it does not cover.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    auditor::Auditor,
    day_result::DayResult,
    report::{Audit, AuditedDay, DayState, Finding, Issue, Severity},
    spot_check::MAX_SPOT_CHECKS,
};
use crate::{
    primitives::{Day, Location, Status, Summary},
    verify::{CheckName, Link},
};

impl Auditor<'_> {
    pub(super) fn conclude(
        &self,
        source: &Location,
        summaries: &[Summary],
        mut checked: BTreeMap<Day, DayResult>,
        mut findings: Vec<Finding>,
    ) -> Audit {
        findings.sort_by_key(|finding| (Reverse(finding.severity), finding.day));
        let mut states = BTreeMap::new();
        for finding in &mut findings {
            let state = match (finding.severity, finding.issue) {
                (Severity::Fault, _) => Some(DayState::Fault),
                (Severity::Unknown, _) => Some(DayState::Unknown),
                (Severity::Pending, _) | (_, Issue::NotYetPublished) => Some(DayState::Pending),
                (_, Issue::MemoWithoutAccount) => Some(DayState::MemoOnly),
                _ => None,
            };
            if let Some(state) = state {
                states.entry(finding.day).or_insert(state);
            }
            if let Some(day) = finding.day.filter(|_| finding.issue != Issue::EmptyDay) {
                finding.links.extend(self.links(day));
            }
        }
        let was_cut_off = self.chain.is_none() && !self.session.options.offline;
        let otherwise = if was_cut_off {
            DayState::Unknown
        } else {
            DayState::Sound
        };
        let caveats = self.caveats(checked.values().any(|day| day.is_cached));
        let day = |summary: &Summary| {
            let checked = checked.remove(&summary.day).unwrap_or_default();
            AuditedDay {
                summary: *summary,
                state: states.get(&Some(summary.day)).copied().unwrap_or(otherwise),
                published: self
                    .listing
                    .days
                    .get(&summary.day)
                    .map_or(0, |listed| listed.day.published),
                verdicts: checked.verdicts,
                simulated: checked.simulated,
                cached: checked.is_cached,
                links: self.links(summary.day),
            }
        };
        let asks_chain = self.asks(CheckName::Program) || self.asks(CheckName::Memo);
        Audit {
            status: match findings.first().map(|gravest| gravest.severity) {
                Some(Severity::Fault) => Status::Invalid,
                Some(Severity::Unknown) => Status::Unknown,
                Some(Severity::Pending) => Status::Pending,
                _ if asks_chain => Status::Verified,
                _ => Status::Consistent,
            },
            source: source.to_string(),
            deployment: self.session.deployment.name.clone(),
            caveats,
            days: summaries.iter().map(day).collect(),
            findings,
        }
    }

    fn links(&self, day: Day) -> Vec<Link> {
        let memo = self
            .listing
            .days
            .get(&day)
            .and_then(|listed| listed.day.anchor.tx.as_deref());
        self.session.day_links(day, memo)
    }

    /// Names the fields of the index that neither a record nor a chain was held to.
    fn unchecked_fields(&self) -> String {
        let days = || self.listing.days.values();
        let checks_tempo =
            self.asks(CheckName::Tempo) && self.session.deployment.tempo_sender.is_some();
        let names_service = days()
            .flat_map(|listed| listed.records.values())
            .any(|record| {
                record
                    .seller
                    .as_ref()
                    .is_some_and(|seller| seller.contains('#'))
            });
        let may_name_service = self.session.deployment.kind.is_signed()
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
            ("anchor.tx", !self.asks(CheckName::Memo)),
            ("programRoot's tx and slot", !self.asks(CheckName::Program)),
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

    fn caveats(&self, has_used_cache: bool) -> Vec<String> {
        let spot_checked = format!(
            "Of each cached day, up to {} days, only one record or chunk was fetched again.",
            MAX_SPOT_CHECKS
        );
        let unchecked_fields = self.unchecked_fields();
        let options = self.session.options;
        let is_signed = self.session.deployment.kind.is_signed();
        let standing = [
            (
                options.offline,
                "No chain was asked, so nothing shows that these roots are the anchored ones.",
            ),
            (
                is_signed && !self.asks(CheckName::Payment),
                "Payments were not looked up on their chains.",
            ),
            (
                self.folder.path().is_none(),
                "Files that the index does not list cannot be seen over HTTP.",
            ),
            (
                options.did.is_some() || !options.signers.is_empty(),
                "The keys that you named were trusted instead of the deployment's observers.",
            ),
            (
                has_used_cache && self.folder.path().is_none(),
                &spot_checked,
            ),
            (true, &unchecked_fields),
            (true, "No root shows a record that was never made."),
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
}
