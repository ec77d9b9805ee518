//! Takes a payment to the node of its chain.

use super::{evm::check_on_evm, solana::check_on_solana};
use crate::{
    deployment::network_of,
    leaf::Leaf,
    primitives::{Day, Error},
    record::{
        Payment,
        networks::{MADE_UP, MAINNET},
        terms::Family,
    },
    verify::{
        report::{Conclusion, inapplicable, skipped},
        session::{PaymentNode, Session, agreed},
    },
};

impl Session<'_> {
    pub(crate) async fn check_payment(&self, leaf: &Leaf) -> Conclusion {
        let Some(record) = leaf.record() else {
            return inapplicable("a document names no payment");
        };
        record.check_asset()?;
        let payment = &record.payment;
        let day = record.payment_day();
        let network = &payment.network;
        if let Some(nodes) = self.payment_nodes.get(network.as_str()) {
            let mut answers = Vec::new();
            for (name, node) in nodes {
                answers.push((name.clone(), node.check(payment, day).await));
            }
            return agreed(answers, |concluded| concluded.outcome);
        }
        let own = self.deployment.network();
        match Family::of(network) {
            _ if *network == own => {
                self.conclude_on_all(|reader| async move {
                    check_on_solana(reader.node().await?, payment, day).await
                })
                .await
            }
            Some(_) => Err(Error::NoNode {
                network: Some(network.clone()),
            }),
            None if network == MADE_UP && own != MAINNET => {
                skipped("it is made up, and no money moved")
            }
            None if network == MADE_UP => {
                fail!(Input, "it is made up, which only a test cluster allows")
            }
            None => fail!(
                Input,
                "payments on {network:.60} cannot be looked up, so nothing shows that this one was made"
            ),
        }
    }
}

impl PaymentNode {
    async fn check(&self, payment: &Payment, day: Day) -> Conclusion {
        let network = &payment.network;
        match self {
            Self::Evm(node) => check_on_evm(node, payment, day).await,
            Self::Solana(node, shown) => {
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
        }
    }
}
