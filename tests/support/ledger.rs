//! Replays what a sandbox has recorded as a node's answers, so that faults can be put between.

use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use solana_transaction::versioned::VersionedTransaction;

use super::{
    node::{Call, Node, Reply},
    publisher::Publisher,
    read_json,
};

pub struct Ledger(PathBuf);

impl Publisher {
    /// A node that gives the sandbox's answers, unless `fault` has another.
    pub fn node(
        &self,
        fault: impl Fn(&Call, &Ledger) -> Option<Reply> + Send + Sync + 'static,
    ) -> Node {
        let ledger = Ledger(self.path("chain/sandbox.json"));
        Node::start(move |call| {
            fault(call, &ledger).unwrap_or_else(|| Reply::result(ledger.answer(call)))
        })
    }
}

impl Ledger {
    pub fn answer(&self, call: &Call) -> Value {
        let ledger = read_json(&self.0);
        let subject = &call.body["params"][0];
        let in_context =
            |value: Value| json!({"context": {"slot": ledger["slot"]}, "value": value});
        let mut newest_first =
            ledger["transactions"]
                .as_array()
                .unwrap()
                .iter()
                .rev()
                .map(|entry| {
                    let wire = BASE64_STANDARD
                        .decode(entry["wire"].as_str().unwrap())
                        .unwrap();
                    (
                        entry,
                        wincode::deserialize::<VersionedTransaction>(&wire).unwrap(),
                    )
                });
        match call.method() {
            "getGenesisHash" => ledger["genesisHash"].clone(),
            "getFirstAvailableBlock" => json!(0),
            "getSlotLeaders" => json!([]),
            "getEpochInfo" => {
                json!({"absoluteSlot": ledger["slot"], "blockHeight": ledger["slot"]})
            }
            // Nothing is run here, so a verifier has to fall back to reading the account.
            "simulateTransaction" => in_context(json!({"err": "AccountNotFound"})),
            "getMultipleAccounts" => {
                let account = |address: &Value| {
                    let mut account = ledger["accounts"].get(address.as_str()?)?.clone();
                    account["data"] = json!([account["data"], "base64"]);
                    Some(account)
                };
                in_context(subject.as_array().unwrap().iter().map(account).collect())
            }
            "getTransaction" => newest_first
                .find(|(_, transaction)| *subject == transaction.signatures[0].to_string())
                .map(|(entry, _)| {
                    json!({
                        "slot": entry["slot"], "blockTime": entry["time"],
                        "transaction": [entry["wire"], "base64"], "meta": {"err": null},
                    })
                })
                .into(),
            "getSignaturesForAddress" => newest_first
                .filter(|(_, transaction)| {
                    transaction
                        .message
                        .static_account_keys()
                        .iter()
                        .any(|key| *subject == key.to_string())
                })
                .map(|(entry, transaction)| {
                    json!({
                        "signature": transaction.signatures[0].to_string(), "slot": entry["slot"],
                        "blockTime": entry["time"], "err": null, "memo": listed_memo(&transaction),
                    })
                })
                .collect(),
            other => panic!("the ledger has no answer to {other}"),
        }
    }
}

fn listed_memo(transaction: &VersionedTransaction) -> Option<String> {
    let keys = transaction.message.static_account_keys();
    let mut instructions = transaction.message.instructions().iter();
    let memo = instructions.find(|found| found.program_id(keys).to_string().starts_with("Memo"))?;
    Some(format!(
        "[{}] {}",
        memo.data.len(),
        String::from_utf8_lossy(&memo.data)
    ))
}
