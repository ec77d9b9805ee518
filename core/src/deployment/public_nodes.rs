//! The nodes that anybody may ask.

use crate::{
    primitives::Endpoint,
    record::networks::{DEVNET, MAINNET, TESTNET},
};

/// Nodes that need no key. Those of the EVM chains are the defaults of the `viem` package.
#[rustfmt::skip]
pub(super) const PUBLIC_NODES: [(&str, &str); 45] = [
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

/// The page suggests this one, since Solana's own refuses browsers.
const FOR_BROWSERS: &str = "https://solana-rpc.publicnode.com";

pub(super) fn is_known_public(node: &Endpoint) -> bool {
    let mut known = PUBLIC_NODES
        .iter()
        .map(|(_, url)| *url)
        .chain([FOR_BROWSERS]);
    known.any(|url| url.parse().is_ok_and(|known: Endpoint| known == *node))
}
