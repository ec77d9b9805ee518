//! A row that has no record yet, as the books and the check before paying take it.

use observation_roots_core::{
    books::{Certainty, OwnPurchase},
    reconcile::PaymentOutcome,
    record::{VerdictCode, seller},
};

use super::entry::Entry;
use crate::publisher::secrets::OwnKeys;

impl Entry {
    /// Gives `None` if a record or another row stands for it, or if its money never left.
    pub fn as_purchase(&self, keys: &OwnKeys, now: i64) -> Option<OwnPurchase> {
        let is_own = self.root.is_none() && !self.is_superseded && self.rivalry.is_none();
        let call = self.call().filter(|_| is_own)?;
        let why = || {
            self.obstacle(now)
                .map(|(_, reason)| reason)
                .unwrap_or_default()
        };
        let mut payment = call.purchase.payment.clone();
        let certainty = match &self.outcome {
            // The wallet that it names may be a stranger's, which the books must not read as the buyer's.
            _ if self.suspicion.is_some() => Certainty::Sent(why()),
            Some(PaymentOutcome::Paid(paid)) => {
                payment.transaction.clone_from(&paid.transaction);
                payment.amount.clone_from(&paid.amount);
                Certainty::Paid
            }
            _ if call.seems_off_chain.is_some() => {
                Certainty::undecided(false, call.answer.is_refusal, why())
            }
            Some(PaymentOutcome::Unpaid { .. } | PaymentOutcome::Taken(_)) => return None,
            None if self.is_at_its_word => Certainty::Paid,
            _ => Certainty::undecided(call.claims_payment, call.answer.is_refusal, why()),
        };
        if matches!(certainty, Certainty::Sent(_) | Certainty::Refused(_)) {
            payment.transaction.clear();
        }
        payment.normalize();
        let url = keys.show_url(&call.url, &payment.payer).url;
        let key = call.seller.as_deref().map(seller::shown);
        let key = key.filter(|key| seller::check(key, &url).is_ok());
        Some(OwnPurchase {
            record: None,
            sent_at: call.answer.sent_at,
            seller: key.or(seller::host(&url)).unwrap_or_default(),
            url,
            request: call.request,
            verdict: if self.is_offline {
                VerdictCode::Unclear
            } else {
                call.verdict
            },
            is_retracted: false,
            payment,
            certainty,
        })
    }
}
