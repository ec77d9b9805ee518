use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    amount::{Amount, Currency},
    purchase::OwnPurchase,
};
use crate::{
    primitives::{Day, RecordId, Status, written_time},
    reconcile::WalletTransfer,
    record::VerdictCode,
};

/// What a buyer has spent in a period, and what it has got for that.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Books {
    /// `Verified` if the wallets were read for the whole period and show every purchase, `Consistent` if
    /// some chain was not to be asked, and otherwise `Unknown`.
    pub status: Status,
    /// The first and the last day.
    pub period: [Day; 2],
    /// The sums of each asset.
    pub totals: Vec<AssetSums>,
    /// The sums of each seller in each asset, by asset and then with the dearest seller first.
    pub sellers: Vec<SellerSums>,
    /// The sums of each day in each asset.
    pub days: Vec<DaySums>,
    /// The failed purchases that have not been refunded in full, oldest first.
    pub debts: Vec<Debt>,
    /// The requests that were paid for again, because the first payment bought nothing.
    pub double_charges: Vec<DoubleCharge>,
    /// The transfers that came back from a payee.
    pub refunds: Vec<Transfer>,
    /// The transfers out of a wallet that no purchase accounts for.
    pub unrecorded: Vec<Transfer>,
    /// The purchases whose payment is not known to have been made. No sum has them.
    pub undecided: Vec<Undecided>,
    /// What was read of each chain.
    pub chains: Vec<ChainRead>,
    /// Why the books may be incomplete.
    pub problems: Vec<String>,
    /// How much has come back for each record.
    #[doc(hidden)]
    #[serde(skip)]
    pub refunded_records: BTreeMap<RecordId, Amount>,
}

/// Some purchases in one asset, added up.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Sums {
    /// How many there are.
    pub purchases: u64,
    /// How many were `NOT_DELIVERED` or a `MISMATCH`, and are not retracted.
    pub failures: u64,
    /// What all of them cost.
    pub spent: Amount,
    /// What the failures cost.
    pub failed: Amount,
    /// What the `UNCLEAR` ones cost. They bought nothing either, and that may be the buyer's own fault.
    pub unclear: Amount,
    /// What came back.
    pub refunded: Amount,
    /// What the failures cost, less their refunds.
    pub owed: Amount,
}

impl Sums {
    /// What was spent, what failed, what is unclear, what was refunded, and what is owed.
    #[doc(hidden)]
    pub fn amounts(&self) -> [Amount; 5] {
        [
            self.spent,
            self.failed,
            self.unclear,
            self.refunded,
            self.owed,
        ]
    }
}

/// All that was paid in one asset.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AssetSums {
    /// The asset.
    #[serde(flatten)]
    pub currency: Currency,
    /// The sums.
    #[serde(flatten)]
    pub sums: Sums,
    /// What left the wallets beside `spent`.
    pub unrecorded: Amount,
}

/// All that one seller was paid in one asset.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SellerSums {
    /// Its seller key, or else its host.
    pub seller: String,
    /// The asset.
    #[serde(flatten)]
    pub currency: Currency,
    /// The sums.
    #[serde(flatten)]
    pub sums: Sums,
}

/// The purchases of one day in one asset, and the refunds that came on that day.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DaySums {
    /// The UTC day.
    pub day: Day,
    /// The asset.
    #[serde(flatten)]
    pub currency: Currency,
    /// The sums.
    #[serde(flatten)]
    pub sums: Sums,
}

/// One purchase, as the books name it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Charge {
    /// Its record, unless it still waits for one.
    pub record: Option<RecordId>,
    /// When the call was made.
    pub time: String,
    /// Its seller key, or else its host.
    pub seller: String,
    /// What was called.
    pub url: String,
    /// What came back.
    pub verdict: VerdictCode,
    /// The asset.
    #[serde(flatten)]
    pub currency: Currency,
    /// What it cost.
    pub amount: Amount,
    /// Its payment. It is empty if none is known.
    pub transaction: String,
}

/// A failed purchase, with what is left to refund of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Debt {
    /// The purchase.
    #[serde(flatten)]
    pub charge: Charge,
    /// What is left.
    pub owed: Amount,
}

/// One request, paid for twice.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DoubleCharge {
    /// The call that was paid and not delivered.
    pub first: Charge,
    /// The same request again, with a new payment.
    pub retry: Charge,
}

/// A purchase that waits for its payment to be decided.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Undecided {
    /// The purchase.
    #[serde(flatten)]
    pub charge: Charge,
    /// Why, in words.
    pub reason: String,
}

/// Money that left one of the buyer's wallets, or came to one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Transfer {
    /// The transaction that it is in.
    pub transaction: String,
    /// The time of its block.
    pub time: String,
    /// The wallet that it left.
    pub from: String,
    /// The wallet that it came to.
    pub to: String,
    /// The asset.
    #[serde(flatten)]
    pub currency: Currency,
    /// How much it is.
    pub amount: Amount,
    /// The seller who is paid in the other wallet, if any is.
    pub seller: Option<String>,
}

/// The buyer's wallets on one chain.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ChainRead {
    /// The chain's CAIP-2 id.
    pub network: String,
    /// The wallets.
    pub wallets: Vec<String>,
    /// The time up to which their transfers have been read, if they have.
    pub read_until: Option<String>,
    /// What was not looked for.
    pub remark: Option<String>,
}

impl Charge {
    pub(super) fn of(purchase: &OwnPurchase) -> Self {
        Self {
            record: purchase.record,
            time: written_time(purchase.time()),
            seller: purchase.seller.clone(),
            url: purchase.url.clone(),
            verdict: purchase.verdict,
            currency: Currency::of(&purchase.payment),
            amount: Amount::of(&purchase.payment),
            transaction: purchase.payment.transaction.clone(),
        }
    }

    /// Its record's id or, while it has none, its transaction.
    pub fn name(&self) -> String {
        self.record
            .map_or(self.transaction.clone(), |id| id.to_string())
    }
}

impl Transfer {
    pub(super) fn of(network: &str, transfer: &WalletTransfer) -> Self {
        Self {
            transaction: transfer.transaction.clone(),
            time: written_time(transfer.time),
            from: transfer.from.clone(),
            to: transfer.to.clone(),
            currency: Currency {
                network: network.to_owned(),
                asset: transfer.asset.clone(),
            },
            amount: Amount(transfer.amount),
            seller: None,
        }
    }
}
