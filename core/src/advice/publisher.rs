//! Reads another publisher's last 30 days. It reads all of them, whatever seller is asked about: an index
//! could describe a failure as another seller's, and a narrower search would tell the host who is meant.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::StreamExt;

use super::testimony::{Bearing, DAYS_OF_EVIDENCE, Experience, Testimony};
use crate::{
    books::OwnPurchase,
    host::Step,
    leaf::Leaf,
    primitives::{Day, Digest, Error, Location, RecordId, Result, Status, Summary},
    public::{DayInFolder, DayListing, Folder, Item, ListedDay, RecordFile, few_at_a_time},
    verify::Session,
};

const RECORDS_AT_ONCE: usize = 1_024;
/// Past this many, the older records count as unseen.
const MAX_RECORDS: usize = 500_000;
const MAX_PROBLEMS: usize = 5;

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
    let mut hearing = Hearing {
        session,
        folder: Folder::new(source, session.files),
        testimony: Testimony::empty(deployment),
    };

    let listed = match hearing
        .folder
        .public_index()
        .await
        .map(|index| index.days.clone())
    {
        Ok(days) => BTreeMap::from_iter(days.into_iter().map(|entry| (entry.day, entry))),
        Err(problem) => {
            hearing.note(problem);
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
                ..hearing.testimony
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
    for root in roots.values().rev() {
        session
            .setup
            .reporter
            .count(Step::AuditRecords, done, total);
        done += root.count as usize;
        let remembered = known
            .remove(&root.day)
            .filter(|_| earlier.roots.get(&root.day) == Some(&root.root));
        let read = hearing
            .read_day(root, listed.get(&root.day), remembered.unwrap_or_default())
            .await;
        let published = listed
            .get(&root.day)
            .map_or(0, |entry| entry.published.min(root.count));
        let unfetched = u64::from(published).saturating_sub(read.len() as u64);
        hearing
            .testimony
            .unfetched
            .extend((unfetched > 0).then_some((root.day, unfetched)));
        let of_the_day = retractions
            .iter()
            .filter(|retraction| retraction.id.day == root.day);
        hearing.enter(
            root,
            read,
            of_the_day.map(|retraction| retraction.digest).collect(),
        );
    }
    session
        .setup
        .reporter
        .count(Step::AuditRecords, total, total);
    hearing.testimony.is_counted = true;
    Ok(hearing.testimony)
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

struct Hearing<'a> {
    session: &'a Session<'a>,
    folder: Folder<'a>,
    testimony: Testimony,
}

type Read = BTreeMap<RecordId, Experience>;

impl Hearing<'_> {
    fn note(&mut self, problem: Error) {
        if self.testimony.problems.len() < MAX_PROBLEMS {
            self.testimony.problems.push(problem.to_string());
        }
    }

    /// Whatever the root has beside what was read or retracted is unseen.
    fn enter(&mut self, root: &Summary, read: Read, mut retracted: BTreeSet<Digest>) {
        let count = read.len();
        for mut purchase in read.into_values() {
            if purchase
                .digest
                .is_some_and(|digest| retracted.remove(&digest))
            {
                purchase.bearing = Bearing::Nothing;
            }
            self.testimony.purchases.push(purchase);
        }
        let unseen = (root.count as usize).saturating_sub(count + retracted.len());
        self.testimony
            .unseen
            .extend((unseen > 0).then_some((root.day, unseen as u64)));
        self.testimony.roots.insert(root.day, root.root);
    }

    async fn read_day(
        &mut self,
        root: &Summary,
        entry: Option<&ListedDay>,
        mut read: Read,
    ) -> Read {
        let signer = match root.observer {
            Some(observer) => self
                .session
                .check_key(observer, None, root.day)
                .await
                .map(drop),
            None => Err(Error::Invalid(format!("{} has no observer", root.day))),
        };
        if let Err(untrusted) = signer {
            self.note(untrusted);
            return Read::new();
        }
        if entry.is_some_and(|entry| entry.published as usize > read.len())
            && let Err(problem) = self.read_more(root, &mut read).await
        {
            self.note(problem);
        }
        read
    }

    async fn read_more(&mut self, root: &Summary, read: &mut Read) -> Result<()> {
        let DayInFolder::Listed(listing) = self.folder.indexed_day(root.day).await? else {
            return Ok(());
        };
        let listed = listing.day.summary();
        ensure!(
            listed == *root,
            Invalid,
            "the chain has `{root}`, and the index has `{listed}`"
        );
        ensure!(
            self.testimony.purchases.len() + root.count as usize <= MAX_RECORDS,
            Input,
            "only the newest {MAX_RECORDS} records are read, and {} is not among them",
            root.day
        );
        match listing.day.packed {
            Some(_) => self.read_chunks(&listing.day, read).await,
            None => self.read_files(&listing, read).await,
        }
    }

    async fn read_files(&mut self, listing: &DayListing, read: &mut Read) -> Result<()> {
        let mut asked = BTreeSet::new();
        let is_new =
            |id: RecordId| listing.day.summary().position(id).is_some() && !read.contains_key(&id);
        let wanted = Vec::from_iter(
            listing
                .records
                .iter()
                .filter(|listed| is_new(listed.id) && asked.insert(listed.id)),
        );
        for batch in wanted.chunks(RECORDS_AT_ONCE) {
            let downloads = Vec::from_iter(batch.iter().map(|listed| self.folder.record(listed)));
            let files = few_at_a_time(downloads).collect().await;
            let day = listing.day.clone();
            let check = move |file: RecordFile| match file.check(&day)? {
                Ok((leaf, digest)) => experience(&leaf, digest),
                Err((name, accident)) => fail!(Input, "{name} {accident}"),
            };
            let checked = self.session.setup.machine.map(files, check).await;
            self.take(checked, read);
        }
        Ok(())
    }

    async fn read_chunks(&mut self, day: &ListedDay, read: &mut Read) -> Result<()> {
        let packed = self
            .folder
            .packed_day(day.anchor_block(), Vec::new())
            .await?;
        for chunk in day.chunks() {
            let [first, last] = chunk
                .sequence_range
                .map(|sequence| day.summary().id(sequence));
            if first <= last && read.range(first..=last).count() >= chunk.count as usize {
                continue;
            }
            let items = self
                .folder
                .cut_from(&packed, chunk, |id| !read.contains_key(&id))
                .await?;
            let check = |Item { leaf, .. }| {
                let digest = leaf.digest();
                leaf.check(digest)
                    .map_err(|error| error.within(leaf.id()))?;
                experience(&leaf, digest)
            };
            let checked = self.session.setup.machine.map(items, check).await;
            self.take(checked, read);
        }
        Ok(())
    }

    fn take(&mut self, checked: Vec<Result<(RecordId, Experience)>>, read: &mut Read) {
        for result in checked {
            match result {
                Ok((id, experience)) => drop(read.insert(id, experience)),
                Err(problem) => self.note(problem),
            }
        }
    }
}

/// Takes a leaf that has been held to its signature and its root.
fn experience(leaf: &Leaf, digest: Digest) -> Result<(RecordId, Experience)> {
    let Some(record) = leaf.record() else {
        fail!(Input, "{} is no record of a purchase", leaf.id());
    };
    record
        .check_receipt_claim()
        .map_err(|error| error.within(record.id))?;
    Ok((
        record.id,
        Experience {
            digest: Some(digest),
            ..Experience::of(OwnPurchase::of(record))
        },
    ))
}
