//! Gathers the buyer's purchases of some days: from the records, and from the rows that have none yet.

use std::{collections::BTreeMap, ops::RangeInclusive};

use observation_roots_core::{
    books::OwnPurchase,
    host::Step,
    leaf::Leaf,
    primitives::{Day, Hash32, Result, Summary},
    record::{Record, seller, url::CONCEALED_URL},
};

use super::{context::Context, state::JobState};
use crate::publisher::{
    ledger::Ledger,
    publish::{Catalog, Sellers},
    store::{Private, Retractions},
};

/// It takes no lock and writes nothing, so it can be read beside the job.
pub(super) struct OwnPurchases<'a> {
    context: Context<'a>,
    days: RangeInclusive<Day>,
    pub roots: BTreeMap<Day, Summary>,
    pub ledger: Ledger<'a>,
    sellers: Sellers,
    /// How many records of each root the folders no longer hold.
    pub lost: BTreeMap<Day, u64>,
}

impl<'a> OwnPurchases<'a> {
    pub fn open(context: Context<'a>, days: RangeInclusive<Day>) -> Result<Self> {
        let job = context.job;
        // The job saves its state last, so a state that is read first never knows of a root that is missed here.
        let tallies = JobState::load(&job.folder)?.ledger;
        let catalog = Catalog::open(&job.out, true)?;
        let (_, roots) = context.history(catalog.days())?;
        let mut ledger = context.open_ledger(tallies)?;
        ledger.read_unrooted(&roots, days.clone())?;
        let sellers = Sellers::load(&job.folder, job.publish.sellers.as_deref(), &catalog)?;
        Ok(Self {
            context,
            days,
            roots,
            ledger,
            sellers,
            lost: BTreeMap::new(),
        })
    }

    /// It may have some of other days too.
    pub fn gather(&mut self) -> Result<Vec<OwnPurchase>> {
        let has_wanted_rows = |root: &&Summary| {
            let decision = self.ledger.shelf.decisions.of(root);
            self.days.contains(&root.day)
                || decision
                    .is_some_and(|decision| decision.late.keys().any(|day| self.days.contains(day)))
        };
        let roots = Vec::from_iter(self.roots.values().filter(has_wanted_rows).copied());
        let reporter = &self.context.connection.reporter;
        let total = roots.iter().map(|root| root.count as usize).sum();
        let (mut purchases, mut done) = (Vec::new(), 0);
        for root in &roots {
            let found = self.of_root(root)?;
            let lost = u64::from(root.count).saturating_sub(found.len() as u64);
            self.lost.extend((lost > 0).then_some((root.day, lost)));
            purchases.extend(found);
            done += root.count as usize;
            reporter.count(Step::CheckRecords, done, total);
        }
        let retracted = Retractions::of(&self.context.job.folder).begun()?;
        for purchase in &mut purchases {
            purchase.is_retracted = purchase.record.is_some_and(|id| retracted.contains(&id));
        }
        for mut purchase in self.ledger.unrooted() {
            if Some(&purchase.seller) == seller::host(&purchase.url).as_ref()
                && let Some(key) = self.sellers.key_of_url(&purchase.url)
            {
                purchase.seller.clone_from(key);
            }
            purchases.push(purchase);
        }
        Ok(purchases)
    }

    /// Says which days' input could not be read.
    pub fn problems(&self) -> Vec<String> {
        let describe = |(day, error)| format!("{day}: its input could not be read: {error}");
        self.ledger.unreadable.iter().map(describe).collect()
    }

    fn of_root(&self, root: &Summary) -> Result<Vec<OwnPurchase>> {
        let privates = self.context.folder(root.day).privates(|_| true)?;
        let sellers = &self.sellers;
        let purchase = |leaf: &Leaf| {
            let record = leaf.record()?;
            let private = privates.get(&record.id.sequence);
            let public = OwnPurchase::of(record);
            Some(OwnPurchase {
                seller: sellers
                    .key_of(record, private)
                    .ok()
                    .flatten()
                    .unwrap_or(public.seller),
                request: private.and_then(|private| request_of(record, private)),
                ..public
            })
        };
        let found = self.ledger.history.examine(root, purchase)?;
        Ok(found.into_values().flatten().collect())
    }
}

/// A day of an earlier release has no hash of a request's body, so only a request without one can be told there.
fn request_of(record: &Record, private: &Private) -> Option<Hash32> {
    let method = record.request.method.as_deref();
    let lacks = |name: &str| record.not_recorded.iter().any(|absent| absent == name);
    let is_told = match private.query {
        _ if lacks("request.body") || lacks(CONCEALED_URL) => false,
        Some(_) => method.is_none_or(|method| method.eq_ignore_ascii_case("GET")),
        None => private.salt.is_some() || record.request.params_hash.is_none(),
    };
    let nothing = Hash32::sha256("");
    let parts = [private.query.unwrap_or(nothing), nothing];
    private
        .request
        .or_else(|| is_told.then(|| OwnPurchase::request_of(method, &record.resource_url, parts)))
}
