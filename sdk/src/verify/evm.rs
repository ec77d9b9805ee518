//! An EVM chain, as little of it as a token transfer needs.

use std::sync::OnceLock;

use alloy_primitives::U256;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::json;

use crate::{EthAddress, Hash32, Result, net::JsonRpc};

pub(crate) struct Evm {
    rpc: JsonRpc,
    chain_id: u64,
    confirmed: OnceLock<()>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Receipt {
    transaction_hash: Hash32,
    pub status: Quantity,
    pub block_number: Quantity,
    pub from: EthAddress,
    logs: Vec<Log>,
}

#[derive(Deserialize)]
struct Log {
    address: EthAddress,
    topics: Vec<Hash32>,
    data: String,
}

#[derive(Deserialize)]
struct Block {
    timestamp: Quantity,
}

pub(super) struct Quantity(pub u64);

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

/// A token's event whose topics are its signature, the sender, the receiver and perhaps more.
pub(super) struct Transfer {
    pub token: EthAddress,
    pub event: &'static str,
    pub from: EthAddress,
    pub to: EthAddress,
    pub amount: U256,
}

impl Evm {
    pub fn new(rpc: JsonRpc, chain_id: u64) -> Self {
        Self {
            rpc,
            chain_id,
            confirmed: OnceLock::new(),
        }
    }

    /// The receipt of a transaction that succeeded.
    pub(super) fn receipt(&self, transaction: Hash32) -> Result<Receipt> {
        const METHOD: &str = "eth_getTransactionReceipt";
        if self.confirmed.get().is_none() {
            let Quantity(found) = self.rpc.call("eth_chainId", json!([]))?;
            if found != self.chain_id {
                return Err(self.rpc.unusable(
                    "eth_chainId",
                    &format!("it is on chain {found}, not {}", self.chain_id),
                ));
            }
            self.confirmed.get_or_init(|| ());
        }
        let receipt: Option<Receipt> = self.rpc.call(METHOD, json!([transaction]))?;
        let receipt = receipt
            .filter(|receipt| receipt.transaction_hash == transaction)
            .ok_or_else(|| {
                self.rpc
                    .unusable(METHOD, &format!("the node does not show {transaction}"))
            })?;
        ensure!(
            receipt.status.0 == 1,
            Invalid,
            "transaction {transaction} failed"
        );
        Ok(receipt)
    }

    pub(super) fn time_of(&self, receipt: &Receipt) -> Result<i64> {
        let params = json!([format!("{:#x}", receipt.block_number.0), false]);
        let Block { timestamp } = self.rpc.call("eth_getBlockByNumber", params)?;
        Ok(timestamp.0.try_into().unwrap_or(i64::MAX))
    }
}

impl Receipt {
    /// The further topics of each log that reports `transfer`.
    pub fn logs_of(&self, transfer: &Transfer) -> Vec<&[Hash32]> {
        let word =
            |address: EthAddress| Hash32(alloy_primitives::Address::new(address.0).into_word().0);
        let topics = [
            Hash32(alloy_primitives::keccak256(transfer.event).0),
            word(transfer.from),
            word(transfer.to),
        ];
        self.logs
            .iter()
            .filter(|log| log.address == transfer.token && log.data.parse() == Ok(transfer.amount))
            .filter_map(|log| log.topics.strip_prefix(&topics[..]))
            .collect()
    }
}
