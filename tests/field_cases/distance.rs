//! A host that is far away is asked for several days at once, and is never flooded.

use std::{
    sync::{Arc, Condvar, Mutex},
    time::Duration,
};

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, observation},
};

const MOST_REQUESTS: usize = 16;
const RECORDS_A_DAY: usize = 10;

#[derive(Default)]
struct Load {
    now: usize,
    most: usize,
}

/// The most requests that the host had at once. It keeps those that `is_held` waiting until there are `due`.
fn greatest_load(
    publisher: &Publisher,
    command: &str,
    due: usize,
    is_held: fn(&str) -> bool,
) -> usize {
    let folder = publisher.path("public");
    let load = Arc::new((Mutex::new(Load::default()), Condvar::new()));
    let shared = load.clone();
    let host = Node::start(move |call| {
        if is_held(&call.path) {
            let (load, grown) = &*shared;
            let mut load = load.lock().unwrap();
            load.now += 1;
            load.most = load.most.max(load.now);
            grown.notify_all();
            let patience = Duration::from_secs(5);
            (load, _) = grown
                .wait_timeout_while(load, patience, |load| load.most < due)
                .unwrap();
            // Any request beyond the limit is on its way by now.
            (load, _) = grown
                .wait_timeout_while(load, patience / 100, |_| true)
                .unwrap();
            load.now -= 1;
        }
        Reply::file(&folder, call)
    });
    publisher.ask(&format!("{command} {}", host.url)).exits(0);
    load.0.lock().unwrap().most
}

#[test]
fn the_days_of_an_audit_a_history_or_a_check_share_the_downloads() {
    let publisher = Publisher::in_sandbox();
    for day in (1..=5).rev().map(days_ago) {
        publisher.publish_rows(day, (0..RECORDS_A_DAY).map(|n| observation(day, 3 * n)));
    }
    let is_later_record =
        |path: &str| path.contains("obs_") && !path.contains(&days_ago(5).to_string());
    for command in [
        "audit",
        "find --seller seller-0.example --in",
        "check seller-0.example --in",
    ] {
        let most = greatest_load(&publisher, command, RECORDS_A_DAY + 1, is_later_record);
        assert!(
            most > RECORDS_A_DAY && most <= MOST_REQUESTS,
            "{command}: {most}"
        );
    }
}

#[test]
fn a_search_reads_its_months_and_its_small_packed_days_together() {
    let publisher = Publisher::in_sandbox();
    for day in [64, 32, 1].map(days_ago) {
        let input = format!("{day}.jsonl");
        publisher.write(&input, observation(day, 0).to_string());
        publisher
            .build_from(&input, day, "--dir work --packed")
            .exits(0);
    }
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let history = "find --seller seller-0.example --in";
    assert_eq!(
        greatest_load(&publisher, history, 3, |path| path.contains("lookup/")),
        3
    );
    assert_eq!(
        greatest_load(&publisher, history, 3, |path| path.contains("chunk-")),
        3
    );
}
