//! Untidy input, hosts and nodes, none of which may lead to a wrong verdict or to a leak.

mod accusations;
mod building;
mod cache;
mod distance;
mod hosts;
mod index;
mod machines;
mod nodes;
mod odd_rows;
mod privacy;
mod secrets;
mod serving;
mod tables;
mod verdicts;
mod withholding;

use std::{fs, path::Path};

use observation_roots_sdk::Day;
use serde_json::Value;

use crate::support::publisher::{Publisher, days_ago, observation};

/// A publisher with one public day of `count` purchases.
fn published(count: usize) -> (Publisher, Day) {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), count);
    (publisher, days_ago(1))
}

fn id(day: Day, sequence: u64) -> String {
    format!("obs_{day}_{sequence:06}")
}

/// Purchase `n` of `day`, after a change.
fn row(day: Day, n: usize, change: impl FnOnce(&mut Value)) -> Value {
    let mut row = observation(day, n);
    change(&mut row);
    row
}

/// The text of every file below `folder`.
fn all_text(folder: &Path) -> String {
    let text = |entry: std::io::Result<fs::DirEntry>| {
        let path = entry.unwrap().path();
        match path.is_dir() {
            true => all_text(&path),
            false => fs::read_to_string(path).unwrap(),
        }
    };
    fs::read_dir(folder).unwrap().map(text).collect()
}

/// The sequence numbers that the public index lists.
fn public_sequences(publisher: &Publisher) -> Vec<u64> {
    let index = publisher.json("public/index.json");
    let listed = index["records"].as_array().unwrap().iter();
    listed
        .map(|record| record["sequence"].as_u64().unwrap())
        .collect()
}

fn notify(publisher: &Publisher, seller: &str) {
    let notified = serde_json::json!({"sellers": [{"seller": seller, "notifiedAt": days_ago(0)}]});
    publisher.write("public/notified.json", notified.to_string());
}
