//! Which records claim the same money.

use std::collections::BTreeMap;

use super::{parts::Payment, terms::Family};
use crate::primitives::Hash32;

/// Names a payment that only one record may claim. It is short, since there may be millions.
///
/// It starts with the hash of the funds: a transaction, and on an EVM chain also a payer and an
/// asset. The rest is the hash of the share that is claimed, or zeros for all of them.
pub type PaymentId = [u8; 16];

const FUNDS_LENGTH: usize = 10;

impl Payment {
    /// Elsewhere a transaction settles one purchase. On an EVM chain it may settle several, with
    /// a transfer for each.
    #[doc(hidden)]
    pub fn id(&self) -> PaymentId {
        let mut id = PaymentId::default();
        let (funds_hash, share_hash) = id.split_at_mut(FUNDS_LENGTH);
        let hash_into = |part: &mut [u8], text: &str| {
            part.copy_from_slice(&Hash32::sha256(text).0[..part.len()])
        };
        let mut funds = self.transaction_key();
        if Family::of(&self.network) == Some(Family::Evm) {
            funds += &format!(" {} {}", self.payer, self.asset).to_lowercase();
            // A split may take in any of the payer's transfers, so it claims them all.
            if !self.allows_splits() {
                let amount = self.amount.trim_start_matches('0');
                hash_into(
                    share_hash,
                    &format!("{} {amount}", self.pay_to.to_lowercase()),
                );
            }
        }
        hash_into(funds_hash, &funds);
        id
    }
}

/// Whether two payments draw on the same funds, which is the least that makes them rivals.
pub fn share_funds(a: &PaymentId, b: &PaymentId) -> bool {
    funds_of(a) == funds_of(b)
}

/// The part of an id that names the funds.
pub(crate) fn funds_of(payment: &PaymentId) -> &[u8] {
    &payment[..FUNDS_LENGTH]
}

/// The first claimant of each payment.
#[derive(Clone)]
pub struct Claims<T>(BTreeMap<PaymentId, T>);

impl<T> Default for Claims<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Copy> Claims<T> {
    /// The claim on any of the money of `payment`, and its claimant.
    fn rival(&self, payment: PaymentId) -> Option<(PaymentId, T)> {
        let mut whole = payment;
        whole[FUNDS_LENGTH..].fill(0);
        let rival = if payment == whole {
            let first = self.0.range(whole..).next();
            first.filter(|(first, _)| share_funds(first, &whole))
        } else {
            self.0
                .get_key_value(&payment)
                .or(self.0.get_key_value(&whole))
        };
        rival.map(|(claim, claimant)| (*claim, *claimant))
    }

    /// Whether any of the money of `payment` is claimed.
    pub fn has(&self, payment: PaymentId) -> bool {
        self.rival(payment).is_some()
    }

    /// Enters a claim, or else returns its rival.
    pub fn claim(&mut self, payment: PaymentId, claimant: T) -> Option<T> {
        match self.rival(payment) {
            Some((_, rival)) => Some(rival),
            None => self.0.insert(payment, claimant),
        }
    }

    pub fn payments(&self) -> impl Iterator<Item = PaymentId> {
        self.0.keys().copied()
    }

    /// Takes out one claim on the money of `payment`, and returns its claimant.
    pub fn remove_rival(&mut self, payment: PaymentId) -> Option<T> {
        let (claim, _) = self.rival(payment)?;
        self.0.remove(&claim)
    }
}
