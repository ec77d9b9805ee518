//! A retracted record goes down every route, and none passes it. Its neighbour shows that each could.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{Day, Encoding, PROGRAM_ID, ReadFile, Record, Signer};
use serde_json::{Value, json};
use solana_account::Account;

use super::{
    bench::*,
    bond::{PARTIES, market_and_claim},
    gate::{Gate, add_gates},
    retract::RETRACTED,
};
use crate::support::{
    publisher::{Publisher, id, observation, record},
    repository,
    shell::Ran,
    typescript,
};

/// The gates get this far only with a record that the program has passed.
const NOT_DELIVERED: u32 = 6001;

/// How each example caller ends, on the day's account as the sandbox has it.
fn ask_callers(publisher: &Publisher, file: &str) -> [Option<u32>; 3] {
    let record = Record::read(publisher.path(file)).unwrap();
    let fields = record.fields(Encoding::Readable);
    let proof = Vec::from_iter(
        record
            .anchor
            .iter()
            .flat_map(|anchor| &anchor.proof)
            .map(|step| step.0),
    );
    let (mut bench, claim) = market_and_claim(&fields, &proof);
    add_gates(&mut bench);
    let stored = publisher.json("chain/sandbox.json")["accounts"][day_root(DAY).to_string()].take();
    let account = Account {
        lamports: stored["lamports"].as_u64().unwrap(),
        data: BASE64_STANDARD
            .decode(stored["data"].as_str().unwrap())
            .unwrap(),
        owner: PROGRAM_ID,
        ..Account::default()
    };
    bench.0.set_account(day_root(DAY), account).unwrap();
    let payment = &record.payment;
    let purchase = [&*payment.network, &payment.pay_to, &payment.transaction];
    let [anchor, pinocchio] = [Gate::Anchor, Gate::Pinocchio]
        .map(|gate| gate.require_delivered(purchase, &fields, &proof));
    [anchor, pinocchio, claim].map(|instruction| bench.run(instruction).err())
}

fn ask_javascript(publisher: &Publisher, file: &str) -> Value {
    let site = publisher.serve();
    let mut script = typescript("tests/interop/routes.mts");
    script.current_dir(repository("")).arg(&site.url);
    script.args(["deployment.json", file].map(|name| publisher.path(name)));
    Ran::from(
        script
            .arg(publisher.payer.pubkey().to_string())
            .output()
            .unwrap(),
    )
    .exits(0)
    .json()
}

#[test]
#[ignore = "needs `npm run build` and Chromium"]
fn no_route_passes_a_retracted_record() {
    let publisher = Publisher::in_sandbox();
    let day: Day = "2026-09-28".parse().unwrap();
    let failure = |n| {
        let mut row = observation(day, n);
        row["url"] = "https://seller.example/data".into();
        row["seller"] = "seller.example".into();
        row["response"]["status"] = 500.into();
        for (field, address) in ["payTo", "asset", "payer"].into_iter().zip(PARTIES) {
            row["payment"][field] = address.to_string().into();
        }
        row
    };
    publisher.publish_rows(day, [0, 1].map(failure));
    publisher
        .run("notify --dir work --public public --told seller.example")
        .exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher
        .retract(&id(day, 1), "It was our own fault.")
        .exits(0);
    publisher.ask("publish --dir work --out public").exits(0);

    for (sequence, is_retracted) in [(1, true), (2, false)] {
        let (id, file) = (
            id(day, sequence),
            format!("public/{}", record(day, sequence)),
        );
        for command in [
            format!("verify {file}"),
            format!("verify {file} --offline"),
            format!("verify {file} --skip retraction"),
            format!("verify {file} --expect NOT_DELIVERED"),
            format!("simulate verify {file}"),
            format!("find {id} --in public"),
            format!("find {id} --in public --offline"),
            format!("export {id} --dir public --out from-public"),
            format!("export {id} --dir work --out from-work"),
            format!("verify from-work/{id}.json --offline"),
            format!("disclose {id} --dir work --out {id}.shown"),
            format!("verify {id}.shown"),
        ] {
            let ran = publisher.ask(&command);
            assert_eq!(ran.code != Some(0), is_retracted, "{command}: {ran:?}");
            assert!(
                !is_retracted || ran.stdout.contains("retracted"),
                "{command}: {ran:?}"
            );
        }
        let said = ask_javascript(&publisher, &file);
        let (status, error) = match is_retracted {
            true => (
                "retracted",
                json!({"InstructionError": [0, {"Custom": RETRACTED}]}),
            ),
            false => ("verified", Value::Null),
        };
        assert_eq!(said["statuses"], json!([status, status, status, status]));
        assert_eq!(
            said["page"] == "This record has been retracted",
            is_retracted
        );
        assert_eq!(said["simulation"], error.to_string());
        let due = match is_retracted {
            true => [Some(RETRACTED); 3],
            false => [Some(NOT_DELIVERED), Some(NOT_DELIVERED), None],
        };
        assert_eq!(ask_callers(&publisher, &file), due);
    }

    // What counts many records sets this one apart, and cannot settle it offline.
    publisher
        .ask("audit public --simulate all --json")
        .exits(0)
        .reports("retracted", id(day, 1));
    publisher
        .ask("watch public --state seen --once --max-silence 36500d")
        .says("retraction: ");
    let history = publisher
        .ask("find --seller seller.example --in public --json")
        .json();
    assert_eq!(
        (&history["retracted"], &history["verdicts"]),
        (&json!(1), &json!({"NOT_DELIVERED": 1}))
    );
    let site = publisher.serve();
    for folder in ["public", &site.url] {
        for command in [
            format!("audit {folder}"),
            format!("find --seller seller.example --in {folder}"),
        ] {
            publisher
                .ask(&format!("{command} --offline"))
                .exits(4)
                .says("It was our own fault.");
        }
    }
}
