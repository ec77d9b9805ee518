//! Puts the open purchases to their chains.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use observation_roots_core::{
    primitives::{Day, Result},
    reconcile::{PaymentChain, PaymentOutcome, Purchase},
    record::{claims::Claims, networks::known_asset, terms::Family},
};
use pollster::block_on;
use serde_json::json;

use super::{
    entry::Entry,
    nodes::{PaymentNodes, lacks_node},
    page::Page,
    recipe::Assets,
};
use crate::publisher::{secrets::OwnKeys, sign::Call, store::asset_key};

/// Answers are saved after this many or this long. The number grows, since a page is written whole.
const FEWEST_TO_SAVE: usize = 50;
const LONGEST_UNSAVED: Duration = Duration::from_secs(10);

pub(super) struct Question<'a> {
    pub is_wanted: &'a dyn Fn(&Call) -> bool,
    pub pages: &'a mut BTreeMap<Day, Page>,
    /// What the records around the purchases claim.
    pub recorded: &'a Claims<()>,
    pub assets: &'a mut Assets,
    pub keys: &'a OwnKeys,
}

type Save<'a> = &'a dyn Fn(Day, &Page) -> Result<()>;
/// The page of an entry, and its position there.
type Spot = (Day, usize);

/// A node that fails leaves its purchases waiting. Only a failure to `save` is an error.
pub(super) fn ask_chains(question: &mut Question, nodes: &PaymentNodes, save: Save) -> Result<()> {
    let mut by_network = BTreeMap::<String, Vec<Spot>>::new();
    for (&day, page) in question.pages.iter() {
        for (position, entry) in page.entries.iter().enumerate() {
            if let Some(call) = entry.call().filter(|call| {
                entry.is_pending() && entry.doubt.is_none() && (question.is_wanted)(call)
            }) {
                by_network
                    .entry(call.purchase.payment.network.clone())
                    .or_default()
                    .push((day, position));
            }
        }
    }
    let now = Timestamp::now().as_second();
    for (network, spots) in by_network {
        let is_open = |spot: &Spot| question.entry(*spot).is_open(now);
        let open = Vec::from_iter(spots.iter().copied().filter(is_open));
        match nodes.chain(&network) {
            Ok(Some(chain)) => {
                question.ask(&chain, &open, save)?;
                question.name_assets(&chain, &spots);
            }
            Ok(None) => open
                .iter()
                .for_each(|&spot| go_without_node(question.entry_mut(spot), &network, nodes)),
            Err(error) => open
                .iter()
                .for_each(|&spot| wait(question.entry_mut(spot), &error)),
        }
    }
    Ok(())
}

impl Question<'_> {
    fn entry(&self, (day, position): Spot) -> &Entry {
        &self.pages[&day].entries[position]
    }

    fn entry_mut(&mut self, (day, position): Spot) -> &mut Entry {
        &mut self
            .pages
            .get_mut(&day)
            .expect("a spot is on a page")
            .entries[position]
    }

    fn ask(&mut self, chain: &PaymentChain, spots: &[Spot], save: Save) -> Result<()> {
        if spots.is_empty() {
            return Ok(());
        }
        let purchases = Vec::from_iter(spots.iter().filter_map(|&spot| self.purchase_at(spot)));
        let mut claimed = self.recorded.clone();
        let entries = self.pages.values().flat_map(|page| &page.entries);
        for identity in entries
            .filter(|entry| entry.is_pending() && entry.paid().is_some())
            .filter_map(Entry::identity)
        {
            claimed.claim(identity, ());
        }
        let mut unsaved = BTreeSet::new();
        let (mut learnt, mut saved, mut saved_at) = (0, 0, Instant::now());
        let mut learn = |position: usize, outcome| {
            self.entry_mut(spots[position]).outcome = Some(outcome);
            unsaved.insert(spots[position].0);
            learnt += 1;
            if learnt - saved >= FEWEST_TO_SAVE.max(saved / 2)
                || saved_at.elapsed() > LONGEST_UNSAVED
            {
                // What cannot be saved now is tried again at the end, which reports it.
                unsaved.retain(|day| save(*day, &self.pages[day]).is_err());
                (saved, saved_at) = (learnt, Instant::now());
            }
        };
        if let Err(error) =
            block_on(chain.look_up(&Vec::from_iter(&purchases), &mut claimed, &mut learn))
        {
            spots
                .iter()
                .for_each(|&spot| wait(self.entry_mut(spot), &error));
        }
        unsaved
            .iter()
            .try_for_each(|day| save(*day, &self.pages[day]))
    }

    fn purchase_at(&self, spot: Spot) -> Option<Purchase> {
        let entry = self.entry(spot);
        let mut purchase = entry.call()?.purchase.clone();
        if let Some(PaymentOutcome::Undecided { searched_to, .. }) = entry.outcome {
            purchase.searched_to = searched_to;
        }
        // A key has the form of a transaction, and must not reach a node.
        let payment = &mut purchase.payment;
        let named =
            json!({ "payment": { "payer": payment.payer, "transaction": payment.transaction } });
        if self.keys.is_unfit_to_copy(named.to_string().as_bytes()) {
            payment.transaction.clear();
        }
        Some(purchase)
    }

    /// Asks each asset that we do not know, and that has been paid in, what it is.
    fn name_assets(&mut self, chain: &PaymentChain, spots: &[Spot]) {
        let mut failures = BTreeMap::new();
        for &spot in spots {
            let entry = self.entry(spot);
            let payment = entry
                .call()
                .map(|call| &call.purchase.payment)
                .filter(|_| entry.has_seen_payment());
            let Some(payment) = payment.filter(|it| known_asset(&it.network, &it.asset).is_none())
            else {
                continue;
            };
            let key = asset_key(payment);
            if !self.assets.contains_key(&key) && !failures.contains_key(&key) {
                match block_on(chain.asset(&payment.asset)) {
                    Ok(facts) => drop(self.assets.insert(key.clone(), facts)),
                    Err(error) => drop(
                        failures
                            .insert(key.clone(), format!("its asset could not be read: {error}")),
                    ),
                }
            }
            self.entry_mut(spot).doubt = failures.get(&key).cloned();
        }
    }
}

fn go_without_node(entry: &mut Entry, network: &str, nodes: &PaymentNodes) {
    // A row that names no payment is left to the build to refuse, unless a node could find one.
    let could_be_found =
        Family::of(network).is_some() && entry.call().is_some_and(|call| !call.claims_payment);
    entry.is_at_its_word = nodes.takes_at_its_word(network) && !could_be_found;
    match entry.is_at_its_word {
        true => entry.outcome = None,
        false => wait(entry, &lacks_node(network)),
    }
}

/// A search that has been cut short keeps its place, and one that found nothing stands for now.
fn wait(entry: &mut Entry, why: &impl ToString) {
    match &mut entry.outcome {
        Some(PaymentOutcome::Undecided { reason, .. }) => *reason = why.to_string(),
        Some(PaymentOutcome::Unpaid { .. } | PaymentOutcome::Taken(_)) => {}
        other => *other = Some(PaymentOutcome::undecided(why.to_string())),
    }
}
