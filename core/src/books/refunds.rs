//! Says whose a refund is, and which purchases it pays back. A transfer does not say either.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    amount::{Amount, Currency},
    purchase::OwnPurchase,
};
use crate::{
    reconcile::{Statement, WalletTransfer},
    record::networks::known_asset,
};

/// The buyer's clock may be this far ahead of a chain's.
const SECONDS_OF_SKEW: i64 = 600;

/// A purchase that bought nothing, with what has not come back of it.
pub(super) struct Loss<'a> {
    pub purchase: &'a OwnPurchase,
    pub left: Amount,
}

/// The losses in each asset: the failures first, and each kind oldest first.
pub(super) struct Losses<'a>(pub BTreeMap<Currency, Vec<Loss<'a>>>);

#[derive(Clone, Copy)]
pub(super) struct Refund<'a> {
    pub currency: &'a Currency,
    pub payee: &'a str,
    pub time: i64,
    pub amount: Amount,
    /// The seller who was last paid in that wallet.
    pub seller: &'a str,
    /// Whether it pays back only what was paid to that very wallet, and before it came.
    pub is_strict: bool,
}

impl<'a> Losses<'a> {
    /// Takes the purchases oldest first.
    pub fn of(purchases: &[&'a OwnPurchase]) -> Self {
        let failures = purchases.iter().filter(|purchase| purchase.is_failure());
        let unclear = purchases.iter().filter(|purchase| purchase.is_unclear());
        let mut losses = BTreeMap::<_, Vec<_>>::new();
        for purchase in failures.chain(unclear) {
            let left = Amount::of(&purchase.payment);
            losses
                .entry(Currency::of(&purchase.payment))
                .or_default()
                .push(Loss { purchase, left });
        }
        Self(losses)
    }

    /// Returns each seller's part, since several may be paid in one wallet. An earlier failure of that very
    /// amount is paid back first, and else the oldest.
    pub fn pay_back<'s>(&mut self, refund: &Refund<'s>) -> Vec<(&'s str, Amount)>
    where
        'a: 's,
    {
        let of_payee = |loss: &Loss| loss.purchase.payment.pay_to == refund.payee;
        let may_be_for = |loss: &Loss| match refund.is_strict {
            true => of_payee(loss) && loss.purchase.time() <= refund.time + SECONDS_OF_SKEW,
            false => of_payee(loss) || loss.purchase.seller == refund.seller,
        };
        let in_asset = self.0.get_mut(refund.currency).into_iter().flatten();
        let mut losses =
            Vec::from_iter(in_asset.filter(|loss| !loss.left.is_zero() && may_be_for(loss)));
        losses.sort_by_key(|loss| {
            let is_earlier = loss.purchase.time() <= refund.time;
            (
                !loss.purchase.is_failure(),
                !of_payee(loss),
                !(is_earlier && loss.left == refund.amount),
            )
        });
        let mut rest = refund.amount;
        let mut parts = Vec::new();
        for loss in losses {
            let part = rest.take(loss.left);
            loss.left = loss.left - part;
            parts.push((&*loss.purchase.seller, part));
        }
        parts.push((refund.seller, rest));
        parts.retain(|(_, part)| !part.is_zero());
        parts
    }
}

/// Whom the buyer has paid, and in what.
pub(super) struct Payees<'a> {
    /// The seller who was last paid in each wallet, by network.
    sellers: BTreeMap<(&'a str, &'a str), &'a str>,
    currencies: BTreeSet<Currency>,
}

impl<'a> Payees<'a> {
    pub fn of(purchases: &[&'a OwnPurchase]) -> Self {
        let seller = |purchase: &&'a OwnPurchase| {
            (
                (&*purchase.payment.network, &*purchase.payment.pay_to),
                &*purchase.seller,
            )
        };
        Self {
            sellers: purchases.iter().map(seller).collect(),
            currencies: purchases
                .iter()
                .map(|purchase| Currency::of(&purchase.payment))
                .collect(),
        }
    }

    pub fn seller_at(&self, network: &str, wallet: &str) -> Option<&'a str> {
        self.sellers.get(&(network, wallet)).copied()
    }

    /// The seller whose refund this is, if it is one.
    pub fn refunder(
        &self,
        statement: &Statement,
        transfer: &WalletTransfer,
        currency: &Currency,
    ) -> Option<&'a str> {
        // Anyone can make a token that logs a transfer in a payee's name.
        let is_money = self.currencies.contains(currency)
            || known_asset(&currency.network, &currency.asset).is_some();
        let comes_in =
            statement.wallets.contains(&transfer.to) && !statement.wallets.contains(&transfer.from);
        self.seller_at(&currency.network, &transfer.from)
            .filter(|_| is_money && comes_in)
    }
}
