//! Which wallets are the buyer's. A row may leave that to its seller, who could then name a stranger
//! who has really paid.

use std::collections::BTreeMap;

use observation_roots_core::record::Payment;

use crate::publisher::sign::Call;

/// Who has named each payer, by network.
#[derive(Default)]
pub(super) struct Wallets(BTreeMap<String, BTreeMap<String, Witness>>);

#[derive(PartialEq)]
enum Witness {
    /// Only the seller that has this payee.
    Seller(String),
    /// The buyer itself, or several sellers.
    Enough,
}

impl Wallets {
    pub fn note(&mut self, payment: &Payment, is_sellers_word: bool) {
        let witness = match is_sellers_word {
            true => Witness::Seller(payment.pay_to.clone()),
            false => Witness::Enough,
        };
        let on_network = self.0.entry(payment.network.clone()).or_default();
        match on_network.get_mut(&payment.payer) {
            Some(earlier) if *earlier != witness => *earlier = Witness::Enough,
            Some(_) => {}
            None => drop(on_network.insert(payment.payer.clone(), witness)),
        }
    }

    /// One seller's word for a payer is enough only while nobody names another.
    pub fn suspicion_of(&self, call: &Call) -> Option<String> {
        let Payment { network, payer, .. } = &call.purchase.payment;
        let payers = self.0.get(network)?;
        let is_believed = *payers.get(payer)? == Witness::Enough || payers.len() == 1;
        (!is_believed).then(|| {
            format!("only its seller says that {payer} paid, and other purchases name another wallet; give `payer`")
        })
    }
}
