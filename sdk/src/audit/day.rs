//! One day of the index: everything about it that needs no other day.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Auditor, Finding, Issue,
    cache::{Cache, Remembered},
    findings::Findings,
    listing::Listed,
};
use crate::{
    Digest, Error, Location, Result, Root, Summary, Tree, VerdictCode,
    index::{DigestList, MAX_INDEX_BYTES},
};

/// What is kept of a day for the checks across days, and for a later audit.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Checked {
    pub findings: Vec<Finding>,
    pub verdicts: BTreeMap<VerdictCode, u32>,
    pub simulated: u32,
    #[serde(with = "super::cache::packed")]
    pub sound: Vec<Sound>,
    pub memo_time: Option<i64>,
    #[serde(skip)]
    pub is_cached: bool,
}

/// A published record that holds, in as few bytes as will do: there may be millions.
#[derive(Clone, Copy, borsh::BorshSerialize, borsh::BorshDeserialize)]
pub(super) struct Sound {
    pub position: u32,
    /// The start of the hash of its payment's identity, or zero for a document.
    pub payment: [u8; 16],
}

pub(super) struct DayAudit<'a> {
    pub auditor: &'a Auditor<'a>,
    pub listed: &'a Listed<'a>,
    pub summary: Summary,
    /// If the day has a list, and it makes the root.
    pub digests: Option<(Vec<Digest>, Tree)>,
    /// By position, whether a packed day's chunks hold the record.
    pub in_chunks: Vec<bool>,
    /// Whether the program and the payment chains are asked about its records.
    pub asks_chains: bool,
    pub knows_host_is_down: bool,
    pub findings: Findings,
    pub checked: Checked,
}

impl Auditor<'_> {
    /// `is_oldest` says that no earlier day was taken from the cache.
    pub(super) fn check_day(&self, listed: &Listed, is_oldest: bool) -> Result<Checked> {
        let cache = Cache::open(self, listed)?;
        let mut audit = DayAudit::new(self, listed);
        let earlier = match cache.as_ref().and_then(Cache::load) {
            Some(Remembered::Unchanged(checked)) if self.passes_spot_check(listed, is_oldest) => {
                return Ok(Checked {
                    is_cached: true,
                    ..checked
                });
            }
            Some(Remembered::Unchanged(checked) | Remembered::SameRoot(checked)) => Some(checked),
            Some(Remembered::OtherRoot(root)) => {
                audit.check_replacement_of(root);
                None
            }
            None => None,
        };
        audit.check_claims();
        audit.read_digests();
        match listed.day.packed {
            Some(_) => audit.check_chunks(),
            None => audit.check_records(),
        }
        audit.check_count(earlier.as_ref());
        audit.check_anchors();
        let is_settled = audit.findings.are_only_notes()
            && (self.survey.is_some() || self.verifier.options.offline);
        let checked = Checked {
            findings: audit.findings.into_vec(),
            ..audit.checked
        };
        match cache.filter(|_| is_settled) {
            Some(cache) => cache.save(checked),
            None => Ok(checked),
        }
    }

    pub(super) fn digests_file(&self, listed: &Listed) -> Location {
        self.options
            .digests
            .as_ref()
            .filter(|_| listed.day.packed.is_none())
            .unwrap_or(&self.folder)
            .child(&DigestList::file(listed.day.day))
    }
}

impl<'a> DayAudit<'a> {
    pub fn new(auditor: &'a Auditor, listed: &'a Listed) -> Self {
        Self {
            auditor,
            listed,
            summary: listed.day.summary(),
            digests: None,
            in_chunks: Vec::new(),
            asks_chains: true,
            knows_host_is_down: false,
            findings: Findings::default(),
            checked: Checked::default(),
        }
    }

    /// A publisher that has shown two roots for a day is at fault, unless the chain has this one.
    fn check_replacement_of(&mut self, earlier: Root) {
        if !self.has_matching_account() {
            self.findings.add(
                Issue::RootMismatch,
                self.summary.day,
                format_args!(
                    "its root is {}, and was {earlier} at an earlier audit",
                    self.summary.root
                ),
            );
        }
    }

    pub fn read_digests(&mut self) {
        let day = self.summary.day;
        let file = self.auditor.digests_file(self.listed);
        let read = self
            .read_digest_list(&file)
            .map_err(|error| error.within(&file));
        if let Err(down @ Error::Unavailable(_)) = read {
            self.take::<()>(day, Err(down));
            return;
        }
        match self.findings.check_file(Issue::DigestsInvalid, day, read) {
            Some(None) if self.listed.day.packed.is_some() => self.findings.add(
                Issue::DigestsInvalid,
                day,
                "it is not there, and a packed day has no proofs without it",
            ),
            Some(None) => self.findings.add(
                Issue::NoDigestList,
                day,
                "without it the root cannot be rebuilt",
            ),
            read => self.digests = read.flatten(),
        }
    }

    fn read_digest_list(&self, file: &Location) -> Result<Option<(Vec<Digest>, Tree)>> {
        let Some(bytes) = self.auditor.files.read(file, MAX_INDEX_BYTES)? else {
            return Ok(None);
        };
        let list = DigestList::parse(&bytes);
        drop(bytes);
        let is_this_days = list.as_ref().is_ok_and(|list| list.day == self.summary.day);
        ensure!(
            is_this_days || file.path().is_some(),
            Unavailable,
            "{file}: the host gave something other than the day's list of digests"
        );
        let list = list?;
        list.tree(&self.summary)
            .map(|tree| Some((list.digests, tree)))
    }

    /// A record that leaves the index together with its count looks withheld, except to someone
    /// who has seen it.
    fn check_count(&mut self, earlier: Option<&Checked>) {
        let (day, summary) = (self.listed.day, self.listed.day.summary());
        let id = |position: u32| summary.id(summary.first().saturating_add(position.into()));
        let is_listed = |position: u32| {
            self.in_chunks.get(position as usize) == Some(&true)
                || self.listed.records.contains_key(&id(position))
        };
        let listed = self.listed.count();
        if (day.published as usize) < listed || day.published > day.in_root {
            self.findings.add(
                Issue::IndexInvalid,
                day.day,
                format_args!(
                    "it counts {} published of {} and lists {listed}",
                    day.published, day.in_root
                ),
            );
        } else if day.published as usize > listed {
            let absent: Vec<_> = (0..day.in_root)
                .filter(|&position| !is_listed(position))
                .take(50)
                .map(|position| id(position).to_string())
                .collect();
            let detail = format!(
                "the index counts {} published and lists {listed}; among those absent: {}",
                day.published,
                absent.join(", ")
            );
            self.findings.add(Issue::RecordMissing, day.day, detail);
        } else if day.published < day.in_root {
            self.findings.add(
                Issue::Withheld,
                day.day,
                format_args!("{} of {} records", day.in_root - day.published, day.in_root),
            );
        }
        // A chunk that could not be fetched says nothing about its records.
        let were_all_read = day.packed.is_none() || self.checked.sound.len() == listed;
        for gone in earlier
            .iter()
            .flat_map(|earlier| &earlier.sound)
            .filter(|seen| were_all_read && !is_listed(seen.position))
        {
            self.findings.add(
                Issue::RecordMissing,
                id(gone.position),
                "it was published at an earlier audit",
            );
        }
    }
}
