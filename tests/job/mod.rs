//! The nightly job over time: its cost, its recovery, its untidy input and its alerts.

mod alerts;
mod files;
mod input;
mod listings;
mod moving;
mod policy;
mod recovery;
mod rotation;
mod setup;
mod table;
mod takeover;
mod vandal;

use std::collections::BTreeMap;

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use crate::support::{
    publisher::{Publisher, days_ago, observation},
    shell::Shell,
};

const FORGIVING: &str = "on_empty = 'skip'\non_bad_row = 'set-aside'";

/// Three purchases, of which the second failed. The third has a query, and so a salt.
fn purchases(day: Day) -> [Value; 3] {
    let mut rows = [0, 1, 2].map(|n| observation(day, n));
    rows[1]["response"]["status"] = 503.into();
    rows[1]["seller"] = "seller-1.example".into();
    rows[2]["url"] = "https://seller-2.example/data?q=private".into();
    rows
}

/// A job that has published the days from four to two days ago, and skips quiet ones.
fn three_days(more: &str) -> Publisher {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(4), &format!("{FORGIVING}\n{more}"));
    for day in [4, 3, 2].map(days_ago) {
        publisher.write_input(day, purchases(day));
    }
    publisher.run("run --send").exits(0);
    publisher
}

fn input(day: Day) -> String {
    format!("input/{day}.jsonl")
}

fn add_yesterday(shell: &Shell) {
    shell.write(
        &input(days_ago(1)),
        format!("{}\n", observation(days_ago(1), 0)),
    );
}

fn tell_the_seller(shell: &Shell) {
    let sellers = json!({"sellers": [{"seller": "seller-1.example", "notifiedAt": days_ago(1)}]});
    shell.write("public/notified.json", sellers.to_string());
}

/// The published records, documents and chunks.
fn public_records(shell: &Shell) -> BTreeMap<String, Vec<u8>> {
    let mut files = shell.files("public");
    files.retain(|name, _| {
        ["/obs_", "/doc_", "/chunk-"]
            .iter()
            .any(|part| name.contains(part))
    });
    files
}

/// How many records of each day the index says are public.
fn published(shell: &Shell) -> Vec<u64> {
    let index = shell.json("public/index.json");
    let days = index["days"].as_array().unwrap();
    days.iter()
        .map(|day| day["published"].as_u64().unwrap())
        .collect()
}

#[track_caller]
fn audits_clean(shell: &Shell) {
    shell
        .run("audit public --deployment deployment.json")
        .exits(0);
}
