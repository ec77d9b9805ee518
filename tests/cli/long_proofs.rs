//! Version 1 transactions: proofs that fit in no other, and several records to a simulation.

use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots::merkle;
use observation_roots_sdk::{Hash32, ReadFile, Record, Root};
use serde_json::{Value, json};

use crate::support::{
    node::{Call, Node, Reply, forward},
    publisher::{Publisher, days_ago, id, observation, record},
};

/// Posts a day of `2^levels` records, of which only the first is made, and saves that as `deep.json`.
pub fn post_deep_day(publisher: &Publisher, levels: u8) -> Record {
    let day = days_ago(1);
    let mut row = observation(day, 0);
    row["url"] = format!("https://seller.example/{}", "a/".repeat(30)).into();
    for (field, length) in [
        ("transaction", 88),
        ("payer", 44),
        ("payTo", 44),
        ("asset", 44),
    ] {
        row["payment"][field] = "z".repeat(length).into();
    }
    publisher.build_rows(day, [row]).exits(0);
    let mut record = Record::read(publisher.path(format!("work/{}", record(day, 1)))).unwrap();
    assert!(record.response.response_hash.is_some());
    let steps = Vec::from_iter((1..=levels).map(|level| [level; 32]));
    let root = Root(merkle::climb(merkle::leaf(&record.digest().0), &steps));
    let count = 1 << levels;
    let anchor = record.anchor.as_mut().unwrap();
    anchor.root = root;
    anchor.count = count;
    anchor.sequence_range = [1, count.into()];
    anchor.proof = steps.into_iter().map(Hash32).collect();
    publisher.write("deep.json", record.to_bytes());
    let observer = &publisher.observer;
    publisher.act(&format!("post-root --day {day} --root {root} --count {count} --seq 1-{count} --observer {observer} --send")).exits(0);
    record
}

/// The bytes of the transaction that a call simulates.
fn simulated(call: &Call) -> Option<Vec<u8>> {
    let text = call.body["params"][0]
        .as_str()
        .filter(|_| call.method() == "simulateTransaction")?;
    BASE64_STANDARD.decode(text).ok()
}

fn is_version_1(call: &Call) -> bool {
    simulated(call).is_some_and(|wire| wire[0] == 0x81)
}

#[test]
fn a_long_proof_is_simulated_unless_the_node_refuses_version_1() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(2), 1);
    publisher.remove("work");
    post_deep_day(&publisher, 31);
    publisher.ask("simulate verify deep.json").exits(0);
    let served = publisher.serve();
    let verify = |file: &str, refuse: fn(&mut Value) -> Option<Reply>| {
        let node =
            served.proxy(move |call, reply| is_version_1(call).then(|| refuse(reply)).flatten());
        publisher.run(&format!(
            "verify {file} --deployment deployment.json -u {} --skip memo",
            node.url
        ))
    };
    verify("deep.json", |_| None).exits(0).says("compute units");

    let refusals: [fn(&mut Value) -> Option<Reply>; 3] = [
        |_| Some(Reply::error(-32602, "failed to deserialize")),
        |_| Some(Reply::status(413)),
        |reply| {
            reply["result"]["value"] = json!({"err": "UnsupportedVersion"});
            None
        },
    ];
    for refuse in refusals {
        verify("deep.json", refuse)
            .exits(0)
            .says("read from the day's account")
            .says("version 1");
        // What fits in the old format is never sent in the new.
        verify(&format!("public/{}", record(days_ago(2), 1)), refuse)
            .exits(0)
            .says("compute units");
    }
    verify("deep.json", |_| Some(Reply::error(-32000, "out of order")))
        .exits(4)
        .says("out of order");
}

#[test]
#[ignore = "takes minutes"]
fn an_audit_packs_its_simulations_and_still_names_the_record_that_fails() {
    const RECORDS: usize = 150;
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.publish_day(day, RECORDS);
    let served = publisher.serve();
    let audit = |node: &Node| {
        publisher.run(&format!(
            "audit public --simulate all --json --deployment deployment.json -u {}",
            node.url
        ))
    };

    let honest = served.proxy(|_, _| None);
    assert_eq!(
        audit(&honest).exits(0).json()["days"][0]["simulated"],
        RECORDS
    );
    assert!(
        honest.methods().len() <= RECORDS / 3,
        "{:?}",
        honest.methods()
    );

    let older = served
        .proxy(|call, _| is_version_1(call).then(|| Reply::error(-32602, "failed to deserialize")));
    assert_eq!(
        audit(&older).exits(0).json()["days"][0]["simulated"],
        RECORDS
    );

    // Between them, these come first, last and in the middle of a simulation.
    let refused = [2, 40, 41, 47, 53, 59, 150].map(|sequence| id(day, sequence));
    let names = refused.clone();
    let url = served.url.clone();
    let spoiling = Node::start(move |call| {
        let mut body = call.body.clone();
        if let Some(mut wire) = simulated(call) {
            for name in &names {
                if let Some(start) = wire
                    .windows(name.len())
                    .position(|bytes| bytes == name.as_bytes())
                {
                    wire[start] = b'O';
                }
            }
            body["params"][0] = BASE64_STANDARD.encode(wire).into();
        }
        Reply::body(forward(&url, &body).unwrap().to_string())
    });
    let found = audit(&spoiling).exits(1).json();
    let faults = found["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["severity"] == "fault");
    assert!(
        faults
            .map(|fault| fault["record"].as_str().unwrap())
            .eq(refused.iter()),
        "{found}"
    );
    assert_eq!(found["days"][0]["simulated"], RECORDS - refused.len());

    let mute = served.proxy(|call, reply| {
        if simulated(call).is_some() {
            reply["result"]["value"]["returnData"] = Value::Null;
        }
        None
    });
    assert_eq!(audit(&mute).exits(4).json()["days"][0]["simulated"], 0);
}
