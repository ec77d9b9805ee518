//! Adds a period's purchases up, and holds them to the wallets.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{
    amount::Amount,
    double_charges::double_charges,
    matching::Matched,
    purchase::OwnPurchase,
    refunds::{Loss, Losses, Payees, Refund},
    report::{Books, ChainRead, Charge, Debt, Transfer},
    sums::Summing,
};
use crate::{
    primitives::{Day, Status, written_time},
    reconcile::Statement,
};

/// What the books are made from.
#[doc(hidden)]
pub struct Vouchers {
    pub period: [Day; 2],
    /// It has some from before and after the period, whose payments and refunds may fall into it.
    pub purchases: Vec<OwnPurchase>,
    /// By network. It is `None` if no chain was to be asked.
    pub statements: Option<BTreeMap<String, Statement>>,
    pub problems: Vec<String>,
}

#[doc(hidden)]
pub fn keep_books(mut vouchers: Vouchers) -> Books {
    vouchers
        .purchases
        .sort_by_key(|purchase| (purchase.sent_at, purchase.record));
    let [from, until] = vouchers.period;
    let times = from.start()..until.end();
    let is_in_period = |purchase: &OwnPurchase| times.contains(&purchase.time());
    let none = BTreeMap::new();
    let statements = vouchers.statements.as_ref().unwrap_or(&none);

    let matched = Matched::of(&vouchers.purchases, statements, &times);
    let in_period = Vec::from_iter(
        matched
            .paid
            .iter()
            .copied()
            .filter(|purchase| is_in_period(purchase)),
    );
    let payees = Payees::of(&matched.paid);
    let mut sums = Summing::default();
    in_period
        .iter()
        .for_each(|purchase| sums.add_purchase(purchase));

    // The sums set every refund against its seller's failures. A letter excuses a failure only if the refund can be for it.
    let [mut losses, mut strictly] = [(); 2].map(|()| Losses::of(&in_period));
    let mut refunds = Vec::new();
    for (network, statement) in statements {
        for transfer in statement
            .transfers
            .iter()
            .filter(|transfer| times.contains(&transfer.time))
        {
            let mut listed = Transfer::of(network, transfer);
            let Some(seller) = payees.refunder(statement, transfer, &listed.currency) else {
                continue;
            };
            let refund = Refund {
                currency: &listed.currency,
                payee: &transfer.from,
                time: transfer.time,
                amount: listed.amount,
                seller,
                is_strict: false,
            };
            strictly.pay_back(&Refund {
                is_strict: true,
                ..refund
            });
            let parts = losses.pay_back(&refund);
            for &(seller, part) in &parts {
                sums.add(&listed.currency, seller, day_of(transfer.time), |sums| {
                    sums.refunded += part
                });
            }
            listed.seller = parts.first().map(|(seller, _)| seller.to_string());
            refunds.push(listed);
        }
    }

    let mut debts = Vec::new();
    let refunded = |loss: &Loss| {
        Some((
            loss.purchase.record?,
            Amount::of(&loss.purchase.payment) - loss.left,
        ))
    };
    let refunded_records = strictly.0.values().flatten().filter_map(refunded).collect();
    for (currency, losses) in &losses.0 {
        for loss in losses {
            let purchase = loss.purchase;
            if purchase.is_failure() && !loss.left.is_zero() {
                sums.add(currency, &purchase.seller, purchase.day(), |sums| {
                    sums.owed += loss.left
                });
                debts.push(Debt {
                    charge: Charge::of(purchase),
                    owed: loss.left,
                });
            }
        }
    }
    debts.sort_by(|one, other| one.charge.time.cmp(&other.charge.time));

    let mut unrecorded = matched.unrecorded;
    for transfer in &mut unrecorded {
        transfer.seller = payees
            .seller_at(&transfer.currency.network, &transfer.to)
            .map(str::to_owned);
    }
    for transfers in [&mut refunds, &mut unrecorded] {
        transfers.sort_by(|one, other| one.time.cmp(&other.time));
    }

    let problems = [vouchers.problems, matched.problems].concat();
    Books {
        status: match (problems.is_empty(), &vouchers.statements) {
            (false, _) => Status::Unknown,
            (true, None) => Status::Consistent,
            (true, Some(all)) if all.values().any(|statement| statement.read_until.is_none()) => {
                Status::Consistent
            }
            (true, Some(_)) => Status::Verified,
        },
        period: vouchers.period,
        totals: sums.totals(&unrecorded),
        sellers: sums.sellers(),
        days: sums.days(),
        debts,
        double_charges: double_charges(&matched.paid, is_in_period),
        refunds,
        unrecorded,
        undecided: matched.undecided,
        chains: statements
            .iter()
            .map(|(network, statement)| describe(network, statement))
            .collect(),
        problems,
        refunded_records,
    }
}

fn day_of(time: i64) -> Option<Day> {
    Day::containing(Timestamp::from_second(time).ok()?)
}

fn describe(network: &str, statement: &Statement) -> ChainRead {
    ChainRead {
        network: network.to_owned(),
        wallets: statement.wallets.iter().cloned().collect(),
        read_until: statement.read_until.map(written_time),
        remark: statement.remark.clone(),
    }
}
