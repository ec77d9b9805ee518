//! The release 9b64435, with listings, a watch, a cache and a disclosure. Its payments were on anvil.
//!
//! | Day | Anchored | Left out |
//! |---|---|---|
//! | 2026-12-20 | three rows, one of them withheld by name; four recorded calls, one of them false and retracted | an unpaid call; two bad rows; two late rows, one of them since gone from the input |
//! | 2026-12-21 | two rows | a cut call that was found to be paid too late |
//! | 2026-12-22 | one row, under a new key | |
//! | 2026-12-23 | one row | a cut call that is still open |

use std::collections::BTreeMap;

use serde_json::Value;

use super::{ask, copy_of, december};
use crate::support::{
    publisher::record,
    shell::{Ran, Shell},
};

fn released() -> Shell {
    copy_of("tests/fixtures/released/9b64435")
}

/// Runs the released config, whose payment node is gone.
fn run(shell: &Shell) -> Ran {
    let mut job = shell.command("run --send --rpc-timeout 1 --json");
    job.env("BASE_NODE", "http://127.0.0.1:1")
        .output()
        .unwrap()
        .into()
}

fn records(shell: &Shell) -> BTreeMap<String, Vec<u8>> {
    let mut files = shell.files("work");
    files.retain(|name, _| name.starts_with("work/2026") && name.contains("/obs_"));
    files
}

#[test]
fn what_it_left_open_late_or_set_aside_is_taken_up() {
    let shell = released();
    let before = records(&shell);
    let ledger = run(&shell).exits(0).json()["ledger"].take();
    let counts = ["anchored", "waiting", "unrecordable"].map(|state| &ledger[state]);
    assert_eq!(counts, [15, 2, 1], "{ledger:#}");
    let after = records(&shell);
    assert!(before.iter().all(|(name, bytes)| after[name] == *bytes));

    let late =
        (12..=15).map(|sequence| shell.json(&format!("work/{}", record(december(24), sequence))));
    let found = shell.json("work/attempts/2026-12-21.json")["paid"]["attempt-6"].take();
    let due = [3, 5, 6].map(|n| Value::from(format!("payment-2026-12-20-{n}")));
    assert!(
        late.map(|mut record| record["payment"]["transaction"].take())
            .eq(due.into_iter().chain([found]))
    );
    ask(&shell, "audit public --simulate all --cache cache").exits(0);
}

#[test]
fn after_one_run_its_days_come_back_without_either_folder_or_a_payment_node() {
    let shell = released();
    run(&shell).exits(0);
    let before = records(&shell);
    shell.remove("work");
    shell.remove("public");
    run(&shell).exits(0);
    assert!(records(&shell) == before);
}

#[test]
fn its_disclosure_and_its_retraction_still_count() {
    let shell = released();
    ask(&shell, "verify complaint.json --skip payment")
        .exits(0)
        .says("city=Oslo");
    let retracted = ask(
        &shell,
        &format!("verify public/{} --skip payment", record(december(20), 6)),
    );
    assert_ne!(retracted.says("It was never paid.").code, Some(0));
}

#[test]
fn its_watch_goes_on_with_no_news_but_the_sandboxs_new_program() {
    let shell = released();
    run(&shell).exits(0);
    let pass = ask(
        &shell,
        "watch public --state watched --once --max-silence 36500d --json",
    );
    let alerts = pass.exits(0).json()["alerts"].take();
    let kinds = Vec::from_iter(
        alerts
            .as_array()
            .unwrap()
            .iter()
            .map(|alert| &alert["kind"]),
    );
    assert_eq!(kinds, ["program-changed"]);
}
