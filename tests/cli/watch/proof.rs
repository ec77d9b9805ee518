//! A watch accuses only on proof, and its alerts arrive.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::Value;

use super::{let_hours_pass, watch, watched};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, id, record},
};

#[test]
fn a_caches_old_index_is_no_accusation_until_it_is_newer_than_the_last_look() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(2), 1);
    let (folder, old_index) = (
        publisher.path("public"),
        publisher.read("public/index.json"),
    );
    publisher.publish_day(days_ago(1), 1);
    let stale_answers = Arc::new(AtomicUsize::new(0));
    let left = stale_answers.clone();
    let host = Node::start(move |call| {
        let take_one = || {
            left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |count| {
                count.checked_sub(1)
            })
            .is_ok()
        };
        match call.path == "/index.json" && take_one() {
            true => Reply::body(old_index.clone()).with_header("age", 600),
            false => Reply::file(&folder, call),
        }
    });
    let pass = || publisher.ask(&format!("watch {} --state state --once --json", host.url));
    pass().exits(0);
    for (answers, code) in [(1, 0), (usize::MAX, 4)] {
        stale_answers.store(answers, Ordering::SeqCst);
        pass().exits(code).alerts(&[]);
        assert!(publisher.files("state/evidence").is_empty());
    }
    let_hours_pass(&publisher, 1);
    pass().exits(1).alerts(&["fault", "contradiction"]);
}

#[test]
fn it_mends_its_own_copies() {
    let publisher = watched();
    let sound = publisher.files("state/seen");
    for (name, bytes) in &sound {
        publisher.write(name, &bytes[..bytes.len() / 2]);
        watch(&publisher, "").exits(0).alerts(&[]);
        assert!(publisher.files("state/seen") == sound, "{name}");
    }
    // Nor is a damaged copy held against a day that has a fault elsewhere.
    let day = days_ago(2);
    publisher.write(&format!("state/seen/{}", record(day, 4)), "{}");
    publisher.remove(&format!("public/{}", record(day, 5)));
    watch(&publisher, "").exits(1).omits(&id(day, 4));
}

#[test]
fn alerts_go_in_small_batches_with_the_gravest_first() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.publish_day(day, 500);
    watch(&publisher, "--payer buyer --notify false")
        .exits(2)
        .says("the notify command failed");
    publisher
        .retract(&id(day, 1), "It was our own fault.")
        .exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let webhook =
        "'/bin/cat >batch && [ $(/usr/bin/wc -c <batch) -lt 100000 ] && /bin/cat batch >>taken'";
    watch(&publisher, &format!("--payer buyer --notify {webhook}")).exits(0);
    let batches = publisher.read("taken");
    let alerts = |line| {
        serde_json::from_str::<Value>(line).unwrap()["alerts"]
            .as_array()
            .unwrap()
            .clone()
    };
    let alerts = Vec::from_iter(batches.lines().flat_map(alerts));
    assert_eq!(
        (alerts.len(), &alerts[0]["kind"]),
        (501, &"retraction".into())
    );
}

#[test]
fn a_second_node_is_asked_about_the_old_days() {
    let publisher = watched();
    let served = publisher.serve();
    let second = served.proxy(|_, _| None);
    for days in [2, 0] {
        let pass = publisher.run(&format!(
            "watch public --state state --once --json --deployment deployment.json -u {} -u {}",
            served.url, second.url
        ));
        assert_eq!(pass.exits(0).json()["daysChecked"], days);
    }
    assert!(second.methods().contains(&"getTransaction".to_owned()));
}
