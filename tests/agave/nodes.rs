//! `verify` and `audit` on Agave, through proxies that limit or distort what it says.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::{
    node::{Node, Reply, forward},
    publisher::{days_ago, record},
    validator::Validator,
};

fn proxy(
    validator: &Validator,
    distort: impl Fn(&str, &mut Value) + Send + Sync + 'static,
) -> Node {
    let url = validator.url.clone();
    Node::start(move |call| {
        let mut reply = forward(&url, &call.body).unwrap();
        distort(call.method(), &mut reply);
        Reply::body(reply.to_string())
    })
}

#[test]
#[ignore = "needs a validator"]
fn a_node_that_is_pruned_lying_or_limited_never_makes_a_fault() {
    let validator = Validator::with_program();
    let publisher = validator.publisher();
    publisher.publish_day(days_ago(2), 3);
    let verify = format!("verify public/{}", record(days_ago(2), 1));
    let through = |node: &Node, command: &str| {
        publisher.run(&format!(
            "{command} --deployment deployment.json -u {}",
            node.url
        ))
    };
    publisher
        .ask(&verify)
        .exits(0)
        .says("https://explorer.solana.com/tx/");

    let forgetful = proxy(&validator, |method, reply| {
        if method == "getTransaction" {
            reply["result"] = json!(null)
        }
    });
    through(&forgetful, &format!("{verify} --json"))
        .exits(4)
        .finds("program", "passed")
        .finds("memo", "unknown");
    through(&forgetful, "audit public").exits(4);

    let denying = proxy(&validator, |method, reply| {
        if method == "simulateTransaction" {
            reply["result"]["value"]["err"] = json!({"InstructionError": [0, {"Custom": 6009}]});
        }
    });
    for command in [&verify, "audit public"] {
        through(&denying, &format!("{command} -u {}", validator.url))
            .exits(4)
            .says("the nodes disagree");
    }

    let times = Arc::new(Mutex::new(Vec::new()));
    let seen = times.clone();
    let counting = proxy(&validator, move |_, _| {
        seen.lock().unwrap().push(Instant::now())
    });
    through(&counting, "audit public --simulate all --rate 10").exits(0);
    let times = times.lock().unwrap();
    assert!(
        times[10] - times[0] > Duration::from_secs(8),
        "the eleventh call did not wait"
    );

    let unsearchable = proxy(&validator, |method, reply| {
        if method == "getSignaturesForAddress" {
            *reply = json!({"error": {"code": -32011, "message": "no history"}});
        }
    });
    through(&unsearchable, "audit public")
        .exits(0)
        .says("search-incomplete");
    publisher.build(days_ago(1), 1);
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    through(&unsearchable, "audit public --json")
        .exits(4)
        .reports("unchecked", days_ago(1));
}
