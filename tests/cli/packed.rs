//! Large days: chunks, and proofs that are cut on demand.

use std::fs;

use observation_roots_sdk::Day;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{
    node::Node,
    publisher::{Publisher, days_ago, observation, record},
};

/// Five purchases, of which the third failed.
fn write_input(publisher: &Publisher, day: Day) -> String {
    let mut rows: Vec<_> = (0..5).map(|n| observation(day, n)).collect();
    rows[2]["response"] = json!({"status": 503});
    rows[2]["seller"] = "seller-2.example".into();
    publisher.write_input(day, rows);
    format!("input/{day}.jsonl")
}

fn published(day: Day) -> Publisher {
    let publisher = Publisher::in_sandbox();
    publisher
        .build_from(&write_input(&publisher, day), day, "--dir work --packed")
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher
}

fn id(day: Day, sequence: u64) -> String {
    format!("obs_{day}_{sequence:06}")
}

#[test]
fn an_export_is_the_file_that_a_small_day_would_have_had() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let input = write_input(&publisher, day);
    publisher
        .build_from(&input, day, "--dir work --issued-at 9 --packed")
        .exits(0);
    publisher
        .build_from(&input, day, "--dir files --issued-at 9")
        .exits(0);
    let chunk = publisher.path(format!("work/{day}/chunk-00001.jsonl"));
    let written = fs::metadata(&chunk).unwrap().modified().unwrap();
    let compare = |out: &str| {
        for sequence in 1..=5 {
            publisher
                .run(&format!(
                    "export {} --dir work --out {out}/{day}",
                    id(day, sequence)
                ))
                .exits(0);
            let read = |folder| publisher.read(&format!("{folder}/{}", record(day, sequence)));
            assert_eq!(read(out), read("files"));
        }
    };
    compare("pending");
    for folder in ["work", "files"] {
        publisher
            .act(&format!("anchor --dir {folder} --send"))
            .exits(0);
    }
    compare("anchored");
    assert_eq!(fs::metadata(&chunk).unwrap().modified().unwrap(), written);
    publisher
        .ask(&format!("verify anchored/{}", record(day, 5)))
        .exits(0);
    publisher
        .run(&format!(
            "export {} --dir work --out pending/{day}",
            id(day, 1)
        ))
        .exits(2);
    publisher
        .run(&format!("export {} --dir work", id(day, 6)))
        .exits(2)
        .says("does not hold");
}

#[test]
fn a_failure_is_withheld_and_later_comes_in_a_chunk_of_its_own() {
    let day = days_ago(1);
    let publisher = published(day);
    let site = Node::serving(publisher.path("public"));
    let export =
        |sequence| publisher.run(&format!("export {} --dir {}", id(day, sequence), site.url));
    let first = publisher.read(&format!("public/{day}/chunk-00001.jsonl"));
    assert!(!first.contains("NOT_DELIVERED"));
    assert_eq!(publisher.json("public/index.json")["records"], json!([]));
    publisher
        .ask("audit public --simulate all")
        .exits(0)
        .says("1 of 5 records");
    export(3).exits(2).says("does not hold");

    publisher.edit("public/notified.json", |file| {
        file["sellers"] = json!([{"seller": "seller-2.example", "notifiedAt": day}])
    });
    publisher
        .ask("publish --dir work --out public")
        .exits(0)
        .says("1 new");
    assert_eq!(
        publisher.read(&format!("public/{day}/chunk-00001.jsonl")),
        first
    );
    publisher
        .ask(&format!("audit {}/index.json --simulate all", site.url))
        .exits(0)
        .omits("withheld:");
    export(3).exits(0);
    publisher
        .ask(&format!(
            "verify {}.json --expect NOT_DELIVERED",
            id(day, 3)
        ))
        .exits(0);
}

#[test]
fn an_audit_names_what_is_wrong_with_a_chunk() {
    let day = days_ago(1);
    let publisher = published(day);
    let file = format!("public/{day}/chunk-00001.jsonl");
    let sound = publisher.read(&file);
    let audit = || publisher.ask("audit public --json").exits(1);
    let relist = |text: &str| {
        publisher.write(&file, text);
        publisher.edit("public/index.json", |index| {
            let count = Value::from(text.lines().count());
            index["days"][0]["published"] = count.clone();
            let chunk = &mut index["days"][0]["packed"]["chunks"][0];
            chunk["sha256"] = hex::encode(Sha256::digest(text)).into();
            chunk["count"] = count;
        });
    };
    let altered = sound.replacen("\"1000\"", "\"1001\"", 1);
    publisher.write(&file, &altered);
    audit().reports("record-altered", day);
    publisher
        .ask("publish --dir work --out public")
        .exits(1)
        .says("SHA-256");
    relist(&altered);
    audit().reports("record-altered", id(day, 1));
    publisher
        .run(&format!("export {} --dir public", id(day, 1)))
        .exits(1);
    relist(&format!("{sound}{}\n", sound.lines().next().unwrap()));
    audit().reports("record-doubled", id(day, 1));
    relist(&sound);
    publisher.ask("audit public").exits(0);

    publisher.copy(&file, &file.replace("00001", "00002"));
    audit().reports("record-unlisted", day);
    fs::remove_file(publisher.path(&file)).unwrap();
    audit().reports("record-missing", day);
    fs::remove_file(publisher.path(format!("public/{day}/digests.json"))).unwrap();
    audit().reports("digests-invalid", day);
}

#[test]
fn a_day_of_many_chunks_packs_itself_and_its_ids_outgrow_six_digits() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    let filler = "x".repeat(200);
    publisher.write(
        "rows.jsonl",
        (0..20_001)
            .map(|n| format!("\"{n}{filler}\"\n"))
            .collect::<String>(),
    );
    publisher
        .ask(&format!(
            "build rows.jsonl --dir work --day {day} --first-sequence 990000"
        ))
        .exits(0);
    assert!(
        publisher
            .path(format!("work/{day}/chunk-00002.jsonl"))
            .exists()
    );
    publisher
        .run(&format!("export doc_{day}_1010000 --dir work"))
        .exits(0);
    assert_eq!(
        publisher.read(&format!("doc_{day}_1010000.json")),
        format!("\"20000{filler}\"\n")
    );
    publisher
        .ask(&format!("verify doc_{day}_1010000.json --offline"))
        .exits(0);
}

#[test]
fn a_day_past_the_limit_is_refused_before_any_row_is_read() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.write("rows.jsonl", "x\n".repeat(2_000_001));
    publisher
        .build_from("rows.jsonl", day, "--dir work")
        .exits(2)
        .says("limited to 2000000 records");
}
