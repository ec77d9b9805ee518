//! Version 1 transactions on a validator.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Client, Deployment, Encoding, Error, PROGRAM_ID, ReadFile};
use serde_json::json;
use solana_message::VersionedMessage;
use solana_program::instruction::Instruction;

use crate::{
    cli::long_proofs::post_deep_day,
    program::{
        bench::{instruction, readonly},
        gate::Gate,
    },
    support::{
        publisher::days_ago,
        validator::{Validator, wait_until},
    },
};

#[test]
#[ignore = "needs a validator"]
fn a_proof_of_21_levels_with_a_response_hash_passes_through_the_gate() {
    let gate = Gate::Anchor.address();
    let validator = Validator::with_programs(&[
        (PROGRAM_ID, observation_roots_sdk::PROGRAM_BYTES),
        (gate, include_bytes!("../programs/delivery_gate.so")),
    ]);
    let publisher = validator.publisher();
    publisher.publish_day(days_ago(2), 30);
    publisher
        .ask("audit public --simulate all")
        .exits(0)
        .says("asked of the program: 30");
    publisher.remove("work");
    let record = post_deep_day(&publisher, 21);
    publisher
        .ask("verify deep.json --skip memo")
        .exits(0)
        .says("compute units");

    let deployment = Deployment::read(publisher.path("deployment.json")).unwrap();
    let arguments = deployment
        .caller_arguments(&record, Encoding::Readable)
        .unwrap();
    let client = Client::new(&validator.url.parse().unwrap(), deployment).unwrap();
    let ask = |transaction: &str, proof: &[[u8; 32]]| {
        let purchase = [&record.payment.network, &record.payment.pay_to, transaction];
        let accounts = vec![readonly(arguments.account), readonly(PROGRAM_ID)];
        let data = (purchase, arguments.day, &arguments.fields, proof);
        let call = Instruction {
            program_id: gate,
            ..instruction("15f7bb2562d8bdc6", data, accounts)
        };
        client.caller_transaction(&[call], &[&validator.payer], 50_000)
    };
    assert!(matches!(
        ask("another", &arguments.proof),
        Err(Error::Refused(_))
    ));
    assert!(matches!(
        ask("another", &[[7; 32]; 200]),
        Err(Error::Input(_))
    ));

    let transaction = ask(&record.payment.transaction, &arguments.proof).unwrap();
    assert!(matches!(transaction.message, VersionedMessage::V1(_)));
    let wire = BASE64_STANDARD.encode(wincode::serialize(&transaction).unwrap());
    let signature = validator.call("sendTransaction", json!([wire, {"encoding": "base64"}]));
    assert_eq!(signature, transaction.signatures[0].to_string());
    let landed = || {
        validator.call(
            "getTransaction",
            json!([signature, {"encoding": "base64", "maxSupportedTransactionVersion": 1}]),
        )
    };
    wait_until(|| landed().is_object());
    let meta = landed()["meta"].take();
    println!("{meta}");
    assert!(meta["err"].is_null() && (5_001..=50_000).contains(&meta["fee"].as_u64().unwrap()));

    let nothing = Instruction::new_with_bytes(
        "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"
            .parse()
            .unwrap(),
        b"short",
        Vec::new(),
    );
    let short = client
        .caller_transaction(&[nothing], &[&validator.payer], 50_000)
        .unwrap();
    assert!(matches!(short.message, VersionedMessage::V0(_)));
}
