//! The chain of a payment whose settlement never came back.

use std::collections::BTreeMap;

use super::{
    evm::EvmNode,
    fate::Fate,
    payer_history::{MAX_CLOCK_ERROR, PayerHistory},
    rpc::Rpc,
    solana::SolanaNode,
};
use crate::{
    deployment::network_of,
    primitives::{Pubkey, Result},
    x402::{Entry, Payload},
};

/// It remembers each payer's history, so make one for each run.
pub struct PaymentChain(Node);

enum Node {
    Evm(EvmNode),
    Solana(SolanaNode, BTreeMap<Pubkey, PayerHistory>),
}

/// The chain id in a CAIP-2 id such as `eip155:8453`.
pub(crate) fn evm_chain_id(network: &str) -> Option<u64> {
    network.strip_prefix("eip155:")?.parse().ok()
}

/// Whether a payment leaves something on its chain by which it can be found.
pub fn can_be_looked_up(entry: &Entry, payload: &Payload) -> bool {
    entry.scheme == "exact"
        && !matches!(payload, Payload::Other { .. })
        && payload.payer().is_some()
}

impl PaymentChain {
    pub fn new(network: &str, rpc: Rpc) -> Self {
        Self(match evm_chain_id(network) {
            Some(chain_id) => Node::Evm(EvmNode::new(rpc, chain_id)),
            None => Node::Solana(SolanaNode::new(rpc), BTreeMap::new()),
        })
    }

    /// `sent_at` is the Unix time at which the payment left the buyer.
    pub async fn fate_of(
        &mut self,
        entry: &Entry,
        payload: &Payload,
        sent_at: i64,
    ) -> Result<Fate> {
        let since = sent_at - MAX_CLOCK_ERROR;
        let solana_payer = payload
            .payer()
            .and_then(|payer| payer.parse::<Pubkey>().ok());
        match (&mut self.0, payload, solana_payer) {
            (Node::Evm(node), Payload::Eip3009(authorization), _) => {
                node.fate_of(entry.asset.parse()?, authorization, since)
                    .await
            }
            (Node::Solana(node, histories), Payload::Solana(message), Some(payer)) => {
                if histories
                    .get(&payer)
                    .is_none_or(|history| history.since > since)
                {
                    ensure!(
                        network_of(node.genesis_hash().await?) == entry.network,
                        Unavailable,
                        "the node given for {} is on another cluster",
                        entry.network
                    );
                    histories.insert(payer, PayerHistory::read(node, &payer, since).await?);
                }
                histories[&payer].fate_of(node, message, sent_at).await
            }
            _ => Ok(Fate::Unknowable("its payment is not of its network's kind")),
        }
    }
}
