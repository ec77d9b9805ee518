//! Finds the records of one purchase, and verifies them.

use super::{
    query::Criterion,
    report::{Absence, Found},
    search::{Search, read_file},
    wanted::{Wanted, check_count},
};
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
    let mut search = Search::new(from, session);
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
        absence: results.is_empty().then_some(search.absence),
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
    let source = &search.source;
    let read = async {
        if day.packed.is_some() {
            let chunks = day.chunks().to_vec();
            let packed = source.packed_day(day.anchor_block(), chunks).await?;
            return source.cut(&packed, id).await;
        }
        match listing.records.iter().any(|listed| listed.id == id) {
            true => read_file(source, id, &listing).await.map(Some),
            false => check_count(&listing).map(|()| None),
        }
    };
    match read.await {
        Ok(None) if day.summary().position(id).is_some() && day.withheld() > 0 => {
            search.coverage.withheld = day.withheld().into();
            search.absence = Absence::Withheld;
        }
        Ok(item) => {
            search.coverage.withheld = item.as_ref().map_or(0, |_| day.withheld().into());
            return Ok(item);
        }
        Err(problem) => search.note(problem),
    }
    Ok(None)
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
        let narrowed = search.narrow(&days, std::slice::from_ref(criterion)).await;
        let (blind, hinted): (Vec<_>, Vec<_>) = narrowed.into_iter().partition(Wanted::is_blind);
        unhinted.extend(blind.iter().map(|wanted| wanted.day));
        let found = search.matches(&hinted, |item| item).await;
        let found = Vec::from_iter(found.into_iter().flatten());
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
        let all = Wanted {
            day,
            criteria: &[],
            positions: None,
        };
        let found = search.matches(&[all], is_it).await;
        let found = Vec::from_iter(found.into_iter().flatten().flatten());
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}
