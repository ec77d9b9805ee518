//! A token on LiteSVM or on Agave, behind a node that dates each slot by the test's clock.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Hash, Pubkey};
use serde_json::{Value, json};
use solana_transaction::Transaction;

use super::{Chain, Signed};
use crate::{
    payments::market::{Market, Mint, TOKEN},
    support::{
        node::{Node, Reply, forward},
        validator::wait_until,
    },
};

/// The node passes for devnet, so that it is not taken for the cluster of the roots.
pub const DEVNET_GENESIS: &str = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG";
const PRICE: u64 = 1_000;

/// From each of these slots on, the time is that.
type Dates = BTreeMap<u64, i64>;

pub struct Solana<'a> {
    market: Market<'a>,
    mint: Mint,
    buyer: Pubkey,
    stranger: Pubkey,
    sellers: Vec<Pubkey>,
    last_blockhash: Hash,
    dates: Arc<Mutex<Dates>>,
    node: Node,
}

impl<'a> Solana<'a> {
    /// `url` is the node of the market's cluster.
    pub fn open(mut market: Market<'a>, url: &str, sellers: usize, time: i64) -> Self {
        let holders = Vec::from_iter((0..sellers + 2).map(|_| market.new_wallet()));
        let dates = Arc::new(Mutex::new(Dates::from([(0, time)])));
        Self {
            mint: market.new_mint(TOKEN, None, &holders),
            market,
            buyer: holders[0],
            stranger: holders[1],
            sellers: holders[2..].to_vec(),
            last_blockhash: Hash::default(),
            node: dating(url.to_owned(), dates.clone()),
            dates,
        }
    }

    fn call(&self, method: &str, params: Value) -> Value {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        forward(&self.node.url, &body).unwrap()["result"].take()
    }

    fn slot(&self, commitment: &str) -> u64 {
        self.call("getSlot", json!([{"commitment": commitment}]))
            .as_u64()
            .unwrap()
    }

    /// Dates the slots to come, and returns the first of them.
    fn come_to(&mut self, time: i64) -> u64 {
        let next = self.slot("confirmed") + 1;
        self.dates.lock().unwrap().insert(next, time);
        next
    }

    fn sign_as(&mut self, payer: Pubkey, seller: usize) -> Signed {
        let payee = self.sellers[seller];
        let signed = self.market.sign(
            self.market.facilitator(),
            &[self.mint.transfer(payer, payee, PRICE)],
        );
        self.last_blockhash = signed.message.recent_blockhash;
        let unsigned =
            wincode::serialize(&Transaction::new_unsigned(signed.message.clone())).unwrap();
        Signed {
            payer: payer.to_string(),
            accepted: json!({
                "scheme": "exact", "network": self.network(), "asset": self.mint.address.to_string(),
                "payTo": payee.to_string(), "amount": PRICE.to_string(),
            }),
            payload: json!({"transaction": BASE64_STANDARD.encode(unsigned)}),
            wire: wincode::serialize(&signed).unwrap(),
        }
    }
}

impl Chain for Solana<'_> {
    fn network(&self) -> String {
        format!("solana:{DEVNET_GENESIS:.32}")
    }

    fn url(&self) -> &str {
        &self.node.url
    }

    fn sign(&mut self, seller: usize, _: i64) -> Signed {
        self.sign_as(self.buyer, seller)
    }

    fn collect(&mut self, payment: &Signed, time: i64) -> String {
        self.come_to(time + 1);
        let transaction: Transaction = wincode::deserialize(&payment.wire).unwrap();
        assert!(self.market.cluster.land(&transaction));
        transaction.signatures[0].to_string()
    }

    fn payment_of_a_stranger(&mut self, seller: usize, time: i64) -> String {
        let payment = self.sign_as(self.stranger, seller);
        self.collect(&payment, time)
    }

    fn refund(&mut self, seller: usize, time: i64) -> String {
        self.come_to(time);
        self.market
            .send(&[self.mint.transfer(self.sellers[seller], self.buyer, PRICE)])
    }

    fn outflow(&self) -> u64 {
        let account = self.mint.account_of(self.buyer).to_string();
        let found = self.call(
            "getMultipleAccounts",
            json!([[account], {"encoding": "base64", "commitment": "confirmed"}]),
        );
        let data = BASE64_STANDARD
            .decode(found["value"][0]["data"][0].as_str().unwrap())
            .unwrap();
        1_000_000 - u64::from_le_bytes(data[64..72].try_into().unwrap())
    }

    fn invented_transaction(&self, rng: &mut fastrand::Rng) -> String {
        bs58::encode([(); 64].map(|()| rng.u8(..))).into_string()
    }

    fn pass_time_until(&mut self, time: i64) {
        let slot = self.come_to(time);
        // LiteSVM goes on only when it is asked for a blockhash.
        self.market.cluster.blockhash();
        wait_until(|| self.slot("finalized") >= slot);
        wait_until(|| {
            self.call("isBlockhashValid", json!([self.last_blockhash.to_string()]))["value"]
                == false
        });
    }

    fn payments(&self) -> Vec<String> {
        let account = self.mint.account_of(self.buyer).to_string();
        let history = self.call("getSignaturesForAddress", json!([account]));
        let signature = |entry: &Value| entry["signature"].as_str().unwrap().to_owned();
        // The oldest one opened the account.
        history
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .skip(1)
            .map(signature)
            .collect()
    }
}

fn dating(url: String, dates: Arc<Mutex<Dates>>) -> Node {
    Node::start(move |call| {
        let Some(mut reply) = forward(&url, &call.body) else {
            return Reply::status(502);
        };
        let dates = dates.lock().unwrap();
        let time_of = |slot: &Value| {
            json!(
                dates
                    .range(..=slot.as_u64().unwrap())
                    .next_back()
                    .unwrap()
                    .1
            )
        };
        let redate = |entry: &mut Value| entry["blockTime"] = time_of(&entry["slot"]);
        match (call.method(), reply.get_mut("result")) {
            ("getGenesisHash", Some(result)) => *result = DEVNET_GENESIS.into(),
            ("getBlockTime", Some(result)) => *result = time_of(&call.body["params"][0]),
            ("getTransaction", Some(found @ Value::Object(_))) => redate(found),
            ("getSignaturesForAddress", Some(Value::Array(page))) => {
                page.iter_mut().for_each(redate)
            }
            _ => {}
        }
        Reply::body(reply.to_string())
    })
}
