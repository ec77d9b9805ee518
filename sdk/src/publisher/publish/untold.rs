//! The failures that stay private until their sellers are told.

use std::{collections::BTreeSet, path::Path};

use observation_roots_core::{
    primitives::{RecordId, Result},
    public::Item,
    record::{Record, VerdictCode, seller},
};

use super::{catalog::Catalog, note::Note, notified::Notified, sellers::Sellers};
use crate::publisher::store::{Retractions, built_days};

pub(crate) struct Untold {
    pub id: RecordId,
    /// Its seller key or, if it has none, its host.
    pub seller: String,
    pub has_key: bool,
}

/// Those of the anchored days, oldest first. What is withheld by name, retracted or the buyer's own
/// failure is left out.
pub(crate) fn untold_failures(
    folder: &Path,
    out: &Path,
    sellers_file: Option<&Path>,
) -> Result<Vec<Untold>> {
    let told = told_sellers(folder, out)?;
    let mut sellers = Sellers::load(folder, sellers_file, &Catalog::open(out, false)?)?;
    let mut untold = Vec::new();
    for day in built_days(folder)? {
        let note = Note::load(&day);
        let is_all_public = note.as_ref().is_some_and(|note| {
            note.waiting.sellers.is_subset(&told) && note.waiting.urls.is_empty()
        });
        if is_all_public || day.settled_memo()?.is_none() {
            continue;
        }
        let summary = day.summary()?;
        let decided = BTreeSet::from_iter(note.iter().flat_map(|note| {
            note.public_sequences(&summary)
                .chain(note.waiting.named.iter().copied())
        }));
        sellers.learn_from(&day)?;
        let privates = sellers.privates_of(&day)?;
        let examine = |item: Item| {
            let is_waiting = |record: &&Record| {
                record.verdict.code != VerdictCode::Delivered
                    && !record.is_buyers_own_failure()
                    && !decided.contains(&record.id.sequence)
            };
            let Some(record) = item.leaf.record().filter(is_waiting) else {
                return Ok(None);
            };
            let key = sellers.key_of(record, privates.get(&record.id.sequence))?;
            Ok(Some(Untold {
                id: record.id,
                has_key: key.is_some(),
                seller: key
                    .or(seller::host(&record.resource_url))
                    .unwrap_or_default(),
            }))
        };
        day.scan(examine, |found| {
            untold.extend(found.filter(|found| !(found.has_key && told.contains(&found.seller))));
            Ok(())
        })?;
    }
    let retracted = BTreeSet::from_iter(
        Retractions::of(folder)
            .confirmed()?
            .iter()
            .map(|file| file.id),
    );
    untold.retain(|failure| !retracted.contains(&failure.id));
    Ok(untold)
}

pub(crate) fn told_sellers(folder: &Path, out: &Path) -> Result<BTreeSet<String>> {
    Ok(Notified::load(folder, out, false, &mut Vec::new())?.sellers)
}

pub(crate) fn record_as_told(folder: &Path, out: &Path, sellers: &[String]) -> Result<()> {
    Notified::load(folder, out, false, &mut Vec::new())?.add(sellers, folder)
}
