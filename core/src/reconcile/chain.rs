//! One chain on which purchases are paid.

use super::{
    evm::{self, EvmSearch},
    join::{Join, Learn},
    purchase::{AssetFacts, Purchase},
    solana::{self, SolanaSearch},
    solana_statement,
    statement::{Statement, StatementQuery},
};
use crate::{
    chain::{EvmNode, Rpc, SolanaNode, evm_chain_id},
    deployment::network_of,
    host::Reporter,
    primitives::Result,
    record::claims::Claims,
};

pub struct PaymentChain {
    network: String,
    node: Node,
}

enum Node {
    Evm(EvmNode),
    Solana(SolanaNode),
}

impl PaymentChain {
    /// `network` is a CAIP-2 id of Solana or of an EVM chain.
    pub fn new(network: &str, rpc: Rpc) -> Self {
        Self {
            network: network.to_owned(),
            node: match evm_chain_id(network) {
                Some(chain_id) => Node::Evm(EvmNode::new(rpc, chain_id)),
                None => Node::Solana(SolanaNode::new(rpc)),
            },
        }
    }

    /// Hands the outcome of each purchase to `learn` as soon as it is known. A payment that is
    /// `claimed` is given to no purchase. It fails only if the node cannot be asked at all.
    pub async fn look_up(
        &self,
        purchases: &[&Purchase],
        claimed: &mut Claims<()>,
        learn: Learn<'_>,
    ) -> Result<()> {
        let join = Join {
            purchases,
            claimed,
            learn,
        };
        match &self.node {
            Node::Evm(node) => {
                join.run(&mut EvmSearch::start(node, purchases).await?)
                    .await;
            }
            Node::Solana(node) => {
                self.require_cluster(node).await?;
                join.run(&mut SolanaSearch::new(node)).await;
            }
        }
        Ok(())
    }

    /// Reads the transfers of some wallets. It fails if the node cannot be asked for all of them.
    pub async fn statement(
        &self,
        query: &StatementQuery<'_>,
        reporter: &Reporter,
    ) -> Result<Statement> {
        match &self.node {
            Node::Evm(node) => evm::statement(node, &self.network, query, reporter).await,
            Node::Solana(node) => {
                self.require_cluster(node).await?;
                solana_statement::statement(node, query, reporter).await
            }
        }
    }

    async fn require_cluster(&self, node: &SolanaNode) -> Result<()> {
        let network = &self.network;
        ensure!(
            network_of(node.genesis_hash().await?) == *network,
            Unavailable,
            "the node given for {network} is on another cluster"
        );
        Ok(())
    }

    pub async fn asset(&self, asset: &str) -> Result<Option<AssetFacts>> {
        match &self.node {
            Node::Evm(node) => evm::asset_facts(node, asset.parse()?).await,
            Node::Solana(node) => solana::asset_facts(node, asset).await,
        }
    }
}
