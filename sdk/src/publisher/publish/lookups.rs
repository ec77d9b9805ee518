//! Keeps the look-up files in step with the index. They are made from the public folder, so they
//! can say nothing of a withheld record.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use observation_roots_core::{
    json,
    primitives::{AtPath, Day, Result, parent_folder},
    public::{
        DayKeys, DayLookup, Item, Key, LOOKUP_FOLDER, ListedDay, LookupFile, MAX_LOOKUP_BYTES,
        Topic,
    },
};

use super::{catalog::Catalog, planner::Site};
use crate::{
    io::{durable, is_newer_format, read_inside, sorted_names},
    publisher::store::DayFolder,
};

/// Looks at the months of the `visited` days, and at those that lack a file. Returns how many files
/// it has written or, if `is_dry`, would write.
pub(super) fn update_lookups(
    site: Site,
    catalog: &Catalog,
    visited: &BTreeSet<Day>,
    is_dry: bool,
) -> Result<usize> {
    let folder = site.extras().join(LOOKUP_FOLDER);
    let present =
        sorted_names(&folder, |name| Some(format!("{LOOKUP_FOLDER}/{name}"))).unwrap_or_default();
    let month_of = |day: Day| Topic::Digests.month_file(day);
    let entries = Vec::from_iter(catalog.days().values());
    let mut written = 0;
    for month in entries.chunk_by(|a, b| month_of(a.day) == month_of(b.day)) {
        let has_files = Topic::ALL.iter().all(|topic| {
            present
                .binary_search(&topic.month_file(month[0].day))
                .is_ok()
        });
        if has_files && !month.iter().any(|entry| visited.contains(&entry.day)) {
            continue;
        }
        for (path, bytes) in month_files(site, catalog, month, visited)? {
            if fs::read(&path).ok().as_ref() == Some(&bytes) {
                continue;
            }
            written += 1;
            if !is_dry {
                fs::create_dir_all(parent_folder(&path)).at(&path)?;
                durable::write_within(&path, &bytes, MAX_LOOKUP_BYTES)?;
            }
        }
    }
    Ok(written)
}

/// The files of one month as they should be, with each shard before the file that names it.
fn month_files(
    site: Site,
    catalog: &Catalog,
    month: &[&ListedDay],
    visited: &BTreeSet<Day>,
) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let path_of = |topic: Topic| site.extras().join(topic.month_file(month[0].day));
    let mut months = BTreeMap::new();
    for topic in Topic::ALL {
        let path = path_of(topic);
        let bytes = read_inside(&path, None, MAX_LOOKUP_BYTES)?.unwrap_or_default();
        let file = match LookupFile::parse(&bytes).at(&path) {
            Err(newer) if is_newer_format(&bytes, 1) => return Err(newer),
            file => file.unwrap_or_default(),
        };
        months.insert(topic, file);
    }
    let mut files = Vec::new();
    for entry in month {
        let day = entry.day;
        let is_current = |file: &LookupFile| {
            file.days
                .get(&day)
                .is_some_and(|stated| stated.published == entry.published)
        };
        if !visited.contains(&day) && months.values().all(is_current) {
            continue;
        }
        // A day whose files are not all there keeps what it has, and is mended in its turn.
        let Some(mut keys) = read_keys(site, catalog, entry)? else {
            continue;
        };
        for (topic, file) in &mut months {
            let (stated, shards) = keys.to_lookups(*topic, entry.published);
            file.days.insert(day, stated);
            for (number, shard) in (0..).zip(shards) {
                files.push((
                    site.extras().join(topic.shard_file(day, number)),
                    shard_bytes(day, shard),
                ));
            }
        }
    }
    files.extend(
        months
            .iter()
            .map(|(topic, file)| (path_of(*topic), json::pretty_without_fractions(file))),
    );
    Ok(files)
}

fn shard_bytes(day: Day, shard: DayLookup) -> Vec<u8> {
    let mut file = LookupFile::default();
    file.days.insert(day, shard);
    json::pretty_without_fractions(&file)
}

/// Gives `None` unless the day's folder holds exactly the records that are listed.
fn read_keys(site: Site, catalog: &Catalog, entry: &ListedDay) -> Result<Option<DayKeys>> {
    let Ok(listing) = catalog.listing(entry)? else {
        return Ok(None);
    };
    let summary = entry.summary();
    let folder = DayFolder::new(site.out, entry.day);
    let mut chunks = Vec::from_iter(listing.day.chunks().iter().map(|chunk| chunk.file_name()));
    chunks.sort();
    let ids = folder.ids().unwrap_or_default();
    if folder.chunk_names() != chunks
        || !ids
            .iter()
            .eq(listing.records.iter().map(|listed| &listed.id))
    {
        return Ok(None);
    }
    // To hash a large day's records again would take longer than all the rest.
    let digests = entry
        .packed
        .as_ref()
        .and_then(|_| folder.kept_digests(&summary).ok());
    let keys_of = |item: Item| {
        let position = summary.position(item.leaf.id())?;
        let digest = digests
            .as_ref()
            .map_or_else(|| item.leaf.digest(), |digests| digests[position as usize]);
        Some((position, Key::all_of(&item.leaf, digest)))
    };
    let mut keys = DayKeys::default();
    let mut count = 0;
    folder.salvage(summary.kind(), keys_of, |(position, of_record)| {
        keys.add(position, &of_record);
        count += 1;
        Ok(())
    })?;
    Ok((count == entry.published).then_some(keys))
}
