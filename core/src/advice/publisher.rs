//! Reads another publisher's last 30 days. It reads all of them, whatever seller is asked about: an index
//! could describe a failure as another seller's, and a narrower search would tell the host who is meant.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;

use super::{
    day_reading::{DayReading, MAX_PROBLEMS, MAX_RECORDS},
    testimony::{Bearing, DAYS_OF_EVIDENCE, Experience, Testimony},
};
use crate::{
    host::Step,
    primitives::{Day, Digest, Error, Location, RecordId, Result, Status, Summary},
    public::{Folder, ListedDay, days_at_a_time},
    verify::Session,
};

/// What `earlier` has verified is not fetched again. The chain is always asked afresh.
pub(crate) async fn hear_publisher(
    session: &Session<'_>,
    source: &Location,
    earlier: Option<Testimony>,
) -> Result<Testimony> {
    let deployment = session.deployment;
    ensure!(
        deployment.kind.is_signed(),
        Input,
        "deployment {} holds documents, which have no seller",
        deployment.name
    );
    ensure!(
        !session.options.offline,
        Input,
        "only the chain shows how many records are withheld, so this cannot be done offline"
    );
    session.require_cluster().await?;
    let earlier = earlier
        .filter(|earlier| earlier.is_of(deployment) && !earlier.is_own)
        .unwrap_or_default();
    let folder = Folder::new(source, session.files);
    let mut testimony = Testimony::empty(deployment);

    let listed = match folder.public_index().await.map(|index| index.days.clone()) {
        Ok(days) => BTreeMap::from_iter(days.into_iter().map(|entry| (entry.day, entry))),
        Err(problem) => {
            testimony.problems.push(problem.to_string());
            BTreeMap::new()
        }
    };
    if let Some(entry) = listed.values().next_back() {
        deployment.require_network(&entry.anchor.network)?;
    }
    let on_chain = async {
        Ok::<_, Error>((
            read_roots(session, &listed).await?,
            session.retractions(|_| true).await?,
        ))
    };
    let (roots, retractions) = match on_chain.await {
        Ok(read) => read,
        Err(mistake) if mistake.status() == Status::Error => return Err(mistake),
        // What was known still speaks against a seller, and no longer for one.
        Err(outage) => {
            let Testimony {
                purchases,
                roots,
                unseen,
                unfetched,
                ..
            } = earlier;
            let problems = vec![outage.to_string()];
            return Ok(Testimony {
                purchases,
                roots,
                unseen,
                unfetched,
                problems,
                ..testimony
            });
        }
    };

    let mut known = BTreeMap::<Day, BTreeMap<RecordId, Experience>>::new();
    for purchase in earlier.purchases {
        if let Some(id) = purchase.record {
            known.entry(id.day).or_default().insert(id, purchase);
        }
    }
    let total = roots.values().map(|root| root.count as usize).sum();
    let mut done = 0;
    let newest_first = Vec::from_iter(roots.values().rev());
    for group in days_at_a_time(&newest_first, |root| root.count) {
        session
            .setup
            .reporter
            .count(Step::AuditRecords, done, total);
        let room = MAX_RECORDS.saturating_sub(testimony.purchases.len());
        let readings = group.iter().map(|root| {
            let remembered = known
                .remove(&root.day)
                .filter(|_| earlier.roots.get(&root.day) == Some(&root.root));
            let mut day = DayReading::new(session, &folder, root, remembered.unwrap_or_default());
            let published = listed.get(&root.day).map_or(0, |entry| entry.published);
            async move {
                day.read(published, room).await;
                (day, published)
            }
        });
        for (day, published) in join_all(readings).await {
            done += day.root.count as usize;
            let of_the_day = retractions
                .iter()
                .filter(|retraction| retraction.id.day == day.root.day);
            enter(
                &mut testimony,
                day,
                published,
                of_the_day.map(|retraction| retraction.digest).collect(),
            );
        }
    }
    session
        .setup
        .reporter
        .count(Step::AuditRecords, total, total);
    testimony.is_counted = true;
    Ok(testimony)
}

/// The chain knows the days that an index leaves out, and how many records each has.
async fn read_roots(
    session: &Session<'_>,
    listed: &BTreeMap<Day, ListedDay>,
) -> Result<BTreeMap<Day, Summary>> {
    let today = session.setup.machine.today()?;
    let days = Vec::from_iter((-DAYS_OF_EVIDENCE..=0).filter_map(|offset| today.offset(offset)));
    let posted = session
        .ask_all(|node| node.posted_among(&days, 0), Vec::clone)
        .await?;
    let mut roots = BTreeMap::from_iter(
        posted
            .iter()
            .map(|posted| (posted.summary.day, posted.summary)),
    );

    let lacks_account = |day: &Day| days.contains(day) && !roots.contains_key(day);
    let search = session
        .ask_all(
            |node| node.search_memos(days[0].start(), 0, |memo| lacks_account(&memo.day)),
            |search| search.signed(),
        )
        .await?;
    // A node with a short history does no harm to a publisher whose days all have accounts.
    let rests_on_memos =
        roots.is_empty() || !search.memos.is_empty() || listed.keys().any(lacks_account);
    if let Some(gap) = search.gap.filter(|_| rests_on_memos) {
        fail!(Unavailable, "some days may have only a memo, and {gap}");
    }
    for (memo, _) in search.memos {
        ensure!(
            *roots.entry(memo.day).or_insert(memo) == memo,
            Invalid,
            "{} has two memos with different roots",
            memo.day
        );
    }
    Ok(roots)
}

/// Whatever the root has beside what was read or retracted is unseen.
fn enter(
    testimony: &mut Testimony,
    day: DayReading,
    published: u32,
    mut retracted: BTreeSet<Digest>,
) {
    let DayReading {
        root,
        purchases,
        problems,
        ..
    } = day;
    let count = purchases.len();
    for mut purchase in purchases.into_values() {
        if purchase
            .digest
            .is_some_and(|digest| retracted.remove(&digest))
        {
            purchase.bearing = Bearing::Nothing;
        }
        testimony.purchases.push(purchase);
    }
    let unfetched = u64::from(published.min(root.count)).saturating_sub(count as u64);
    testimony
        .unfetched
        .extend((unfetched > 0).then_some((root.day, unfetched)));
    let unseen = (root.count as usize).saturating_sub(count + retracted.len());
    testimony
        .unseen
        .extend((unseen > 0).then_some((root.day, unseen as u64)));
    testimony.roots.insert(root.day, root.root);
    testimony.problems.extend(problems);
    testimony.problems.truncate(MAX_PROBLEMS);
}
