//! The sums by asset, by seller and by day.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    amount::{Amount, Currency},
    purchase::OwnPurchase,
    report::{AssetSums, DaySums, SellerSums, Sums, Transfer},
};
use crate::primitives::Day;

/// Each amount goes into its asset's, its seller's and its day's sums at once, so the three agree.
#[derive(Default)]
pub(super) struct Summing {
    by_asset: BTreeMap<Currency, Sums>,
    by_seller: BTreeMap<(Currency, String), Sums>,
    by_day: BTreeMap<(Currency, Day), Sums>,
}

impl Summing {
    pub fn add(
        &mut self,
        currency: &Currency,
        seller: &str,
        day: Option<Day>,
        change: impl Fn(&mut Sums),
    ) {
        change(self.by_asset.entry(currency.clone()).or_default());
        change(
            self.by_seller
                .entry((currency.clone(), seller.to_owned()))
                .or_default(),
        );
        if let Some(day) = day {
            change(self.by_day.entry((currency.clone(), day)).or_default());
        }
    }

    pub fn add_purchase(&mut self, purchase: &OwnPurchase) {
        let amount = Amount::of(&purchase.payment);
        self.add(
            &Currency::of(&purchase.payment),
            &purchase.seller,
            purchase.day(),
            |sums| {
                sums.purchases += 1;
                sums.spent += amount;
                if purchase.is_failure() {
                    sums.failures += 1;
                    sums.failed += amount;
                } else if purchase.is_unclear() {
                    sums.unclear += amount;
                }
            },
        );
    }

    pub fn totals(&self, unrecorded: &[Transfer]) -> Vec<AssetSums> {
        let currencies = self
            .by_asset
            .keys()
            .chain(unrecorded.iter().map(|transfer| &transfer.currency));
        let total = |currency: &Currency| AssetSums {
            currency: currency.clone(),
            sums: self.by_asset.get(currency).cloned().unwrap_or_default(),
            unrecorded: unrecorded
                .iter()
                .filter(|transfer| transfer.currency == *currency)
                .map(|transfer| transfer.amount)
                .sum(),
        };
        BTreeSet::from_iter(currencies)
            .into_iter()
            .map(total)
            .collect()
    }

    pub fn sellers(&self) -> Vec<SellerSums> {
        let mut sellers = Vec::from_iter(self.by_seller.clone().into_iter().map(
            |((currency, seller), sums)| SellerSums {
                seller,
                currency,
                sums,
            },
        ));
        sellers.sort_by_cached_key(|row| (row.currency.clone(), Reverse(row.sums.spent)));
        sellers
    }

    pub fn days(&self) -> Vec<DaySums> {
        let row = |((currency, day), sums)| DaySums {
            day,
            currency,
            sums,
        };
        self.by_day.clone().into_iter().map(row).collect()
    }
}
