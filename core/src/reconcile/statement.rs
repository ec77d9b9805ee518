//! All that has left some wallets on one chain, and all that has come to them.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use alloy_primitives::U256;

use crate::{
    primitives::{Day, written_time},
    record::Payment,
};

/// A chain's clock and the buyer's may be this far apart, and its newest final block this old.
const SECONDS_OF_SLACK: i64 = 3_600;
/// A purchase may be paid as late as this after its day.
const SECONDS_AFTER: i64 = 86_400;

/// Each identifier is spelled as in a record.
#[derive(Clone)]
pub struct WalletTransfer {
    pub transaction: String,
    pub time: i64,
    pub from: String,
    pub to: String,
    pub asset: String,
    pub amount: U256,
}

#[derive(Default)]
pub struct Statement {
    pub wallets: BTreeSet<String>,
    /// Oldest first.
    pub transfers: Vec<WalletTransfer>,
    /// The Unix time up to which they have been read.
    pub read_until: Option<i64>,
    /// Why some of the period may be missing.
    pub gap: Option<String>,
    /// What was not looked for.
    pub remark: Option<String>,
}

pub struct StatementQuery<'a> {
    pub wallets: BTreeSet<String>,
    pub period: [Day; 2],
    pub today: Day,
    /// The payments that the buyer knows of, by transaction, each with its Unix time. They spare requests.
    pub known: BTreeMap<&'a str, (i64, &'a Payment)>,
}

impl StatementQuery<'_> {
    pub(super) fn times(&self) -> RangeInclusive<i64> {
        self.period[0].start() - SECONDS_OF_SLACK..=self.period[1].end() + SECONDS_AFTER
    }

    pub(super) fn assets(&self) -> BTreeSet<&str> {
        self.known
            .values()
            .map(|(_, payment)| payment.chain_asset())
            .collect()
    }

    /// The statement of a node whose newest final block has the time `head`. Today is shown as far as it is
    /// final, and a day that has ended must be shown whole.
    pub(super) fn statement(&self, mut transfers: Vec<WalletTransfer>, head: i64) -> Statement {
        transfers.retain(|transfer| !transfer.amount.is_zero());
        transfers.sort_by_key(|transfer| transfer.time);
        let due = self.period[1].end().min(self.today.start()) - SECONDS_OF_SLACK;
        Statement {
            wallets: self.wallets.clone(),
            transfers,
            read_until: Some(head.min(*self.times().end())),
            gap: (head < due)
                .then(|| format!("the node shows nothing after {}", written_time(head))),
            remark: None,
        }
    }
}
