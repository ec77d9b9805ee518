//! The `payment` check: the chain shows that transfer, of the record's own asset, on that day.

use std::sync::OnceLock;

use alloy_primitives::U256;
use jiff::Timestamp;

use super::{
    Conclusion, Verifier,
    evm::{Evm, Transfer},
    passed, skipped,
};
use crate::{
    Day, Deployment, Endpoint, Error, Result,
    chain::{Chain, TokenBalance, endpoint::Place},
    client,
    day::iso_time,
    deployment::network_of,
    entry::Entry,
    net::{JsonRpc, Limits},
    record::Payment,
};

/// A purchase near midnight, or one that settles later, is paid on a neighbouring day.
const SETTLEMENT_SLACK: i64 = 86_400;

pub(super) enum PaymentChain {
    /// With the network that the node has shown to be on.
    Solana(Box<dyn Chain>, OnceLock<String>),
    Evm(Box<Evm>),
}

impl PaymentChain {
    pub fn open(network: &str, node: &Endpoint, limits: Limits) -> Result<Self> {
        let chain_id = network
            .strip_prefix("eip155:")
            .and_then(|id| id.parse().ok());
        match (chain_id, &node.0) {
            (Some(id), Place::Http(url)) => Ok(Self::Evm(Box::new(Evm::new(
                JsonRpc::new(url, limits)?,
                id,
            )))),
            (None, _) if network.starts_with("solana:") => {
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
        let (payment, day) = (&record.payment, record.id.day);
        let network = &payment.network;
        match self.payment_chains.get(network) {
            Some(PaymentChain::Evm(chain)) => on_evm(chain, payment, day),
            Some(PaymentChain::Solana(chain, shown)) => {
                if shown.get().is_none() {
                    shown.set(network_of(chain.genesis_hash()?)).ok();
                }
                ensure!(
                    shown.get() == Some(network),
                    Unavailable,
                    "the node given for {network} is on another cluster"
                );
                on_solana(&**chain, payment, day)
            }
            None if *network == self.deployment.network() => {
                self.agreed_outcome(|node| on_solana(node.chain()?, payment, day))
            }
            None if is_well_known(network) => fail!(
                Input,
                "no node is known for {network}; name one with --payment-rpc"
            ),
            None => skipped(format_args!(
                "{network} is not a network that this verifier knows"
            )),
        }
    }
}

/// Solana, Base and Tempo.
fn is_well_known(network: &str) -> bool {
    let live = Deployment::vet402();
    network == live.network() || live.payment_rpcs.contains_key(network)
}

fn on_solana(chain: &dyn Chain, payment: &Payment, day: Day) -> Conclusion {
    let (signature, amount) = (
        field("transaction", &payment.transaction)?,
        field::<u64>("amount", &payment.amount)?,
    );
    let Some(landed) = chain.transaction(&signature)? else {
        fail!(
            Unavailable,
            "the node does not show {signature}; ask one with full history"
        );
    };
    ensure!(landed.succeeded, Invalid, "transaction {signature} failed");
    let (Some([before, after]), Some(time)) = (&landed.token_balances, landed.time) else {
        fail!(
            Unavailable,
            "the node gives no token balances or no block time for {signature}"
        );
    };
    let of_the_asset = |balance: &&TokenBalance| balance.mint == payment.asset;
    ensure!(
        before
            .iter()
            .chain(after)
            .filter(of_the_asset)
            .all(|balance| balance.owner.is_some()),
        Unavailable,
        "the node does not say who owns the token accounts of {signature}"
    );
    for (owner, due) in [
        (&payment.pay_to, i128::from(amount)),
        (&payment.payer, -i128::from(amount)),
    ] {
        let held = |balances: &[TokenBalance]| -> i128 {
            let own = balances
                .iter()
                .filter(of_the_asset)
                .filter(|balance| balance.owner.as_ref() == Some(owner));
            own.map(|balance| i128::from(balance.ui_token_amount.amount))
                .sum()
        };
        let change = held(after) - held(before);
        ensure!(
            change == due,
            Invalid,
            "the balance of {owner} in {} changed by {change:+}, not {due:+}",
            payment.asset
        );
    }
    paid_at(time, payment, day)
}

fn on_evm(chain: &Evm, payment: &Payment, day: Day) -> Conclusion {
    let transfer = Transfer {
        token: field("asset", &payment.asset)?,
        event: "Transfer(address,address,uint256)",
        from: field("payer", &payment.payer)?,
        to: field("payTo", &payment.pay_to)?,
        amount: field::<U256>("amount", &payment.amount)?,
    };
    let receipt = chain.receipt(field("transaction", &payment.transaction)?)?;
    ensure!(
        receipt
            .logs_of(&transfer)
            .iter()
            .any(|further_topics| further_topics.is_empty()),
        Invalid,
        "the transaction holds no transfer of {} of {} from {} to {}",
        transfer.amount,
        transfer.token,
        transfer.from,
        transfer.to
    );
    paid_at(chain.time_of(&receipt)?, payment, day)
}

fn field<T: std::str::FromStr>(name: &str, text: &str) -> Result<T> {
    text.parse()
        .map_err(|_| Error::Invalid(format!("payment.{name} is not valid on that network")))
}

fn paid_at(time: i64, payment: &Payment, day: Day) -> Conclusion {
    let Ok(shown) = Timestamp::from_second(time).map(iso_time) else {
        fail!(Unavailable, "the node's block time is no time")
    };
    let window = day.start() - SETTLEMENT_SLACK..day.end() + SETTLEMENT_SLACK;
    ensure!(
        window.contains(&time),
        Invalid,
        "it was paid at {shown}, over a day away from {day}"
    );
    passed(format_args!(
        "{} units of {} moved at {shown}",
        payment.amount, payment.asset
    ))
}
