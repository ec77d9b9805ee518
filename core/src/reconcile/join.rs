//! Gives each payment to one purchase, by the best evidence that there is.
//!
//! 1. What the buyer signed names its payment for certain.
//! 2. A transaction that one purchase alone names is that purchase's, if it holds its payment.
//! 3. The payments that are left go to the purchases that are nearest to them in time.

use std::collections::{BTreeMap, BTreeSet};

use super::purchase::{PaymentOutcome, Purchase, Settlement};
use crate::{
    primitives::{Error, Result},
    record::claims::{Claims, PaymentId},
};

/// How many purchases are searched for at once, before their outcomes are handed over.
const BATCH: usize = 2_000;

/// What one kind of chain can find out.
pub(super) trait Search {
    /// Reads ahead for `purchases`, which are in order of time, if that saves requests.
    async fn prepare(&mut self, purchases: &[&Purchase]) -> Result<()>;

    /// Gives `None` if what the buyer signed does not lead to the payment.
    async fn by_signature(&mut self, purchase: &Purchase) -> Result<Option<PaymentOutcome>>;

    /// Gives what the transaction that is named for `purchase` shows, or `None` if the chain has none.
    async fn by_name(&mut self, purchase: &Purchase) -> Result<Option<PaymentOutcome>>;

    async fn nearby(&mut self, purchase: &Purchase, claimed: &Claims<()>) -> Result<Nearby>;
}

/// The payments around a purchase that fit it, and that nothing claims.
pub(super) struct Nearby {
    /// Each has its distance from the purchase, in seconds.
    pub payments: Vec<(u64, Settlement)>,
    /// The outcome if none of them is this purchase's.
    pub otherwise: PaymentOutcome,
}

/// Takes each outcome, with the position of its purchase.
pub type Learn<'a> = &'a mut dyn FnMut(usize, PaymentOutcome);

pub(super) struct Join<'a> {
    pub purchases: &'a [&'a Purchase],
    /// What records and other purchases claim. It gains each payment that is found.
    pub claimed: &'a mut Claims<()>,
    pub learn: Learn<'a>,
}

impl Join<'_> {
    pub async fn run(mut self, search: &mut impl Search) {
        let mut in_order = Vec::from_iter(0..self.purchases.len());
        in_order.sort_by_key(|&position| self.purchases[position].time);
        let (signed, mut others): (Vec<_>, Vec<_>) = in_order
            .into_iter()
            .partition(|&position| self.purchases[position].payload.payer().is_some());
        others.extend(self.join_by_signature(search, &signed).await);
        others.sort_by_key(|&position| self.purchases[position].time);
        let left = self.join_by_name(search, &others).await;
        self.join_by_time(search, left).await;
    }

    /// Returns the purchases that it could not decide.
    async fn join_by_signature(
        &mut self,
        search: &mut impl Search,
        positions: &[usize],
    ) -> Vec<usize> {
        let mut left = Vec::new();
        for batch in positions.chunks(BATCH) {
            self.prepare(search, batch).await;
            for &position in batch {
                match search.by_signature(self.purchases[position]).await {
                    Ok(None) => left.push(position),
                    Ok(Some(outcome)) => self.conclude(position, outcome),
                    Err(error) => self.conclude(position, outcome_of(error)),
                }
            }
        }
        left
    }

    /// Returns the purchases that it could not decide, each with what its transaction shows.
    async fn join_by_name(
        &mut self,
        search: &mut impl Search,
        positions: &[usize],
    ) -> Vec<(usize, Option<PaymentOutcome>)> {
        let mut namers = BTreeMap::<PaymentId, usize>::new();
        for &position in positions {
            *namers
                .entry(self.purchases[position].payment.id())
                .or_default() += 1;
        }
        let mut left = Vec::new();
        for batch in positions.chunks(BATCH) {
            self.prepare(search, batch).await;
            for &position in batch {
                let purchase = self.purchases[position];
                let shown = search
                    .by_name(purchase)
                    .await
                    .unwrap_or_else(|error| Some(outcome_of(error)));
                match shown {
                    Some(PaymentOutcome::Paid(settlement))
                        if namers[&purchase.payment.id()] == 1
                            && !self.claimed.has(purchase.claim_on(&settlement)) =>
                    {
                        self.conclude(position, PaymentOutcome::Paid(settlement))
                    }
                    Some(undecided @ PaymentOutcome::Undecided { .. }) => {
                        // Until its own purchase is decided, the payment is not for another to take.
                        self.claimed.claim(purchase.payment.id(), ());
                        self.conclude(position, undecided)
                    }
                    shown => left.push((position, shown)),
                }
            }
        }
        left
    }

    async fn join_by_time(
        &mut self,
        search: &mut impl Search,
        left: Vec<(usize, Option<PaymentOutcome>)>,
    ) {
        let mut pairs = Vec::new();
        let mut fallbacks = BTreeMap::new();
        for (position, named) in left {
            let purchase = self.purchases[position];
            let Nearby {
                mut payments,
                otherwise,
            } = match search.nearby(purchase, self.claimed).await {
                Ok(nearby) => nearby,
                Err(error) => Nearby {
                    payments: Vec::new(),
                    otherwise: outcome_of(error),
                },
            };
            let is_over = matches!(otherwise, PaymentOutcome::Unpaid { .. });
            let fallback = match named {
                // What the buyer signed is proven unused, so the payment that is named is another's.
                _ if otherwise == unused_signature() => otherwise,
                Some(PaymentOutcome::Paid(settlement)) => {
                    payments.push((u64::MAX, settlement.clone()));
                    if is_over {
                        PaymentOutcome::Taken(settlement)
                    } else {
                        otherwise
                    }
                }
                Some(untied @ PaymentOutcome::Untied(_)) if is_over => untied,
                _ => otherwise,
            };
            pairs.extend(
                payments
                    .into_iter()
                    .map(|(distance, settlement)| (distance, position, settlement)),
            );
            fallbacks.insert(position, fallback);
        }
        pairs.sort_by_key(|&(distance, position, _)| (distance, position));
        let mut paid = BTreeSet::new();
        for (_, position, settlement) in pairs {
            if !self
                .claimed
                .has(self.purchases[position].claim_on(&settlement))
                && paid.insert(position)
            {
                fallbacks.remove(&position);
                self.conclude(position, PaymentOutcome::Paid(settlement));
            }
        }
        for (position, outcome) in fallbacks {
            self.conclude(position, outcome);
        }
    }

    async fn prepare(&self, search: &mut impl Search, positions: &[usize]) {
        let purchases = Vec::from_iter(positions.iter().map(|&position| self.purchases[position]));
        // Each purchase that needs what could not be read meets the same error, and reports it.
        search.prepare(&purchases).await.ok();
    }

    fn conclude(&mut self, position: usize, outcome: PaymentOutcome) {
        let outcome = match outcome {
            PaymentOutcome::Paid(settlement) => match self
                .claimed
                .claim(self.purchases[position].claim_on(&settlement), ())
            {
                Some(()) => PaymentOutcome::Taken(settlement),
                None => PaymentOutcome::Paid(settlement),
            },
            other => other,
        };
        (self.learn)(position, outcome);
    }
}

/// The outcome of a payment that has expired, and whose nonce the chain shows to be unused.
pub(super) fn unused_signature() -> PaymentOutcome {
    PaymentOutcome::never_paid("its payment expired unused")
}

/// Terms that no chain could show stay so, and any other error may pass.
fn outcome_of(error: Error) -> PaymentOutcome {
    match error {
        Error::Invalid(_) | Error::Untied { .. } => PaymentOutcome::Untied(error.to_string()),
        _ => PaymentOutcome::undecided(error),
    }
}
