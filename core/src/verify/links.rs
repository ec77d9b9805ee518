//! Where to see things in an explorer. A link holds only text that parsed as a hash or an address.

use super::{report::Link, session::Session};
use crate::chain::TEMPO;
use crate::{
    deployment::{Retraction, public_cluster},
    leaf::Leaf,
    primitives::{Day, Endpoint, Hash32, Signature, is_loopback},
};

impl Session<'_> {
    pub(super) fn links_of(&self, leaf: &Leaf) -> Vec<Link> {
        let payment = leaf.record().map(|record| &record.payment);
        let payment = payment
            .and_then(|paid| self.transaction_link("payment", &paid.network, &paid.transaction));
        let anchor = leaf
            .anchor()
            .filter(|anchor| anchor.network == self.network);
        let mut links = anchor
            .map(|anchor| self.day_links(anchor.day, anchor.tx.as_deref()))
            .unwrap_or_default();
        links.extend(payment);
        links
    }

    pub(crate) fn day_links(&self, day: Day, memo: Option<&str>) -> Vec<Link> {
        let network = &self.network;
        let address = self.day_address(day);
        let account = self.solana_link("account", network, &format!("address/{address}"));
        memo.and_then(|memo| self.transaction_link("memo", network, memo))
            .into_iter()
            .chain(account)
            .collect()
    }

    pub(crate) fn retraction_link(&self, retraction: &Retraction) -> Option<Link> {
        let path = format!("address/{}", retraction.account);
        self.solana_link("retraction", &self.network, &path)
    }

    pub(crate) fn transaction_link(
        &self,
        label: &str,
        network: &str,
        transaction: &str,
    ) -> Option<Link> {
        let explorer = match network {
            "eip155:8453" => "basescan.org",
            TEMPO => "explore.tempo.xyz",
            _ => {
                transaction.parse::<Signature>().ok()?;
                return self.solana_link(label, network, &format!("tx/{transaction}"));
            }
        };
        Some(Link::new(
            label,
            format!(
                "https://{explorer}/tx/{}",
                transaction.parse::<Hash32>().ok()?
            ),
        ))
    }

    fn solana_link(&self, label: &str, network: &str, path: &str) -> Option<Link> {
        let cluster = match (public_cluster(network), self.local_node()) {
            (Some("mainnet"), _) => String::new(),
            (Some(name), _) => format!("?cluster={name}"),
            (_, Some(node)) if network == self.network => {
                format!("?cluster=custom&customUrl={node}")
            }
            _ => return None,
        };
        Some(Link::new(
            label,
            format!("https://explorer.solana.com/{path}{cluster}"),
        ))
    }

    /// The first node, if it is a validator on this machine, which an explorer can be pointed at.
    fn local_node(&self) -> Option<Endpoint> {
        let node: Endpoint = self.nodes.first()?.name().parse().ok()?;
        node.url().is_some_and(is_loopback).then_some(node)
    }
}
