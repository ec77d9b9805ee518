//! From the protocol's messages to a record, a seller's signatures, and a complaint.

mod attempts;
mod disclosure;
mod receipts;
mod rows;

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use crate::support::{
    publisher::{Publisher, record},
    shell::Ran,
};

const USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const PAYER: &str = "0x2222222222222222222222222222222222222222";
const PAYEE: &str = "0x7777777777777777777777777777777777777777";
const URL: &str = "https://weather.example/forecast";

fn transaction(n: usize) -> String {
    format!("0x{:064x}", n + 1)
}

fn entry() -> Value {
    json!({"scheme": "exact", "network": "base", "asset": USDC, "payTo": PAYEE, "amount": "1000"})
}

fn settlement(n: usize) -> Value {
    json!({"success": true, "network": "eip155:8453", "payer": PAYER, "transaction": transaction(n)})
}

/// A delivered purchase, as the protocol's messages state it.
fn row(day: Day, n: usize) -> Value {
    json!({
        "time": format!("{day}T12:00:{n:02}Z"),
        "url": URL,
        "x402": {"terms": {"accepts": [entry()]}, "settlement": settlement(n)},
        "response": {"status": 200, "body": "sunny"},
    })
}

fn path(day: Day, sequence: u64) -> String {
    format!("work/{}", record(day, sequence))
}

fn verify(publisher: &Publisher, arguments: &str) -> Ran {
    publisher.run(&format!(
        "verify {arguments} --deployment deployment.json --offline --json"
    ))
}
