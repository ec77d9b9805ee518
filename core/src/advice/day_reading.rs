//! Reads one day of another publisher's purchases, and holds each to the root that the chain has.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::StreamExt;

use super::testimony::Experience;
use crate::{
    books::OwnPurchase,
    leaf::Leaf,
    primitives::{Digest, Error, RecordId, Result, Summary},
    public::{
        DayInFolder, DayListing, Folder, ListedDay, ReadLine, RecordFile, check_lines,
        few_at_a_time,
    },
    verify::Session,
};

/// Past about this many, the older records count as unseen.
pub(super) const MAX_RECORDS: usize = 500_000;
pub(super) const MAX_PROBLEMS: usize = 5;
const RECORDS_AT_ONCE: usize = 256;

pub(super) struct DayReading<'a> {
    session: &'a Session<'a>,
    folder: &'a Folder<'a>,
    pub root: &'a Summary,
    pub purchases: BTreeMap<RecordId, Experience>,
    pub problems: Vec<String>,
}

impl<'a> DayReading<'a> {
    /// The `remembered` purchases have been held to this root before.
    pub fn new(
        session: &'a Session<'a>,
        folder: &'a Folder<'a>,
        root: &'a Summary,
        remembered: BTreeMap<RecordId, Experience>,
    ) -> Self {
        Self {
            session,
            folder,
            root,
            purchases: remembered,
            problems: Vec::new(),
        }
    }

    /// Reads what it lacks of the `published` records, if the day fits in `room`.
    pub async fn read(&mut self, published: u32, room: usize) {
        let day = self.root.day;
        let signer = match self.root.observer {
            Some(observer) => self.session.check_key(observer, None, day).await,
            None => Err(Error::Invalid(format!("{day} has no observer"))),
        };
        if let Err(untrusted) = signer {
            self.purchases.clear();
            self.note(untrusted);
        } else if published as usize > self.purchases.len()
            && let Err(problem) = self.read_more(room).await
        {
            self.note(problem);
        }
    }

    fn note(&mut self, problem: Error) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem.to_string());
        }
    }

    async fn read_more(&mut self, room: usize) -> Result<()> {
        let root = self.root;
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
            root.count as usize <= room,
            Input,
            "only the newest {MAX_RECORDS} records are read, and {} is not among them",
            root.day
        );
        match listing.day.packed {
            Some(_) => self.read_chunks(&listing.day).await?,
            None => self.read_files(&listing).await,
        }
        Ok(())
    }

    async fn read_files(&mut self, listing: &DayListing) {
        let mut asked = BTreeSet::new();
        let is_new =
            |id: RecordId| self.root.position(id).is_some() && !self.purchases.contains_key(&id);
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
            self.take(checked);
        }
    }

    async fn read_chunks(&mut self, day: &ListedDay) -> Result<()> {
        let root = *self.root;
        let (digests, _) = self.folder.packed_digests(&root).await?;
        for chunk in day.chunks() {
            let [first, last] = chunk.sequence_range.map(|sequence| root.id(sequence));
            if first <= last && self.purchases.range(first..=last).count() >= chunk.count as usize {
                continue;
            }
            let lines = self.folder.lines(&root, chunk).await?;
            let keep = |_, read: ReadLine| {
                let (item, digest) = read?;
                experience(
                    &item.leaf,
                    digest.map_err(|error| error.within(item.leaf.id()))?,
                )
            };
            let checked = check_lines(&*self.session.setup.machine, root, lines, keep).await;
            self.take(checked.into_iter().map(|checked| {
                let (id, experience) = checked?;
                let due = root.position(id).map(|position| digests[position as usize]);
                ensure!(
                    due.is_some() && due == experience.digest,
                    Invalid,
                    "{id} is not in the day's root"
                );
                Ok((id, experience))
            }));
        }
        Ok(())
    }

    fn take(&mut self, checked: impl IntoIterator<Item = Result<(RecordId, Experience)>>) {
        for result in checked {
            match result {
                Ok((id, experience)) => drop(self.purchases.insert(id, experience)),
                Err(problem) => self.note(problem),
            }
        }
    }
}

/// Takes a leaf that has been held to its signature.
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
