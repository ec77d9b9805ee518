//! Holds an offer to the terms on which its seller has delivered.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;

use super::{offer::Offer, report::ReasonCode, testimony::Experience};
use crate::{
    books::{Amount, Currency},
    public::folded,
    record::{networks::network_id, terms::solana_asset},
};

const MAX_RISE: u64 = 10;
/// With fewer deliveries than this, no terms are the usual ones.
const FEWEST_FOR_A_HABIT: usize = 3;

/// The terms of a seller's deliveries, in each asset.
#[derive(Default)]
pub(super) struct Prices(BTreeMap<Currency, Terms>);

#[derive(Default)]
struct Terms {
    deliveries: usize,
    payees: BTreeSet<String>,
    /// How many deliveries each path has had, and the most that one has cost.
    paths: BTreeMap<String, (usize, Amount)>,
}

/// How an offer departs from the history.
pub(super) struct Departure {
    pub code: ReasonCode,
    pub detail: String,
    /// Whether the seller has kept to other terms for long enough that this is alarming.
    pub breaks_habit: bool,
}

impl Prices {
    pub fn add(&mut self, delivery: &Experience) {
        let terms = self.0.entry(Currency::of(&delivery.payment)).or_default();
        terms.deliveries += 1;
        terms.payees.insert(folded(&delivery.payment.pay_to));
        let (count, highest) = terms.paths.entry(delivery.path.clone()).or_default();
        *count += 1;
        *highest = Amount::of(&delivery.payment).max(*highest);
    }

    /// Whether any delivery shows what this very call costs, in the offer's asset.
    pub fn knows_price(&self, offer: &Offer, path: &str) -> bool {
        self.fitting(offer)
            .any(|(_, terms)| terms.paths.contains_key(path))
    }

    /// A seller that has never delivered has no terms to depart from.
    pub fn departures(&self, offer: &Offer, path: &str) -> Vec<Departure> {
        if self.0.is_empty() {
            return Vec::new();
        }
        if self.fitting(offer).next().is_none() {
            let detail =
                "it has not delivered on a payment in this asset, or on this chain".to_owned();
            let unseen = Departure {
                code: ReasonCode::AssetUnseen,
                detail,
                breaks_habit: false,
            };
            return self
                .other_payee(offer)
                .into_iter()
                .chain([unseen])
                .collect();
        }
        self.other_payee(offer)
            .into_iter()
            .chain(self.higher_price(offer, path))
            .collect()
    }

    fn on_network(&self, offer: &Offer) -> impl Iterator<Item = (&Currency, &Terms)> {
        let network = offer.network.as_deref().map(network_id);
        self.0
            .iter()
            .filter(move |(currency, _)| network.is_none_or(|network| network == currency.network))
    }

    fn fitting(&self, offer: &Offer) -> impl Iterator<Item = (&Currency, &Terms)> {
        let asset = offer
            .asset
            .as_deref()
            .map(|asset| folded(solana_asset(asset.trim())));
        self.on_network(offer).filter(move |(currency, _)| {
            asset.as_ref().is_none_or(|asset| {
                *asset == folded(&currency.asset) || asset.eq_ignore_ascii_case(&currency.unit())
            })
        })
    }

    fn other_payee(&self, offer: &Offer) -> Option<Departure> {
        let payee = folded(offer.pay_to.as_ref()?);
        let on_network = Vec::from_iter(self.on_network(offer).map(|(_, terms)| terms));
        if on_network.is_empty() || on_network.iter().any(|terms| terms.payees.contains(&payee)) {
            return None;
        }
        // Some sellers take each payment in a new wallet, and each has other wallets on other kinds of chain.
        let is_alike = |other: &String| other.starts_with("0x") == payee.starts_with("0x");
        let is_habit = |terms: &&Terms| {
            terms.deliveries >= FEWEST_FOR_A_HABIT * terms.payees.len()
                && terms.payees.iter().all(is_alike)
        };
        let usual = on_network
            .iter()
            .max_by_key(|terms| terms.deliveries)?
            .payees
            .first()?;
        Some(Departure {
            code: ReasonCode::PaytoDiffers,
            detail: format!(
                "it has delivered on payments to other wallets, such as {usual:.100}, and never to this one"
            ),
            breaks_habit: on_network.iter().any(is_habit),
        })
    }

    /// A call that has not been delivered before is held to the seller's dearest.
    fn higher_price(&self, offer: &Offer, path: &str) -> Option<Departure> {
        // A client may read a price in a form that we cannot, so that must not pass for a low one.
        let asked = offer.amount.as_ref()?.trim().parse().unwrap_or(U256::MAX);
        let is_known = self.knows_price(offer, path);
        let prices = self.fitting(offer).flat_map(|(currency, terms)| {
            let compared = terms
                .paths
                .iter()
                .filter(move |(other, _)| !is_known || *other == path);
            compared.map(move |(_, &(count, highest))| (highest, count, currency))
        });
        let (highest, count, currency) = prices.max()?;
        let what = if is_known { "this call" } else { "any call" };
        (asked > highest.0.saturating_mul(U256::from(MAX_RISE))).then(|| Departure {
            code: ReasonCode::PriceJump,
            detail: format!(
                "it asks over {MAX_RISE} times the most that {what} has cost, which is {}",
                currency.written(highest)
            ),
            breaks_habit: is_known && count >= FEWEST_FOR_A_HABIT,
        })
    }
}
