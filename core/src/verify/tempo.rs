//! The `tempo` check: a second copy of the root, which only the index points to.

use std::sync::Arc;

use alloy_primitives::U256;

use super::{
    report::{Concluded, Conclusion, inapplicable, passed, pending, skipped},
    session::{PaymentNode, Session, agreed},
};
use crate::{
    chain::{EvmNode, EvmTransfer, TEMPO, USDC_E},
    leaf::Leaf,
    primitives::{Error, EthAddress, Hash32, Location, Remedy, Result, Summary},
    public::{INDEX, Index, TempoAnchor},
};

impl Session<'_> {
    pub(super) async fn check_tempo_of(
        &self,
        leaf: &Leaf,
        origin: Option<&Location>,
    ) -> Conclusion {
        let Some(ours) = leaf.anchor().map(|anchor| anchor.summary()) else {
            return skipped("the record is in no root yet");
        };
        if self.deployment.tempo_sender.is_none() && self.options.index.is_none() {
            return inapplicable("this deployment has no Tempo anchor");
        }
        let Some(index) = self.index_for(origin).await? else {
            let remedy = Some(Remedy::NameIndex);
            return skipped("only an index names it")
                .map(|skipped| Concluded { remedy, ..skipped });
        };
        let Some(listed) = index.day(ours.day) else {
            return skipped("the index lacks the day");
        };
        if listed.summary() != ours {
            let differs = format!(
                "the index has `{}`, and the record has `{ours}`",
                listed.summary()
            );
            // Nobody vouches for an index, so it cannot prove a record wrong.
            return match self.options.index {
                Some(_) => Err(Error::Unavailable(differs)),
                None => skipped(format_args!("{differs}, so it is not this record's index")),
            };
        }
        let Some(named) = &listed.tempo_anchor else {
            return skipped("the index names none for the day");
        };
        self.check_tempo(named, &ours)
            .await
            .map_err(|error| match error {
                Error::Invalid(cause) => Error::Unavailable(format!(
                    "the index names a wrong anchor, which says nothing about the record: {cause}"
                )),
                other => other,
            })
    }

    pub(crate) async fn check_tempo(&self, named: &TempoAnchor, ours: &Summary) -> Conclusion {
        let (Some(from), Some(to)) = (self.deployment.tempo_sender, ours.observer) else {
            return skipped("this deployment names no Tempo sender");
        };
        let Some(nodes) = self.payment_nodes.get(TEMPO) else {
            return Err(Error::NoNode {
                network: Some(TEMPO.to_owned()),
            });
        };
        let mut answers = Vec::new();
        for (name, node) in nodes {
            if let PaymentNode::Evm(tempo) = node {
                answers.push((
                    name.clone(),
                    Self::ask_tempo(tempo, named, ours, [from, to]).await,
                ));
            }
        }
        agreed(answers, |concluded| concluded.outcome)
    }

    async fn ask_tempo(
        tempo: &EvmNode,
        named: &TempoAnchor,
        ours: &Summary,
        [from, to]: [EthAddress; 2],
    ) -> Conclusion {
        let tx = named.tx;
        let receipt = tempo.receipt(tx).await?;
        let Some(time) = tempo.final_time(&receipt).await? else {
            return pending(receipt.not_final());
        };
        receipt.require_success()?;
        let is_anchor = |transfer: &EvmTransfer| {
            (transfer.token, transfer.from, transfer.to) == (USDC_E, from, to)
                && transfer.amount == U256::ONE
        };
        let anchors = receipt.transfers().into_iter().filter(is_anchor);
        let memos: Vec<_> = anchors.filter_map(|transfer| transfer.memo).collect();
        ensure!(
            receipt.from == from,
            Invalid,
            "{tx} was sent by {}, not by {from}",
            receipt.from
        );
        ensure!(
            memos == [Hash32(ours.root.0)] && named.memo == ours.root,
            Invalid,
            "{tx} does not carry the day's root, once"
        );
        ensure!(
            receipt.block_number.0 == named.block,
            Invalid,
            "{tx} is not in the block that the index names"
        );
        ensure!(
            time >= ours.day.end(),
            Invalid,
            "{tx} landed before the day had ended"
        );
        passed(format_args!("{tx} in block {}", named.block))
    }

    /// The index that was named, or that of the record's public folder, or the published one for a
    /// record from the web.
    async fn index_for(&self, origin: Option<&Location>) -> Result<Option<Arc<Index>>> {
        if let Some(named) = &self.options.index {
            return self.read_index(named).await.map(Some);
        }
        let Some(origin) = origin else {
            return Ok(None);
        };
        if let Some(folder) = self.files.folder_above(origin) {
            // Whatever else goes by that name says nothing about the record.
            return Ok(self.read_index(&folder.child(INDEX)).await.ok());
        }
        match &self.deployment.index {
            Some(published) if origin.is_https() => {
                self.read_index(&published.parse()?).await.map(Some)
            }
            _ => Ok(None),
        }
    }
}
