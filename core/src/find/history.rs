//! Lists a seller's or a payer's purchases, each held to its signature and its day's root.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    query::HistoryQuery,
    report::{History, HistoryDay, Purchase},
    search::Search,
};
use crate::{
    leaf::Leaf,
    primitives::{Day, Digest, Error, Location, Result, Status, Summary},
    public::{Item, ListedDay},
    verify::{CheckName, Outcome, Session},
};

/// A day that has been dropped from the start of the index is looked for this far back.
const DAYS_BEFORE_INDEX: i32 = 400;

/// A record that holds by itself.
struct Sound {
    purchase: Purchase,
    digest: Digest,
    key_id: String,
    /// It is kept only if the day's memo has to be asked for.
    leaf: Option<Leaf>,
}

pub(crate) async fn read_history(
    session: &Session<'_>,
    from: &Location,
    query: &HistoryQuery,
) -> Result<History> {
    let criteria = query.criteria()?;
    ensure!(
        session.deployment.kind.is_signed(),
        Input,
        "deployment {} holds documents, which have no seller or payer",
        session.deployment.name
    );
    let mut skipped = session.options.skip.iter();
    if let Some(name) = skipped.find(|name| !matches!(name, CheckName::Payment | CheckName::Tempo))
    {
        fail!(Input, "a history cannot skip `{name}`");
    }
    let mut search = Search::new(from, session);
    let mut days = search.days().await?;
    let index_start = days.first().map(|first| first.day);
    days.retain(|day| query.covers(day.day));
    if let Some(first) = days.first() {
        session.deployment.require_network(&first.anchor.network)?;
    }
    let accounts = match session.options.offline {
        true => None,
        false => read_accounts(session, query, index_start, &mut search).await?,
    };

    // The chain's count is believed before the index's, and it knows the days that the index drops.
    let mut totals = BTreeMap::from_iter(days.iter().map(|day| (day.day, day.in_root)));
    totals.extend(
        accounts
            .iter()
            .flatten()
            .map(|(day, summary)| (*day, summary.count)),
    );
    let public = BTreeMap::from_iter(days.iter().map(|day| (day.day, day.published)));
    let mut by_day = BTreeMap::from_iter(totals.iter().map(|(&day, count)| {
        let withheld = count.saturating_sub(*public.get(&day).unwrap_or(&0)).into();
        let verdicts = BTreeMap::new();
        (
            day,
            HistoryDay {
                day,
                verdicts,
                withheld,
            },
        )
    }));
    search.coverage.withheld = by_day.values().map(|day| day.withheld).sum();

    let account_of = |day: Day| accounts.as_ref().map(|accounts| accounts.get(&day));
    let check = |item: Item| {
        let lacks_account = account_of(item.leaf.id().day) == Some(None);
        check(item, lacks_account)
    };
    let narrowed = search.narrow(&days, &criteria).await;
    let matches = search.matches(&narrowed, check).await;
    let mut found = Vec::new();
    for (day, matches) in days.iter().zip(matches) {
        let account = account_of(day.day);
        let mut sound = Vec::new();
        for checked in matches {
            checked
                .map(|record| sound.push(record))
                .unwrap_or_else(|problem| search.note(problem));
        }
        match check_day(session, day, account, &sound).await {
            Ok(()) => found.extend(
                sound
                    .into_iter()
                    .map(|record| (record.digest, record.purchase)),
            ),
            Err(problem) => {
                search.coverage.unsearched += sound.len() as u64;
                search.note(problem);
            }
        }
    }
    let retracted = match accounts {
        Some(_) => mark_retracted(session, &mut found, &mut search).await,
        None => None,
    };
    if session.options.offline {
        doubt_retracted(session, &found, &mut search).await?;
    }
    let mut purchases = Vec::from_iter(found.into_iter().map(|(_, purchase)| purchase));
    purchases.sort_by_key(|purchase| purchase.id);

    let mut verdicts = BTreeMap::new();
    for purchase in purchases
        .iter()
        .filter(|purchase| purchase.retraction.is_none())
    {
        *verdicts.entry(purchase.verdict).or_default() += 1;
        if let Some(day) = by_day.get_mut(&purchase.id.day) {
            *day.verdicts.entry(purchase.verdict).or_default() += 1;
        }
    }
    let at_best = match (
        purchases.is_empty() || search.coverage.unsearched > 0,
        &accounts,
    ) {
        (true, _) => Status::Unknown,
        (false, Some(_)) => Status::Verified,
        (false, None) => Status::Consistent,
    };
    Ok(History {
        status: at_best.max(search.status),
        period: totals
            .keys()
            .next()
            .zip(totals.keys().next_back())
            .map(|(first, last)| [*first, *last]),
        verdicts,
        days: by_day.into_values().collect(),
        retracted,
        purchases,
        coverage: search.coverage,
    })
}

/// Gives `None`, and notes why, if the nodes cannot say.
async fn read_accounts(
    session: &Session<'_>,
    query: &HistoryQuery,
    index_start: Option<Day>,
    search: &mut Search<'_>,
) -> Result<Option<BTreeMap<Day, Summary>>> {
    session.require_cluster().await?;
    let today = session.setup.machine.today()?;
    let start = index_start
        .unwrap_or(today)
        .min(today)
        .offset(-DAYS_BEFORE_INDEX);
    let dates = std::iter::successors(query.from.or(start), |day| day.offset(1))
        .take_while(|day| *day < today);
    let dates = Vec::from_iter(dates.filter(|day| query.covers(*day)));
    match session
        .ask_all(|node| node.posted_among(&dates, 0), Vec::clone)
        .await
    {
        Ok(posted) => Ok(Some(
            posted
                .iter()
                .map(|posted| (posted.summary.day, posted.summary))
                .collect(),
        )),
        Err(problem) => {
            search.note(problem);
            Ok(None)
        }
    }
}

/// Says how many of the purchases are retracted, unless that could not be looked for.
async fn mark_retracted(
    session: &Session<'_>,
    purchases: &mut [(Digest, Purchase)],
    search: &mut Search<'_>,
) -> Option<u64> {
    let mut by_digest = BTreeMap::from_iter(
        purchases
            .iter_mut()
            .map(|(digest, purchase)| (*digest, purchase)),
    );
    let read = session
        .retractions(|digest| by_digest.contains_key(digest))
        .await;
    let retractions = read.map_err(|problem| search.note(problem)).ok()?;
    if retractions.is_empty() && session.lacks_retractions().await {
        return None;
    }
    let count = retractions.len() as u64;
    for retraction in retractions {
        let file = search
            .source
            .location
            .child(&retraction.id.retraction_file());
        let purchase = by_digest
            .get_mut(&retraction.digest)
            .expect("only these were asked for");
        purchase.retraction = Some(session.with_reason(retraction, Some(file)).await);
    }
    Some(count)
}

/// Without the chain, a retraction's file leaves the list in doubt.
async fn doubt_retracted(
    session: &Session<'_>,
    purchases: &[(Digest, Purchase)],
    search: &mut Search<'_>,
) -> Result<()> {
    let listed = search
        .source
        .index()
        .await?
        .map(|index| index.retracted.clone());
    let listed = BTreeSet::from_iter(listed.into_iter().flatten());
    let folder = search.source.location.clone();
    for id in purchases.iter().map(|(_, purchase)| purchase.id) {
        if (folder.path().is_some() || listed.contains(&id))
            && let Err(doubt) = session
                .require_no_retraction_file(&folder.child(&id.day.to_string()), id)
                .await
        {
            search.note(doubt);
        }
    }
    Ok(())
}

fn check(item: Item, keeps_leaf: bool) -> Result<Sound> {
    let id = item.leaf.id();
    let digest = item.leaf.digest();
    item.leaf.check(digest).map_err(|error| error.within(id))?;
    let Some(record) = item.leaf.record() else {
        fail!(Input, "{id} is no record of a purchase");
    };
    record
        .check_receipt_claim()
        .map_err(|error| error.within(id))?;
    Ok(Sound {
        purchase: Purchase {
            id,
            time: record.request.ts.clone(),
            verdict: record.verdict.code,
            resource_url: record.resource_url.clone(),
            payment: record.payment.clone(),
            retraction: None,
        },
        digest,
        key_id: record.observer.id.clone(),
        leaf: keeps_leaf.then_some(item.leaf),
    })
}

/// Checks the signer and the root that a day's records share. `account` is `None` if no chain was
/// asked, and otherwise what the chain has for the day.
async fn check_day(
    session: &Session<'_>,
    day: &ListedDay,
    account: Option<Option<&Summary>>,
    records: &[Sound],
) -> Result<()> {
    let listed = day.summary();
    if let Some(Some(posted)) = account {
        ensure!(
            *posted == listed,
            Invalid,
            "the chain has `{posted}`, and the index has `{listed}`"
        );
    }
    if let Some(observer) = listed.observer {
        for id in BTreeSet::from_iter(records.iter().map(|record| &*record.key_id)) {
            session.check_key(observer, Some(id), day.day).await?;
        }
    }
    let Some(leaf) = records.first().and_then(|record| record.leaf.as_ref()) else {
        return Ok(());
    };
    let [_, memo] = session.anchor_checks(leaf, leaf.digest()).await;
    let cause = format!(
        "{} has no account, and its memo does not stand in: {}",
        day.day, memo.detail
    );
    match memo.outcome {
        Outcome::Passed => Ok(()),
        Outcome::Failed => Err(Error::Invalid(cause)),
        _ => Err(Error::Input(cause)),
    }
}
