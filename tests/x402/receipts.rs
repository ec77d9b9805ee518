//! A receipt is valid, wrong, or cannot be tied to its seller.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use observation_roots_sdk::{Day, ObserverKey, ReadFile, Record, Signer};
use serde_json::{Value, json};
use solana_keypair::Keypair;

use super::{PAYEE, PAYER, URL, path, row, transaction, verify};
use crate::support::{
    data,
    node::Node,
    publisher::{Publisher, days_ago},
    read_json,
};

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

fn jwk(key: &Keypair) -> Value {
    json!({"kty": "OKP", "crv": "Ed25519", "x": base64(key.pubkey())})
}

fn jws(key: &Keypair, key_id: &str, payload: &Value) -> Value {
    let header = json!({"alg": "EdDSA", "kid": key_id});
    let message = [&header, payload]
        .map(|part| base64(part.to_string()))
        .join(".");
    json!({"format": "jws", "signature": format!("{message}.{}", base64(key.sign_message(message.as_bytes())))})
}

fn receipt_of(day: Day) -> Value {
    json!({"version": 1, "network": "eip155:8453", "resourceUrl": URL, "payer": PAYER, "issuedAt": day.start() + 43_200})
}

fn document(did: &str, key: &Keypair) -> Value {
    json!({"id": did, "verificationMethod": [{"id": format!("{did}#1"), "publicKeyJwk": jwk(key)}]})
}

/// The day's first record, signed again as the first release would: with no salt, and an unchecked receipt.
fn with_unchecked_receipt(publisher: &Publisher, day: Day, receipt: &Value) -> Value {
    let mut record = Record::read(publisher.path(path(day, 1))).unwrap();
    record.seller_receipt = receipt.as_object().cloned();
    record.anchor = None;
    record.request.params_hash = None;
    record.request.params_salted = false;
    record.sign(&ObserverKey::read(publisher.path("observer.key")).unwrap());
    json!(record)
}

#[test]
#[ignore = "takes minutes"]
fn a_day_that_took_the_rows_word_for_a_receipt_is_still_rebuilt() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let receipt = jws(
        &Keypair::new(),
        "did:web:weather.example#1",
        &receipt_of(day),
    );
    let mut row = row(day, 0);
    row["response"]["status"] = 503.into();
    row["checks"] = json!({"sellerReceiptValid": true});
    publisher.build_rows(day, [row.clone()]).exits(0);
    publisher.write_input(day, [with_unchecked_receipt(&publisher, day, &receipt)]);
    publisher.remove("work");
    publisher.configure(day, "");
    publisher.run("run --send").exits(0);
    let anchored = publisher.json(&path(day, 1));

    row["sellerReceipt"] = receipt;
    publisher.write_input(day, [row]);
    publisher.remove("work");
    // The release that made such records kept no decisions.
    publisher.remove("work.decisions.jsonl");
    publisher.run("run --send").exits(0);
    assert_eq!(publisher.json(&path(day, 1)), anchored);
}

#[test]
fn only_a_receipt_that_is_proven_wrong_makes_a_mismatch() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let (seller, stranger) = (Keypair::new(), Keypair::new());
    let changed = |field: &str, value: Value| {
        let mut payload = receipt_of(day);
        payload[field] = value;
        jws(&seller, "did:web:weather.example#1", &payload)
    };
    let signed = |key, key_id: &str| jws(key, key_id, &receipt_of(day));
    let own_did = format!("did:jwk:{}", base64(jwk(&seller).to_string()));
    let cases = [
        (changed("transaction", transaction(0).into()), Some(true)),
        (
            changed("resourceUrl", "http://10.0.0.1:3000/forecast".into()),
            Some(true),
        ),
        (changed("transaction", transaction(99).into()), Some(false)),
        (changed("payer", PAYEE.into()), Some(false)),
        (changed("network", "eip155:1".into()), Some(false)),
        (
            changed("resourceUrl", "https://weather.example/other".into()),
            Some(false),
        ),
        (changed("issuedAt", day.start().into()), Some(false)),
        (signed(&stranger, &own_did), Some(false)),
        (changed("issuedAt", (day.start() * 1_000).into()), None),
        (changed("version", 2.into()), None),
        (signed(&seller, &own_did), None),
        (signed(&seller, "did:web:elsewhere.example#1"), None),
        (signed(&stranger, "did:web:weather.example#1"), None),
        (json!({"format": "jws", "signature": "not one"}), None),
    ];
    let rows = cases.iter().enumerate().map(|(n, (receipt, _))| {
        let mut row = row(day, n);
        row["sellerReceipt"] = receipt.clone();
        row["sellerDidDocument"] = document("did:web:weather.example", &seller);
        row["checks"] = json!({"sellerReceiptValid": true});
        row
    });
    publisher
        .build_rows(day, rows)
        .exits(0)
        .says("gives way to our own check");
    for (sequence, (_, flag)) in (1..).zip(cases) {
        let verdict = &publisher.json(&path(day, sequence))["verdict"];
        assert_eq!(
            verdict["checks"]["sellerReceiptValid"],
            json!(flag),
            "{sequence}"
        );
        assert_eq!(verdict["code"] == "MISMATCH", flag == Some(false));
        let outcome = if flag == Some(false) {
            "passed"
        } else {
            "skipped"
        };
        verify(&publisher, &path(day, sequence))
            .exits(0)
            .finds("seller", outcome)
            .says("neither the amount nor what came back");
    }
}

#[test]
fn a_receipt_may_name_the_target_of_a_redirect() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mut row = row(day, 0);
    row["url"] = "https://weather.example/old".into();
    row["response"]["redirected"] = true.into();
    row["sellerReceipt"] = jws(
        &Keypair::new(),
        "did:web:weather.example#1",
        &receipt_of(day),
    );
    publisher.build_rows(day, [row]).exits(0);
    verify(&publisher, &format!("{} --expect DELIVERED", path(day, 1)))
        .exits(0)
        .says("may have been redirected");
}

#[test]
fn a_record_that_calls_a_wrong_receipt_valid_is_invalid() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mut payload = receipt_of(day);
    payload["payer"] = PAYEE.into();
    let mut row = row(day, 0);
    row["checks"] = json!({"sellerReceiptValid": true});
    publisher.build_rows(day, [row]).exits(0);
    verify(&publisher, &path(day, 1))
        .exits(0)
        .says("only the observer's word");

    let receipt = jws(&Keypair::new(), "did:web:weather.example#1", &payload);
    publisher.write(
        "lie.json",
        with_unchecked_receipt(&publisher, day, &receipt).to_string(),
    );
    verify(&publisher, "lie.json")
        .exits(1)
        .finds("signature", "passed")
        .finds("seller", "failed");
    publisher
        .build_from("lie.json", day, "--dir other")
        .exits(2)
        .says("calls its receipt valid");
}

#[test]
fn a_did_web_is_fetched_only_on_request() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let seller = Keypair::new();
    std::fs::create_dir(publisher.path("site")).unwrap();
    let host = Node::serving(publisher.path("site"));
    let did = format!(
        "did:web:{}",
        host.url
            .trim_start_matches("http://")
            .trim_end_matches('/')
            .replace(':', "%3A")
    );
    publisher.write(
        "site/.well-known/did.json",
        document(&did, &seller).to_string(),
    );
    let mut row = row(day, 0);
    row["url"] = "http://127.0.0.1/forecast".into();
    row["sellerReceipt"] = jws(&seller, &format!("{did}#1"), &receipt_of(day));
    publisher.build_rows(day, [row]).exits(0);

    verify(&publisher, &path(day, 1))
        .exits(0)
        .finds("seller", "skipped")
        .says("was not fetched");
    assert_eq!(host.methods().len(), 0);
    verify(&publisher, &format!("{} --resolve-seller", path(day, 1)))
        .exits(0)
        .finds("seller", "passed");
}

/// Builds the purchase of a vector with these artifacts, and gives its flag and its disclosed `seller` line.
fn judge(vector: &Value, offer: &Value, receipt: &Value) -> (Value, String) {
    const SIGNED_AT: &str = "2026-12-26T19:32:39Z";
    let (publisher, day) = (Publisher::in_sandbox(), SIGNED_AT[..10].parse().unwrap());
    let row = json!({
        "time": SIGNED_AT, "url": "http://127.0.0.1/weather?city=Oslo", "payment": vector["payment"],
        "offer": offer, "sellerReceipt": receipt, "response": {"status": 200, "body": "sunny"},
    });
    publisher.build_rows(day, [row]).exits(0);
    publisher
        .run(&format!(
            "disclose obs_{day}_000001 --dir work --out shown.json --with all"
        ))
        .exits(0);
    let flag = publisher.json(&path(day, 1))["verdict"]["checks"]["sellerReceiptValid"].take();
    (
        flag,
        verify(&publisher, "shown.json").exits(0).check("seller")["detail"].to_string(),
    )
}

#[test]
#[ignore = "needs the published data"]
fn real_signatures_and_their_tampered_copies_get_the_right_result() {
    let vector = |name: &str| read_json(data(&format!("x402/{name}")));
    for (name, flag) in [
        ("eip712", Some(true)),
        ("eip712-minimal", Some(true)),
        ("eip712-solana", None),
        ("jws-eddsa", Some(true)),
        ("jws-es256", None),
        ("jws-es256k", Some(true)),
    ] {
        let vector = vector(&format!("signed-{name}.json"));
        let (found, line) = judge(&vector, &vector["offer"], &vector["receipt"]);
        assert_eq!(found, json!(flag), "{name}: {line}");
        let finding = flag.map_or(
            "cannot be tied to the seller: its key is not that of the wallet",
            |_| "is valid",
        );
        assert!(
            ["offer", "receipt"]
                .iter()
                .all(|part| line.contains(&format!("The {part} {finding}"))),
            "{name}: {line}"
        );
    }

    let cases = vector("tampered.json")["cases"].take();
    let due = [
        (None, "The offer is wrong"),
        (None, "a key that its signature does not cover"),
        (Some(true), "The receipt is valid"),
        (Some(true), "The receipt is valid"),
        (Some(false), "the key that it names did not sign it"),
        (Some(true), "The receipt is valid"),
        (Some(false), "it is an offer, and no receipt"),
    ];
    assert_eq!(cases.as_array().unwrap().len(), due.len());
    for (case, (flag, words)) in cases.as_array().unwrap().iter().zip(due) {
        let (found, line) = judge(
            &vector(case["from"].as_str().unwrap()),
            &case["offer"],
            &case["receipt"],
        );
        assert_eq!(found, json!(flag), "{}: {line}", case["change"]);
        assert!(line.contains(words), "{}: {line}", case["change"]);
    }
}

#[test]
fn a_bare_did_names_the_keys_that_it_has_for_assertions() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let (seller, did) = (Keypair::new(), "did:web:weather.example");
    let rows = [json!(["#1"]), json!([format!("{did}#1")]), json!([])]
        .into_iter()
        .enumerate();
    publisher
        .build_rows(
            day,
            rows.map(|(n, for_assertions)| {
                let mut row = row(day, n);
                row["sellerReceipt"] = jws(&seller, did, &receipt_of(day));
                row["sellerDidDocument"] = document(did, &seller);
                row["sellerDidDocument"]["assertionMethod"] = for_assertions;
                row
            }),
        )
        .exits(0);
    let flags = [1, 2, 3].map(|sequence| {
        publisher.json(&path(day, sequence))["verdict"]["checks"]["sellerReceiptValid"].as_bool()
    });
    assert_eq!(flags, [Some(true), Some(true), None]);
}
