//! Days that are quiet, late, partly bad, or in several files.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    FORGIVING, add_yesterday, audits_clean, input, public_records, published, tell_the_seller,
    three_days,
};
use crate::support::publisher::{Publisher, days_ago, observation, record};

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    packed.finish().unwrap()
}

#[test]
fn a_day_waits_for_its_grace_period() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(3), "on_empty = 'skip'\ngrace_minutes = 1440");
    for day in [3, 1].map(days_ago) {
        publisher.write_input(day, [observation(day, 0)]);
    }
    publisher.run("run --send").exits(0);
    assert_eq!(published(&publisher), [1]);
    publisher.configure(days_ago(3), "on_empty = 'skip'");
    publisher.run("run --send").exits(0);
    assert_eq!(published(&publisher), [1, 1]);

    let skipped = days_ago(2);
    publisher.write_input(skipped, [observation(skipped, 0)]);
    publisher
        .run("run --send")
        .exits(0)
        .says("it goes into the next root");
    audits_clean(&publisher);
}

#[test]
fn late_rows_join_the_next_day_whichever_file_they_are_in() {
    let publisher = three_days("");
    let day = days_ago(3);
    publisher.append(&input(day), observation(day, 8));
    publisher.write_input(
        days_ago(1),
        [observation(days_ago(2), 9), observation(days_ago(1), 0)],
    );
    tell_the_seller(&publisher);
    publisher.run("status").exits(3).says("3 waiting");
    publisher.run("run --send").exits(0).omits("waiting");
    assert_eq!(published(&publisher), [3, 3, 3, 3]);
    audits_clean(&publisher);
}

#[test]
fn a_waiting_row_whose_file_goes_away_stays_listed() {
    let publisher = three_days("");
    let today = days_ago(0);
    publisher.write_input(today, [observation(today, 0)]);
    publisher.run("run --send").exits(0).says("1 waiting");
    publisher.remove(&input(today));
    publisher
        .run("run --send")
        .exits(0)
        .says("went away before this was anchored");
}

#[test]
fn all_bad_rows_are_named_at_once_and_can_be_set_aside() {
    let publisher = three_days("");
    let day = days_ago(1);
    let mut rows = [0, 1, 2, 3, 4, 5].map(|n| observation(day, n));
    let key = publisher.read("observer.key");
    rows[1]["url"] = "ftp://seller.example/".into();
    rows[2]["payment"]["transaction"] = format!("payment-{}-0", days_ago(3)).into();
    rows[3]["method"] = key.trim().into();
    rows[4]["payment"] = rows[0]["payment"].clone();
    publisher.write_input(day, rows);
    publisher.append(&input(day), "x".repeat(1_100_000));
    publisher.append(&input(day), observation(day, 6));

    publisher.configure(days_ago(4), "");
    for command in ["run", "status", "run --send"] {
        let ran = publisher
            .run(command)
            .exits(2)
            .says("5 rows are refused")
            .omits(key.trim());
        for line in [2, 3, 4, 5, 7] {
            assert!(
                ran.stdout
                    .contains(&format!("\n  ./{}: line {line}: ", input(day))),
                "{ran:?}"
            );
        }
    }
    publisher.configure(days_ago(4), FORGIVING);
    publisher.run("run").exits(3).says("line 7: larger than");
    publisher
        .run("run --send")
        .exits(0)
        .says("set 5 rows aside");
    assert_eq!(published(&publisher), [2, 2, 2, 3]);
    assert_eq!(
        publisher.json("public/index.json")["days"][3]["setAside"],
        5
    );
    let listed = || {
        publisher
            .run("status --json")
            .omits(&key.trim()[2..])
            .json()["ledger"]
            .take()
    };
    let ledger = listed();
    assert_eq!(ledger["unrecordable"], 5);
    assert!(
        ledger["entries"]
            .to_string()
            .contains("claims the same payment")
    );
    assert!(
        !publisher
            .read(&format!("work/private/ledger/{day}.json"))
            .contains(&key.trim()[2..])
    );
    publisher
        .ask("audit public --json")
        .exits(0)
        .reports("set-aside", day);

    let records = public_records(&publisher);
    publisher.remove("work");
    publisher.remove("public");
    publisher.run("run --send").exits(0);
    assert_eq!(public_records(&publisher), records);
    assert_eq!(listed()["entries"].as_array().unwrap().len(), 5);
}

#[test]
fn a_day_whose_every_row_is_bad_stops_the_job_until_it_is_declared_empty() {
    let publisher = three_days("");
    let day = days_ago(1);
    publisher.write(&input(day), "a\nb\n");
    publisher
        .run("run --send")
        .exits(2)
        .says("2 rows are refused")
        .says(&format!("add {day} to empty_days"));
    publisher.configure(days_ago(4), &format!("{FORGIVING}\nempty_days = [{day}]"));
    publisher.run("run --send").exits(0).says("2 unrecordable");
}

#[test]
fn a_late_row_that_is_alone_has_a_root_and_one_that_repeats_a_payment_has_none() {
    let publisher = three_days("");
    let day = days_ago(2);
    let mut other_answer = observation(day, 0);
    other_answer["response"]["status"] = 500.into();
    publisher.append(&input(day), other_answer);
    publisher.write_input(days_ago(1), [observation(day, 9)]);
    publisher
        .run("run --send")
        .exits(0)
        .says("left out 1 row whose payment has another answer");
    publisher.run("run --send").exits(0).omits("left out");
    assert_eq!(published(&publisher), [2, 2, 2, 1]);
}

#[test]
fn a_day_may_be_in_several_files_and_gzipped() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.configure(day, "");
    let config = publisher.read("observation-roots.toml");
    publisher.write(
        "observation-roots.toml",
        config.replace("input/{day}.jsonl", "logs/*/{day}-?.*"),
    );
    let row = |n| format!("{}\n", observation(day, n));
    publisher.write(&format!("logs/a/{day}-1.jsonl"), row(2));
    publisher.write(
        &format!("logs/b/{day}-1.jsonl.gz"),
        [gzip(&row(0)), gzip(&row(3))].concat(),
    );
    publisher.write(
        &format!("logs/b/{day}-2.json"),
        json!([observation(day, 1)]).to_string(),
    );
    publisher.write(&format!("logs/b/{day}-3.csv"), "");
    publisher.write(&format!("logs/b/{day}-10.jsonl"), row(4));
    let cut = format!("logs/b/{day}-4.jsonl.gz");
    publisher.write(&cut, &gzip(&row(5))[..60]);
    publisher.run("run --send").exits(2).says(&cut);
    publisher.write(&cut, gzip(&row(2)));
    publisher.run("run --send").exits(0);
    assert_eq!(published(&publisher), [4]);
    for n in 0..4 {
        let signed = publisher.json(&format!("public/{}", record(day, n + 1)));
        assert_eq!(
            signed["payment"]["transaction"],
            format!("payment-{day}-{n}")
        );
    }
}

#[test]
fn values_are_read_as_they_are_meant() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let hash = hex::encode(Sha256::digest("ok"));
    let mut rows = [0, 1].map(|n| observation(day, n));
    rows[0]["response"] =
        json!({"status": 200, "latencyMs": 182.6, "bodySha256": hash.to_uppercase()});
    rows[1]["response"]["body"] = "😀 \\ud83d CUT".into();
    let as_lines = format!("{}\n{}\n", rows[0], rows[1]);
    for (folder, text) in [("lines", as_lines), ("array", json!(rows).to_string())] {
        publisher.write("rows.json", text.replace("CUT", "\\ud83d"));
        publisher
            .build_from("rows.json", day, &format!("--dir {folder}"))
            .exits(0);
        let response = |sequence| {
            publisher.json(&format!("{folder}/{}", record(day, sequence)))["response"].take()
        };
        assert_eq!(response(1)["latencyMs"], 183);
        assert_eq!(response(1)["responseHash"], format!("0x{hash}"));
        let mended = hex::encode(Sha256::digest("😀 \\ud83d \u{fffd}"));
        assert_eq!(response(2)["responseHash"], format!("0x{mended}"));
    }
}

#[test]
fn a_tilde_in_the_config_is_the_home_folder() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(1), "");
    let config = publisher.read("observation-roots.toml");
    publisher.write(
        "job/job.toml",
        config.replace("= '", "= '~/").replace("~/did", "did"),
    );
    add_yesterday(&publisher);
    let mut run = publisher.command("run --config job/job.toml --send");
    assert!(
        run.env("HOME", publisher.path(""))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(published(&publisher), [1]);
    assert_eq!(publisher.files("job").len(), 1);
}

#[test]
fn a_dry_run_finds_what_only_two_days_together_or_a_whole_record_show() {
    let publisher = Publisher::in_sandbox();
    let [first, second] = [2, 1].map(days_ago);
    publisher.configure(first, "");
    let mut rows = [0, 1, 2].map(|n| observation(second, n));
    rows[0]["payment"] = observation(first, 0)["payment"].take();
    rows[0]["url"] = "https://seller.example/other".into();
    rows[1]["url"] = format!("https://seller.example/{}", "z.".repeat(499_000)).into();
    publisher.write_input(first, [observation(first, 0)]);
    publisher.write_input(second, rows);
    for command in ["status", "run --send"] {
        publisher
            .run(command)
            .exits(2)
            .says("claims the same payment")
            .says("line 2: its record would be over 1 MB");
    }
}
