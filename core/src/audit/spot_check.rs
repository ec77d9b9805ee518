//! A day that was sound rests on a host and on nodes that may since have changed. A little of it is
//! asked for again, and any surprise has the whole day checked.

use super::{
    auditor::{Auditor, DayAudit},
    listing::Listed,
};
use crate::public::MAX_RECORDS_AS_FILES;

/// A list of digests names its root within this many bytes.
const START_OF_LIST: usize = 1_000;

impl Auditor<'_> {
    /// Reads a day's digests and one of its records or chunks, and says whether they hold.
    pub(super) async fn spot_check(&self, listed: &Listed<'_>, asks_chains: bool) -> bool {
        let mut reading = DayAudit::new(self, listed);
        let own_listing = reading.read_own_listing().await;
        let in_full = own_listing
            .as_ref()
            .map(|own| Listed::of(own, &mut reading.findings));
        if !reading.findings.are_only_notes() {
            return false;
        }
        let listed = in_full.as_ref().unwrap_or(listed);
        let one_record = Listed {
            day: listed.day,
            records: self
                .machine
                .rng()
                .choice(&listed.records)
                .map(|(&id, &record)| (id, record))
                .into_iter()
                .collect(),
        };
        let mut audit = DayAudit::new(self, &one_record);
        audit.asks_chains = asks_chains;
        let is_large = listed.day.in_root as usize > MAX_RECORDS_AS_FILES;
        if listed.day.packed.is_none() {
            audit.read_digests().await;
            audit.check_records().await;
        } else if is_large && !asks_chains {
            return audit.has_its_packed_files().await;
        } else {
            audit.read_digests().await;
            audit.check_one_line().await;
        }
        if asks_chains {
            audit.check_anchors().await;
        }
        audit.findings.are_only_notes()
    }
}

impl DayAudit<'_> {
    /// Reads one chunk, and only the start of the list of digests, which can be very large.
    async fn has_its_packed_files(&self) -> bool {
        let list = self.auditor.digests_file(self.listed);
        let Ok(Some(start)) = self.auditor.downloads.read(&list, START_OF_LIST).await else {
            return false;
        };
        let names_root =
            memchr::memmem::find(&start, self.summary.root.to_string().as_bytes()).is_some();
        names_root && matches!(self.read_any_chunk().await, None | Some(Ok(Ok(_))))
    }
}
