//! `init` and `post-root`.

use serde_json::json;

use crate::support::publisher::{Publisher, days_ago};

fn post(publisher: &Publisher, root: &str, more: &str) -> String {
    let day = days_ago(1);
    let observer = &publisher.observer;
    format!(
        "post-root --day {day} --root 0x{} --count 3 --seq 1-3 --observer {observer} {more}",
        root.repeat(32)
    )
}

#[test]
fn a_root_is_posted_only_with_send_and_only_once() {
    let publisher = Publisher::in_sandbox();
    let chain = || publisher.read("chain/sandbox.json");
    let before = chain();
    publisher
        .act(&post(&publisher, "aa", ""))
        .exits(3)
        .says("0.00159384 SOL rent");
    assert_eq!(chain(), before);

    publisher
        .act(&post(&publisher, "aa", "--send"))
        .exits(0)
        .says("transaction");
    let after = chain();
    publisher
        .act(&post(&publisher, "aa", "--send"))
        .exits(0)
        .says("already");
    publisher
        .act(&post(&publisher, "bb", "--send"))
        .exits(1)
        .says("conflict");
    assert_eq!(chain(), after);
}

#[test]
fn an_address_that_holds_lamports_reads_as_not_posted() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 1);
    let account = publisher
        .act(&post(&publisher, "aa", "--json"))
        .exits(3)
        .json()["account"]
        .take();
    let wallet =
        json!({"lamports": 1_000_000, "owner": "11111111111111111111111111111111", "data": ""});
    publisher.edit("chain/sandbox.json", |chain| {
        chain["accounts"][account.as_str().unwrap()] = wallet
    });

    let simulate = format!(
        "simulate verify work/{}",
        crate::support::publisher::record(days_ago(1), 1)
    );
    publisher.ask(&simulate).exits(3);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask(&simulate).exits(0);
}

#[test]
fn a_refusal_says_why() {
    let publisher = Publisher::in_sandbox();
    publisher
        .act(&post(&publisher, "00", "--send"))
        .exits(2)
        .says("ZeroRoot");
    publisher
        .act(&post(&publisher, "aa", "--send --max-fee 4999"))
        .exits(2)
        .says("over the cap");
    publisher.new_keypair("other.json");
    publisher
        .ask(&post(&publisher, "aa", "--send -k other.json"))
        .exits(2)
        .says("the posting key is");
    publisher
        .run(&post(&publisher, "aa", "-u sandbox:chain -k payer.json"))
        .exits(2)
        .says("--deployment");
    let other = publisher.new_keypair("other.json");
    publisher
        .act(&format!("init --authority {other} --send"))
        .exits(1)
        .says("already initialized");
}

#[test]
fn a_key_never_reaches_the_output() {
    let publisher = Publisher::in_sandbox();
    let numbers = publisher.read("payer.json");
    let base58 = publisher.payer.to_base58_string();
    publisher.write("text.json", format!("\"{base58}\""));
    for argument in [&numbers, &base58, "text.json"] {
        publisher
            .ask(&format!("init -k {argument}"))
            .exits(2)
            .omits(&numbers[..20])
            .omits(&base58[..20]);
    }
}

#[test]
fn a_deployment_file_finds_its_sandbox_from_anywhere() {
    let publisher = Publisher::in_sandbox();
    publisher.write("elsewhere/.keep", "");
    let mut command = publisher.command("init --deployment ../deployment.json -k ../payer.json");
    assert!(
        command
            .current_dir(publisher.path("elsewhere"))
            .output()
            .unwrap()
            .status
            .success()
    );
}
