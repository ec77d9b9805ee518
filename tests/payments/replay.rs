//! LiteSVM runs the token programs, and a server on loopback reports each run as a node would.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use litesvm::LiteSVM;
use observation_roots_sdk::{Deployment, Hash, Pubkey};
use serde_json::{Value, json};
use solana_transaction::Transaction;
use spl_token_2022_interface::{extension::StateWithExtensions, state::Account};

use super::market::{Cluster, TOKEN, TOKEN_2022};
use crate::support::node::{Node, Reply};

pub struct Replay {
    svm: LiteSVM,
    /// The results of `getTransaction`, by signature.
    answers: Arc<Mutex<HashMap<String, Value>>>,
    pub node: Node,
}

impl Replay {
    /// It passes for mainnet, so that a row can name a network that everyone knows.
    pub fn funding(wallet: Pubkey) -> Self {
        let mut svm = LiteSVM::new();
        svm.airdrop(&wallet, 100_000_000_000).unwrap();
        let answers = Arc::<Mutex<HashMap<String, Value>>>::default();
        let known = answers.clone();
        let node = Node::start(move |call| match call.body["params"][0].as_str() {
            Some(signature) => Reply::result(json!(known.lock().unwrap().get(signature))),
            None => Reply::result(Deployment::vet402().genesis_hash.to_string().into()),
        });
        Self { svm, answers, node }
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
        self.svm.expire_blockhash();
        self.svm.latest_blockhash()
    }

    fn land(&mut self, transaction: &Transaction) -> bool {
        let addresses = &transaction.message.account_keys;
        let before = self.balances(addresses);
        let (error, run) = match self.svm.send_transaction(transaction.clone()) {
            Ok(run) => (None, run),
            Err(failed) => (Some(failed.err), failed.meta),
        };
        let after = self.balances(addresses);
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
            "slot": 1,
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
        let signature = transaction.signatures[0].to_string();
        self.answers.lock().unwrap().insert(signature, answer);
        error.is_none()
    }
}
