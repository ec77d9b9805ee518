//! The sandbox answers the JSON-RPC that a node does, so that both pass through the same readers.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_core::{
    chain::{HistoryEntry, Landed, Simulation, encode_transaction},
    deployment::Account,
    fail,
    host::{CallError, Transport, async_trait},
    json,
    primitives::{Endpoint, Error, Pubkey, Result},
};
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use solana_transaction::versioned::VersionedTransaction;

use super::cluster::{Sandbox, VALIDATOR};

#[async_trait]
impl Transport for Sandbox {
    fn name(&self) -> String {
        Endpoint::in_sandbox(self.folder()).to_string()
    }

    async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>, CallError> {
        let result = self.answer(method, &params).map_err(CallError::Local)?;
        Ok(to_raw_value(&result).expect("it is plain JSON"))
    }
}

impl Sandbox {
    /// The `result` that a node would give.
    pub fn answer(&self, method: &str, params: &Value) -> Result<Value> {
        let first = &params[0];
        let options = &params[1];
        Ok(match method {
            "getGenesisHash" => self.genesis_hash().to_string().into(),
            "getEpochInfo" => json!({"absoluteSlot": self.slot(), "blockHeight": self.slot()}),
            "getFirstAvailableBlock" => 0.into(),
            // Only the newest block is asked about, and here that is always of this moment.
            "getBlockTime" => jiff::Timestamp::now().as_second().into(),
            "getSlotLeaders" => json!([VALIDATOR.to_string()]),
            "getRecentPrioritizationFees" => json!([]),
            "getMinimumBalanceForRentExemption" => self.rent(json::typed(first)?).into(),
            "getLatestBlockhash" => {
                let (blockhash, last_valid_height) = self.blockhash();
                let value = json!({"blockhash": blockhash.to_string(), "lastValidBlockHeight": last_valid_height});
                in_context(self.slot(), value)
            }
            "getMultipleAccounts" => {
                let addresses = first.as_array().into_iter().flatten().map(parsed);
                let (slot, accounts) = self.accounts(&addresses.collect::<Result<Vec<_>>>()?);
                in_context(
                    slot,
                    accounts
                        .iter()
                        .map(|found| found.as_ref().map(account))
                        .collect(),
                )
            }
            "simulateTransaction" => {
                let watch = parsed(&options["accounts"]["addresses"][0]).ok();
                let run = self.simulate(&transaction_in(first)?, watch);
                in_context(self.slot(), simulation(run))
            }
            "sendTransaction" => {
                self.send(&transaction_in(first)?)?;
                Value::Null
            }
            "getTransaction" => self
                .transaction(&parsed(first)?)
                .map(|found| landed(&found, self.effects(&found)))
                .into(),
            "getSignaturesForAddress" => {
                let page = self.history(&parsed(first)?, parsed(&options["before"]).ok());
                page.iter().map(history_entry).collect()
            }
            _ => fail!(Input, "a sandbox does not answer {method}"),
        })
    }
}

/// Reads the transaction that a call carries.
pub(crate) fn transaction_in(param: &Value) -> Result<VersionedTransaction> {
    let wire = param
        .as_str()
        .and_then(|text| BASE64_STANDARD.decode(text).ok());
    wire.and_then(|wire| wincode::deserialize(&wire).ok())
        .ok_or_else(|| Error::Input("expected a transaction in base64".to_owned()))
}

fn parsed<T: std::str::FromStr>(param: &Value) -> Result<T> {
    let value = param.as_str().and_then(|text| text.parse().ok());
    value.ok_or_else(|| Error::Input(format!("expected base58, and found {param}")))
}

fn in_context(slot: u64, value: Value) -> Value {
    json!({"context": {"slot": slot}, "value": value})
}

fn bytes(data: &[u8]) -> Value {
    json!([BASE64_STANDARD.encode(data), "base64"])
}

/// The ledger keeps only whether a transaction failed, and not why.
fn error(succeeded: bool) -> Option<&'static str> {
    (!succeeded).then_some("Failed")
}

fn account(account: &Account) -> Value {
    json!({"lamports": account.lamports, "owner": account.owner.to_string(), "data": bytes(&account.data)})
}

fn simulation(run: Simulation) -> Value {
    let returned = |(program, data): (Pubkey, Vec<u8>)| json!({"programId": program.to_string(), "data": bytes(&data)});
    let wallet = |lamports| {
        account(&Account {
            lamports,
            owner: Pubkey::default(),
            data: Vec::new(),
        })
    };
    json!({
        "err": run.failure.map(|failure| failure.0),
        "logs": run.logs,
        "unitsConsumed": run.compute_units,
        "returnData": run.return_data.map(returned),
        "accounts": [run.watched_balance.map(wallet)],
    })
}

fn landed(landed: &Landed, effects: Option<Value>) -> Value {
    let mut meta = effects.filter(Value::is_object).unwrap_or_default();
    meta["err"] = error(landed.succeeded).into();
    json!({
        "slot": landed.slot,
        "blockTime": landed.time,
        "transaction": bytes(&encode_transaction(&landed.transaction)),
        "meta": meta,
    })
}

fn history_entry(entry: &HistoryEntry) -> Value {
    json!({
        "signature": entry.signature.to_string(),
        "slot": entry.slot,
        "blockTime": entry.time,
        "err": error(entry.succeeded),
        "memo": entry.memo,
    })
}
