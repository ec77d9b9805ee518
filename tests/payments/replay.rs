//! LiteSVM runs the token programs, and a server on loopback reports each run as a node would.

use std::sync::{Arc, Mutex, MutexGuard};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use litesvm::LiteSVM;
use observation_roots_sdk::{Deployment, Hash, Pubkey};
use serde_json::{Value, json};
use solana_transaction::Transaction;
use spl_token_2022_interface::{extension::StateWithExtensions, state::Account};

use super::market::{Cluster, TOKEN, TOKEN_2022};
use crate::support::node::{Call, Node, Reply};

pub struct Replay {
    chain: Arc<Mutex<Chain>>,
    pub node: Node,
}

struct Chain {
    svm: LiteSVM,
    /// Each transaction has the result of `getTransaction`.
    landed: Vec<(Transaction, Value)>,
    /// It grows with each blockhash and each transaction, and is final at once.
    slot: u64,
}

impl Replay {
    /// It passes for mainnet, so that a row can name a network that everyone knows.
    pub fn funding(wallet: Pubkey) -> Self {
        let mut svm = LiteSVM::new();
        svm.airdrop(&wallet, 100_000_000_000).unwrap();
        let chain = Arc::new(Mutex::new(Chain {
            svm,
            landed: Vec::new(),
            slot: 1,
        }));
        let shared = chain.clone();
        let node = Node::start(move |call| Reply::result(shared.lock().unwrap().answer(call)));
        Self { chain, node }
    }

    fn chain(&self) -> MutexGuard<'_, Chain> {
        self.chain.lock().unwrap()
    }
}

impl Chain {
    fn answer(&self, call: &Call) -> Value {
        let subject = &call.body["params"][0];
        let in_context = |value: Value| json!({"context": {"slot": self.slot}, "value": value});
        let mut newest_first = self.landed.iter().rev();
        match call.method() {
            "getGenesisHash" => Deployment::vet402().genesis_hash.to_string().into(),
            "getEpochInfo" => json!({"absoluteSlot": self.slot, "blockHeight": self.slot}),
            "getSlot" => self.slot.into(),
            "getFirstAvailableBlock" => 0.into(),
            "getBlockTime" => Timestamp::now().as_second().into(),
            "isBlockhashValid" => {
                in_context((*subject == self.svm.latest_blockhash().to_string()).into())
            }
            "getMultipleAccounts" => {
                let account = |address: &Value| {
                    let account = self.svm.get_account(&address.as_str()?.parse().ok()?)?;
                    let data = [BASE64_STANDARD.encode(account.data), "base64".to_owned()];
                    Some(
                        json!({"lamports": account.lamports, "owner": account.owner.to_string(), "data": data}),
                    )
                };
                in_context(subject.as_array().unwrap().iter().map(account).collect())
            }
            "getTransaction" => {
                let signature = subject.as_str().unwrap().parse().unwrap();
                json!(
                    newest_first
                        .find(|(sent, _)| sent.signatures[0] == signature)
                        .map(|(_, answer)| answer)
                )
            }
            "getSignaturesForAddress" if call.body["params"][1]["before"].is_string() => json!([]),
            "getSignaturesForAddress" => {
                let address = subject.as_str().unwrap().parse().unwrap();
                let listed = |(sent, answer): &(Transaction, Value)| {
                    json!({
                        "signature": sent.signatures[0].to_string(), "slot": answer["slot"],
                        "blockTime": answer["blockTime"], "err": answer["meta"]["err"], "memo": null,
                    })
                };
                newest_first
                    .filter(|(sent, _)| sent.message.account_keys.contains(&address))
                    .map(listed)
                    .collect()
            }
            other => panic!("the replay has no answer to {other}"),
        }
    }

    /// The lamports and the token balances of a transaction's accounts.
    fn balances(&self, addresses: &[Pubkey]) -> (Vec<u64>, Vec<Value>) {
        let mut lamports = Vec::new();
        let mut tokens = Vec::new();
        for (index, address) in addresses.iter().enumerate() {
            let account = self.svm.get_account(address).unwrap_or_default();
            lamports.push(account.lamports);
            if [TOKEN, TOKEN_2022].contains(&account.owner)
                && let Ok(state) = StateWithExtensions::<Account>::unpack(&account.data)
            {
                tokens.push(json!({
                    "accountIndex": index,
                    "mint": state.base.mint.to_string(),
                    "owner": state.base.owner.to_string(),
                    "uiTokenAmount": { "amount": state.base.amount.to_string() },
                }));
            }
        }
        (lamports, tokens)
    }
}

impl Cluster for Replay {
    fn network(&self) -> String {
        Deployment::vet402().network()
    }

    fn blockhash(&mut self) -> Hash {
        let mut chain = self.chain();
        chain.slot += 1;
        chain.svm.expire_blockhash();
        chain.svm.latest_blockhash()
    }

    fn land(&mut self, transaction: &Transaction) -> bool {
        let addresses = &transaction.message.account_keys;
        let mut chain = self.chain();
        chain.slot += 1;
        let before = chain.balances(addresses);
        let (error, run) = match chain.svm.send_transaction(transaction.clone()) {
            Ok(run) => (None, run),
            Err(failed) => (Some(failed.err), failed.meta),
        };
        let after = chain.balances(addresses);
        let mut inner = Vec::new();
        for (index, calls) in run.inner_instructions.iter().enumerate() {
            let calls = calls.iter().map(|call| {
                json!({
                    "programIdIndex": call.instruction.program_id_index,
                    "accounts": call.instruction.accounts,
                    "data": bs58::encode(&call.instruction.data).into_string(),
                })
            });
            inner.push(json!({ "index": index, "instructions": Vec::from_iter(calls) }));
        }
        let wire = BASE64_STANDARD.encode(wincode::serialize(transaction).unwrap());
        let answer = json!({
            "slot": chain.slot,
            "blockTime": Timestamp::now().as_second(),
            "transaction": [wire, "base64"],
            "meta": {
                "err": error,
                "fee": run.fee,
                "innerInstructions": inner,
                "preBalances": before.0,
                "postBalances": after.0,
                "preTokenBalances": before.1,
                "postTokenBalances": after.1,
            },
        });
        chain.landed.push((transaction.clone(), answer));
        error.is_none()
    }
}
