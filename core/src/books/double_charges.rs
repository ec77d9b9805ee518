//! Finds the requests that were paid for twice.

use super::{
    purchase::OwnPurchase,
    report::{Charge, DoubleCharge},
};
use crate::{call::SECONDS_TO_END, record::VerdictCode};

/// A request that is sent again after a delivery is a new purchase, and so is one that comes much later.
pub(super) fn double_charges(
    purchases: &[&OwnPurchase],
    is_wanted: impl Fn(&OwnPurchase) -> bool,
) -> Vec<DoubleCharge> {
    let mut calls = Vec::from_iter(
        purchases
            .iter()
            .filter(|purchase| purchase.request.is_some()),
    );
    calls.sort_by_key(|purchase| (purchase.request, purchase.sent_at));
    let mut found = Vec::new();
    for [first, retry] in calls.array_windows() {
        let has_bought_nothing = first.verdict != VerdictCode::Delivered && !first.is_retracted;
        let is_retry =
            retry.request == first.request && retry.time() - first.time() <= SECONDS_TO_END;
        if has_bought_nothing && is_retry && is_wanted(retry) {
            found.push(DoubleCharge {
                first: Charge::of(first),
                retry: Charge::of(retry),
            });
        }
    }
    found.sort_by(|one, other| one.retry.time.cmp(&other.retry.time));
    found
}
