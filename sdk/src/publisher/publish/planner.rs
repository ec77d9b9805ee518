//! Decides what one day of the public folder is to hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    deployment::Deployment,
    ensure, json,
    primitives::{
        AtPath, Day, Error, Hash32, RecordId, Remedy, Result, Signature, Version, sha256_hex,
    },
    public::{Chunk, DayListing, DigestList, ListedDay, ListedRecord},
};

use super::{
    catalog::Catalog,
    day_plan::{Changes, Source},
    entry::entry_of,
    options::PublishOptions,
    policy::{Admission, Policy},
    published_day::{PublishedDay, Waiting, as_ranges},
};
use crate::publisher::store::DayFolder;

/// What the plans of all days share.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub folder: &'a Path,
    pub out: &'a Path,
    pub deployment: &'a Deployment,
    pub options: &'a PublishOptions,
    /// The job sees to changed inputs itself.
    pub checks_sources: bool,
    /// The days that a dry run has left unbuilt, and whose records it cannot look up.
    pub coming_days: &'a [Day],
    /// The first day that this very run has signed, of whose failures nobody can have been told.
    pub first_new_day: Option<Day>,
    /// Whether the publisher has yet to get an alert of a later failure.
    pub has_unsent_alert: bool,
}

impl Site<'_> {
    /// Where the files go that vet402's site builder would refuse in the public folder.
    pub fn extras(&self) -> &Path {
        self.options.digests_dir.as_deref().unwrap_or(self.out)
    }
}

pub(super) struct DayPlan {
    pub listing: DayListing,
    pub changes: Changes,
    /// It is `None` if the working folder lacks the day, or its note stands.
    pub note: Option<PublishedDay>,
}

/// One day's plan while it is being made.
pub(super) struct Planner<'a> {
    pub site: Site<'a>,
    pub policy: &'a Policy,
    pub built: DayFolder,
    /// It starts as what is soundly published, and gains what is to be.
    pub listing: DayListing,
    /// The records that were public and whose files are not sound, with their listing if it is left.
    pub owed: BTreeMap<u64, Option<ListedRecord>>,
    /// The chunks that are listed and not sound.
    pub owed_chunks: Vec<Chunk>,
    pub waiting: Waiting,
    pub changes: Changes,
}

/// Plans a day that is in the index, or anchored in the working folder, or both.
pub(super) fn plan_day(
    site: Site,
    policy: &Policy,
    catalog: &Catalog,
    day: Day,
) -> Result<Option<DayPlan>> {
    let built = DayFolder::new(site.folder, day);
    let memo = built.settled_memo()?;
    let entry = catalog.days().get(&day);
    let listed = match entry.map(|entry| catalog.listing(entry)).transpose()? {
        Some(Err(damage)) if !site.options.mend || memo.is_none() => {
            return Err(site.refuse(damage));
        }
        listed => listed.and_then(Result::ok),
    };
    let is_listing_lost = listed.is_none();
    let listing = match (memo, listed) {
        (None, None) => return Ok(None),
        (None, Some(listed)) => listed,
        (Some(memo), listed) => updated(site, &built, memo, listed, entry).at(&built.path)?,
    };
    let former_note = PublishedDay::load(&built).filter(|note| note.root == listing.day.root);
    let is_noted = former_note
        .as_ref()
        .is_some_and(|note| Some(&note.listing) == catalog.listing_hash(day).as_ref())
        && catalog.holds(&listing);
    let mut planner = Planner {
        site,
        policy,
        built,
        listing,
        owed: BTreeMap::new(),
        owed_chunks: Vec::new(),
        waiting: Waiting::default(),
        changes: Changes::default(),
    };
    if !is_listing_lost {
        planner.check_published(is_noted)?;
    }
    let digests = planner.sound_digest_list(former_note.as_ref())?;
    let note = match (memo, former_note) {
        (None, _) => {
            planner.require_nothing_owed()?;
            None
        }
        (Some(_), Some(note))
            if is_noted
                && digests.is_some()
                && planner.is_whole()
                && !policy.may_release(day, &note.waiting) =>
        {
            None
        }
        (Some(memo), former_note) => {
            Some(planner.complete(memo, former_note, is_listing_lost, digests)?)
        }
    };
    planner.find_strays()?;
    Ok(Some(DayPlan {
        listing: planner.listing,
        changes: planner.changes,
        note,
    }))
}

/// The day's listing, with whatever its entry has gained in the working folder.
fn updated(
    site: Site,
    built: &DayFolder,
    memo: Signature,
    listed: Option<DayListing>,
    entry: Option<&ListedDay>,
) -> Result<DayListing> {
    let before = listed.as_ref().map(|listed| &listed.day).or(entry);
    let day = entry_of(built, memo, before, site.deployment)?;
    Ok(DayListing::new(
        day,
        listed.map(|listed| listed.records).unwrap_or_default(),
    ))
}

impl Site<'_> {
    /// The error for damage in the public folder that is not mended.
    pub(super) fn refuse(&self, damage: Error) -> Error {
        match self.options.mend {
            true => damage,
            false => damage.with_remedy(Remedy::Mend),
        }
    }
}

impl Planner<'_> {
    pub fn id(&self, sequence: u64) -> RecordId {
        RecordId {
            kind: self.listing.day.summary().kind(),
            day: self.built.day,
            sequence,
        }
    }

    fn is_whole(&self) -> bool {
        self.owed.is_empty() && self.owed_chunks.is_empty()
    }

    fn require_nothing_owed(&self) -> Result<()> {
        let records = self
            .owed
            .keys()
            .map(|&sequence| self.id(sequence).public_file());
        let mut files = records.chain(
            self.owed_chunks
                .iter()
                .map(|chunk| chunk.file(self.built.day)),
        );
        match files.next() {
            Some(file) => Err(Error::Conflict(format!(
                "{} is missing or altered, and the working folder has no copy; restore it from a backup",
                self.site.out.join(file).display()
            ))),
            None => Ok(()),
        }
    }

    /// Adds what is owed and what the policy admits, and returns the day's new note.
    fn complete(
        &mut self,
        memo: Signature,
        former_note: Option<PublishedDay>,
        is_listing_lost: bool,
        mut digests: Option<Hash32>,
    ) -> Result<PublishedDay> {
        let summary = self.listing.day.summary();
        let mut public = self.listed_sequences()?;
        let mut once_public = BTreeSet::new();
        if let Some(note) = &former_note {
            once_public.extend(note.public_sequences(&summary));
        } else if is_listing_lost {
            // A file that an interrupted run left does not go out against its publisher's word.
            once_public = self.sequences_on_disk()?;
            once_public
                .retain(|&sequence| !self.policy.choices().withheld.contains(&self.id(sequence)));
        }
        for &sequence in once_public.difference(&public) {
            self.owed.entry(sequence).or_default();
        }
        if public.len() < summary.count as usize || digests.is_none() {
            let contents = self.built.check(&self.site.options.reporter)?;
            self.site
                .deployment
                .require_target_of(&self.built.first_leaf()?)?;
            if !contents.all_marked || contents.memo != Some(memo) {
                return Err(Error::Conflict(format!(
                    "not every record of {} names the journal's memo",
                    summary.day
                ))
                .with_remedy(Remedy::Resume(summary.day)));
            }
            ensure!(
                contents.summary == summary,
                Conflict,
                "{} holds another root than its records say",
                self.built.path.display()
            );
            match self.built.manifest()? {
                Some(manifest) => self.add_chunks(&manifest, &mut public)?,
                None => self.add_records(&mut public)?,
            }
            if self.changes.added > 0 || is_listing_lost {
                self.check_sources()?;
            }
            if digests.is_none() {
                let bytes = DigestList::new(&summary, self.built.digests(contents)?).to_bytes();
                digests = Some(Hash32::sha256(&bytes));
                self.changes
                    .writes
                    .insert(self.digest_list_path(), Source::Bytes(bytes));
            }
        }
        self.listing.records.sort_by_key(|listed| listed.id);
        self.listing.day.published = public.len() as u32;
        Ok(PublishedDay {
            version: Version,
            root: summary.root,
            listing: sha256_hex(&json::pretty_without_fractions(&self.listing)),
            digests,
            public: as_ranges(&public),
            waiting: std::mem::take(&mut self.waiting),
        })
    }

    fn check_sources(&mut self) -> Result<()> {
        if !self.site.checks_sources {
            return Ok(());
        }
        for path in self
            .built
            .check_sources(self.site.options.sources_dir.as_deref(), true)?
        {
            self.changes.warnings.push(format!(
                "{} has gained rows since {} was built; they are late, and in no record",
                path.display(),
                self.built.day
            ));
        }
        Ok(())
    }

    /// Notes a decision about a record that is not soundly public. Returns its seller's key, if the
    /// record is to be written.
    pub fn settle(
        &mut self,
        id: RecordId,
        admission: Admission,
        public: &mut BTreeSet<u64>,
    ) -> Option<Option<String>> {
        let waiting = &mut self.waiting;
        match admission {
            Admission::Public(seller) => {
                public.insert(id.sequence);
                self.changes.added += u64::from(!self.owed.contains_key(&id.sequence));
                return Some(seller);
            }
            Admission::Retracted => {}
            Admission::Later(seller) => {
                if !self.policy.choices().announced.contains_key(&id) {
                    self.changes
                        .announced
                        .entry(seller.clone())
                        .or_default()
                        .insert(id);
                }
                waiting.sellers.insert(seller);
            }
            Admission::Named => waiting.named.extend([id.sequence]),
            Admission::AwaitsSeller(seller) => waiting.sellers.extend([seller]),
            Admission::AwaitsUrl(url, seller) => waiting.urls.extend([(url, seller)]),
            Admission::Unfit(reason) => self.changes.unfit.entry(reason).or_default().push(id),
        }
        None
    }
}
