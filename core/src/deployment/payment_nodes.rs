//! Which node is asked about the payments on each chain.

use std::collections::BTreeMap;

use super::{cluster::public_cluster, file::Deployment};
use crate::{
    primitives::Endpoint,
    record::networks::{DEVNET, MAINNET, TESTNET},
};

/// Nodes that need no key. Those of the EVM chains are the defaults of the `viem` package.
#[rustfmt::skip]
const PUBLIC_NODES: [(&str, &str); 45] = [
    (MAINNET, "mainnet-beta"),
    (DEVNET, "devnet"),
    (TESTNET, "testnet"),
    ("eip155:1", "https://ethereum.reth.rs/rpc"),
    ("eip155:10", "https://mainnet.optimism.io"),
    ("eip155:14", "https://flare-api.flare.network/ext/C/rpc"),
    ("eip155:50", "https://rpc.xdcrpc.com"),
    ("eip155:51", "https://erpc.apothem.network"),
    ("eip155:137", "https://polygon.drpc.org"),
    ("eip155:143", "https://rpc.monad.xyz"),
    ("eip155:988", "https://rpc.stable.xyz"),
    ("eip155:1328", "https://evm-rpc-testnet.sei-apis.com"),
    ("eip155:1329", "https://evm-rpc.sei-apis.com"),
    ("eip155:1514", "https://mainnet.datarpc.io"),
    ("eip155:2201", "https://rpc.testnet.stable.xyz"),
    ("eip155:2741", "https://api.mainnet.abs.xyz"),
    ("eip155:3338", "https://quicknode1.peaq.xyz"),
    ("eip155:4217", "https://rpc.tempo.xyz"),
    ("eip155:4326", "https://mainnet.megaeth.com/rpc"),
    ("eip155:4689", "https://babel-api.mainnet.iotex.io"),
    ("eip155:5042", "https://rpc.mainnet.arc.io"),
    ("eip155:8453", "https://mainnet.base.org"),
    ("eip155:10143", "https://testnet-rpc.monad.xyz"),
    ("eip155:11124", "https://api.testnet.abs.xyz"),
    ("eip155:31611", "https://rpc.test.mezo.org"),
    ("eip155:31612", "https://mainnet.mezo.public.validationcloud.io"),
    ("eip155:36900", "https://rpc.adifoundation.ai"),
    ("eip155:38833", "https://rpc.igralabs.com:8545"),
    ("eip155:41923", "https://rpc.educhain.xyz"),
    ("eip155:42161", "https://arb1.arbitrum.io/rpc"),
    ("eip155:42220", "https://forno.celo.org"),
    ("eip155:42431", "https://rpc.moderato.tempo.xyz"),
    ("eip155:43113", "https://api.avax-test.network/ext/bc/C/rpc"),
    ("eip155:43114", "https://api.avax.network/ext/bc/C/rpc"),
    ("eip155:72344", "https://rpc.testnet.radiustech.xyz"),
    ("eip155:80002", "https://polygon-amoy.drpc.org"),
    ("eip155:84532", "https://sepolia.base.org"),
    ("eip155:181228", "https://sepolia.hpp.io"),
    ("eip155:190415", "https://mainnet.hpp.io"),
    ("eip155:421614", "https://sepolia-rollup.arbitrum.io/rpc"),
    ("eip155:723487", "https://rpc.radiustech.xyz"),
    ("eip155:5042002", "https://rpc.testnet.arc.io"),
    ("eip155:11142220", "https://forno.celo-sepolia.celo-testnet.org"),
    ("eip155:11155111", "https://11155111.rpc.thirdweb.com"),
    ("eip155:324705682", "https://base-sepolia-testnet.skalenodes.com/v1/base-testnet"),
];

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
