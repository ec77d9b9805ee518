//! Gives each payment to one entry, whenever the entries that compete have changed.

use observation_roots_core::{primitives::Day, reconcile::PaymentOutcome, record::claims::Claims};

use super::entry::Entry;
use crate::publisher::{
    input::Place,
    sign::{BadRow, Call},
};

/// `recorded` is what the roots claim. `name` names the second of two rows in a message about the first.
pub(super) fn share_out(
    entries: &mut [&mut Entry],
    recorded: &Claims<()>,
    name: impl Fn([(Day, Place); 2]) -> String,
) {
    // Whoever has a payment keeps it, but a seller cannot hide a failure by collecting it with a delivery.
    let is_proven_failure = |entry: &Entry| {
        let is_signed_failure =
            |call: &Call| call.purchase.payload.identity().is_some() && !call.answer.is_delivery;
        entry.has_seen_payment() && entry.call().is_some_and(is_signed_failure)
    };
    entries.sort_by_key(|entry| {
        (
            entry.root.is_none(),
            !is_proven_failure(entry),
            entry.paid().is_none(),
        )
    });
    let mut claims = Claims::default();
    for entry in entries {
        entry.rivalry = None;
        let competes = entry.is_pending() && (entry.has_seen_payment() || entry.is_at_its_word);
        let Some(identity) = entry
            .identity()
            .filter(|_| competes || entry.root.is_some())
        else {
            continue;
        };
        let own = (entry.filed, entry.place);
        let rival = claims.claim(identity, own);
        let is_recorded = entry.call().is_some_and(|call| call.answer.is_recorded);
        match entry.outcome.take_if(|_| competes) {
            Some(PaymentOutcome::Paid(payment) | PaymentOutcome::Taken(payment)) => {
                entry.outcome = Some(match rival.is_some() || recorded.has(identity) {
                    true => PaymentOutcome::Taken(payment),
                    false => PaymentOutcome::Paid(payment),
                });
            }
            _ => {
                entry.rivalry = rival.filter(|_| competes).map(|rival| BadRow {
                    key: None,
                    reason: format!(
                        "payment.transaction: {} claims the same payment",
                        name([own, rival])
                    ),
                    is_mendable: !is_recorded,
                });
            }
        }
    }
}
