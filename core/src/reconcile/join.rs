//! Gives each payment to one purchase, by the best evidence that there is.
//!
//! 1. What the buyer signed names its payment for certain.
//! 2. A transaction that one purchase alone names is that purchase's, if it holds its payment.
//! 3. The payments that are left go to the purchases that are nearest to them in time. So does one
//!    that was made before the purchase which names it, since a seller could hide a failure that way.

use std::collections::BTreeMap;

use super::purchase::{PaymentOutcome, Purchase, SECONDS_BEFORE, Settlement};
use crate::{
    primitives::{Error, Result},
    record::{
        claims::{Claims, PaymentId},
        networks::is_same_id,
    },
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

    async fn nearby(&mut self, purchase: &Purchase, free_until: FreeUntil) -> Result<Nearby>;

    /// What the payer spent around the time of `purchase` in the transaction that is named, whatever
    /// the terms are: what a record of that would claim, and words for it.
    async fn spent_as_named(&mut self, purchase: &Purchase) -> Result<Vec<(PaymentId, String)>>;
}

/// A payment is free to be taken if it was made before the Unix time that this gives for it.
pub(super) type FreeUntil<'a> = &'a dyn Fn(PaymentId) -> i64;
/// A purchase that is not decided, with what the transaction that is named for it shows.
type Open = (usize, Option<PaymentOutcome>);
/// The payments that have gone to a purchase only because it names them.
type Named = BTreeMap<PaymentId, (usize, Settlement)>;

/// The free payments around a purchase that fit it.
pub(super) struct Nearby {
    /// Each has its Unix time.
    pub payments: Vec<(i64, Settlement)>,
    /// The transactions among them that carry something which the buyer signed for this purchase.
    pub signed: Vec<String>,
    /// The outcome if none of them is this purchase's.
    pub otherwise: PaymentOutcome,
}

/// Takes each outcome, with the position of its purchase. A later one replaces an earlier.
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
        let (mut open, mut named) = self.join_by_name(search, &others).await;
        while !open.is_empty() {
            open = self.join_by_time(search, open, &mut named).await;
        }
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

    async fn join_by_name(
        &mut self,
        search: &mut impl Search,
        positions: &[usize],
    ) -> (Vec<Open>, Named) {
        let mut namers = BTreeMap::<PaymentId, usize>::new();
        for &position in positions {
            *namers
                .entry(self.purchases[position].payment.id())
                .or_default() += 1;
        }
        let (mut left, mut named) = (Vec::new(), Named::new());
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
                        named.insert(
                            purchase.claim_on(&settlement),
                            (position, settlement.clone()),
                        );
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
        (left, named)
    }

    /// Returns the purchases that have lost the payment which they `named`.
    async fn join_by_time(
        &mut self,
        search: &mut impl Search,
        open: Vec<Open>,
        named: &mut Named,
    ) -> Vec<Open> {
        let mut pairs = Vec::new();
        let mut fallbacks = BTreeMap::new();
        for (position, shown) in open {
            let (payments, fallback) = self.candidates(search, position, shown, named).await;
            for (distance, settlement) in payments {
                let is_named = named.contains_key(&self.purchases[position].claim_on(&settlement));
                pairs.push(((is_named, distance, position), settlement));
            }
            fallbacks.insert(position, fallback);
        }
        pairs.sort_by_key(|(rank, _)| *rank);
        let mut displaced = Vec::new();
        for ((.., position), settlement) in pairs {
            if !fallbacks.contains_key(&position) {
                continue;
            }
            let claim = self.purchases[position].claim_on(&settlement);
            if let Some((namer, lost)) = named.remove(&claim) {
                self.claimed.remove_rival(claim);
                (self.learn)(
                    namer,
                    PaymentOutcome::undecided("an earlier purchase has the payment that it names"),
                );
                displaced.push((namer, Some(PaymentOutcome::Paid(lost))));
            }
            if !self.claimed.has(claim) {
                fallbacks.remove(&position);
                self.conclude(position, PaymentOutcome::Paid(settlement));
            }
        }
        for (position, fallback) in fallbacks {
            let outcome = self
                .unless_mistyped(search, self.purchases[position], fallback)
                .await;
            self.conclude(position, outcome.unwrap_or_else(outcome_of));
        }
        displaced
    }

    /// The payments that may be a purchase's, each with its distance, and its outcome if it gets none.
    async fn candidates(
        &self,
        search: &mut impl Search,
        position: usize,
        shown: Option<PaymentOutcome>,
        named: &Named,
    ) -> (Vec<(u64, Settlement)>, PaymentOutcome) {
        let purchase = self.purchases[position];
        let free_until = |payment| match named.get(&payment) {
            Some((namer, _)) => self.purchases[*namer].time - SECONDS_BEFORE,
            None if self.claimed.has(payment) => i64::MIN,
            None => i64::MAX,
        };
        let (nearby, signed, otherwise) = match search.nearby(purchase, &free_until).await {
            Ok(nearby) => (nearby.payments, nearby.signed, nearby.otherwise),
            Err(error) => (Vec::new(), Vec::new(), outcome_of(error)),
        };
        let mut payments = Vec::from_iter(nearby.into_iter().map(|(time, mut settlement)| {
            let is_signed = signed.contains(&settlement.transaction);
            settlement.is_inferred =
                !is_signed && !is_same_id(&settlement.transaction, &purchase.payment.transaction);
            // What the buyer signed for this purchase makes a payment nearer to it than to any other.
            let distance = if is_signed {
                0
            } else {
                purchase.distance_to(time).saturating_add(1)
            };
            (distance, settlement)
        }));
        let is_over = matches!(otherwise, PaymentOutcome::Unpaid { .. });
        let fallback = match shown {
            // What the buyer signed is proven unused, so the payment that is named is another's.
            _ if otherwise == unused_signature() => otherwise,
            Some(PaymentOutcome::Paid(settlement)) => {
                if !self.claimed.has(purchase.claim_on(&settlement)) {
                    payments.push((u64::MAX, settlement.clone()));
                }
                if is_over {
                    PaymentOutcome::Taken(settlement)
                } else {
                    otherwise
                }
            }
            Some(untied @ PaymentOutcome::Untied(_)) if is_over => untied,
            _ => otherwise,
        };
        (payments, fallback)
    }

    /// A row that names money which left just then, and which no purchase has, is wrong and not unpaid.
    async fn unless_mistyped(
        &self,
        search: &mut impl Search,
        purchase: &Purchase,
        outcome: PaymentOutcome,
    ) -> Result<PaymentOutcome> {
        if !matches!(outcome, PaymentOutcome::Unpaid { .. })
            || purchase.payload.identity().is_some()
        {
            return Ok(outcome);
        }
        let mut spent = search.spent_as_named(purchase).await?.into_iter();
        Ok(spent
            .find(|(claim, _)| !self.claimed.has(*claim))
            .map_or(outcome, |(_, words)| {
                PaymentOutcome::Untied(format!(
                    "its transaction {words}; check the row's payTo, asset and amount"
                ))
            }))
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
