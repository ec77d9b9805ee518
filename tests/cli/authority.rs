//! `authority`, and `--unsigned`.

use observation_roots_sdk::{PROGRAM_ID, Pubkey, Signer};
use solana_transaction::Transaction;

use super::deploy::unsigned_in;
use crate::support::publisher::{Publisher, days_ago};

fn with_heir(publisher: &Publisher) -> Pubkey {
    let heir = publisher.new_keypair("heir.json");
    publisher.edit("chain/sandbox.json", |chain| {
        chain["accounts"][heir.to_string()] =
            chain["accounts"][publisher.payer.pubkey().to_string()].clone();
    });
    heir
}

#[test]
fn the_posting_role_changes_hands_in_two_steps_that_can_be_cancelled() {
    for publisher in [
        Publisher::in_sandbox(),
        Publisher::in_sandbox().into_log("observations"),
    ] {
        let heir = with_heir(&publisher);
        let accept = || publisher.ask("authority accept -k heir.json --send");
        let propose = format!("authority propose {heir} --send");
        accept().exits(2).says("has not been proposed");
        publisher
            .ask(&format!("{propose} -k heir.json"))
            .exits(2)
            .says("The signer is not");
        publisher.act(&propose).exits(0);
        publisher.act("authority propose --cancel --send").exits(0);
        accept().exits(2).says("has not been proposed");
        publisher.act(&propose).exits(0);
        accept().exits(0).says("memoSigners");
        accept().exits(0).says("already");

        publisher.build(days_ago(1), 1);
        publisher
            .act("anchor --dir work --send")
            .exits(2)
            .says(&heir.to_string());
        publisher
            .ask("anchor --dir work -k heir.json --memo-keypair payer.json --send")
            .exits(0);
    }
}

#[test]
fn only_a_log_has_an_owner() {
    let publisher = Publisher::in_sandbox();
    let heir = with_heir(&publisher);
    let propose = format!("authority propose {heir} --owner --send");
    publisher
        .act(&propose)
        .exits(2)
        .says("only a log has an owner");

    let publisher = publisher.into_log("documents");
    publisher.act(&propose).exits(0);
    publisher
        .ask("log show")
        .exits(0)
        .says(&format!("offered to {heir}"));
    publisher
        .ask("authority accept --owner -k heir.json --send")
        .exits(0);
    let log = publisher.ask("log show --json").exits(0).json();
    assert_eq!(log["owner"], heir.to_string());
    assert_eq!(log["postingKey"], publisher.payer.pubkey().to_string());
}

#[test]
fn each_admin_command_prints_its_transaction_for_another_to_sign() {
    let publisher = Publisher::in_sandbox();
    let vault = publisher.payer.pubkey();
    let heir = with_heir(&publisher);
    publisher
        .act(&format!("authority propose {heir} --send"))
        .exits(0);
    let chain = publisher.read("chain/sandbox.json");
    let post = format!(
        "post-root --day {} --root 0x{} --count 1 --seq 1-1 --observer {}",
        days_ago(1),
        "a".repeat(64),
        publisher.observer
    );
    let check = |answer: serde_json::Value, signer| {
        let Transaction {
            signatures,
            message,
        } = unsigned_in(&answer);
        assert_eq!(signatures, [Default::default()]);
        assert_eq!(
            (message.account_keys[0], message.instructions.len()),
            (signer, 1)
        );
        assert_eq!(message.program_id(0), Some(&PROGRAM_ID));
        assert_eq!(
            answer["unsigned"]["messageBase58"],
            bs58::encode(message.serialize()).into_string()
        );
    };
    for (command, signer) in [
        ("log create reviews --kind documents --out log.json", vault),
        ("authority propose --cancel", vault),
        ("authority accept", heir),
        (&post, vault),
    ] {
        check(
            publisher
                .ask(&format!("{command} --unsigned {signer} --json"))
                .exits(3)
                .json(),
            signer,
        );
    }
    check(
        publisher
            .run(&format!(
                "init -u sandbox:new --out new.json --unsigned {vault} --json"
            ))
            .exits(3)
            .json(),
        vault,
    );
    publisher
        .ask(&format!("authority propose --cancel --unsigned {heir}"))
        .exits(2)
        .says("NotUpgradeAuthority");
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
    assert!(!publisher.path("log.json").exists());
}
