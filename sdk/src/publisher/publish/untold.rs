//! The failures that stay private until their sellers are told.

use std::{collections::BTreeSet, path::Path};

use observation_roots_core::{
    primitives::{Day, RecordId, Result},
    public::Item,
    record::{Record, VerdictCode, seller},
};

use super::{
    catalog::Catalog, notified::Notified, published_day::PublishedDay, sellers::Sellers,
    withheld::Withheld,
};
use crate::{
    io::{require_private_place, utc_today},
    publisher::store::{Choice, DayFolder, Decisions, Notice, Retractions, built_days},
};

pub(crate) struct Untold {
    pub id: RecordId,
    /// Its seller key or, if it has none, its host.
    pub seller: String,
    pub has_key: bool,
    pub bought: Day,
    /// Only a search that asks for those finds any that are.
    pub is_told: bool,
}

/// Who has been told of what, in a working folder and its public one.
pub(crate) struct Telling<'a> {
    folder: &'a Path,
    out: &'a Path,
    decisions: Decisions,
    notified: Notified,
}

impl<'a> Telling<'a> {
    /// Nothing is written if it `is_dry`.
    pub fn open(
        folder: &'a Path,
        out: &'a Path,
        decisions: Option<&Path>,
        is_dry: bool,
    ) -> Result<Self> {
        let mut decisions = open_decisions(decisions, folder, is_dry)?;
        let notified = Notified::load(folder, out, false, &decisions.choices, &mut Vec::new())?;
        decisions.choose(notified.news_for(&decisions.choices, &days_of(folder)?))?;
        Ok(Self {
            folder,
            out,
            decisions,
            notified,
        })
    }

    pub fn has_told(&self, seller: &str) -> bool {
        self.notified.sellers.contains_key(seller)
    }

    pub fn note_letters(&mut self, ids: impl Iterator<Item = RecordId>) -> Result<()> {
        let mut choice = Choice::now();
        choice
            .lettered
            .extend(ids.filter(|id| !self.decisions.choices.lettered.contains(id)));
        self.decisions.choose(choice)
    }

    /// Notes that each seller has been told of its `waiting` failures. If some of those are in a letter,
    /// the others have come since.
    pub fn tell(&mut self, sellers: &[String], waiting: &[Untold]) -> Result<()> {
        let choices = &self.decisions.choices;
        let mut choice = Choice::now();
        for seller in sellers {
            let own = waiting
                .iter()
                .filter(|failure| failure.seller == *seller)
                .map(|failure| failure.id);
            let (lettered, others): (Vec<_>, Vec<_>) = own
                .filter(|id| !choices.told.contains(id))
                .partition(|id| choices.lettered.contains(id));
            choice.told.extend(if lettered.is_empty() {
                others
            } else {
                lettered
            });
            if !self.has_told(seller) {
                choice.sellers.insert(
                    seller.clone(),
                    Some(Notice {
                        on: utc_today(),
                        through: None,
                    }),
                );
            }
        }
        self.decisions.choose(choice)?;
        self.notified.add(sellers, self.folder)
    }

    /// Those of the anchored days, oldest first. What is withheld by name, retracted or the buyer's own
    /// failure is left out. From the day `told_since` on, it also finds those that were the seller's fault and are told.
    pub fn failures(
        &self,
        sellers_file: Option<&Path>,
        told_since: Option<Day>,
    ) -> Result<Vec<Untold>> {
        let Self { folder, out, .. } = *self;
        let choices = &self.decisions.choices;
        // Until it is next published, a folder of an earlier release has its own list.
        let withheld = Withheld::load(folder, out, choices)?;
        let mut sellers = Sellers::load(folder, sellers_file, &Catalog::open(out, false)?)?;
        let mut untold = Vec::new();
        for day in days_of(folder)?
            .into_iter()
            .map(|day| DayFolder::new(folder, day))
        {
            let note = PublishedDay::load(&day);
            let is_all_public = note.as_ref().is_some_and(|note| {
                note.waiting.named.is_empty()
                    && note.waiting.sellers.is_empty()
                    && note.waiting.urls.is_empty()
            });
            let wants_told = told_since.is_some_and(|since| day.day >= since);
            if (is_all_public && !wants_told) || day.settled_memo()?.is_none() {
                continue;
            }
            let summary = day.summary()?;
            let decided =
                BTreeSet::from_iter(note.iter().flat_map(|note| note.public_sequences(&summary)));
            sellers.learn_from(&day)?;
            let privates = sellers.privates_of(&day)?;
            let examine = |item: Item| {
                let is_failure = |record: &&Record| {
                    record.verdict.code != VerdictCode::Delivered
                        && !record.is_buyers_own_failure()
                        && !withheld.ids().contains(&record.id)
                };
                let Some(record) = item.leaf.record().filter(is_failure) else {
                    return Ok(None);
                };
                let key = sellers.key_of(record, privates.get(&record.id.sequence))?;
                let is_told = is_all_public
                    || decided.contains(&record.id.sequence)
                    || key
                        .as_ref()
                        .is_some_and(|key| choices.has_told(key, record.id));
                let is_wanted = !is_told || (wants_told && record.verdict.code.blames_seller());
                Ok(is_wanted.then(|| Untold {
                    id: record.id,
                    has_key: key.is_some(),
                    seller: key
                        .or(seller::host(&record.resource_url))
                        .unwrap_or_default(),
                    bought: record.late_from().unwrap_or(record.id.day),
                    is_told,
                }))
            };
            day.scan(examine, |found| {
                untold.extend(found);
                Ok(())
            })?;
        }
        let retracted = Retractions::of(folder).begun()?;
        untold.retain(|failure| !retracted.contains(&failure.id));
        Ok(untold)
    }
}

/// Opens the file that is `named`, or else the usual one.
pub(super) fn open_decisions(
    named: Option<&Path>,
    folder: &Path,
    is_dry: bool,
) -> Result<Decisions> {
    let usual = Decisions::usual_path(folder)?;
    let path = named.unwrap_or(&usual);
    require_private_place(path)?;
    Decisions::open(path, folder, is_dry)
}

/// The days that have their records in a working folder.
pub(super) fn days_of(folder: &Path) -> Result<Vec<Day>> {
    match folder.exists() {
        true => Ok(built_days(folder)?.iter().map(|built| built.day).collect()),
        false => Ok(Vec::new()),
    }
}
