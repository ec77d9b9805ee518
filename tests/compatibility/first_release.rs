//! The release 43dbda0.
//!
//! | Day | Purchases, in the original roots | Documents, in a log |
//! |---|---|---|
//! | 2026-12-20 | published, with two failures withheld | published |
//! | 2026-12-21 | packed and published | landed, and the journal still says `sending` |
//! | 2026-12-22 | anchored and not published | |
//! | 2026-12-23 | signed and in the journal, and never sent | |

use std::fs;

use observation_roots_sdk::utc_today;
use serde_json::json;

use super::{ask, copy_of, december};
use crate::support::{
    publisher::{observation, record},
    repository,
    shell::{Ran, Shell},
};

const FIXTURE: &str = "tests/fixtures/released/43dbda0";

fn released() -> Shell {
    copy_of(FIXTURE)
}

fn ask_the_log(shell: &Shell, arguments: &str) -> Ran {
    shell.run(&format!("{arguments} --deployment reviews.json"))
}

/// Runs the released config, with one new day of input and no purchases since.
fn go_on_by_a_day(shell: &Shell, row: serde_json::Value) -> Ran {
    let quiet_days: Vec<_> = std::iter::successors(Some(december(25)), |day| day.offset(1))
        .take_while(|day| *day < utc_today())
        .collect();
    let config = fs::read_to_string(repository(FIXTURE).join("observation-roots.toml")).unwrap();
    shell.write(
        "observation-roots.toml",
        format!("{config}empty_days = {}\n", json!(quiet_days)),
    );
    shell.write("input/2026-12-24.jsonl", row.to_string());
    shell.run("run --send")
}

#[test]
fn its_records_proofs_and_public_folders_verify() {
    let shell = released();
    for (sequence, verdict) in [(1, "DELIVERED"), (2, "NOT_DELIVERED"), (3, "UNCLEAR")] {
        let file = record(december(20), sequence);
        ask(
            &shell,
            &format!("verify work/{file} --skip payment --expect {verdict}"),
        )
        .exits(0);
    }
    shell
        .run("export obs_2026-12-21_000004 --dir public")
        .exits(0);
    ask(&shell, "verify obs_2026-12-21_000004.json --skip payment").exits(0);
    let document = "reviews/public/2026-12-20/doc_2026-12-20_000001.json";
    ask_the_log(&shell, &format!("verify {document}")).exits(0);

    go_on_by_a_day(&shell, observation(december(24), 0)).exits(0);
    ask(&shell, "audit public --simulate all").exits(0);
}

#[test]
fn its_journal_in_flight_lands_with_the_bytes_that_it_signed() {
    let shell = released();
    let journal = "work/2026-12-23/anchor-sent.json";
    let signed = shell.json(journal)["signature"].take();
    ask(&shell, "status --dir work")
        .exits(3)
        .says("2026-12-23 waiting");

    go_on_by_a_day(&shell, observation(december(24), 0)).exits(0);
    let marked = shell.json(&format!("public/{}", record(december(23), 9)));
    assert_eq!(marked["anchor"]["tx"], signed);
    ask(
        &shell,
        &format!("verify public/{}", record(december(24), 11)),
    )
    .exits(0);
    for file in [
        record(december(20), 1),
        "2026-12-21/chunk-00001.jsonl".to_owned(),
    ] {
        let before = fs::read_to_string(repository(FIXTURE).join("public").join(&file)).unwrap();
        assert_eq!(shell.read(&format!("public/{file}")), before);
    }
}

#[test]
fn its_log_resumes_and_goes_on() {
    let shell = released();
    let publisher = "--dir reviews/work --sources-dir reviews/input";
    shell.write("reviews/input/2026-12-22.jsonl", r#"{"stars": 3}"#);
    for command in [
        "build reviews/input/2026-12-22.jsonl --dir reviews/work --day 2026-12-22",
        &format!("resume {publisher} -k payer.json --send"),
        &format!("publish {publisher} --out reviews/public"),
        "audit reviews/public --simulate all",
    ] {
        ask_the_log(&shell, command).exits(0);
    }
    let log = ask_the_log(&shell, "log show --json").json();
    assert_eq!(log["lastSequence"], 3);
}

#[test]
fn its_withheld_failures_can_still_be_released() {
    let shell = released();
    shell.edit("public/notified.json", |file| {
        file["sellers"] = json!([{"seller": "seller-1.example", "notifiedAt": "2026-12-24"}]);
    });
    go_on_by_a_day(&shell, observation(december(24), 0)).exits(0);
    for id in ["obs_2026-12-20_000002", "obs_2026-12-21_000005"] {
        shell.run(&format!("export {id} --dir public")).exits(0);
        ask(
            &shell,
            &format!("verify {id}.json --skip payment --expect NOT_DELIVERED"),
        )
        .exits(0);
    }
}

#[test]
fn its_cache_still_remembers_what_was_published() {
    let shell = released();
    fs::remove_file(shell.path(format!("public/{}", record(december(20), 1)))).unwrap();
    shell.edit("public/index.json", |index| {
        index["records"] = json!([]);
        index["days"][0]["published"] = 0.into();
    });
    ask(&shell, "audit public --offline").exits(0);
    ask(&shell, "audit public --offline --cache cache --json")
        .exits(1)
        .reports("record-missing", "obs_2026-12-20_000001");
}

#[test]
fn its_inputs_rebuild_a_lost_day() {
    let shell = released();
    let digests = shell.read("work/2026-12-21/digests.json");
    shell.remove("work/2026-12-21");
    go_on_by_a_day(&shell, observation(december(24), 0))
        .exits(0)
        .says("2026-12-21 was rebuilt");
    assert_eq!(shell.read("work/2026-12-21/digests.json"), digests);
}

#[test]
fn its_payments_cannot_be_claimed_again() {
    let shell = released();
    let mut row = observation(december(24), 0);
    row["payment"]["network"] = "test:made-up".into();
    row["payment"]["transaction"] = "payment-2026-12-21-2".into();
    go_on_by_a_day(&shell, row)
        .exits(2)
        .says("obs_2026-12-21_000006 claims the same payment");
}
