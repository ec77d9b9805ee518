//! An index that names a listing for each day.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::{audits_clean, published, tell_the_seller, three_days};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, observation, record},
};

#[test]
#[ignore = "takes minutes"]
fn an_index_is_split_when_it_would_pass_16_mb() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(2), "on_empty = 'skip'");
    let run_with_9_mb = |day| {
        let row = |n| {
            let mut row = observation(day, n);
            row["url"] = format!("https://seller-0.example/{}", "z.".repeat(250_000)).into();
            row
        };
        publisher.write_input(day, (0..18).map(row));
        publisher.run("run --send").exits(0);
        publisher.json("public/index.json")
    };
    assert_eq!(
        run_with_9_mb(days_ago(2))["records"]
            .as_array()
            .unwrap()
            .len(),
        18
    );
    let split = run_with_9_mb(days_ago(1));
    assert_eq!((&split["version"], split.get("records")), (&json!(1), None));
    assert_eq!(published(&publisher), [18, 18]);
    audits_clean(&publisher);
}

#[test]
fn one_record_is_exported_and_verified_without_the_index() {
    let publisher = three_days("listings = true");
    let asked = Arc::new(Mutex::new(Vec::new()));
    let (folder, log) = (publisher.path("public"), asked.clone());
    let host = Node::start(move |call| {
        log.lock().unwrap().push(call.path.clone());
        Reply::file(&folder, call)
    });
    let day = days_ago(3);
    let export = |sequence| {
        publisher.run(&format!(
            "export obs_{day}_00000{sequence} --dir {}",
            host.url
        ))
    };
    export(4).exits(0);
    publisher
        .ask(&format!("verify {}/{}", host.url, record(day, 4)))
        .exits(0);
    let file = format!("/{}", record(day, 4));
    assert_eq!(
        *asked.lock().unwrap(),
        [
            format!("/{day}/listing.json"),
            file.clone(),
            format!("/{day}/retraction-obs_{day}_000004.json"),
            file
        ]
    );
    export(5).exits(2).says("may be withheld");
}

#[test]
fn an_audit_holds_each_listing_to_the_index() {
    let publisher = three_days("listings = true");
    let day = days_ago(3);
    let name = format!("public/{day}/listing.json");
    let older = publisher.read(&name);
    tell_the_seller(&publisher);
    publisher.run("run --send").exits(0);
    let listing = publisher.read(&name);
    let host = Node::serving(publisher.path("public"));
    let audit = |source: &str| {
        publisher.ask(&format!(
            "audit {source} --json --cache cache-{}",
            source.len()
        ))
    };
    audit("public").exits(0);
    audit(&host.url).exits(0);

    let misnamed = listing.replacen("\"seller\": \"seller-1", "\"seller\": \"innocent", 1);
    for (text, on_disk, on_the_web) in [
        (misnamed, (1, "index-invalid"), (1, "index-invalid")),
        (older, (4, "unchecked"), (4, "unchecked")),
        (
            listing.replace('\n', "\r\n"),
            (4, "unchecked"),
            (4, "unchecked"),
        ),
        ("<html>".to_owned(), (1, "record-missing"), (4, "unchecked")),
    ] {
        publisher.write(&name, text);
        audit("public").exits(on_disk.0).reports(on_disk.1, day);
        audit(&host.url)
            .exits(on_the_web.0)
            .reports(on_the_web.1, day);
    }
    publisher.remove(&name);
    audit(&host.url).exits(1).reports("record-missing", day);
    publisher.write(&name, &listing);
    publisher.write(&format!("public/{day}/extra.json"), "{}");
    audit("public").exits(1).reports("record-unlisted", day);
    publisher.remove(&format!("public/{day}/extra.json"));
    publisher.edit("public/index.json", |index| {
        index["days"][1]["published"] = 2.into()
    });
    audit("public").exits(1).reports("index-invalid", day);
}
