//! Solana's public clusters.

use crate::record::networks::{DEVNET, MAINNET, TESTNET};

/// Each one's CAIP-2 id, and the name that explorers know it by.
const PUBLIC_CLUSTERS: [(&str, &str); 3] = [
    (MAINNET, "mainnet"),
    (DEVNET, "devnet"),
    (TESTNET, "testnet"),
];

/// The name of the public cluster that has this CAIP-2 id.
#[doc(hidden)]
pub fn public_cluster(network: &str) -> Option<&'static str> {
    let found = PUBLIC_CLUSTERS.iter().find(|(id, _)| *id == network);
    found.map(|(_, name)| *name)
}

/// What to tell a reader. Whoever runs a cluster that is not public can rewrite it.
#[doc(hidden)]
pub fn cluster_name(network: &str) -> String {
    match public_cluster(network) {
        Some(name) => format!("Solana {name}"),
        None => format!("a private test chain ({network})"),
    }
}
