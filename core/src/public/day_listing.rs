//! A day's own listing. Once the index would be large, it names these by hash instead of listing
//! records.

use serde::{Deserialize, Serialize};

use super::{
    index::MAX_INDEX_BYTES,
    listing::{ListedDay, ListedRecord},
};
use crate::{
    json,
    primitives::{Day, Result, Version, sha256_hex},
};

/// All that is published of one day. It repeats the day's entry, so that one record can be found
/// without the index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DayListing {
    version: Version<1>,
    pub day: ListedDay,
    pub records: Vec<ListedRecord>,
}

/// Why a file is not the listing that the index names.
pub enum ListingFault {
    Absent,
    /// It is no listing of that day at all.
    Foreign,
    /// Only its line ends or its spacing differ.
    Respelled,
    /// It counts other records or anchors, as while a folder is half copied.
    OtherEdition,
    Altered,
}

impl DayListing {
    pub const FILE_NAME: &str = "listing.json";

    pub fn new(day: ListedDay, records: Vec<ListedRecord>) -> Self {
        Self {
            version: Version,
            day,
            records,
        }
    }

    pub fn file(day: Day) -> String {
        format!("{day}/{}", Self::FILE_NAME)
    }

    /// Reads the listing of `day`, and holds it to nothing else.
    pub fn parse(bytes: &[u8], day: Day) -> Result<Self> {
        let listing: Self = json::from_bytes(bytes, MAX_INDEX_BYTES)?;
        let is_of_the_day = listing.day.day == day
            && listing.day.listing.is_none()
            && listing.records.iter().all(|listed| listed.id.day == day);
        ensure!(is_of_the_day, Input, "it is not a listing of {day}");
        Ok(listing)
    }

    /// The day's entry in the index, where this listing has that hash.
    pub fn entry(&self, sha256: String) -> ListedDay {
        let mut entry = self.day.clone();
        entry.listing = Some(sha256);
        if let Some(packed) = &mut entry.packed {
            packed.chunks.clear();
        }
        entry
    }

    /// Reads the listing that `entry` names.
    pub fn named_by(entry: &ListedDay, bytes: &[u8]) -> Result<Self, ListingFault> {
        let is_named = |bytes: &[u8]| entry.listing == Some(sha256_hex(bytes));
        let Ok(listing) = Self::parse(bytes, entry.day) else {
            return Err(match is_named(bytes) {
                true => ListingFault::Altered,
                false => ListingFault::Foreign,
            });
        };
        let agrees = listing.entry(entry.listing.clone().unwrap_or_default()) == *entry;
        match (is_named(bytes), agrees) {
            (true, true) => Ok(listing),
            (false, false) if listing.day.summary() == entry.summary() => {
                Err(ListingFault::OtherEdition)
            }
            (false, true) if is_named(&json::pretty(&listing)) => Err(ListingFault::Respelled),
            _ => Err(ListingFault::Altered),
        }
    }
}

impl ListingFault {
    /// What is wrong, as the rest of a sentence that starts with the file's name.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Absent => "is listed and is not there",
            Self::Foreign => "is named by the index, and something else is in its place",
            Self::Respelled => {
                "has had its line ends or its spacing changed; copy the folder byte for byte"
            }
            Self::OtherEdition => {
                "is older or newer than the index, as while a folder is being updated; try again"
            }
            Self::Altered => "is not the listing that the index describes",
        }
    }
}
