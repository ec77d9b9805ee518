//! Which node is asked about the payments on each chain.

use std::collections::BTreeMap;

use super::{cluster::public_cluster, file::Deployment, public_nodes::PUBLIC_NODES};
use crate::primitives::Endpoint;

impl Deployment {
    /// Whether the roots are on mainnet, devnet or testnet, and not on a local validator. A sandbox
    /// never is, whichever cluster it stands in for.
    #[doc(hidden)]
    pub fn is_public(&self, is_sandbox: bool) -> bool {
        !is_sandbox && public_cluster(&self.network()).is_some()
    }

    /// The node of each payment chain, by its CAIP-2 id. A public deployment also has the built-in
    /// ones, apart from that of its own cluster, where the node of the roots serves.
    #[doc(hidden)]
    pub fn payment_nodes(&self, is_sandbox: bool) -> BTreeMap<String, Endpoint> {
        let own = self.network();
        let built_in = PUBLIC_NODES
            .iter()
            .filter(|(network, _)| self.is_public(is_sandbox) && *network != own);
        let parsed = |(network, url): &(&str, &str)| {
            (
                network.to_string(),
                url.parse().expect("a built-in URL is valid"),
            )
        };
        built_in
            .map(parsed)
            .chain(self.payment_rpcs.clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::networks::{DEVNET, MAINNET};

    #[test]
    fn only_a_public_cluster_has_built_in_nodes_and_a_named_one_replaces_them() {
        let mut deployment = Deployment::vet402();
        let own: Endpoint = "http://127.0.0.1:1".parse().unwrap();
        deployment.payment_rpcs = [("eip155:8453".to_owned(), own.clone())].into();
        let nodes = deployment.payment_nodes(false);
        assert_eq!(nodes["eip155:8453"], own);
        assert_eq!(
            nodes["eip155:84532"].to_string(),
            "https://sepolia.base.org"
        );
        assert!(nodes.contains_key(DEVNET) && !nodes.contains_key(MAINNET));

        assert_eq!(deployment.payment_nodes(true), deployment.payment_rpcs);
        deployment.genesis_hash = [7; 32].into();
        assert_eq!(deployment.payment_nodes(false), deployment.payment_rpcs);
    }
}
