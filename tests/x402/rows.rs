//! `build` derives a payment from the protocol's own messages and words.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{PAYEE, PAYER, USDC, entry, path, row, settlement, transaction};
use crate::support::{
    data,
    publisher::{Publisher, days_ago},
    read_json,
};

#[test]
fn every_way_to_state_a_payment_gives_the_same_one() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mut rows = [0, 1, 2, 3].map(|n| row(day, n));
    let mut dearer = entry();
    dearer["amount"] = "5000".into();
    let header = |message: Value| BASE64_STANDARD.encode(message.to_string());
    rows[1]["x402"] = json!({"terms": header(json!({"accepts": [dearer, entry()]})), "accepted": 1, "settlement": header(settlement(1))});
    rows[2]["x402"] = json!({"accepted": entry(), "settlement": settlement(2).to_string()});
    rows[3]["x402"] = Value::Null;
    rows[3]["payment"] = entry();
    rows[3]["payment"]["payer"] = PAYER.into();
    rows[3]["payment"]["transaction"] = transaction(3).into();
    publisher.build_rows(day, rows).exits(0);
    for n in 0..4 {
        let due = json!({
            "network": "eip155:8453", "scheme": "x402-exact", "transaction": transaction(n), "payer": PAYER,
            "payTo": PAYEE, "asset": USDC, "amount": "1000", "decimals": 6, "assetSymbol": "USDC", "settledAt": null,
        });
        assert_eq!(publisher.json(&path(day, n as u64 + 1))["payment"], due);
    }
}

#[test]
fn what_the_messages_leave_open_is_never_guessed() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mut rows = [0, 1, 2, 3].map(|n| row(day, n));
    rows[3]["x402"]["accepted"] = entry();
    rows[3]["x402"]["accepted"]["amount"] = "999".into();
    rows[0]["x402"]["terms"]["accepts"][0]["asset"] = PAYEE.into();
    rows[1]["x402"]["terms"]["accepts"] = json!([entry(), rows[0]["x402"]["terms"]["accepts"][0]]);
    rows[2]["x402"]["terms"]["accepts"][0]["scheme"] = "upto".into();
    publisher
        .build_rows(day, rows)
        .exits(2)
        .says("line 1: x402: this asset is not known, so give its `decimals`")
        .says("line 4: x402.accepted: it is not an entry of the terms")
        .says("line 2: x402: several entries of the terms fit")
        .says("line 3: x402.settlement: it does not say what this `upto` purchase was charged");
}

#[test]
fn upto_is_named_and_a_purchase_without_a_transaction_is_set_aside() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mut rows = [0, 1, 2, 3].map(|n| row(day, n));
    for (row, scheme) in rows
        .iter_mut()
        .zip(["upto", "upto", "batch-settlement", "exact"])
    {
        row["x402"]["terms"]["accepts"][0]["scheme"] = scheme.into();
        row["x402"]["settlement"]["amount"] = "400".into();
    }
    rows[1]["x402"]["settlement"]["transaction"] = "".into();
    rows[3]["x402"]["settlement"]["success"] = false.into();
    let built = publisher.build_rows(day, rows).exits(0);

    assert_eq!(publisher.json(&path(day, 1))["payment"]["amount"], "400");
    assert!(
        publisher
            .read(&path(day, 1))
            .contains("The scheme was upto with a ceiling of 1000")
    );
    assert!(!publisher.path(path(day, 2)).exists());
    let set_aside = built.stdout + &built.stderr;
    for reason in [
        "nothing is charged",
        "its scheme is batch-settlement",
        "does not say that it succeeded",
    ] {
        assert!(set_aside.contains(reason), "{set_aside}");
    }
}

#[test]
#[ignore = "needs the published data"]
fn real_exchanges_give_their_payments() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let exchanges = ["v1-evm", "v2-evm", "v2-solana", "v2-upto"]
        .map(|name| read_json(data(&format!("x402/exchange-{name}.json"))));
    let rows = exchanges.iter().enumerate().map(|(n, exchange)| {
        let [refusal, paid] = [&exchange["calls"][0]["response"], &exchange["calls"][1]];
        let header = |side: &str, names: [&str; 2]| {
            names
                .into_iter()
                .find_map(|name| paid[side]["headers"].get(name))
        };
        let mut row = row(day, n);
        row["url"] = paid["request"]["url"].clone();
        row["x402"] = json!({
            "terms": refusal["headers"].get("payment-required").unwrap_or(&refusal["body"]),
            "payment": header("request", ["payment-signature", "x-payment"]),
            "settlement": header("response", ["payment-response", "x-payment-response"]),
        });
        row
    });
    publisher.build_rows(day, rows).exits(0);
    for (sequence, exchange) in (1..).zip(&exchanges) {
        let record = publisher.json(&path(day, sequence));
        for (field, due) in exchange["payment"].as_object().unwrap() {
            assert_eq!(
                record["payment"][field], *due,
                "{field} of {}",
                exchange["about"]
            );
        }
        assert!(!record.to_string().contains("Oslo"));
    }
}
