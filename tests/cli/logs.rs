//! Every command, on a log of observations.

use observation_roots_sdk::{Deployment, Encoding, ReadFile, Record, Signer};

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, record},
};

fn on_a_log() -> Publisher {
    Publisher::in_sandbox().into_log("observations")
}

#[test]
fn a_log_is_opened_once_and_only_with_send() {
    let publisher = Publisher::in_sandbox();
    let create = |more: &str| publisher.act(&format!("log create {more}"));
    create("reviews --kind documents --out log.json").exits(3);
    assert!(!publisher.path("log.json").exists());
    create("reviews --out log.json --send")
        .exits(2)
        .says("needs an --observer");
    create(&format!(
        "{} --kind documents --out log.json --send",
        "é".repeat(17)
    ))
    .exits(2)
    .says("has 34");
    create("reviews --kind documents --out deployment.json --send")
        .exits(2)
        .says("another deployment");

    create("reviews --kind documents --out log.json --send").exits(0);
    create("reviews --kind documents --out log.json --send")
        .exits(0)
        .says("already");
    create(&format!(
        "reviews --observer {} --out other.json --send",
        publisher.observer
    ))
    .exits(1)
    .says("exists already");

    publisher.new_keypair("penniless.json");
    publisher.ask("log create '\u{1b}[2J' --kind documents -k penniless.json --payer-keypair payer.json --out odd.json --send").exits(0).omits("\u{1b}");
    publisher
        .run("log show --deployment odd.json")
        .exits(0)
        .says("none yet")
        .omits("\u{1b}");
}

#[test]
fn a_logs_day_passes_for_no_other_target() {
    let publisher = on_a_log();
    publisher.publish_day(days_ago(2), 3);
    publisher.publish_day(days_ago(1), 2);
    let file = format!("public/{}", record(days_ago(2), 2));
    publisher.ask(&format!("verify {file}")).exits(0);
    publisher.ask(&format!("simulate verify {file}")).exits(0);
    publisher.ask("audit public --simulate all").exits(0);
    let log = publisher.ask("log show --json").exits(0).json();
    assert_eq!(
        (&log["lastDay"], &log["lastSequence"]),
        (&days_ago(1).to_string().into(), &5.into())
    );
    let memo = publisher.json(&format!("work/{}/anchor-sent.json", days_ago(1)))["memo"].take();
    let prefix = format!(
        "observation-roots/v1 log={} day=",
        log["address"].as_str().unwrap()
    );
    assert!(memo.as_str().unwrap().starts_with(&prefix), "{memo}");

    let deployment = Deployment::read(publisher.path("log.json")).unwrap();
    let arguments = deployment
        .caller_arguments(
            &Record::read(publisher.path(&file)).unwrap(),
            Encoding::Smallest,
        )
        .unwrap();
    assert_eq!(
        arguments.account,
        crate::program::log::log_day(deployment.log.unwrap(), arguments.day)
    );
    assert_eq!((arguments.fields.sequence, arguments.proof.len()), (2, 2));

    publisher
        .act(&format!(
            "log create second --observer {} --out second.json --send",
            publisher.observer
        ))
        .exits(0);
    for other in ["roots.json", "second.json"] {
        let ask = |command: &str| publisher.run(&format!("{command} --deployment {other} --json"));
        ask(&format!("simulate verify {file}")).exits(3);
        ask(&format!("verify {file}"))
            .exits(4)
            .finds("memo", "unknown")
            .says("in another log");
        ask("audit public")
            .exits(2)
            .says("another program, log or kind");
    }
}

#[test]
fn a_day_that_the_log_has_passed_is_a_conflict() {
    let publisher = on_a_log();
    publisher.build(days_ago(2), 1);
    let post = |day, seq| {
        format!(
            "post-root --day {day} --root 0x{} --count 1 --seq {seq} --observer {} --send",
            "a".repeat(64),
            publisher.observer
        )
    };
    publisher
        .act(&post(days_ago(1), "2-2"))
        .exits(2)
        .says("SequenceNotNext");
    publisher.act(&post(days_ago(1), "1-1")).exits(0);
    let chain = publisher.read("chain/sandbox.json");
    for command in [
        "anchor --dir work --send".to_owned(),
        "anchor --dir work --memo-only --send".to_owned(),
        post(days_ago(2), "2-2"),
        format!("simulate verify work/{}", record(days_ago(2), 1)),
        format!("verify work/{}", record(days_ago(2), 1)),
    ] {
        publisher.act(&command).exits(1).says("can never be added");
    }
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
}

fn change_observer(publisher: &Publisher) {
    std::fs::remove_file(publisher.path("observer.key")).unwrap();
    let address = publisher.run("keygen").exits(0).stdout.trim().to_owned();
    publisher.edit("deployment.json", |file| {
        file["observers"]
            .as_array_mut()
            .unwrap()
            .push(serde_json::json!({ "address": address }))
    });
}

#[test]
fn the_sequence_runs_on_across_observer_keys() {
    let publisher = on_a_log();
    publisher.publish_day(days_ago(2), 3);
    change_observer(&publisher);
    publisher.publish_day(days_ago(1), 1);
    publisher
        .ask(&format!("verify public/{}", record(days_ago(1), 4)))
        .exits(0);
    publisher.ask("audit public").exits(0).omits("new-observer");
}

#[test]
fn so_does_that_of_days_with_only_a_memo() {
    let publisher = on_a_log();
    publisher.publish_day(days_ago(3), 2);
    publisher.build(days_ago(2), 2);
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0);
    change_observer(&publisher);
    publisher.build(days_ago(1), 1);
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0)
        .says("numbered 5-5");
}

#[test]
fn a_program_without_logs_is_named_as_such() {
    let publisher = on_a_log();
    publisher.build(days_ago(1), 1);
    let genesis = publisher.json("log.json")["genesisHash"].take();
    let node = Node::start(move |call| {
        let at = |value| Reply::result(serde_json::json!({"context": {"slot": 9}, "value": value}));
        match call.method() {
            "getGenesisHash" => Reply::result(genesis.clone()),
            "getEpochInfo" => {
                Reply::result(serde_json::json!({"absoluteSlot": 9, "blockHeight": 9}))
            }
            "getMultipleAccounts" => {
                let program = serde_json::json!({"lamports": 1, "owner": "BPFLoaderUpgradeab1e11111111111111111111111", "data": ["AgAAAA==", "base64"]});
                let asked = call.body["params"][0].as_array().unwrap().iter();
                at(asked
                    .map(|address| {
                        (*address == observation_roots_sdk::PROGRAM_ID.to_string())
                            .then(|| program.clone())
                    })
                    .collect())
            }
            // What Anchor answers to an instruction that it does not have.
            "simulateTransaction" => at(
                serde_json::json!({"err": {"InstructionError": [0, {"Custom": 101}]}, "logs": [], "unitsConsumed": 1}),
            ),
            _ => Reply::error(-32601, "Method not found"),
        }
    });
    let file = format!("work/{}", record(days_ago(1), 1));
    for command in [
        "log show".to_owned(),
        "log create other --kind documents --out other.json".to_owned(),
        format!("authority propose {}", publisher.payer.pubkey()),
        "anchor --dir work".to_owned(),
        format!("simulate verify {file}"),
        format!("verify {file}"),
    ] {
        let ran = publisher.run(&format!(
            "{command} --deployment log.json -k payer.json -u {}",
            node.url
        ));
        assert!(
            matches!(ran.says("this deployment has no logs").code, Some(2 | 4)),
            "{command}"
        );
    }
}
