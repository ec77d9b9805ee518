//! An EVM chain, as little of it as a token transfer needs.

use std::sync::{
    LazyLock, OnceLock,
    atomic::{AtomicU64, Ordering},
};

use alloy_primitives::{Address, U256, hex, keccak256};
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::json;

use super::rpc::Rpc;
use crate::primitives::{EthAddress, Hash32, Result};

pub(super) const GET_BLOCK: &str = "eth_getBlockByNumber";
const GET_RECEIPT: &str = "eth_getTransactionReceipt";

pub(super) static TRANSFER: LazyLock<Hash32> =
    LazyLock::new(|| Hash32(keccak256("Transfer(address,address,uint256)").0));
pub(super) static TRANSFER_WITH_MEMO: LazyLock<Hash32> =
    LazyLock::new(|| Hash32(keccak256("TransferWithMemo(address,address,uint256,bytes32)").0));

/// Tempo takes its fee in a token, and logs that as a transfer to this address.
const FEE_MANAGER: EthAddress = EthAddress(hex!("feec000000000000000000000000000000000000"));

pub struct EvmNode {
    pub(super) rpc: Rpc,
    chain_id: u64,
    confirmed: OnceLock<()>,
    /// The highest block that the node has called final.
    pub(super) finalized: AtomicU64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvmReceipt {
    transaction_hash: Hash32,
    status: Quantity,
    pub block_number: Quantity,
    block_hash: Option<Hash32>,
    pub from: EthAddress,
    to: Option<EthAddress>,
    pub(super) logs: Vec<EventLog>,
}

#[derive(Deserialize)]
pub(super) struct EventLog {
    pub address: EthAddress,
    pub topics: Vec<Hash32>,
    data: String,
}

#[derive(Deserialize)]
struct BlockNumber {
    number: Quantity,
}

#[derive(Deserialize)]
struct Block {
    hash: Option<Hash32>,
    timestamp: Quantity,
}

pub struct Quantity(pub u64);

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        let number = text
            .strip_prefix("0x")
            .and_then(|digits| u64::from_str_radix(digits, 16).ok());
        number
            .map(Self)
            .ok_or_else(|| D::Error::custom("expected a number in hex"))
    }
}

/// A token's `Transfer` event, or Tempo's `TransferWithMemo`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EvmTransfer {
    pub token: EthAddress,
    pub from: EthAddress,
    pub to: EthAddress,
    pub amount: U256,
    pub memo: Option<Hash32>,
}

/// The chain id in a CAIP-2 id such as `eip155:8453`.
pub(crate) fn evm_chain_id(network: &str) -> Option<u64> {
    network.strip_prefix("eip155:")?.parse().ok()
}

impl EvmNode {
    pub fn new(rpc: Rpc, chain_id: u64) -> Self {
        Self {
            rpc,
            chain_id,
            confirmed: OnceLock::new(),
            finalized: AtomicU64::new(0),
        }
    }

    pub(super) async fn require_chain(&self) -> Result<()> {
        if self.confirmed.get().is_none() {
            let Quantity(found) = self.rpc.call("eth_chainId", json!([])).await?;
            if found != self.chain_id {
                return Err(self.rpc.unusable(
                    "eth_chainId",
                    &format!("it is on chain {found}, not {}", self.chain_id),
                ));
            }
            self.confirmed.get_or_init(|| ());
        }
        Ok(())
    }

    pub async fn receipt(&self, transaction: Hash32) -> Result<EvmReceipt> {
        let unshown = || {
            self.rpc.unusable(
                GET_RECEIPT,
                &format!("the node does not show {transaction}"),
            )
        };
        self.find_receipt(transaction).await?.ok_or_else(unshown)
    }

    /// `None` may also mean that the node has forgotten the transaction.
    pub async fn find_receipt(&self, transaction: Hash32) -> Result<Option<EvmReceipt>> {
        self.require_chain().await?;
        let receipt: Option<EvmReceipt> = self.rpc.call(GET_RECEIPT, json!([transaction])).await?;
        Ok(receipt.filter(|receipt| receipt.transaction_hash == transaction))
    }

    /// The time of the receipt's block, or `None` while the chain could still replace that block.
    pub async fn final_time(&self, receipt: &EvmReceipt) -> Result<Option<i64>> {
        let number = receipt.block_number.0;
        if number > self.finalized.load(Ordering::Relaxed) {
            let head: BlockNumber = self
                .rpc
                .call(GET_BLOCK, json!(["finalized", false]))
                .await?;
            self.finalized.fetch_max(head.number.0, Ordering::Relaxed);
            if number > head.number.0 {
                return Ok(None);
            }
        }
        let params = json!([format!("{number:#x}"), false]);
        let block: Block = self.rpc.call(GET_BLOCK, params).await?;
        let hashes = block.hash.zip(receipt.block_hash);
        if hashes.is_some_and(|(kept, named)| kept != named) {
            let cause = "the receipt is from a block that the chain has replaced";
            return Err(self.rpc.unusable(GET_BLOCK, cause));
        }
        Ok(Some(block.timestamp.0.try_into().unwrap_or(i64::MAX)))
    }

    pub async fn is_contract(&self, address: EthAddress) -> Result<bool> {
        let code: String = self
            .rpc
            .call("eth_getCode", json!([address, "latest"]))
            .await?;
        Ok(code != "0x")
    }
}

impl EvmReceipt {
    pub fn require_success(&self) -> Result<()> {
        let transaction = self.transaction_hash;
        ensure!(
            self.status.0 == 1,
            Invalid,
            "transaction {transaction} failed"
        );
        Ok(())
    }

    pub fn not_final(&self) -> String {
        format!(
            "{} is in block {}, which is not final yet",
            self.transaction_hash, self.block_number.0
        )
    }

    /// Whether the receipt shows that a contract's code ran.
    pub fn ran(&self, contract: EthAddress) -> bool {
        self.to == Some(contract) || self.logs.iter().any(|log| log.address == contract)
    }

    /// Tempo logs a transfer with a memo twice, once with it and once without. Here it counts once.
    pub fn transfers(&self) -> Vec<EvmTransfer> {
        let events = self.logs.iter().filter_map(EventLog::transfer);
        let (with_memo, mut plain): (Vec<_>, Vec<_>) =
            events.partition(|transfer| transfer.memo.is_some());
        for transfer in &with_memo {
            let twin = EvmTransfer {
                memo: None,
                ..*transfer
            };
            if let Some(position) = plain.iter().position(|other| *other == twin) {
                plain.swap_remove(position);
            }
        }
        [plain, with_memo].concat()
    }
}

impl EventLog {
    /// A fee is no payment, and would make the payer seem to have spent more than the price.
    pub fn transfer(&self) -> Option<EvmTransfer> {
        let (from, to, memo) = match self.topics[..] {
            [event, from, to] if event == *TRANSFER => (from, to, None),
            [event, from, to, memo] if event == *TRANSFER_WITH_MEMO => (from, to, Some(memo)),
            _ => return None,
        };
        let address = |topic: Hash32| EthAddress(Address::from_word(topic.0.into()).into_array());
        Some(EvmTransfer {
            token: self.address,
            from: address(from),
            to: address(to),
            amount: self.data.parse().ok()?,
            memo,
        })
        .filter(|transfer| transfer.to != FEE_MANAGER)
    }
}
