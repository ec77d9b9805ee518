//! The calls by which a wallet's payments are searched for. None of them needs old state.

use std::{
    ops::RangeInclusive,
    sync::{LazyLock, atomic::Ordering},
};

use alloy_primitives::{Address, hex, keccak256};
use serde::Deserialize;
use serde_json::json;

use super::{
    evm::{
        EventLog, EvmNode, EvmReceipt, EvmTransfer, GET_BLOCK, Quantity, TRANSFER,
        TRANSFER_WITH_MEMO,
    },
    rpc::UNAUTHORIZED,
};
use crate::primitives::{EthAddress, Hash32, Result};

static NONCE_USED: LazyLock<Hash32> =
    LazyLock::new(|| Hash32(keccak256("AuthorizationUsed(address,bytes32)").0));
static NONCE_CANCELLED: LazyLock<Hash32> =
    LazyLock::new(|| Hash32(keccak256("AuthorizationCanceled(address,bytes32)").0));

#[derive(Clone, Copy)]
pub struct EvmBlock {
    pub number: u64,
    pub time: i64,
}

/// An EIP-3009 nonce, which is a payer's own within one token.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nonce {
    pub token: EthAddress,
    pub payer: Hash32,
    pub value: Hash32,
}

/// What a token logs about a payer.
pub enum TokenEvent {
    Transfer(EvmTransfer),
    NonceUsed(Nonce),
    NonceCancelled(Nonce),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    From,
    To,
}

/// An event, with its transaction and the number of its block.
pub type FoundEvent = (TokenEvent, Hash32, u64);

#[derive(Deserialize)]
pub struct EvmCall {
    pub to: Option<EthAddress>,
    /// The call's data, in hex.
    pub input: String,
}

#[derive(Deserialize)]
struct Header {
    number: Quantity,
    timestamp: Quantity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PlacedLog {
    #[serde(flatten)]
    log: EventLog,
    transaction_hash: Hash32,
    block_number: Quantity,
    #[serde(default)]
    removed: bool,
}

impl EvmNode {
    pub async fn final_block(&self) -> Result<EvmBlock> {
        self.require_chain().await?;
        let head = self.block_named("finalized").await?;
        self.finalized.fetch_max(head.number, Ordering::Relaxed);
        Ok(head)
    }

    pub async fn block(&self, number: u64) -> Result<EvmBlock> {
        self.block_named(&format!("{number:#x}")).await
    }

    /// What `tokens` logged about the spending of `payers`. It is `None` if the node refuses to search
    /// that many blocks, which each provider says in its own way.
    pub async fn spending(
        &self,
        tokens: &[EthAddress],
        payers: &[Hash32],
        blocks: &RangeInclusive<u64>,
    ) -> Result<Option<Vec<FoundEvent>>> {
        let topics = json!([
            [
                *TRANSFER,
                *TRANSFER_WITH_MEMO,
                *NONCE_USED,
                *NONCE_CANCELLED
            ],
            payers
        ]);
        self.events(json!({ "address": tokens, "topics": topics }), blocks)
            .await
    }

    /// The transfers from or to `wallets`, in `tokens` or else in any. It is `None` if the node refuses.
    pub async fn transfers(
        &self,
        tokens: Option<&[EthAddress]>,
        side: Side,
        wallets: &[Hash32],
        blocks: &RangeInclusive<u64>,
    ) -> Result<Option<Vec<FoundEvent>>> {
        let mut filter = match side {
            Side::From => json!({ "topics": [*TRANSFER, wallets] }),
            Side::To => json!({ "topics": [*TRANSFER, null, wallets] }),
        };
        if let Some(tokens) = tokens {
            filter["address"] = json!(tokens);
        }
        self.events(filter, blocks).await
    }

    pub(super) async fn events(
        &self,
        mut filter: serde_json::Value,
        blocks: &RangeInclusive<u64>,
    ) -> Result<Option<Vec<FoundEvent>>> {
        filter["fromBlock"] = format!("{:#x}", blocks.start()).into();
        filter["toBlock"] = format!("{:#x}", blocks.end()).into();
        let may_be_too_wide =
            |_, status| blocks.start() < blocks.end() && status != Some(UNAUTHORIZED);
        let logs: Option<Vec<PlacedLog>> = self
            .rpc
            .call_expecting("eth_getLogs", json!([filter]), may_be_too_wide)
            .await?;
        let found = |placed: PlacedLog| {
            let block = placed.block_number.0;
            let event = placed
                .log
                .token_event()
                .filter(|_| !placed.removed && blocks.contains(&block))?;
            Some((event, placed.transaction_hash, block))
        };
        Ok(logs.map(|logs| logs.into_iter().filter_map(found).collect()))
    }

    /// What a contract's `function` gives at the newest block. It is `None` if the contract or the node
    /// has no answer.
    pub async fn read(
        &self,
        contract: EthAddress,
        function: &str,
        arguments: &[Hash32],
    ) -> Result<Option<Vec<u8>>> {
        let mut data = keccak256(function)[..4].to_vec();
        data.extend(arguments.iter().flat_map(|word| word.0));
        let params = json!([{"to": contract, "data": hex::encode_prefixed(data)}, "latest"]);
        let answer: Option<String> = self
            .rpc
            .call_expecting("eth_call", params, |_, status| status != Some(UNAUTHORIZED))
            .await?;
        Ok(answer
            .and_then(|text| hex::decode(text).ok())
            .filter(|bytes| !bytes.is_empty()))
    }

    /// What a transaction called, if the node shows it.
    pub async fn call_of(&self, transaction: Hash32) -> Result<Option<EvmCall>> {
        let is_unserved = |_, status| status != Some(UNAUTHORIZED);
        let call = self.rpc.call_expecting(
            "eth_getTransactionByHash",
            json!([transaction]),
            is_unserved,
        );
        Ok(call.await?.flatten())
    }

    async fn block_named(&self, name: &str) -> Result<EvmBlock> {
        let header: Option<Header> = self.rpc.call(GET_BLOCK, json!([name, false])).await?;
        let header = header.ok_or_else(|| {
            self.rpc
                .unusable(GET_BLOCK, &format!("the node does not show block {name}"))
        })?;
        Ok(EvmBlock {
            number: header.number.0,
            time: header.timestamp.0.try_into().unwrap_or(i64::MAX),
        })
    }
}

impl EvmReceipt {
    pub fn token_events(&self) -> impl Iterator<Item = TokenEvent> {
        self.logs.iter().filter_map(EventLog::token_event)
    }
}

impl EventLog {
    fn token_event(&self) -> Option<TokenEvent> {
        let token = self.address;
        Some(match self.topics[..] {
            [event, payer, value] if event == *NONCE_USED => TokenEvent::NonceUsed(Nonce {
                token,
                payer,
                value,
            }),
            [event, payer, value] if event == *NONCE_CANCELLED => {
                TokenEvent::NonceCancelled(Nonce {
                    token,
                    payer,
                    value,
                })
            }
            _ => TokenEvent::Transfer(self.transfer()?),
        })
    }
}

/// An address as a topic or an argument.
pub fn word_of(address: EthAddress) -> Hash32 {
    Hash32(Address::new(address.0).into_word().0)
}
