//! Recorded answers of Solana mainnet, served from loopback.

use anchor_lang::prelude::Pubkey;
use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::Deployment;
use serde_json::{Value, json};
use solana_message::{MessageHeader, VersionedMessage, v0};
use solana_transaction::{CompiledInstruction, versioned::VersionedTransaction};

use crate::support::{
    data,
    node::{Node, Reply},
    read_json,
    shell::{Ran, Shell},
};

/// Turns `jsonParsed` into base64. The client checks the signatures, so a slip here cannot pass.
fn wire(parsed: &Value) -> Value {
    let message = &parsed["message"];
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let all = |value: &Value| value.as_array().unwrap().clone();
    let keys = all(&message["accountKeys"]);
    let count = |signer: bool, writable: bool| {
        keys.iter()
            .filter(|key| key["signer"] == signer && key["writable"] == writable)
            .count() as u8
    };
    let index = |address: &Value| {
        keys.iter()
            .position(|key| key["pubkey"] == *address)
            .unwrap() as u8
    };
    let instruction = |given: &Value| {
        let info = &given["parsed"]["info"];
        let program_id_index = index(&given["programId"]);
        let (accounts, data) = match &given["parsed"] {
            Value::Null => (
                Vec::new(),
                bs58::decode(text(&given["data"])).into_vec().unwrap(),
            ),
            Value::String(memo) => (Vec::new(), memo.clone().into_bytes()),
            _ => {
                let transfer_checked = (
                    12_u8,
                    text(&info["tokenAmount"]["amount"]).parse::<u64>().unwrap(),
                    6_u8,
                );
                (
                    ["source", "mint", "destination", "authority"]
                        .map(|role| index(&info[role]))
                        .into(),
                    borsh::to_vec(&transfer_checked).unwrap(),
                )
            }
        };
        CompiledInstruction {
            program_id_index,
            accounts,
            data,
        }
    };
    let transaction = VersionedTransaction {
        signatures: all(&parsed["signatures"])
            .iter()
            .map(|signature| text(signature).parse().unwrap())
            .collect(),
        message: VersionedMessage::V0(v0::Message {
            header: MessageHeader {
                num_required_signatures: count(true, true) + count(true, false),
                num_readonly_signed_accounts: count(true, false),
                num_readonly_unsigned_accounts: count(false, false),
            },
            account_keys: keys
                .iter()
                .map(|key| text(&key["pubkey"]).parse::<Pubkey>().unwrap())
                .collect(),
            recent_blockhash: text(&message["recentBlockhash"]).parse().unwrap(),
            instructions: all(&message["instructions"])
                .iter()
                .map(instruction)
                .collect(),
            address_table_lookups: Vec::new(),
        }),
    };
    json!([
        BASE64_STANDARD.encode(wincode::serialize(&transaction).unwrap()),
        "base64"
    ])
}

/// Verifies `obs_2026-09-28_000164` after a change to it, or to every recorded answer.
fn verify(of_record: impl FnOnce(&mut Value), of_answer: fn(&mut Value)) -> Ran {
    let answers = read_json(data("rpc/solana-get-transaction.json"));
    let node = Node::start(move |call| match call.method() {
        "getGenesisHash" => Reply::result(Deployment::vet402().genesis_hash.to_string().into()),
        "getTransaction" => {
            let mut answer = answers[format!(
                "getTransaction {}",
                call.body["params"][0].as_str().unwrap()
            )]
            .clone();
            of_answer(&mut answer);
            answer["transaction"] = wire(&answer["transaction"]);
            Reply::result(answer)
        }
        _ => Reply::error(-32601, "not recorded"),
    });
    let shell = Shell::new();
    let url = &node.url;
    shell.write(
        "record.json",
        std::fs::read(data("records/2026-09-28/obs_2026-09-28_000164.json")).unwrap(),
    );
    shell.edit("record.json", of_record);
    shell.run(&format!("verify record.json --skip program,retraction --json -u {url} --payment-rpc eip155:8453={url} --payment-rpc eip155:4217={url}"))
}

#[test]
#[ignore = "needs the published data"]
fn the_real_memo_and_payment_pass() {
    verify(|_| (), |_| ())
        .exits(0)
        .finds("memo", "passed")
        .finds("payment", "passed")
        .says("2026-09-29T08:01:18.000Z");
}

#[test]
#[ignore = "needs the published data"]
fn altered_records_fail() {
    let other_payment =
        "5rZnWQatdMFZVgsPMW5aw7VnkrH8Ln1DPB3QLzsyQ2oLtSZPMKNR5QGbDhrVr2MXPysXvPeXg9y2xpnF4KfRSHjS";
    let address = json!(Pubkey::new_unique().to_string());
    for (pointer, value, check) in [
        ("/payment/amount", json!("100001"), "payment"),
        ("/payment/asset", address.clone(), "payment"),
        ("/payment/payer", address.clone(), "payment"),
        ("/payment/payTo", address, "payment"),
        ("/payment/transaction", json!(other_payment), "payment"),
        ("/id", json!("obs_2026-10-05_000164"), "payment"),
        ("/anchor/root", json!(format!("0x{:064}", 1)), "memo"),
        ("/anchor/count", json!(166), "memo"),
        ("/anchor/sequenceRange/1", json!(166), "memo"),
        ("/anchor/day", json!("2026-09-27"), "memo"),
        (
            "/anchor/observerAddress",
            json!(format!("0x{:040}", 1)),
            "memo",
        ),
        ("/anchor/tx", json!(other_payment), "memo"),
    ] {
        verify(
            |record| *record.pointer_mut(pointer).unwrap() = value,
            |_| (),
        )
        .exits(1)
        .finds(check, "failed");
    }
}

#[test]
#[ignore = "needs the published data"]
fn altered_answers_never_pass() {
    let failed: fn(&mut Value) =
        |answer| answer["meta"]["err"] = json!({"InstructionError": [0, {"Custom": 1}]});
    for change in [failed, |answer| answer["blockTime"] = 1_700_000_000.into()] {
        verify(|_| (), change)
            .exits(1)
            .finds("memo", "failed")
            .finds("payment", "failed");
    }
    verify(
        |_| (),
        |answer| answer["meta"]["postTokenBalances"] = answer["meta"]["preTokenBalances"].clone(),
    )
    .exits(4)
    .finds("payment", "unknown");
    // Bytes that their signatures do not cover show a faulty node, not a faulty record.
    let unsigned = |answer: &mut Value| {
        answer["transaction"]["message"]["instructions"][0]["parsed"] = "another memo".into()
    };
    verify(|_| (), unsigned)
        .exits(4)
        .finds("memo", "unknown")
        .finds("payment", "unknown");
}

#[test]
#[ignore = "needs the published data"]
fn the_real_days_run_on_without_a_gap() {
    let shell = Shell::new();
    let mut days = read_json(data("records/days.json"));
    days.as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|day| day["published"] = 0.into());
    let index = json!({"kind": "vet402-observation-records", "version": 0, "policy": "", "notifiedSellers": 0, "days": days, "records": []});
    shell.write("public/index.json", index.to_string());
    shell
        .run("audit public --offline --json")
        .exits(0)
        .reports("empty-day", "2026-10-11");
}
