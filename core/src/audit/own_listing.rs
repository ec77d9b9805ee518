//! Reads the listing that a split index names for a day.

use super::{auditor::DayAudit, report::Issue};
use crate::public::{Accident, DayListing, ListingFault, MAX_INDEX_BYTES};

impl DayAudit<'_> {
    /// Gives `None` if the index lists the day's records itself, or after reporting why the
    /// listing cannot be used.
    pub async fn read_own_listing(&mut self) -> Option<DayListing> {
        let entry = self.listed.day;
        entry.listing.as_ref()?;
        let name = DayListing::file(entry.day);
        let file = self.auditor.folder.child(&name);
        let read = self.auditor.downloads.read(&file, MAX_INDEX_BYTES).await;
        let fetched = read.map(|bytes| bytes.ok_or((name.clone(), Accident::Absent)));
        let bytes = self.usable(entry.day, fetched)?;
        let fault = match DayListing::named_by(entry, &bytes) {
            Ok(listing) => return Some(listing),
            Err(fault) => fault,
        };
        let issue = match fault {
            ListingFault::Altered => Issue::IndexInvalid,
            // A host may give an error page for a file that it has, which a disk does not do.
            ListingFault::Foreign if file.path().is_some() => Issue::RecordMissing,
            _ => Issue::Unchecked,
        };
        let detail = format_args!("{name} {}", fault.describe());
        self.findings.add(issue, entry.day, detail);
        None
    }
}
