//! The `payment` check: the chain shows the payer's money reaching the payee, around that day.
//!
//! It fails only on proof that the money did not. A transaction that may hold the payment, in a
//! shape that cannot be tied to one purchase, leaves it unknown.

mod evm;
mod solana;
mod solana_transfers;

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use jiff::Timestamp;

use super::{Conclusion, Verifier, evm::Evm, passed, skipped};
use crate::{
    Day, Endpoint, Error, Result,
    chain::{Chain, endpoint::Place},
    client,
    day::iso_time,
    deployment::network_of,
    entry::Entry,
    net::{JsonRpc, Limits},
    record::{
        Payment,
        terms::{Family, require_paid_around},
    },
};

pub(super) enum PaymentChain {
    /// With the network that the node has shown to be on.
    Solana(Arc<dyn Chain>, OnceLock<String>),
    Evm(Box<Evm>),
}

impl PaymentChain {
    pub fn open(network: &str, node: &Endpoint, limits: Limits) -> Result<Self> {
        let chain_id = network
            .strip_prefix("eip155:")
            .and_then(|id| id.parse().ok());
        match (chain_id, &node.0) {
            (Some(id), Place::Http(url)) => {
                let rpc = JsonRpc::new(url, limits)?;
                Ok(Self::Evm(Box::new(Evm::new(rpc, id))))
            }
            (None, _) if Family::of(network) == Some(Family::Solana) => {
                Ok(Self::Solana(client::open(node, limits)?, OnceLock::new()))
            }
            _ => fail!(
                Input,
                "a payment chain is solana:<genesis> or eip155:<chain id>, with the URL of a node"
            ),
        }
    }
}

impl Verifier {
    pub(crate) fn check_payment(&self, entry: &Entry) -> Conclusion {
        let Some(record) = entry.record() else {
            return skipped("a document names no payment");
        };
        let payment = &record.payment;
        let day = record.id.day;
        let network = &payment.network;
        match self.payment_chains.get(network) {
            Some(PaymentChain::Evm(chain)) => evm::check(chain, payment, day),
            Some(PaymentChain::Solana(chain, shown)) => {
                if shown.get().is_none() {
                    shown.set(network_of(chain.genesis_hash()?)).ok();
                }
                ensure!(
                    shown.get() == Some(network),
                    Unavailable,
                    "the node given for {network} is on another cluster"
                );
                solana::check(&**chain, payment, day)
            }
            None if *network == self.deployment.network() => {
                self.agreed_outcome(|node| solana::check(node.chain()?, payment, day))
            }
            None if Family::of(network).is_some() => fail!(
                Input,
                "no node is known for {network}; name one with --payment-rpc"
            ),
            None => skipped(format_args!(
                "{network} is not a network that this verifier knows"
            )),
        }
    }
}

/// A payment that was made, with what a reader should know about how.
type Remarks = Vec<String>;

/// Leaves the check unknown, for a transaction that may or may not hold the payment.
fn untied(reason: impl std::fmt::Display) -> Error {
    Error::Unavailable(format!(
        "the transaction cannot be tied to this purchase: {reason}"
    ))
}

/// Holds what the transfers show to the day. Another day's transaction is not this payment,
/// whatever its shape.
fn conclude(payment: &Payment, day: Day, time: i64, shown: Result<Remarks>) -> Conclusion {
    let Ok(time) = Timestamp::from_second(time) else {
        fail!(Unavailable, "the node's block time is no time")
    };
    require_paid_around(day, time)?;
    let moved = format!(
        "{} units of {} moved at {}",
        payment.amount,
        payment.asset,
        iso_time(time)
    );
    passed([vec![moved], shown?].concat().join("; "))
}

/// The parties that `start`'s money may have reached, along `hops` of any asset.
fn reached_from<A: Copy + Ord>(start: A, hops: &[(A, A)]) -> BTreeSet<A> {
    let mut reached = BTreeSet::from([start]);
    // A router may pay out before it collects, so the order of the hops does not count.
    let mut frontier = vec![start];
    while let Some(party) = frontier.pop() {
        for &(from, to) in hops {
            if from == party && reached.insert(to) {
                frontier.push(to);
            }
        }
    }
    reached
}
