//! The HTTP client, against nodes that misbehave.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use observation_roots_sdk::Deployment;
use serde_json::json;

use crate::support::{
    SAMPLE,
    node::{Call, Node, Reply},
    shell::{Ran, Shell},
};

const SECRET: &str = "s3cr3t-api-key";

fn simulate(url: &str, seconds: u32) -> Ran {
    let shell = Shell::new();
    shell.write("record.json", SAMPLE);
    shell.run(&format!(
        "simulate verify record.json --rpc-timeout {seconds} -u {url}"
    ))
}

#[test]
fn no_fault_reads_as_a_verdict() {
    type Fault = fn(&Call) -> Reply;
    let faults: [(Fault, &str); 8] = [
        (|_| Reply::silence(), "no answer in time"),
        (|_| Reply::status(503), "HTTP 503"),
        (|_| Reply::status(403), "HTTP 403"),
        (
            |_| Reply::status(307).with_header("location", "/elsewhere"),
            "HTTP 307",
        ),
        (|_| Reply::body("<html>"), "not JSON-RPC"),
        (|_| Reply::result(json!(null)), "unexpected reply"),
        (
            |_| Reply::result(json!({"context": {"slot": 1}, "value": []})),
            "wrong number of accounts",
        ),
        (|_| Reply::error(-32602, "no"), "error -32602"),
    ];
    for (fault, cause) in faults {
        let node = Node::start(move |call| match call.method() {
            "getGenesisHash" => Reply::result(Deployment::vet402().genesis_hash.to_string().into()),
            _ => fault(call),
        });
        simulate(&node.url, 1)
            .exits(4)
            .says("getMultipleAccounts")
            .says(cause);
    }
}

#[test]
fn retries_are_bounded() {
    let node = Node::start(|_| Reply::error(429, "slow down").with_header("retry-after", 0));
    simulate(&node.url, 20).exits(4);
    assert_eq!(node.methods().len(), 4);
}

#[test]
fn retry_after_is_honoured() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let seen = times.clone();
    let node = Node::start(move |_| {
        let mut times = seen.lock().unwrap();
        times.push(Instant::now());
        match times.len() {
            1 => Reply::status(429).with_header("retry-after", 2),
            _ => Reply::result("11111111111111111111111111111111".into()),
        }
    });
    simulate(&node.url, 20).exits(2).says("wrong cluster");
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(2));

    for past_the_deadline in ["3600", "Fri, 31 Dec 2900 23:59:59 GMT"] {
        let node =
            Node::start(move |_| Reply::status(429).with_header("retry-after", past_the_deadline));
        simulate(&node.url, 20).exits(4).says("HTTP 429");
        assert_eq!(node.methods().len(), 1);
    }
}

#[test]
fn no_more_of_a_url_than_its_host_is_printed() {
    let echoing = Node::start(|call| Reply::error(-32000, &format!("no such key: {}", call.path)));
    let silent = Node::start(|_| Reply::silence());
    for node in [&echoing, &silent] {
        let host = node.url.strip_prefix("http://").unwrap();
        for url in [
            format!("http://{host}/v2/{SECRET}"),
            format!("http://{host}/?api-key={SECRET}"),
            format!("http://user:{SECRET}@{host}"),
        ] {
            simulate(&url, 1).exits(4).says(host).omits(SECRET);
        }
    }
    simulate(&format!("wss://127.0.0.1/{SECRET}"), 1)
        .exits(2)
        .omits(SECRET);
    simulate(&format!("sandbox:none http://127.0.0.1/{SECRET}"), 1)
        .exits(2)
        .omits(SECRET);
}
