//! `deploy` and `conformance`.

use observation_roots_sdk::{PROGRAM_BYTES, Signer};

use crate::support::{
    program_for,
    publisher::{Publisher, days_ago},
};

const DEPLOY: &str =
    "deploy program.so --program-keypair program.json -k payer.json -u sandbox:chain";

#[test]
fn it_deploys_only_a_file_built_for_that_address_and_never_upgrades() {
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
        (PROGRAM_BYTES, "built for another address"),
        (
            include_bytes!("../programs/delivery_gate.so"),
            "built for another address",
        ),
    ] {
        publisher.write("program.so", bytes);
        deploy("--send").exits(2).says(cause);
    }
    publisher.write("program.so", program_for(address));
    deploy("").exits(3).says("nothing was sent");
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
    assert!(!publisher.path("own.json").exists());

    deploy("--send").exits(0);
    deploy("--send").exits(0).says("already");
    assert_eq!(publisher.json("own.json")["program"], address.to_string());
    publisher.copy("own.json", "deployment.json");
    publisher.publish_day(days_ago(1), 2);
    publisher.ask("audit public").exits(0);

    let mut other = program_for(address);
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
