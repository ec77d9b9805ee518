//! `deploy` and `conformance`.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots_sdk::{PROGRAM_BYTES, Pubkey, Signer, read_keypair};
use serde_json::json;
use solana_transaction::Transaction;

use crate::support::{
    PASSING_PROGRAM,
    publisher::{Publisher, days_ago},
};

const DEPLOY: &str =
    "deploy program.so --program-keypair program.json -k payer.json -u sandbox:chain";

#[test]
fn it_deploys_only_a_file_that_runs_at_that_address_and_never_upgrades() {
    let publisher = Publisher::in_sandbox();
    let address = publisher.new_keypair("program.json");
    let deploy = |more: &str| {
        publisher.run(&format!(
            "{DEPLOY} --observer {} --out own.json {more}",
            publisher.observer
        ))
    };
    let chain = publisher.read("chain/sandbox.json");
    for (bytes, cause) in [
        (&b"{}"[..], "not a built program"),
        (&PROGRAM_BYTES[..5_000], "program"),
        (PASSING_PROGRAM, "built for another address"),
        (
            include_bytes!("../programs/delivery_gate.so"),
            "built for another address",
        ),
    ] {
        publisher.write("program.so", bytes);
        deploy("--send").exits(2).says(cause);
    }
    publisher.write("program.so", PROGRAM_BYTES);
    deploy("").exits(3).says("nothing was sent");
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
    assert!(!publisher.path("own.json").exists());

    deploy("--send").exits(0);
    deploy("--send").exits(0).says("already");
    assert_eq!(publisher.json("own.json")["program"], address.to_string());
    publisher.copy("own.json", "deployment.json");
    publisher.publish_day(days_ago(1), 2);
    publisher.ask("audit public").exits(0);

    let mut other = PROGRAM_BYTES.to_vec();
    let at = other.windows(6).position(|text| text == b"bounty").unwrap();
    other[at] = b'B';
    publisher.write("program.so", other);
    deploy("--send").exits(1).says("never upgrades");
    publisher
        .act("conformance program.so")
        .exits(1)
        .says("holds other bytes");
}

#[test]
fn it_needs_no_file_and_an_audit_knows_the_release_and_who_can_replace_it() {
    let publisher = Publisher::in_sandbox();
    publisher.remove("deployment.json");
    let deploy = format!(
        "deploy -k payer.json -u sandbox:chain --observer {} --contact security@example.com --out deployment.json",
        publisher.observer
    );
    let before = publisher.files(".");
    publisher.run(&deploy).exits(3);
    let payer = publisher.payer.pubkey();
    publisher
        .run(&format!("{deploy} --upgrade-authority {payer}"))
        .exits(2)
        .says("hot key");
    publisher
        .run(&deploy.replace("security", &"x".repeat(160)))
        .exits(2)
        .says("at most 160");
    assert!(publisher.files(".") == before);
    publisher
        .run(&format!("{deploy} --send"))
        .exits(0)
        .says("move upgrade-authority.json off this machine");

    publisher.publish_day(days_ago(1), 1);
    let cold = read_keypair(publisher.path("upgrade-authority.json"))
        .unwrap()
        .pubkey();
    let program = || {
        let mut program = publisher.ask("audit public --json").exits(0).json()["program"].take();
        assert!(
            program
                .as_object_mut()
                .unwrap()
                .remove("sinceSlot")
                .unwrap()
                .as_u64()
                > Some(200)
        );
        program
    };
    assert_eq!(
        program(),
        json!({
            "release": "current",
            "upgradeAuthority": cold.to_string(),
            "isHotKey": false,
            "contact": "email:security@example.com",
        })
    );
    publisher.act("conformance --send").exits(0);

    // The contact can change and the release stay, and the cold key needs no funds for that.
    publisher
        .act("deploy --upgrade --send")
        .exits(0)
        .says("already");
    publisher
        .act("deploy --upgrade --contact https://example.com/a,b --send")
        .exits(0);
    assert_eq!(program()["contact"], "link:https://example.com/a%2Cb");
    assert_eq!(program()["release"], "current");
    let mut altered = PROGRAM_BYTES.to_vec();
    let after_the_contact = altered
        .windows(6)
        .position(|text| text == b"Report")
        .unwrap();
    altered[after_the_contact] = b'r';
    publisher.write("altered.so", altered);
    publisher.copy("upgrade-authority.json", "safe.json");
    publisher.remove("upgrade-authority.json");
    publisher
        .run(&format!("{deploy} --send"))
        .exits(0)
        .says("already");
    assert!(!publisher.path("upgrade-authority.json").exists());
    publisher
        .act("deploy altered.so --upgrade --send")
        .exits(2)
        .says("--upgrade-authority FILE");
    publisher
        .act("deploy altered.so --upgrade --upgrade-authority safe.json --send")
        .exits(0);
    publisher
        .ask("audit public")
        .exits(0)
        .says("no release of observation-roots")
        .says(&format!("{cold} can replace"));
    assert_eq!(program()["contact"], "link:https://example.com/a%2Cb");

    let hand_over = |to: &str| {
        publisher.act(&format!(
            "authority program {to} --upgrade-authority safe.json --send"
        ))
    };
    hand_over("payer.json").exits(2).says("hot key");
    for account in [Pubkey::default(), observation_roots_sdk::PROGRAM_ID] {
        hand_over(&account.to_string()).exits(2).says("no wallet");
    }
    publisher
        .act("deploy --upgrade --upgrade-authority safe.json --send")
        .exits(2)
        .says("later release");
    hand_over("none").exits(0);
    hand_over("none").exits(0).says("already");
    publisher
        .ask("audit public")
        .exits(0)
        .says("Nobody can replace the program.");
    publisher
        .act("deploy altered.so --upgrade --contact a@example.com --send")
        .exits(2)
        .says("frozen");
}

#[test]
#[ignore = "takes minutes"]
fn a_multisig_gets_the_buffer_and_one_instruction_to_sign() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), 1);
    publisher
        .ask("audit public")
        .exits(0)
        .says("also the publisher's own hot key");
    let vault = Pubkey::find_program_address(&[b"vault"], &Pubkey::new_unique()).0;
    publisher
        .act(&format!("authority program {vault} --send"))
        .exits(0);
    publisher
        .ask("audit public")
        .exits(0)
        .says("such as a multisig");

    let upgrade = "deploy --upgrade --contact security@example.com --json";
    assert!(publisher.act(upgrade).exits(3).json()["unsigned"].is_null());
    for _ in 0..2 {
        let prepared = publisher.act(&format!("{upgrade} --send")).exits(3).json();
        let message = unsigned_in(&prepared).message;
        assert_eq!(
            (message.signer_keys(), message.instructions.len()),
            (vec![&vault], 1)
        );
        let buffer =
            &publisher.json("chain/sandbox.json")["accounts"][prepared["buffer"].as_str().unwrap()];
        let data = BASE64_STANDARD
            .decode(buffer["data"].as_str().unwrap())
            .unwrap();
        assert_eq!(data[5..37], vault.to_bytes());
    }
    let buffer_of = |command: &str| publisher.act(command).exits(3).json()["buffer"].take();
    let corrected = upgrade.replace("security@", "reports@");
    assert_ne!(
        buffer_of(&format!("{corrected} --send")),
        buffer_of(upgrade)
    );
}

pub fn unsigned_in(answer: &serde_json::Value) -> Transaction {
    let wire = BASE64_STANDARD.decode(answer["unsigned"]["transactionBase64"].as_str().unwrap());
    wincode::deserialize(&wire.unwrap()).unwrap()
}

#[test]
fn conformance_spends_about_what_it_says_and_only_with_send() {
    let publisher = Publisher::in_sandbox();
    let balance = || {
        publisher.json("chain/sandbox.json")["accounts"][publisher.payer.pubkey().to_string()]["lamports"].as_u64().unwrap()
    };
    let before = balance();
    let cost = publisher.act("conformance --json").exits(3).json()["cost"]
        .as_u64()
        .unwrap();
    assert_eq!(balance(), before);
    publisher
        .act("conformance --send")
        .exits(0)
        .says("17 of 17 steps held");
    assert!((before - balance()).abs_diff(cost) < cost / 100);
}

#[test]
fn conformance_takes_back_what_a_killed_run_has_lent() {
    let publisher = Publisher::in_sandbox();
    let accounts = || publisher.json("chain/sandbox.json")["accounts"].take();
    let before = accounts();
    let mut running = publisher
        .command("conformance --send --deployment deployment.json -k payer.json")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let is_new_wallet = |(address, account): &(String, serde_json::Value)| {
        before.get(address).is_none()
            && account["owner"] == "11111111111111111111111111111111"
            && account["lamports"] != 0
    };
    let borrowers = || {
        accounts()
            .as_object()
            .unwrap()
            .clone()
            .into_iter()
            .filter(is_new_wallet)
            .count()
    };
    while borrowers() == 0 {
        assert!(running.try_wait().unwrap().is_none());
    }
    running.kill().unwrap();
    running.wait().unwrap();
    publisher.act("conformance --send").exits(0);
    assert_eq!(borrowers(), 0);
}
