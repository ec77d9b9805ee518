//! Sets the wallets' transfers off against the purchases.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{
    amount::Amount,
    purchase::{Certainty, OwnPurchase},
    report::{Charge, Transfer, Undecided},
};
use crate::{
    primitives::{Count, written_time},
    reconcile::{Statement, WalletTransfer},
};

/// A payment may take this long to be final, so a newer one need not be among the transfers.
const SECONDS_TO_SHOW: i64 = 900;
/// No chain's newest final block is this much older than a purchase.
const SECONDS_BEHIND: i64 = 3_600;

/// The purchases and the transfers, set off against each other.
#[derive(Default)]
pub(super) struct Matched<'a> {
    /// Oldest first.
    pub paid: Vec<&'a OwnPurchase>,
    pub undecided: Vec<Undecided>,
    pub unrecorded: Vec<Transfer>,
    pub problems: Vec<String>,
}

impl<'a> Matched<'a> {
    pub fn of(
        purchases: &'a [OwnPurchase],
        statements: &BTreeMap<String, Statement>,
        times: &Range<i64>,
    ) -> Self {
        let mut outgoings = BTreeMap::from_iter(
            statements
                .iter()
                .map(|(network, statement)| (&**network, Outgoings::of(statement))),
        );
        let mut unshown = BTreeMap::<_, Vec<_>>::new();
        let mut behind = BTreeMap::new();
        let mut matched = Self::default();
        // A seller may name the transaction of another purchase, so those that are sure take theirs first.
        let (sure, unsure): (Vec<_>, Vec<_>) = purchases
            .iter()
            .partition(|purchase| purchase.certainty == Certainty::Paid);
        for purchase in sure.into_iter().chain(unsure) {
            let network = &*purchase.payment.network;
            let is_in_period = times.contains(&purchase.time());
            let is_claimed = matches!(purchase.certainty, Certainty::Paid | Certainty::Claimed(_));
            let is_shown = is_claimed
                && outgoings
                    .get_mut(network)
                    .is_some_and(|outgoings| outgoings.pay(purchase));
            let read_until = statements
                .get(network)
                .filter(|statement| statement.gap.is_none())
                .and_then(|statement| statement.read_until);
            if let Some(time) = read_until
                .filter(|time| is_in_period && !is_shown && purchase.time() > time + SECONDS_BEHIND)
            {
                behind.insert(network, time);
            }
            match purchase.certainty.doubt() {
                // Where the wallet could not be read, the row's word stands in for it.
                Some(reason) if !(is_shown || is_claimed && read_until.is_none()) => {
                    matched.undecided.extend(is_in_period.then(|| Undecided {
                        charge: Charge::of(purchase),
                        reason: reason.to_owned(),
                    }));
                    continue;
                }
                None if is_in_period
                    && !is_shown
                    && read_until > Some(purchase.paid_at() + SECONDS_TO_SHOW) =>
                {
                    unshown.entry(network).or_default().push(purchase);
                }
                _ => {}
            }
            matched.paid.push(purchase);
        }
        matched.paid.sort_by_key(|purchase| purchase.sent_at);

        for (network, time) in behind {
            let time = written_time(time);
            matched.problems.push(format!(
                "{network}: the node is behind, and shows nothing after {time}"
            ));
        }
        for (network, outgoings) in outgoings {
            let rest = outgoings
                .rest()
                .filter(|(transfer, _)| times.contains(&transfer.time));
            matched
                .unrecorded
                .extend(rest.map(|(transfer, amount)| Transfer {
                    amount,
                    ..Transfer::of(network, transfer)
                }));
            matched.problems.extend(
                statements[network]
                    .gap
                    .as_ref()
                    .map(|gap| format!("{network}: {gap}")),
            );
            matched.problems.extend(unshown.get(network).map(|purchases| {
                let (count, first) = (Count(purchases.len(), "purchase"), Charge::of(purchases[0]).name());
                format!("{network}: the node shows no transfer for {count}, such as {first}, so it may lack others")
            }));
        }
        matched
    }
}

/// What has left the wallets, and has not been given to a purchase yet.
struct Outgoings<'a> {
    by_transaction: BTreeMap<&'a str, Vec<(&'a WalletTransfer, Amount)>>,
    /// The transactions in which money only came, as when an escrow gives back what was not charged.
    only_incoming: BTreeSet<&'a str>,
}

impl<'a> Outgoings<'a> {
    pub fn of(statement: &'a Statement) -> Self {
        let mut by_transaction = BTreeMap::<_, Vec<_>>::new();
        let mut only_incoming = BTreeSet::new();
        for transfer in &statement.transfers {
            if statement.wallets.contains(&transfer.from) {
                by_transaction
                    .entry(&*transfer.transaction)
                    .or_default()
                    .push((transfer, Amount(transfer.amount)));
            } else {
                only_incoming.insert(&*transfer.transaction);
            }
        }
        only_incoming.retain(|transaction| !by_transaction.contains_key(transaction));
        Self {
            by_transaction,
            only_incoming,
        }
    }

    /// Takes out what paid for a purchase, and says whether there was enough. An amount may have been
    /// split, so what went to its payee is taken first, and then what went to others.
    pub fn pay(&mut self, purchase: &OwnPurchase) -> bool {
        let payment = &purchase.payment;
        let mut due = Amount::of(payment);
        let Some(transfers) = self.by_transaction.get_mut(&*payment.transaction) else {
            return due.is_zero() || self.only_incoming.contains(&*payment.transaction);
        };
        let mut own = Vec::from_iter(transfers.iter_mut().filter(|(transfer, _)| {
            transfer.from == payment.payer
                && transfer.asset == payment.chain_asset()
                && (transfer.to == payment.pay_to || payment.allows_splits())
        }));
        if own.iter().map(|(_, left)| *left).sum::<Amount>() < due {
            return false;
        }
        own.sort_by_key(|(transfer, left)| (transfer.to != payment.pay_to, *left != due));
        for (_, left) in own {
            due = due - left.take(due);
        }
        true
    }

    /// Each transfer that is left, with how much of it is.
    pub fn rest(self) -> impl Iterator<Item = (&'a WalletTransfer, Amount)> {
        let all = self.by_transaction.into_values().flatten();
        all.filter(|(transfer, left)| !left.is_zero() && transfer.from != transfer.to)
    }
}
