//! Finds the records of one purchase, and verifies them.

use super::{query::Criterion, report::Found, search::Search};
use crate::{
    primitives::{Digest, Location, RecordId, Result, Status},
    public::{DayInFolder, Item, ListedDay, folded},
    verify::{Session, Subject},
};

const MAX_QUERY_BYTES: usize = 1_000;

/// `query` is a transaction, an id or a digest.
pub(crate) async fn find(session: &Session<'_>, from: &Location, query: &str) -> Result<Found> {
    let query = query.trim();
    ensure!(
        (1..=MAX_QUERY_BYTES).contains(&query.len()),
        Input,
        "expected a payment's transaction, or a record's id or digest"
    );
    let mut search = Search::new(from, session.files);
    let items = match query.to_lowercase().parse() {
        Ok(id) => Vec::from_iter(by_id(&mut search, id).await?),
        Err(_) => by_content(&mut search, query).await?,
    };
    let subject = |item: Item| {
        let origin = search.source.location.child(&item.leaf.id().public_file());
        Subject::extracted(item, origin)
    };
    let subjects = items.into_iter().map(subject).collect();
    let results: Vec<_> = session
        .verify_all(subjects)
        .await
        .into_iter()
        .collect::<Result<_>>()?;
    let status = match results.iter().map(|result| result.status).max() {
        // A file that could not be read may be of the same purchase, and proves nothing against these.
        Some(worst) => worst.max(search.status.min(Status::Unknown)),
        None => search.status.max(Status::Unknown),
    };
    Ok(Found {
        status,
        results,
        coverage: search.coverage,
    })
}

/// An id names its day, so this needs neither the look-up files nor, often, the index.
async fn by_id(search: &mut Search<'_>, id: RecordId) -> Result<Option<Item>> {
    let listing = match search.source.day(id.day, &[id]).await? {
        DayInFolder::Listed(listing) => listing,
        DayInFolder::Unlisted => return Ok(None),
        DayInFolder::NoIndex => return search.days().await.map(|_| None),
    };
    let day = &listing.day;
    search.coverage.withheld = day
        .summary()
        .position(id)
        .map_or(0, |_| day.withheld().into());
    let source = &search.source;
    let read = async {
        match day.packed {
            Some(_) => {
                source
                    .cut(
                        &source
                            .packed_day(day.anchor_block(), day.chunks().to_vec())
                            .await?,
                        id,
                    )
                    .await
            }
            None => source.copy(id, Some(&listing)).await,
        }
    };
    Ok(read.await.unwrap_or_else(|problem| {
        search.note(problem);
        None
    }))
}

async fn by_content(search: &mut Search<'_>, query: &str) -> Result<Vec<Item>> {
    let days = search.days().await?;
    search.coverage.withheld = days.iter().map(|day| u64::from(day.withheld())).sum();
    let is_signed = days.iter().any(|day| day.summary().kind().is_signed());
    let mut criteria = Vec::from_iter(is_signed.then(|| Criterion::Transaction(folded(query))));
    // An EVM transaction and a digest look alike, and either may be typed without its `0x`.
    if let Some(digest) = Digest::bare(query.as_bytes()) {
        let as_transaction = digest.to_string();
        criteria.extend(
            (is_signed && as_transaction != folded(query))
                .then_some(Criterion::Transaction(as_transaction)),
        );
        criteria.push(Criterion::Digest(digest));
    }
    let mut unhinted = Vec::new();
    for criterion in &criteria {
        let mut found = Vec::new();
        for day in &days {
            match search.has_hints(day, criterion).await {
                true => found.extend(
                    search
                        .matches(day, std::slice::from_ref(criterion), |item| item)
                        .await,
                ),
                false => unhinted.push(day),
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
    }
    unhinted.sort_by_key(|day| day.day);
    unhinted.dedup_by_key(|day| day.day);
    Ok(without_hints(search, &unhinted, &criteria).await)
}

/// Reads the newest days first, and stops at the first that has the purchase.
async fn without_hints(
    search: &mut Search<'_>,
    days: &[&ListedDay],
    criteria: &[Criterion],
) -> Vec<Item> {
    let is_it = |item: Item| {
        criteria
            .iter()
            .any(|criterion| criterion.holds_for(&item.leaf))
            .then_some(item)
    };
    for day in days.iter().rev() {
        let found = Vec::from_iter(search.matches(day, &[], is_it).await.into_iter().flatten());
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}
