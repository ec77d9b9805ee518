//! One day of the index: everything about it that needs no other day.

use super::{
    auditor::{Auditor, DayAudit},
    cache::{CacheEntry, Remembered},
    day_result::DayResult,
    listing::Listed,
    report::{Finding, Issue},
};
use crate::{
    primitives::{Count, Digest, Error, Location, Result, Root},
    public::{DigestList, MAX_INDEX_BYTES, Topic},
    tree::Tree,
};

/// What an earlier audit saw of a day.
pub(super) enum Earlier {
    /// The positions of the records that were public, which may be none.
    Public(Vec<u32>),
    OtherRoot(Root),
}

impl Auditor<'_> {
    /// `is_oldest` says that no earlier day was taken from the cache.
    pub(super) async fn check_day(
        &self,
        listed: &Listed<'_>,
        is_oldest: bool,
    ) -> Result<DayResult> {
        let cache = CacheEntry::open(self, listed).await?;
        let remembered = match &cache {
            Some(cache) => cache.load().await,
            None => None,
        };
        let earlier = match remembered {
            Some(Remembered::Unchanged(result)) => {
                if self.still_holds(listed, &result, is_oldest).await? {
                    return Ok(DayResult {
                        is_cached: true,
                        ..result
                    });
                }
                Earlier::Public(result.positions())
            }
            Some(Remembered::SameRoot(result)) => Earlier::Public(result.positions()),
            Some(Remembered::OtherRoot(root)) => Earlier::OtherRoot(root),
            None => Earlier::Public(Vec::new()),
        };
        let result = self.check_in_full(listed, &earlier, true).await?;
        match cache.filter(|_| result.has_only_notes() && !self.is_cut_off()) {
            Some(cache) => cache.save(result).await,
            None => Ok(result),
        }
    }

    /// Whether a cached day is as it was. Its files on disk have been hashed, and those on the web are
    /// all read again. The nodes are asked about the oldest day alone, which they would forget first.
    async fn still_holds(
        &self,
        listed: &Listed<'_>,
        cached: &DayResult,
        is_oldest: bool,
    ) -> Result<bool> {
        if self.folder.path().is_none() || self.digests_file(listed).path().is_none() {
            let earlier = Earlier::Public(cached.positions());
            let again = self.check_in_full(listed, &earlier, false).await?;
            let is_known = |new: &Finding| cached.findings.iter().any(|old| old.issue == new.issue);
            if !again.has_only_notes() || !again.findings.iter().all(is_known) {
                return Ok(false);
            }
        }
        Ok(!(is_oldest && self.chain.is_some()) || self.spot_check(listed, true).await)
    }

    /// Reads all of a day's files and, if it `asks_chains`, holds them to the chains too.
    pub(super) async fn check_in_full(
        &self,
        listed: &Listed<'_>,
        earlier: &Earlier,
        asks_chains: bool,
    ) -> Result<DayResult> {
        let mut audit = DayAudit::new(self, listed);
        audit.asks_chains = asks_chains;
        let public_before = match earlier {
            Earlier::Public(positions) => &positions[..],
            Earlier::OtherRoot(root) => {
                audit.check_replacement_of(*root);
                &[]
            }
        };
        let own_listing = audit.read_own_listing().await;
        let in_full = own_listing
            .as_ref()
            .map(|own| Listed::of(own, &mut audit.findings));
        if let Some(in_full) = &in_full {
            self.find_unlisted_in(listed.day.day, Some(in_full), &mut audit.findings)
                .await?;
            audit.listed = in_full;
        }
        audit.check_claims();
        audit.read_digests().await;
        let are_records_known = audit.listed.day.listing.is_none();
        if are_records_known {
            match listed.day.packed {
                Some(_) => audit.check_chunks().await,
                None => audit.check_records().await,
            }
            audit.check_count(public_before);
        }
        audit.note_set_aside();
        if audit.findings.are_only_notes() {
            audit.result.lookups = Some(Topic::ALL.map(|topic| audit.keys.fingerprint(topic)));
        }
        audit.result.has_unread_files = audit.findings.has_any(Issue::Unchecked);
        if asks_chains {
            audit.check_retracted_ids();
            audit.check_anchors().await;
        }
        Ok(DayResult {
            findings: audit.findings.into_vec(),
            ..audit.result
        })
    }
}

impl DayAudit<'_> {
    /// A publisher that has shown two roots for a day is at fault, unless the chain has this one.
    fn check_replacement_of(&mut self, earlier: Root) {
        if !self.has_matching_account() {
            self.findings.add(
                if self.auditor.is_cut_off() {
                    Issue::Unchecked
                } else {
                    Issue::RootMismatch
                },
                self.summary.day,
                format_args!(
                    "its root is {}, and was {earlier} at an earlier audit",
                    self.summary.root
                ),
            );
        }
    }

    fn note_set_aside(&mut self) {
        if let Some(rows) = self.listed.day.set_aside.filter(|&rows| rows > 0) {
            let detail = format!(
                "the publisher says that it left {} out",
                Count(rows, "bad row")
            );
            self.findings.add(Issue::SetAside, self.summary.day, detail);
        }
    }

    pub async fn read_digests(&mut self) {
        let day = self.summary.day;
        let file = self.auditor.digests_file(self.listed);
        let read = self
            .read_digest_list(&file)
            .await
            .map_err(|error| error.within(&file));
        if let Err(down @ Error::Unavailable(_)) = read {
            self.usable::<()>(day, Err(down));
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

    async fn read_digest_list(&self, file: &Location) -> Result<Option<(Vec<Digest>, Tree)>> {
        let Some(bytes) = self.auditor.downloads.read(file, MAX_INDEX_BYTES).await? else {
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
    fn check_count(&mut self, public_before: &[u32]) {
        let day = self.listed.day;
        let summary = self.listed.day.summary();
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
                format_args!(
                    "{} of {}",
                    day.in_root - day.published,
                    Count(day.in_root, "record")
                ),
            );
        }
        // A chunk that could not be fetched says nothing about its records.
        let were_all_read = day.packed.is_none() || self.result.sound.len() == listed;
        for &gone in public_before
            .iter()
            .filter(|&&position| were_all_read && !is_listed(position))
        {
            self.findings.add(
                Issue::RecordMissing,
                id(gone),
                "it was published at an earlier audit",
            );
        }
    }
}
