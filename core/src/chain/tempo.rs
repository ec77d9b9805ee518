//! A root's second copy on Tempo: one unit of USDC.e, sent to the observer with the root as its memo.

use alloy_primitives::{U256, hex, keccak256};
use alloy_rlp::{Encodable, Header};
use serde_json::json;

use super::{
    evm::{EvmNode, Quantity, TRANSFER_WITH_MEMO},
    evm_queries::word_of,
};
use crate::{
    primitives::{Digest, EthAddress, Hash32, Result, Root},
    record::{ObserverKey, curve},
};

pub const TEMPO: &str = "eip155:4217";
pub const TEMPO_CHAIN_ID: u64 = 4217;
pub(crate) const USDC_E: EthAddress = EthAddress(hex!("20c000000000000000000000b9537d11c60e8b50"));
/// Keeps each sender's nonces, of which it has a series for any key that it chooses.
const NONCES: EthAddress = EthAddress(hex!("4e4f4e4345000000000000000000000000000000"));
const TRANSACTION_TYPE: u8 = 0x76;
/// A node may leave out of its estimate what a new series of nonces costs.
const SPARE_GAS: u64 = 300_000;
/// This is a quarter of a dollar. Tempo prices gas in 10^-18 dollars.
const MAX_FEE: u128 = 250_000_000_000_000_000;
const WIDEST_SEARCH: u64 = 100_000;
const MAX_SEARCHES: usize = 500;

/// Each root has a series of nonces of its own. So the chain itself takes only one of all the transactions
/// that were ever signed for it with one nonce, whatever the signer has forgotten.
pub struct TempoCopy<'a> {
    pub node: &'a EvmNode,
    pub sender: &'a ObserverKey,
    pub observer: EthAddress,
    pub root: Root,
}

/// A transaction, and its hash.
pub type SignedOnTempo = (Vec<u8>, Hash32);

impl TempoCopy<'_> {
    /// Tempo reserves some first bytes of a key.
    fn nonce_key(&self) -> U256 {
        U256::from_be_bytes(self.root.0) >> 8_usize
    }

    /// How many transactions for this root have landed, be they failures.
    pub async fn nonces_used(&self) -> Result<u64> {
        let place = [
            word_of(self.sender.address()),
            Hash32(self.nonce_key().to_be_bytes()),
        ];
        let word = self
            .node
            .read(NONCES, "getNonce(address,uint256)", &place)
            .await?;
        let nonce = word.and_then(|word| u64::try_from(U256::try_from_be_slice(&word)?).ok());
        nonce.ok_or_else(|| {
            self.node
                .rpc
                .unusable("eth_call", "it does not show Tempo's nonces")
        })
    }

    /// It fails if the transfer would, or if the fee is too high.
    pub async fn sign(&self, nonce: u64) -> Result<SignedOnTempo> {
        let arguments = [
            word_of(self.observer).0,
            U256::ONE.to_be_bytes(),
            self.root.0,
        ];
        let input = [
            &keccak256("transferWithMemo(address,uint256,bytes32)")[..4],
            arguments.as_flattened(),
        ]
        .concat();
        let call = json!([{ "from": self.sender.address(), "to": USDC_E, "data": hex::encode_prefixed(&input) }]);
        let Quantity(estimate) = self.node.rpc.call("eth_estimateGas", call).await?;
        let Quantity(price) = self.node.rpc.call("eth_gasPrice", json!([])).await?;
        let (gas, max_price) = (estimate.saturating_add(SPARE_GAS), price.saturating_mul(2));
        ensure!(
            u128::from(gas) * u128::from(max_price) <= MAX_FEE,
            Unavailable,
            "the fee could be over a quarter of a dollar"
        );

        let (nothing, none) = (encoded(0_u8), list(&[]));
        let transfer = list(&[encoded(USDC_E.0), nothing.clone(), encoded(&input[..])]);
        let (priority, valid_before, valid_after, sponsor) =
            (&nothing, &nothing, &nothing, &nothing);
        let (access_list, authorizations) = (&none, &none);
        let mut fields = [
            &encoded(TEMPO_CHAIN_ID),
            priority,
            &encoded(max_price),
            &encoded(gas),
            &list(&[transfer]),
            access_list,
            &encoded(&self.nonce_key().to_be_bytes_trimmed_vec()[..]),
            &encoded(nonce),
            valid_before,
            valid_after,
            &encoded(USDC_E.0),
            sponsor,
            authorizations,
        ]
        .map(Vec::clone)
        .to_vec();
        let typed = |fields: &[Vec<u8>]| [vec![TRANSACTION_TYPE], list(fields)].concat();
        let digest = Digest(keccak256(typed(&fields)).0);
        let (r_and_s, is_odd) = curve::sign(&self.sender.secret_bytes(), digest);
        fields.push(encoded(
            &[&r_and_s[..], &[27 + u8::from(is_odd)]].concat()[..],
        ));
        let wire = typed(&fields);
        let hash = Hash32(keccak256(&wire).0);
        Ok((wire, hash))
    }

    pub async fn send(&self, wire: &[u8]) -> Result<()> {
        let sent = self.node.rpc.call(
            "eth_sendRawTransaction",
            json!([hex::encode_prefixed(wire)]),
        );
        sent.await.map(|_: Hash32| ())
    }

    /// Searches the blocks back to the Unix time `since`, the newest first.
    pub async fn find(&self, since: i64, has_time: &dyn Fn() -> bool) -> Result<Option<Hash32>> {
        let topics = [
            *TRANSFER_WITH_MEMO,
            word_of(self.sender.address()),
            word_of(self.observer),
            Hash32(self.root.0),
        ];
        let filter = json!({ "address": USDC_E, "topics": topics });
        let (mut last, mut size) = (self.node.final_block().await?.number, WIDEST_SEARCH);
        for _ in 0..MAX_SEARCHES {
            let first = last.saturating_sub(size - 1);
            match self
                .node
                .events(filter.clone(), &(first..=last))
                .await?
                .as_deref()
            {
                None => size = size.div_ceil(10),
                Some([(_, transaction, _), ..]) => return Ok(Some(*transaction)),
                Some([]) if first == 0 || self.node.block(first).await?.time < since => {
                    return Ok(None);
                }
                Some([]) => last = first - 1,
            }
            if !has_time() {
                break;
            }
        }
        fail!(
            Unavailable,
            "the node searches too few blocks at once to find its transaction in time; name another"
        )
    }
}

fn encoded(value: impl Encodable) -> Vec<u8> {
    alloy_rlp::encode(value)
}

fn list(items: &[Vec<u8>]) -> Vec<u8> {
    let (payload, mut bytes) = (items.concat(), Vec::new());
    Header {
        list: true,
        payload_length: payload.len(),
    }
    .encode(&mut bytes);
    [bytes, payload].concat()
}
