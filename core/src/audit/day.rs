//! One day of the index: everything about it that needs no other day.

use super::{
    anchors::check_anchors,
    auditor::Auditor,
    day_result::DayResult,
    findings::Findings,
    index::{Listed, check_entry},
    items::{Packed, check_files, read_any_chunk},
    report::Issue,
    retractions::check_retracted_ids,
    tally::Tally,
    unlisted::find_unlisted_in,
};
use crate::{
    primitives::{Count, Digest, Error, Result, Root, Summary},
    public::{
        DayKeys, DayListing, DigestList, Folder, ListedDay, ListingFault, MAX_RECORDS_AS_FILES,
        Topic,
    },
    tree::Tree,
};

/// A list of digests names its root within this many bytes.
const START_OF_LIST: usize = 1_000;

/// What an earlier audit saw of a day.
pub(super) enum Earlier {
    /// The positions of the records that were public, which may be none.
    Public(Vec<u32>),
    OtherRoot(Root),
}

/// Reads all of a day's files and, if it `asks_chains`, holds them to the chains too.
pub(super) async fn check_day(
    auditor: &Auditor<'_>,
    listed: &Listed<'_>,
    earlier: &Earlier,
    asks_chains: bool,
) -> Result<DayResult> {
    let mut findings = Findings::default();
    let summary = listed.day.summary();
    let public_before = match earlier {
        Earlier::Public(positions) => &positions[..],
        Earlier::OtherRoot(root) => {
            check_replacement(auditor, &summary, *root, &mut findings);
            &[]
        }
    };
    let own_listing = read_own_listing(auditor.folder, listed.day, &mut findings).await;
    let in_full = own_listing
        .as_ref()
        .map(|own| Listed::of(own, &mut findings));
    if let Some(in_full) = &in_full {
        find_unlisted_in(auditor, summary.day, Some(in_full), &mut findings).await?;
    }
    let listed = in_full.as_ref().unwrap_or(listed);
    let entry = listed.day;
    check_entry(entry, auditor.session.deployment, &mut findings);
    let list = read_digests(auditor.folder, entry, &mut findings).await;
    let digests = list.as_ref().map(|(digests, _)| &digests[..]);

    let (mut result, mut keys) = (DayResult::default(), DayKeys::default());
    // A listing that could not be read has been reported, and leaves the records unknown.
    if entry.listing.is_none() {
        let mut in_chunks = Vec::new();
        let published = listed.count().min(entry.in_root as usize);
        let mut tally = Tally::new(
            auditor,
            summary,
            digests,
            published,
            asks_chains,
            &mut findings,
        );
        match (&entry.packed, &list) {
            (None, _) => {
                check_files(
                    auditor,
                    entry,
                    &Vec::from_iter(listed.records.values().copied()),
                    &mut tally,
                )
                .await
            }
            (Some(_), Some((_, tree))) => {
                in_chunks = Packed {
                    auditor,
                    day: entry,
                    tree,
                }
                .check_chunks(&mut tally)
                .await
            }
            // Without the list, which has been reported, nothing ties a line to the root.
            (Some(_), None) => {}
        }
        (result, keys) = tally.finish().await;
        check_count(
            listed,
            &in_chunks,
            result.sound.len(),
            public_before,
            &mut findings,
        );
    }
    if let Some(rows) = entry.set_aside.filter(|&rows| rows > 0) {
        let detail = format!(
            "the publisher says that it left {} out",
            Count(rows, "bad row")
        );
        findings.add(Issue::SetAside, entry.day, detail);
    }
    if findings.are_only_notes() {
        result.lookups = Some(Topic::ALL.map(|topic| keys.fingerprint(topic)));
    }
    result.has_unread_files = findings.has_any(Issue::Unchecked);
    if asks_chains {
        if let Some(digests) = digests.filter(|_| auditor.has_account_of(&summary)) {
            check_retracted_ids(auditor, &summary, digests, &mut findings);
        }
        result.memo_time = check_anchors(auditor, entry, &mut findings).await;
    }
    Ok(DayResult {
        findings: findings.into_vec(),
        ..result
    })
}

/// Reads a day's digests and one of its records, and says whether they hold. A day that was sound rests
/// on a host and on nodes that may since have changed.
pub(super) async fn spot_check(
    auditor: &Auditor<'_>,
    listed: &Listed<'_>,
    asks_chains: bool,
) -> bool {
    let mut findings = Findings::default();
    let own_listing = read_own_listing(auditor.folder, listed.day, &mut findings).await;
    let in_full = own_listing
        .as_ref()
        .map(|own| Listed::of(own, &mut findings));
    if !findings.are_only_notes() {
        return false;
    }
    let listed = in_full.as_ref().unwrap_or(listed);
    let entry = listed.day;
    if entry.packed.is_some() && entry.in_root as usize > MAX_RECORDS_AS_FILES && !asks_chains {
        return has_its_packed_files(auditor, entry).await;
    }
    let list = read_digests(auditor.folder, entry, &mut findings).await;
    let digests = list.as_ref().map(|(digests, _)| &digests[..]);
    let mut tally = Tally::new(
        auditor,
        entry.summary(),
        digests,
        1,
        asks_chains,
        &mut findings,
    );
    match list.as_ref().filter(|_| entry.packed.is_some()) {
        Some((_, tree)) => {
            Packed {
                auditor,
                day: entry,
                tree,
            }
            .check_one_line(&mut tally)
            .await
        }
        None => {
            let drawn = auditor
                .machine
                .rng()
                .choice(listed.records.values())
                .copied();
            check_files(auditor, entry, drawn.as_slice(), &mut tally).await;
        }
    }
    tally.finish().await;
    if asks_chains {
        check_anchors(auditor, entry, &mut findings).await;
    }
    findings.are_only_notes()
}

/// Reads one chunk, and only the start of the list of digests, which can be very large.
async fn has_its_packed_files(auditor: &Auditor<'_>, entry: &ListedDay) -> bool {
    let Ok(Some(start)) = auditor
        .folder
        .read(&DigestList::file(entry.day), START_OF_LIST)
        .await
    else {
        return false;
    };
    let names_root = memchr::memmem::find(&start, entry.root.to_string().as_bytes()).is_some();
    names_root && matches!(read_any_chunk(auditor, entry).await, None | Some(Ok(Ok(_))))
}

/// A publisher that has shown two roots for a day is at fault, unless the chain has this one.
fn check_replacement(auditor: &Auditor, day: &Summary, earlier: Root, findings: &mut Findings) {
    if !auditor.has_account_of(day) {
        let issue = if auditor.is_cut_off() {
            Issue::Unchecked
        } else {
            Issue::RootMismatch
        };
        findings.add(
            issue,
            day.day,
            format_args!(
                "its root is {}, and was {earlier} at an earlier audit",
                day.root
            ),
        );
    }
}

/// Gives `None` if the index lists the day's records itself, or after reporting why the listing cannot
/// be used.
async fn read_own_listing(
    folder: &Folder<'_>,
    entry: &ListedDay,
    findings: &mut Findings,
) -> Option<DayListing> {
    entry.listing.as_ref()?;
    let fault = match findings.usable(folder, entry.day, folder.listing(entry).await.map(Ok))? {
        Ok(listing) => return Some(listing),
        Err(fault) => fault,
    };
    let issue = match fault {
        ListingFault::Altered => Issue::IndexInvalid,
        ListingFault::Absent => Issue::RecordMissing,
        ListingFault::Foreign if folder.is_on_disk() => Issue::RecordMissing,
        _ => Issue::Unchecked,
    };
    findings.add(
        issue,
        entry.day,
        format_args!("{} {}", DayListing::file(entry.day), fault.describe()),
    );
    None
}

async fn read_digests(
    folder: &Folder<'_>,
    entry: &ListedDay,
    findings: &mut Findings,
) -> Option<(Vec<Digest>, Tree)> {
    let read = folder
        .digests(&entry.summary(), entry.packed.is_some())
        .await;
    if let Err(down @ Error::Unavailable(_)) = read {
        return findings.usable(folder, entry.day, Err(down));
    }
    let list = findings.check_file(Issue::DigestsInvalid, entry.day, read)?;
    match (&list, &entry.packed) {
        (None, Some(_)) => findings.add(
            Issue::DigestsInvalid,
            entry.day,
            "it is not there, and a packed day has no proofs without it",
        ),
        (None, None) => findings.add(
            Issue::NoDigestList,
            entry.day,
            "without it the root cannot be rebuilt",
        ),
        (Some(_), _) => {}
    }
    list
}

/// A record that leaves the index together with its count looks withheld, except to someone
/// who has seen it.
fn check_count(
    of_day: &Listed,
    in_chunks: &[bool],
    sound: usize,
    public_before: &[u32],
    findings: &mut Findings,
) {
    let day = of_day.day;
    let summary = of_day.day.summary();
    let id = |position: u32| summary.id(summary.first().saturating_add(position.into()));
    let is_listed = |position: u32| {
        in_chunks.get(position as usize) == Some(&true)
            || of_day.records.contains_key(&id(position))
    };
    let listed = of_day.count();
    if (day.published as usize) < listed || day.published > day.in_root {
        findings.add(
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
        findings.add(Issue::RecordMissing, day.day, detail);
    } else if day.published < day.in_root {
        findings.add(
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
    let were_all_read = day.packed.is_none() || sound == listed;
    for &gone in public_before
        .iter()
        .filter(|&&position| were_all_read && !is_listed(position))
    {
        findings.add(
            Issue::RecordMissing,
            id(gone),
            "it was published at an earlier audit",
        );
    }
}
