//! Which wallets are the buyer's. A row may leave that to its seller, who could then name a stranger
//! who has really paid.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::record::Payment;

use crate::publisher::sign::Call;

/// For each network and payer, the payees that have named it. `None` is the buyer's own word.
#[derive(Default)]
pub(super) struct Wallets(BTreeMap<String, BTreeMap<String, BTreeSet<Option<String>>>>);

impl Wallets {
    pub fn note(&mut self, payment: &Payment, is_sellers_word: bool) {
        let on_network = self.0.entry(payment.network.clone()).or_default();
        let witnesses = on_network.entry(payment.payer.clone()).or_default();
        witnesses.insert(is_sellers_word.then(|| payment.pay_to.clone()));
    }

    /// One seller's word for a payer is enough only while nobody names another.
    pub fn suspicion_of(&self, call: &Call) -> Option<String> {
        let Payment { network, payer, .. } = &call.purchase.payment;
        let payers = self.0.get(network)?;
        let witnesses = payers.get(payer)?;
        let is_believed = witnesses.len() > 1 || witnesses.contains(&None) || payers.len() == 1;
        (!is_believed).then(|| {
            format!("only its seller says that {payer} paid, and other purchases name another wallet; give `payer`")
        })
    }
}
