//! One run of publishing: the policy, the days' plans, and then the index.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use jiff::Timestamp;
use observation_roots_core::{
    deployment::Deployment,
    ensure,
    primitives::{AtPath, Count, Day, Error, Hash32, Pubkey, RecordId, Result, Status},
    public::{DayListing, INDEX, ListedDay},
};

pub(crate) use super::planner::Site;
use super::{
    catalog::Catalog,
    day_plan::stray_path,
    line_ends::protect_line_ends,
    lookups::update_lookups,
    notified::Notified,
    planner::{DayPlan, plan_day},
    policy::Policy,
    published::Published,
    published_day::PublishedDay,
    retractions::{DueRetraction, due_retractions},
    sellers::Sellers,
    trust_files::{NamedKey, write_trust_files},
    untold::{days_of, open_decisions},
    withheld::Withheld,
};
use crate::{
    io::durable,
    publisher::{
        secrets::OwnKeys,
        store::{Choice, DayFolder, Retractions},
    },
};

pub(crate) struct Publishing<'a> {
    site: Site<'a>,
    pub catalog: Catalog,
    policy: Policy,
    notified: Notified,
    /// The days whose public files have been found sound, or made so.
    sound_days: BTreeSet<Day>,
    added: u64,
    line_ends: usize,
    unfit: BTreeMap<String, Vec<RecordId>>,
    pub warnings: Vec<String>,
}

/// A day's plan, which has been checked and not yet written.
pub(crate) struct Planned(DayPlan);

impl<'a> Publishing<'a> {
    /// Reads the policy and, unless `is_dry`, saves what the options change in it. `wallets` are
    /// those that the job signs with, whose keys are looked for too.
    pub fn start(
        site: Site<'a>,
        catalog: Catalog,
        wallets: &[Pubkey],
        is_dry: bool,
    ) -> Result<Self> {
        if !is_dry {
            create_public_folders(site)?;
        }
        let mut warnings = Vec::new();
        let mut decisions = open_decisions(site.options.decisions.as_deref(), site.folder, is_dry)?;
        let mut withheld = Withheld::load(site.folder, site.extras(), &decisions.choices)?;
        let updated = withheld.update(site, &catalog, &mut warnings);
        decisions.choose(withheld.news_for(&decisions.choices))?;
        if !is_dry {
            withheld.save()?;
        }
        updated?;
        let notified = Notified::load(
            site.folder,
            site.out,
            site.options.mend,
            &decisions.choices,
            &mut warnings,
        )?;
        let mut days = days_of(site.folder)?;
        days.retain(|day| site.first_new_day.is_none_or(|new| *day < new));
        decisions.choose(notified.news_for(&decisions.choices, &days))?;
        let policy = Policy {
            decisions,
            sellers: Sellers::load(site.folder, site.options.sellers.as_deref(), &catalog)?,
            retracted: Retractions::of(site.folder).begun()?,
            now: (!site.has_unsent_alert).then(Timestamp::now),
            keys: OwnKeys::new(site.deployment, None, wallets),
        };
        Ok(Self {
            site,
            catalog,
            policy,
            notified,
            sound_days: BTreeSet::new(),
            added: 0,
            line_ends: 0,
            unfit: BTreeMap::new(),
            warnings,
        })
    }

    /// Why `notified.json` was not followed, if it was not.
    pub fn take_mistake(&mut self) -> Option<Error> {
        self.notified.mistake.take()
    }

    /// Changes whenever a record that was withheld might now be admitted.
    pub fn policy_fingerprint(&self) -> Hash32 {
        self.policy.fingerprint()
    }

    /// Whether a built day is not as its note says, or may have records to release. This reads
    /// only the note.
    pub fn has_news(&self, day: Day) -> bool {
        PublishedDay::load(&DayFolder::new(self.site.folder, day)).is_none_or(|note| {
            Some(&note.listing) != self.catalog.listing_hash(day).as_ref()
                || self.policy.may_release(day, &note.waiting)
        })
    }

    pub fn has_yet_to_learn(&self, day: Day) -> bool {
        self.policy.sellers.memory.lacks(day)
    }

    /// Notes the sellers of a day's URLs. It runs for all days before any is planned, so that the
    /// order of the rows decides nothing.
    pub fn learn_from(&mut self, day: Day) -> Result<()> {
        let built = DayFolder::new(self.site.folder, day);
        let may_gain = self
            .catalog
            .days()
            .get(&day)
            .is_none_or(|entry| entry.withheld() > 0);
        if built.settled_memo()?.is_none()
            || !(self.has_yet_to_learn(day) || may_gain && self.has_news(day))
        {
            return Ok(());
        }
        self.policy.sellers.memory.note_learned(day);
        for (url, key) in PublishedDay::load(&built)
            .map(|note| note.waiting.urls)
            .unwrap_or_default()
        {
            if let Some(key) = key {
                self.policy.sellers.memory.remember(&url, &key, day);
            }
        }
        self.policy.sellers.learn_from(&built)
    }

    /// Gives `None` for a day that is neither in the index nor anchored.
    pub fn plan(&self, day: Day) -> Result<Option<Planned>> {
        Ok(plan_day(self.site, &self.policy, &self.catalog, day)?.map(Planned))
    }

    /// What a plan would change, in words, unless that is nothing.
    pub fn describe(&self, Planned(plan): &Planned) -> Option<String> {
        let changes = &plan.changes;
        match (
            changes.added,
            changes.restored + changes.line_ends + changes.strays.len(),
        ) {
            (0, 0) if changes.are_none() && self.catalog.holds(&plan.listing) => None,
            (0, 0) => Some("its listing or its digests are to be published".to_owned()),
            (0, files) => Some(format!(
                "{} of the public folder to mend",
                Count(files, "file")
            )),
            (records, _) => Some(format!("{} to publish", Count(records, "record"))),
        }
    }

    /// Whether a run that visits these days would change a look-up file.
    pub fn are_lookups_due(&self, visited: &BTreeSet<Day>) -> Result<bool> {
        Ok(update_lookups(self.site, &self.catalog, visited, true)? > 0)
    }

    pub fn due_retractions(&self) -> Result<Vec<DueRetraction>> {
        due_retractions(self.site, &self.catalog)
    }

    /// Saves the policy, which comes before any day so that no file goes out on a lost decision.
    pub fn prepare(&mut self) -> Result<()> {
        self.notified.save(self.site.folder)?;
        protect_line_ends(self.site.out)?;
        if let Some((bytes, cause)) = self.catalog.damaged.take() {
            if !bytes.is_empty() {
                durable::write(&stray_path(self.site.folder, INDEX)?, &bytes)?;
            }
            self.warnings
                .push(format!("{cause}; the index is made again"));
        }
        match self.site.options.listings {
            true => self.catalog.split(),
            false => Ok(()),
        }
    }

    pub fn apply(&mut self, Planned(plan): Planned) -> Result<()> {
        let DayPlan {
            listing,
            mut changes,
            note,
        } = plan;
        let day = listing.day.day;
        let own_listing = self.site.out.join(DayListing::file(day));
        // An index that is lost does not undo the split that its listings show.
        if self.catalog.hash.is_none() && own_listing.exists() {
            self.catalog.split()?;
        } else if !self.catalog.is_split() && own_listing.exists() {
            changes.leftovers.push(own_listing);
        }
        let mut choice = Choice::now();
        choice.announced = std::mem::take(&mut changes.announced);
        self.policy.decisions.choose(choice)?;
        changes.apply(self.site.folder, day, &self.site.options.reporter)?;
        self.catalog.put(listing)?;
        if let Some(note) = note {
            note.save(&DayFolder::new(self.site.folder, day))?;
        }
        if changes.restored > 0 {
            let files = Count(changes.restored, "public file");
            self.warnings
                .push(format!("{day}: restored {files} from the working folder"));
        }
        self.sound_days.insert(day);
        self.added += changes.added;
        self.line_ends += changes.line_ends;
        self.warnings.append(&mut changes.warnings);
        for (reason, ids) in changes.unfit {
            self.unfit.entry(reason).or_default().extend(ids);
        }
        Ok(())
    }

    /// Writes the index, and the files that say whom to trust.
    pub fn finish(
        &mut self,
        trusted: &Deployment,
        keys: &[NamedKey],
        unanchored_days: Vec<Day>,
    ) -> Result<Published> {
        self.policy.sellers.memory.save()?;
        self.warnings
            .extend(write_trust_files(self.site.extras(), trusted, keys)?);
        let retractions = self.due_retractions()?;
        retractions.iter().try_for_each(DueRetraction::publish)?;
        update_lookups(self.site, &self.catalog, &self.sound_days, false)?;
        let confirmed = Retractions::of(self.site.folder).confirmed()?;
        self.catalog
            .list_as_retracted(confirmed.iter().map(|file| file.id));
        self.catalog.save(self.notified.sellers.len())?;
        self.add_closing_warnings();
        let days = self.catalog.days();
        let total =
            |count: fn(&ListedDay) -> u32| days.values().map(|day| u64::from(count(day))).sum();
        Ok(Published {
            status: if unanchored_days.is_empty() {
                Status::Done
            } else {
                Status::Pending
            },
            days: days.len(),
            records: total(|day| day.published),
            added: self.added,
            retractions_added: retractions.len(),
            withheld: total(ListedDay::withheld),
            unanchored_days,
            warnings: std::mem::take(&mut self.warnings),
        })
    }

    /// Each group of later failures that will go out unless it is withheld: a name that it keeps, its first
    /// record, and words for the publisher.
    pub fn accusations(&self) -> Vec<(Hash32, RecordId, String)> {
        let describe = |((time, seller), ids): ((Timestamp, &str), Vec<RecordId>)| {
            let more = if ids.len() > 1 {
                format!(" and {} more", ids.len() - 1)
            } else {
                String::new()
            };
            let message = format!(
                "{seller} has failed again, in {}{more}; that is published from {time:.0} on, unless you withhold or retract it. `notify` writes its letter",
                ids[0]
            );
            (Hash32::sha256(format!("{seller} {time}")), ids[0], message)
        };
        self.policy
            .waiting_accusations()
            .into_iter()
            .map(describe)
            .collect()
    }

    /// Says which records a seller's text keeps private, and which were named too late.
    fn add_closing_warnings(&mut self) {
        self.warnings
            .extend(self.accusations().into_iter().map(|(.., message)| message));
        if self.line_ends > 0 {
            self.warnings.push(format!(
                "{}: the line ends of {} of its files had become CRLF, and are restored; commit \
                 them with .gitattributes",
                self.site.out.display(),
                self.line_ends
            ));
        }
        for (reason, ids) in &self.unfit {
            self.warnings.push(match ids.len() - 1 {
                0 => format!("{} is withheld, because {reason}", ids[0]),
                others => format!(
                    "{} is withheld, because {reason}; the same goes for {others} more",
                    ids[0]
                ),
            });
        }
        for id in BTreeSet::from_iter(&self.site.options.withhold) {
            let note = PublishedDay::load(&DayFolder::new(self.site.folder, id.day));
            let covers = |&[first, last]: &[u64; 2]| (first..=last).contains(&id.sequence);
            let is_listed = self.catalog.flat_records().any(|listed| listed.id == *id);
            if is_listed || note.is_some_and(|note| note.public.iter().any(covers)) {
                self.warnings.push(format!(
                    "{id} is public already, and withholding does not take it back"
                ));
            }
        }
    }
}

fn create_public_folders(site: Site) -> Result<()> {
    let private = site.folder.canonicalize().at(site.folder)?;
    for public in [site.out, site.extras()] {
        let real = fs::create_dir_all(public)
            .and_then(|()| public.canonicalize())
            .at(public)?;
        ensure!(
            !private.starts_with(real),
            Input,
            "{} would expose the working folder",
            public.display()
        );
    }
    Ok(())
}
