use std::{io::Write, process::Stdio};

use serde_json::json;
use solana_keypair::Keypair;

use crate::support::{
    node::{Call, Node, Reply},
    publisher::{Publisher, days_ago, observation, record},
    shell::Ran,
};

/// A publisher with yesterday built, and `pending.json` as a copy of its first record.
fn built() -> (Publisher, String) {
    let publisher = Publisher::in_sandbox();
    let file = format!("work/{}", record(days_ago(1), 1));
    publisher.build(days_ago(1), 3);
    publisher.copy(&file, "pending.json");
    (publisher, file)
}

fn anchored() -> (Publisher, String) {
    let (publisher, file) = built();
    publisher.act("anchor --dir work --send").exits(0);
    (publisher, file)
}

#[test]
fn each_exit_code_has_its_case_and_the_worst_wins() {
    let (publisher, file) = built();
    publisher
        .ask("verify pending.json --json")
        .exits(3)
        .finds("program", "pending")
        .finds("memo", "pending");
    publisher.act("anchor --dir work --send").exits(0);
    for copy in [&file, "pending.json"] {
        let ran = publisher
            .ask(&format!("verify {copy} --json"))
            .exits(0)
            .finds("program", "passed")
            .finds("memo", "passed");
        assert_eq!(ran.finds("payment", "skipped").json()["status"], "verified");
    }
    publisher
        .ask(&format!("verify {file} --expect NOT_DELIVERED"))
        .exits(1);
    publisher.copy(&file, "forged.json");
    publisher.edit("forged.json", |record| {
        record["payment"]["amount"] = "1".into()
    });
    publisher
        .ask("verify forged.json --json")
        .exits(1)
        .finds("signature", "failed")
        .finds("program", "failed");
    publisher
        .ask(&format!("verify {file} absent.json"))
        .exits(2)
        .says("verified:")
        .says("absent.json");
    publisher
        .ask(&format!("verify absent.json forged.json {file}"))
        .exits(1);
    publisher
        .ask(&format!("verify {file} --signer 0x{}", "1".repeat(40)))
        .exits(4);
    let unasked = publisher
        .ask(&format!("verify {file} --skip program,memo --json"))
        .exits(0);
    assert_eq!(unasked.json()["status"], "consistent");
}

#[test]
fn a_root_of_the_files_own_is_pending_at_best_and_invalid_against_another() {
    let (publisher, _) = built();
    let day = days_ago(1);
    publisher.write_input(day, [observation(day, 9)]);
    publisher.copy(&format!("input/{day}.jsonl"), "other.jsonl");
    publisher
        .build_from("other.jsonl", day, "--dir other")
        .exits(0);
    publisher.ask("verify pending.json").exits(3);
    publisher
        .act("anchor --dir other --memo-only --send")
        .exits(0);
    publisher
        .ask("verify pending.json --json")
        .exits(1)
        .finds("merkle", "passed")
        .finds("memo", "failed");
    publisher.act("anchor --dir other --send").exits(0);
    publisher
        .ask("verify pending.json --json")
        .exits(1)
        .finds("program", "failed");
}

#[test]
fn the_account_must_hold_the_records_count_range_and_observer() {
    let (publisher, _) = built();
    let day = days_ago(1);
    let root = publisher.json("pending.json")["anchor"]["root"].take();
    let observer = "2".repeat(40);
    publisher
        .act(&format!(
            "post-root --day {day} --root {root} --count 3 --seq 1-3 --observer 0x{observer} --send"
        ))
        .exits(0);
    publisher.ask("simulate verify pending.json").exits(0);
    publisher
        .ask("verify pending.json --json")
        .exits(1)
        .finds("program", "failed");
}

#[test]
fn a_memo_alone_anchors_a_day_until_there_is_a_second() {
    let (publisher, file) = built();
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0);
    let lookalike = publisher.send_memo(&Keypair::new(), &publisher.rival_memo(days_ago(1)));
    for copy in [&file, "pending.json"] {
        publisher
            .ask(&format!("verify {copy}"))
            .exits(0)
            .says("programs cannot read it");
    }
    publisher.copy(&file, "misnamed.json");
    publisher.edit("misnamed.json", |record| {
        record["anchor"]["tx"] = lookalike.into()
    });
    publisher
        .ask("verify misnamed.json")
        .exits(4)
        .says("not a memo signer");

    let second = publisher.send_memo(&publisher.payer, &publisher.rival_memo(days_ago(1)));
    publisher
        .ask(&format!("verify {file}"))
        .exits(1)
        .says(&second);
}

#[test]
fn a_memo_must_have_succeeded_after_the_days_end() {
    for (key, value, cause) in [
        ("time", json!(1_700_000_000), "before the day had ended"),
        ("succeeded", json!(false), "failed"),
    ] {
        let (publisher, file) = anchored();
        publisher.edit("chain/sandbox.json", |ledger| {
            ledger["transactions"][1][key] = value
        });
        publisher
            .ask(&format!("verify {file} --json"))
            .exits(1)
            .finds("memo", "failed")
            .says(cause);
    }
}

#[test]
fn without_a_funded_fee_payer_the_account_is_read() {
    let (publisher, file) = anchored();
    publisher.edit("chain/sandbox.json", |ledger| {
        ledger["accounts"]
            .as_object_mut()
            .unwrap()
            .retain(|_, account| account["data"] != "");
    });
    publisher.ask(&format!("simulate verify {file}")).exits(4);
    publisher
        .ask(&format!("verify {file}"))
        .exits(0)
        .says("not simulated");
    publisher.edit(&file, |record| record["payment"]["amount"] = "1".into());
    publisher
        .ask(&format!("verify {file} --json"))
        .exits(1)
        .finds("program", "failed");
}

#[test]
fn nodes_that_disagree_give_unknown() {
    let (publisher, _) = built();
    publisher.copy("chain", "behind");
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher.copy("chain", "mirror");
    for command in ["verify pending.json", "audit public"] {
        let ask = |other| {
            publisher.run(&format!(
                "{command} --deployment deployment.json -u sandbox:chain -u sandbox:{other}"
            ))
        };
        ask("mirror").exits(0);
        ask("behind").exits(4).says("the nodes disagree");
    }
}

#[test]
fn a_node_that_fails_gives_unknown_and_is_not_asked_again() {
    let (publisher, file) = anchored();
    publisher.ask("publish --dir work --out public").exits(0);
    let genesis = publisher.json("deployment.json")["genesisHash"].take();
    type Fault = fn() -> Reply;
    let outages: [Fault; 3] = [
        Reply::silence,
        || Reply::status(503),
        || Reply::status(429).with_header("retry-after", 600),
    ];
    let rubbish: [Fault; 3] = [
        || Reply::body("<html>"),
        || Reply::result(json!({"value": 7})),
        || Reply::result(json!(null)),
    ];
    for (number, fault) in outages.into_iter().chain(rubbish).enumerate() {
        for command in [&format!("verify {file} pending.json"), "audit public"] {
            let genesis = genesis.clone();
            let node = Node::start(move |call: &Call| {
                if call.method() == "getGenesisHash" {
                    Reply::result(genesis.clone())
                } else {
                    fault()
                }
            });
            publisher
                .run(&format!(
                    "{command} --deployment deployment.json --rpc-timeout 1 -u {}",
                    node.url
                ))
                .exits(4)
                .omits("FAILED");
            assert!(
                number >= outages.len() || node.methods().len() <= 3,
                "{:?}",
                node.methods()
            );
        }
    }
}

#[test]
fn other_keys_can_be_trusted_and_the_output_says_so() {
    let (publisher, file) = anchored();
    publisher.edit("deployment.json", |deployment| {
        deployment["observers"] = json!([])
    });
    let verify = |more: &str| publisher.ask(&format!("verify {file} {more}"));
    verify("").exits(4).says("--deployment");
    verify(&format!("--signer {}", publisher.observer))
        .exits(0)
        .says("instead of the observers");

    let web = Node::serving(publisher.path("."));
    for (key_id, address, code) in [
        ("#1", &*publisher.observer, 0),
        ("#1", &format!("0x{:040}", 1), 1),
        ("#2", &publisher.observer, 4),
    ] {
        let method = json!({"id": key_id, "blockchainAccountId": format!("eip155:1:{address}")});
        publisher.write(
            "did.json",
            json!({"id": "did:web:observer.example", "verificationMethod": [method]}).to_string(),
        );
        verify("--did did.json").exits(code);
        verify(&format!("--did {}/did.json", web.url)).exits(code);
    }
    verify(&format!("--did {}/absent.json", web.url)).exits(4);
    verify("--did absent.json").exits(2);
}

#[test]
fn a_record_comes_from_standard_input_or_a_url_within_limits() {
    let (publisher, file) = anchored();
    let mut command = publisher.command("verify - --deployment deployment.json");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(publisher.read(&file).as_bytes())
        .unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(0);

    let text = publisher.read(&file);
    let elsewhere = Node::serving(publisher.path("."));
    let away = format!("{}/{file}", elsewhere.url);
    let web = Node::start(move |call| match call.path.split('?').next().unwrap() {
        "/record" => Reply::body(text.clone()),
        "/moved" => Reply::status(302).with_header("location", "/record"),
        "/loop" => Reply::status(302).with_header("location", "/loop"),
        "/away" => Reply::status(302).with_header("location", &away),
        "/huge" => Reply::body(vec![b' '; 3_000_000]),
        "/slow" => Reply::silence(),
        _ => Reply::status(404),
    });
    for (path, code, cause) in [
        ("record", 0, "verified"),
        ("moved", 0, "verified"),
        ("loop", 4, "too many redirects"),
        ("away", 4, "another origin"),
        ("huge", 2, "1 MB"),
        ("slow", 4, "no answer in time"),
        ("absent", 2, "No such file"),
    ] {
        publisher
            .ask(&format!(
                "verify {}/{path}?token=s3cr3t --rpc-timeout 2",
                web.url
            ))
            .exits(code)
            .says(cause)
            .omits("s3cr3t");
    }
    assert_eq!(elsewhere.methods().len(), 0);
    assert!(
        "http://records.example/a.json"
            .parse::<observation_roots_sdk::Location>()
            .is_err()
    );
}

#[test]
fn two_records_cannot_share_a_payment() {
    let (publisher, file) = anchored();
    let mut again = observation(days_ago(2), 0);
    again["payment"] = observation(days_ago(1), 0)["payment"].take();
    publisher.write("again.jsonl", again.to_string());
    publisher
        .build_from("again.jsonl", days_ago(2), "--dir other")
        .exits(0);
    publisher
        .ask(&format!("verify {file} pending.json"))
        .exits(0);
    publisher
        .ask(&format!(
            "verify {file} other/{} --json",
            record(days_ago(2), 1)
        ))
        .exits(1)
        .finds("payment", "failed");
}

#[test]
fn completions_name_the_commands() {
    let shell = crate::support::shell::Shell::new();
    for name in ["bash", "zsh", "fish"] {
        shell
            .run(&format!("completions {name}"))
            .exits(0)
            .says("audit")
            .says("payment-rpc");
    }
    shell.write("completions.sh", shell.run("completions bash").stdout);
    assert!(
        std::process::Command::new("bash")
            .arg("-n")
            .arg(shell.path("completions.sh"))
            .status()
            .unwrap()
            .success()
    );
}
