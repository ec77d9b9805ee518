//! Finds out what became of an EIP-3009 authorization, by its nonce.

use alloy_primitives::{Address, U256, hex, keccak256};
use serde::Deserialize;
use serde_json::json;

use super::{
    evm::{EvmNode, EvmTransfer, GET_BLOCK, Quantity},
    fate::Fate,
};
use crate::{
    primitives::{Error, EthAddress, Hash32, Result},
    x402::Authorization,
};

/// Providers limit how many blocks one search for events may cover.
const BLOCKS_AT_ONCE: u64 = 1_000;
const MAX_SEARCHES: u64 = 100;

#[derive(Deserialize)]
struct Block {
    number: Quantity,
    timestamp: Quantity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event {
    address: EthAddress,
    topics: Vec<Hash32>,
    transaction_hash: Hash32,
}

impl EvmNode {
    /// It cannot have been used before the Unix time `since`.
    pub(super) async fn fate_of(
        &self,
        asset: EthAddress,
        authorization: &Authorization,
        since: i64,
    ) -> Result<Fate> {
        self.require_chain().await?;
        let head = self.block("finalized").await?;
        let payer = Hash32(Address::new(authorization.from.0).into_word().0);
        if !self
            .is_used(asset, [payer, authorization.nonce], &head)
            .await?
        {
            let has_expired = U256::from(head.timestamp.0) >= authorization.valid_before;
            return Ok(if has_expired {
                Fate::Unpaid
            } else {
                Fate::Undecided
            });
        }

        let topics = [
            Hash32(keccak256("AuthorizationUsed(address,bytes32)").0),
            payer,
            authorization.nonce,
        ];
        let first = self.block_before(since, &head).await?;
        let starts = (first..=head.number.0).step_by(BLOCKS_AT_ONCE as usize);
        for start in starts.take(MAX_SEARCHES as usize) {
            let end = head.number.0.min(start.saturating_add(BLOCKS_AT_ONCE - 1));
            let filter = json!({"address": asset, "topics": topics, "fromBlock": format!("{start:#x}"), "toBlock": format!("{end:#x}")});
            let events: Vec<Event> = self.rpc.call("eth_getLogs", json!([filter])).await?;
            if let Some(event) = events
                .iter()
                .find(|event| event.address == asset && event.topics == topics)
            {
                return self
                    .confirm(event.transaction_hash, asset, authorization)
                    .await;
            }
        }
        Ok(Fate::Unknowable(
            "its nonce is spent or cancelled, and the node shows no use of it",
        ))
    }

    /// The token's own state proves that a nonce is unused, which a search that finds nothing does not.
    async fn is_used(
        &self,
        asset: EthAddress,
        [payer, nonce]: [Hash32; 2],
        at: &Block,
    ) -> Result<bool> {
        let selector = &keccak256("authorizationState(address,bytes32)")[..4];
        let call = json!({"to": asset, "data": hex::encode_prefixed([selector, &payer.0, &nonce.0].concat())});
        let state: Hash32 = self
            .rpc
            .call("eth_call", json!([call, format!("{:#x}", at.number.0)]))
            .await?;
        Ok(state.0 != [0; 32])
    }

    async fn confirm(
        &self,
        transaction: Hash32,
        asset: EthAddress,
        authorization: &Authorization,
    ) -> Result<Fate> {
        let receipt = self.receipt(transaction).await?;
        let is_it = |found: &EvmTransfer| {
            (found.token, found.from, found.to, found.amount)
                == (
                    asset,
                    authorization.from,
                    authorization.to,
                    authorization.value,
                )
        };
        Ok(
            match receipt.require_success().is_ok() && receipt.transfers().iter().any(is_it) {
                true => Fate::Paid(transaction.to_string()),
                false => Fate::Unknowable("its nonce was used for another transfer"),
            },
        )
    }

    /// A block that is no later than `time`, and less than one search before it.
    async fn block_before(&self, time: i64, head: &Block) -> Result<u64> {
        let is_early = async |number: u64| {
            let block = self.block(&format!("{number:#x}")).await?;
            Ok::<_, Error>(i128::from(block.timestamp.0) <= i128::from(time))
        };
        // It steps back from the head, since a node may have dropped its oldest blocks.
        let mut late = head.number.0;
        let mut step = BLOCKS_AT_ONCE;
        let mut early = late.saturating_sub(step);
        while early > 0 && !is_early(early).await? {
            late = early;
            step = step.saturating_mul(2);
            early = late.saturating_sub(step);
        }
        while late - early > BLOCKS_AT_ONCE {
            let middle = early.midpoint(late);
            match is_early(middle).await? {
                true => early = middle,
                false => late = middle,
            }
        }
        Ok(early)
    }

    async fn block(&self, name: &str) -> Result<Block> {
        self.rpc.call(GET_BLOCK, json!([name, false])).await
    }
}
