//! `build` refuses whatever `verify` or `audit` would later refuse.

use std::fs;

use observation_roots_sdk::{ObserverKey, ReadFile, Record, VerdictCode};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{id, row};
use crate::support::publisher::{Publisher, days_ago, observation, record};

pub const PAYER: &str = "0x11459D4e9C42fCE473308b16D28225BF4c1A5EDe";
const USDC: &str = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";

pub fn on_base(row: &mut Value) {
    let payment = &mut row["payment"];
    let transaction = Sha256::digest(payment["transaction"].to_string());
    payment["transaction"] = format!("0x{}", hex::encode(transaction)).into();
    payment["network"] = "eip155:8453".into();
    payment["payer"] = PAYER.into();
    payment["payTo"] = format!("0x{}", "ab".repeat(20)).into();
    payment["asset"] = USDC.into();
}

#[test]
fn a_redirect_is_built_as_not_delivered_and_verifies_under_either_rule() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let redirected = row(day, 0, |row| row["response"]["status"] = 302.into());
    publisher.build_rows(day, [redirected]).exits(0);
    let mut signed = Record::read(publisher.path(format!("work/{}", record(day, 1)))).unwrap();
    assert_eq!(signed.verdict.code, VerdictCode::NotDelivered);

    let key = ObserverKey::read(publisher.path("observer.key")).unwrap();
    for (code, exit) in [
        (VerdictCode::NotDelivered, 0),
        (VerdictCode::Unclear, 0),
        (VerdictCode::Delivered, 1),
    ] {
        signed.verdict.code = code;
        signed.sign(&key);
        publisher.write("signed.json", signed.to_bytes());
        publisher
            .ask("verify signed.json --offline --skip merkle")
            .exits(exit);
    }
}

#[test]
fn an_empty_body_is_not_delivered_however_it_is_stated() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let of_nothing = format!("0x{}", hex::encode(Sha256::digest("")));
    let responses = [
        json!({"status": 200, "bodySha256": of_nothing}),
        json!({"status": 204}),
        json!({"status": 205}),
        json!({"status": 200, "bodyBase64": ""}),
    ];
    let with = |n, response: &Value| row(day, n, |row| row["response"] = response.clone());
    let contradiction = json!({"status": 200, "bodySha256": of_nothing, "bytes": 5});
    publisher
        .build_rows(day, [with(0, &contradiction)])
        .exits(2)
        .says("response.bytes");
    publisher
        .build_rows(
            day,
            responses
                .iter()
                .enumerate()
                .map(|(n, response)| with(n, response)),
        )
        .exits(0);
    for sequence in 1..=4 {
        let built = publisher.json(&format!("work/{}", record(day, sequence)));
        assert_eq!(built["verdict"]["code"], "NOT_DELIVERED", "{sequence}");
    }
}

#[test]
fn a_number_that_would_be_rounded_is_refused_in_an_offer() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let offering = |nonce: u64| {
        row(
            day,
            0,
            |row| {
                row["offer"] =
                    json!({"format": "eip712", "signature": "0x", "payload": {"nonce": nonce}})
            },
        )
    };
    publisher
        .build_rows(day, [offering(9_007_199_254_740_993)])
        .exits(2)
        .says("as a string");
    publisher.publish_rows(day, [offering(9_007_199_254_740_992)]);
    let genuine = publisher.read(&format!("public/{}", record(day, 1)));
    publisher.write(
        "neighbour.json",
        genuine.replace("9007199254740992", "9007199254740993"),
    );
    publisher
        .ask("verify neighbour.json")
        .exits(2)
        .says("9007199254740993");
}

#[test]
fn a_number_that_would_be_rounded_is_refused_in_a_document() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let build = |number: &str| {
        publisher.write("documents/a.json", format!(r#"{{"id": {number}}}"#));
        publisher.ask(&format!("build documents --dir work --day {day}"))
    };
    for rounded in ["9007199254740993", "0.10000000000000000001", "1e-400"] {
        build(rounded).exits(2).says("as a string");
    }
    build("9007199254740992").exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let document = format!("public/{day}/doc_{day}_000001.json");
    publisher.ask(&format!("verify {document}")).exits(0);
    publisher.write(&document, r#"{"id": 9007199254740993}"#);
    publisher.ask(&format!("verify {document}")).exits(2);
    publisher
        .ask("audit public")
        .exits(4)
        .says("9007199254740993");
}

#[test]
fn an_identifier_that_its_chain_cannot_have_is_refused_and_the_rest_are_normalized() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let build = |field: &str, value: &str| {
        let row = row(day, 0, |row| {
            on_base(row);
            row["payment"][field] = value.into();
        });
        publisher.build_rows(day, [row])
    };
    for (field, value) in [
        ("transaction", "undefined"),
        ("transaction", &format!("0x{}", "0".repeat(64))),
        ("payer", "null"),
        ("payTo", "0x1234"),
        ("asset", "USDC"),
        ("amount", &"9".repeat(80)),
        ("network", "eip155:base"),
        ("network", "solana:mainnet"),
    ] {
        build(field, value)
            .exits(2)
            .says("line 1")
            .says(&format!("payment.{field}"));
    }
    build("payer", &format!(" {} ", PAYER.to_lowercase())).exits(0);
    assert_eq!(
        publisher.json(&format!("work/{}", record(day, 1)))["payment"]["payer"],
        PAYER
    );
}

#[test]
fn a_payment_is_claimed_once_in_the_whole_history() {
    let publisher = Publisher::in_sandbox();
    let first = days_ago(10);
    for ago in (2..=10).rev() {
        publisher.build(days_ago(ago), 2);
    }
    let day = days_ago(1);
    let again = row(day, 0, |row| {
        row["payment"] = observation(first, 1)["payment"].take()
    });
    let refused = || {
        publisher
            .build_rows(day, [again.clone()])
            .exits(2)
            .says(&id(first, 2))
    };
    refused();
    publisher.write(&format!("work/private/payments/{first}.json"), "damaged");
    refused();

    // The job also knows the days that are left only in its public folder.
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    fs::remove_dir_all(publisher.path(format!("work/{first}"))).unwrap();
    fs::remove_dir_all(publisher.path("work/private/payments")).unwrap();
    publisher.configure(first, "");
    publisher.run("run --send").exits(2).says(&id(first, 2));
}

#[test]
fn an_evm_transaction_pays_for_several_purchases_only_with_a_transfer_for_each() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let purchase = |n, scheme: &str, payee: &str| {
        row(day, n, |row| {
            row["payment"]["transaction"] = "shared".into();
            on_base(row);
            row["payment"]["scheme"] = scheme.into();
            row["payment"]["payTo"] = format!("0x{}", payee.repeat(20)).into();
        })
    };
    let exact = "x402-exact";
    let mpp = "mpp-charge";
    for (first, second, payee) in [
        (exact, exact, "ab"),
        (exact, mpp, "ab"),
        (mpp, exact, "cd"),
        (mpp, mpp, "cd"),
    ] {
        let rows = [purchase(0, first, "ab"), purchase(1, second, payee)];
        publisher
            .build_rows(day, rows)
            .exits(2)
            .says("claims the same payment");
    }
    publisher.publish_rows(day, [purchase(0, exact, "ab"), purchase(1, exact, "cd")]);
    publisher.ask("audit public").exits(0);
}

#[test]
fn what_a_folder_of_documents_leaves_out_is_named() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let build = || publisher.ask(&format!("build documents --dir work --day {day} --json"));
    publisher.write("documents/.DS_Store", "");
    publisher.write("documents/older/b.json", "[]");
    build().exits(2).says("older");
    publisher.write("documents/a.json", "{}");
    publisher.write("documents/terms.pdf", "%PDF");
    let built = build().exits(0).says("older").json();
    assert_eq!(built["warnings"].as_array().unwrap().len(), 1);
    assert_eq!(built["count"], 2);
}
