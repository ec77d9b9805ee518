//! A publisher's whole history, held to itself and to the chain.

mod anchors;
mod cache;
mod chunks;
mod claims;
mod day;
mod files;
mod findings;
mod history;
mod listing;
mod records;
mod report;
mod spot_check;
mod survey;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

pub use self::report::*;
use self::{day::Checked, files::Files, findings::Findings, listing::Listing, survey::Survey};
use crate::{
    CheckName, Day, Location, Result, Status, Summary, Verifier,
    index::{Index, MAX_INDEX_BYTES},
};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AuditOptions {
    /// How many of each day's records, drawn at random, the program is asked about.
    pub simulate: usize,
    /// Looks up every record's payment, which takes a call or two each.
    pub payments: bool,
    /// Where the lists of digests are, if not in the public folder.
    pub digests: Option<Location>,
    /// A folder in which to remember sound days, so that a later audit can skip them.
    pub cache: Option<PathBuf>,
}

impl Default for AuditOptions {
    fn default() -> Self {
        Self {
            simulate: 1,
            payments: false,
            digests: None,
            cache: None,
        }
    }
}

/// What every part of one audit reads.
struct Auditor<'a> {
    verifier: &'a Verifier,
    options: &'a AuditOptions,
    folder: Location,
    files: Files,
    days_to_spot_check: BTreeSet<Day>,
    listing: Listing<'a>,
    /// `None` offline, or if the accounts could not be read.
    survey: Option<Survey>,
}

impl Verifier {
    /// Audits a public folder, given its path or URL, or that of its index.
    pub fn audit(&self, source: &Location, options: &AuditOptions) -> Result<Audit> {
        for name in [
            CheckName::Schema,
            CheckName::Signature,
            CheckName::Verdict,
            CheckName::Merkle,
        ] {
            ensure!(self.runs(name), Input, "an audit cannot skip `{name}`");
        }
        let (folder, index_file) = Index::locate(source);
        let index = Index::parse(&index_file.require(MAX_INDEX_BYTES, self.options.deadline)?)
            .map_err(|error| error.within(&index_file))?;

        let mut findings = Findings::default();
        let listing = Listing::new(&index, &mut findings);
        listing.require_deployment(&self.deployment)?;
        let survey = match self.options.offline {
            true => None,
            false => self
                .require_cluster()
                .map(|()| self.survey(&listing, &mut findings))?,
        };
        let auditor = Auditor {
            verifier: self,
            options,
            folder,
            files: Files::new(self.options.deadline),
            days_to_spot_check: spot_check::draw_days(&listing),
            listing,
            survey,
        };
        auditor.find_unlisted(&mut findings)?;

        let (mut checked, mut of_days) = (BTreeMap::new(), Vec::new());
        let mut has_used_cache = false;
        for (number, listed) in (1..).zip(auditor.listing.days.values()) {
            (self.progress)(&format!(
                "{}: day {number} of {}",
                listed.day.day,
                auditor.listing.days.len()
            ));
            let mut day = auditor.check_day(listed, !has_used_cache)?;
            has_used_cache |= day.is_cached;
            of_days.append(&mut day.findings);
            checked.insert(listed.day.day, day);
        }
        let summaries = auditor.check_history(&checked, &mut findings);
        of_days.extend(findings.into_vec());
        Ok(auditor.conclude(source, &summaries, checked, of_days))
    }
}

impl Auditor<'_> {
    fn conclude(
        &self,
        source: &Location,
        summaries: &[Summary],
        mut checked: BTreeMap<Day, Checked>,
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
        let was_cut_off = self.survey.is_none() && !self.verifier.options.offline;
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
            deployment: self.verifier.deployment.name.clone(),
            caveats,
            days: summaries.iter().map(day).collect(),
            findings,
        }
    }

    /// Whether a check that needs a chain is to be run.
    fn asks(&self, name: CheckName) -> bool {
        self.survey.is_some()
            && self.verifier.runs(name)
            && (name != CheckName::Payment || self.options.payments)
    }

    fn links(&self, day: Day) -> Vec<crate::Link> {
        let memo = self
            .listing
            .days
            .get(&day)
            .and_then(|listed| listed.day.anchor.tx.as_deref());
        self.verifier.day_links(day, memo)
    }

    /// Names the fields of the index that neither a record nor a chain was held to.
    fn unchecked_fields(&self) -> String {
        let days = || self.listing.days.values();
        let checks_tempo =
            self.asks(CheckName::Tempo) && self.verifier.deployment.tempo_sender.is_some();
        let names_service = days()
            .flat_map(|listed| listed.records.values())
            .any(|record| {
                record
                    .seller
                    .as_ref()
                    .is_some_and(|seller| seller.contains('#'))
            });
        let fields = [
            ("policy", true),
            ("notifiedSellers", true),
            ("a seller's #service", names_service),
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
            spot_check::MAX_DAYS
        );
        let unchecked_fields = self.unchecked_fields();
        let (options, is_signed) = (
            &self.verifier.options,
            self.verifier.deployment.kind.is_signed(),
        );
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
