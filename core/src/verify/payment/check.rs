//! Takes a payment to the node of its chain.

use super::{evm::check_on_evm, solana::check_on_solana};
use crate::{
    deployment::network_of,
    leaf::Leaf,
    primitives::Error,
    record::terms::Family,
    verify::{
        report::{Conclusion, skipped},
        session::{PaymentNode, Session},
    },
};

impl Session<'_> {
    pub(crate) async fn check_payment(&self, leaf: &Leaf) -> Conclusion {
        let Some(record) = leaf.record() else {
            return skipped("a document names no payment");
        };
        record.check_asset()?;
        let payment = &record.payment;
        let day = record.payment_day();
        let network = &payment.network;
        match self.payment_nodes.get(network.as_str()) {
            Some(PaymentNode::Evm(node)) => check_on_evm(node, payment, day).await,
            Some(PaymentNode::Solana(node, shown)) => {
                if shown.get().is_none() {
                    let genesis_hash = node.genesis_hash().await?;
                    shown.get_or_init(|| network_of(genesis_hash));
                }
                ensure!(
                    shown.get() == Some(network),
                    Unavailable,
                    "the node given for {network} is on another cluster"
                );
                check_on_solana(node, payment, day).await
            }
            None if *network == self.deployment.network() => {
                self.conclude_on_all(|reader| async move {
                    check_on_solana(reader.node().await?, payment, day).await
                })
                .await
            }
            None if Family::of(network).is_some() => Err(Error::NoNode {
                network: Some(network.clone()),
            }),
            None => skipped(format_args!(
                "{network} is not a network that this verifier knows"
            )),
        }
    }
}
