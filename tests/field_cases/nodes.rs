//! Nodes as providers run them: limited, pruned, and each in its own words.

use serde_json::{Value, json};

use super::published;
use crate::support::{
    node::{Call, Node, Reply},
    publisher::{Publisher, days_ago, record},
    shell::Ran,
};

fn ask(publisher: &Publisher, node: &Node, command: &str) -> Ran {
    publisher.run(&format!(
        "{command} --deployment deployment.json -u {}/s3cr3t-key",
        node.url
    ))
}

fn verify_and_audit(publisher: &Publisher, node: &Node, more: &str) -> [Ran; 2] {
    [
        format!("verify public/{}", record(days_ago(1), 1)),
        "audit public".to_owned(),
    ]
    .map(|command| ask(publisher, node, &format!("{command} {more}")))
}

fn with_memo_alone() -> Publisher {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 1);
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher
}

#[test]
fn an_unfinished_memo_search_is_unknown_unless_an_account_settles_the_day() {
    type Fault = fn(&Call) -> Option<Reply>;
    let faults: [Fault; 3] = [
        |call| {
            (call.method() == "getSignaturesForAddress").then(|| Reply::error(-32601, "no history"))
        },
        |call| (call.method() == "getSignaturesForAddress").then(|| Reply::result(json!([]))),
        |call| match call.method() {
            "getFirstAvailableBlock" => Some(Reply::result(json!(5))),
            "getBlockTime" => Some(Reply::result(json!(null))),
            _ => None,
        },
    ];
    for (publisher, code) in [(with_memo_alone(), 4), (published(1).0, 0)] {
        for fault in faults {
            let node = publisher.node(move |call, _| fault(call));
            for more in ["", "--skip program"] {
                for ran in verify_and_audit(&publisher, &node, more) {
                    ran.exits(code);
                }
            }
        }
    }
}

#[test]
fn a_block_without_a_time_leaves_the_start_of_history_unknown() {
    let publisher = with_memo_alone();
    for code in [-32001, -32004, -32007, -32019] {
        let node = publisher.node(move |call, _| match call.method() {
            "getFirstAvailableBlock" => Some(Reply::result(json!(5))),
            "getBlockTime" => Some(Reply::error(code, "no such block")),
            _ => None,
        });
        ask(&publisher, &node, "audit public")
            .exits(4)
            .says("does not go back far enough");
        assert_eq!(
            node.methods()
                .iter()
                .filter(|method| *method == "getBlockTime")
                .count(),
            1
        );
    }
}

#[test]
fn a_second_memo_is_found_without_its_length() {
    let publisher = with_memo_alone();
    let second = publisher.send_memo(&publisher.payer, &publisher.rival_memo(days_ago(1)));
    let node = publisher.node(|call, ledger| {
        (call.method() == "getSignaturesForAddress").then(|| {
            let mut listed = ledger.answer(call);
            for entry in listed.as_array_mut().unwrap() {
                entry["memo"] = entry["memo"]
                    .as_str()
                    .and_then(|memo| Some(memo.split_once("] ")?.1))
                    .into();
            }
            Reply::result(listed)
        })
    });
    for ran in verify_and_audit(&publisher, &node, "") {
        ran.exits(1).says(&second);
    }
}

#[test]
fn accounts_are_read_in_groups_that_the_node_takes() {
    let (publisher, _) = published(1);
    for (limit, status, code) in [(5, 413, -32615), (10, 403, -32602)] {
        let node = publisher.node(move |call, _| {
            let asked = call.body["params"][0].as_array().map_or(0, Vec::len);
            (asked > limit).then(|| Reply::error(code, "too many accounts").with_status(status))
        });
        ask(&publisher, &node, "audit public").exits(0);
        // The audit reads some 400 days, and the size is found once.
        assert!(
            node.methods().len() < 400 / limit + 20,
            "{}",
            node.methods().len()
        );
    }
}

#[test]
fn a_refusal_is_shown_in_the_nodes_own_words_and_not_repeated() {
    let (publisher, _) = published(1);
    type Refusal = fn() -> Reply;
    let refusals: [(Refusal, &str); 4] = [
        (
            || Reply::error(-32052, "s3cr3t-key has expired").with_status(401),
            "*** has expired",
        ),
        (
            || Reply::body("blocked: s3cr3t-key").with_status(403),
            "blocked: ***",
        ),
        (
            || Reply::body(format!("upgrade {}", "!".repeat(1 << 20))).with_status(402),
            "upgrade !!!",
        ),
        (
            || {
                Reply::error(429, "no")
                    .with_status(429)
                    .with_header("x-ratelimit-method-limit", 0)
            },
            "turned this method off",
        ),
    ];
    for (refusal, reason) in refusals {
        let node = Node::start(move |_| refusal());
        let post = format!(
            "post-root -k payer.json --day {} --root 0x{} --count 1 --seq 1-1 --observer {} --send --timeout 4",
            days_ago(9),
            "5".repeat(64),
            publisher.observer
        );
        let ran = ask(&publisher, &node, &post)
            .exits(4)
            .says(reason)
            .omits("s3cr3t");
        assert!(ran.stderr.len() < 1_000);
        assert_eq!(node.methods().len(), 1, "{reason}");
    }
}

#[test]
fn a_method_is_left_alone_once_the_node_says_that_its_allowance_is_spent() {
    let (publisher, _) = published(1);
    let spent_at = std::sync::Mutex::new(None::<std::time::Instant>);
    let node = publisher.node(move |call, ledger| {
        if call.method() != "getMultipleAccounts" {
            return None;
        }
        let mut spent_at = spent_at.lock().unwrap();
        Some(match *spent_at {
            None => {
                *spent_at = Some(std::time::Instant::now());
                Reply::result(ledger.answer(call)).with_header("x-ratelimit-method-remaining", 0)
            }
            Some(time) if time.elapsed().as_secs() < 10 => Reply::status(400),
            Some(_) => Reply::result(ledger.answer(call)),
        })
    });
    ask(&publisher, &node, "audit public").exits(0);
}

#[test]
fn a_node_that_is_behind_the_index_accuses_nobody() {
    let (publisher, _) = published(1);
    let node = publisher.node(|call, _| {
        let asked = call.body["params"][0].as_array()?;
        Some(Reply::result(
            json!({"context": {"slot": 0}, "value": vec![Value::Null; asked.len()]}),
        ))
    });
    ask(&publisher, &node, "audit public")
        .exits(4)
        .says("behind");
}
