//! Nodes that are down, slow, narrow, forgetful or behind.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::*;
use crate::support::node::{Node, Reply, forward};

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    Down,
    /// It searches at most this many blocks, and has no state but the newest.
    Narrow(u64),
    /// It has not indexed any event yet.
    LacksEvents,
}

/// A node in front of another, whose fault the test can change.
pub struct Provider {
    pub node: Node,
    fault: Arc<Mutex<Fault>>,
}

impl Provider {
    pub fn of(url: &str, fault: Fault) -> Self {
        let (url, fault) = (url.to_owned(), Arc::new(Mutex::new(fault)));
        let shared = fault.clone();
        let node = Node::start(move |call| {
            let params = &call.body["params"];
            let block = |end: &str| {
                u64::from_str_radix(&params[0][end].as_str().unwrap()[2..], 16).unwrap()
            };
            let fault = *shared.lock().unwrap();
            match (fault, call.method()) {
                (Fault::Down, _) => Reply::status(503),
                (Fault::Narrow(most), "eth_getLogs")
                    if block("toBlock") - block("fromBlock") >= most =>
                {
                    Reply::error(-32614, "eth_getLogs is limited").with_status(413)
                }
                (Fault::Narrow(_), "eth_call") if params[1] != "latest" => Reply::status(403),
                (Fault::LacksEvents, "eth_getLogs") => Reply::result(json!([])),
                _ => Reply::body(forward(&url, &call.body).unwrap_or(Value::Null).to_string()),
            }
        });
        Self { node, fault }
    }

    pub fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }
}

/// A seller takes the money and cuts the call, and another cuts one and takes nothing.
fn two_cut_calls(fault: Fault) -> (Base, Provider, Publisher) {
    let mut base = Base::start();
    let calls = [
        base.paid(0, noon()).cut(),
        base.unpaid(1, noon() + 900).cut(),
    ];
    base.anvil.call("anvil_mine", json!([600, 2]));
    base.pass_time_until(days_ago(0).start());
    let provider = Provider::of(base.url(), fault);
    let job = job_with(&provider.node.url);
    calls.iter().for_each(|call| record(&job, "a", call));
    (base, provider, job)
}

#[test]
#[ignore = "needs anvil"]
fn a_node_that_takes_few_blocks_and_has_no_old_state_is_enough() {
    for most in [500, 10, 1] {
        let (base, _provider, job) = two_cut_calls(Fault::Narrow(most));
        assert_eq!(counts(&run(&job)), [1, 0, 1, 0]);
        assert_eq!(verdicts(&job), ["NOT_DELIVERED"]);
        assert_eq!(transactions(&job), base.payments());
    }
}

#[test]
#[ignore = "needs anvil"]
fn a_used_nonce_waits_for_its_event() {
    let (base, provider, job) = two_cut_calls(Fault::LacksEvents);
    let ledger = run(&job);
    assert_eq!(counts(&ledger), [0, 1, 1, 0]);
    assert!(reason(&ledger, 0).contains("its nonce is used"));
    provider.set(Fault::None);
    assert_eq!(counts(&run(&job)), [1, 0, 1, 0]);
    assert_eq!(transactions(&job), base.payments());
}

#[test]
#[ignore = "needs anvil"]
fn what_a_node_has_said_is_not_asked_again_or_needed_for_a_rebuild() {
    let (_base, provider, job) = two_cut_calls(Fault::None);
    run(&job);
    let asked = provider.node.methods().len();
    assert_eq!(counts(&run(&job)), [1, 0, 1, 0]);
    assert_eq!(provider.node.methods().len(), asked);

    provider.set(Fault::Down);
    let before = records(&job);
    job.remove("work");
    job.remove("public");
    job.run("run --send --rpc-timeout 1").exits(0);
    assert_eq!(records(&job), before);
}

#[test]
fn a_payment_node_obeys_the_timeout_and_a_long_wait_is_an_alert() {
    let silent = Node::start(|_| Reply::silence());
    let job = job_with(&silent.url);
    job.append("observation-roots.toml", "notify = '/bin/cat >>alerts'");
    record(&job, "a", &Call::new(answers::made_up(0), 0, noon()));
    for _ in 0..2 {
        job.run("run --send --rpc-timeout 1")
            .exits(0)
            .says("1 purchase had to wait for over a day")
            .says("no answer in time");
    }
    assert_eq!(job.read("alerts").matches(r#""kind":"waiting""#).count(), 1);
    assert!(records(&job).is_empty());
}

#[test]
fn a_node_of_another_chain_decides_nothing() {
    let other = Node::start(|_| Reply::result("0x1".into()));
    let job = job_with(&other.url);
    record(&job, "a", &Call::new(answers::made_up(0), 0, noon()));
    assert_eq!(counts(&run(&job)), [0, 1, 0, 0]);
}
