//! A publisher is held to what it has published, and both versions are kept.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{watch, watched};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, id, observation, record},
};

/// The one folder of evidence that there is.
fn evidence(publisher: &Publisher) -> String {
    let folders = Vec::from_iter(fs::read_dir(publisher.path("state/evidence")).unwrap());
    assert_eq!(folders.len(), 1);
    format!(
        "state/evidence/{}",
        folders[0].as_ref().unwrap().file_name().display()
    )
}

fn retain(list: &mut Value, keep: impl FnMut(&Value) -> bool) {
    list.as_array_mut().unwrap().retain(keep);
}

#[test]
fn a_record_that_is_altered_behind_the_index_is_kept_both_ways() {
    for is_on_web in [false, true] {
        let publisher = watched();
        let host = Node::serving(publisher.path("public"));
        let source = if is_on_web { &host.url } else { "public" };
        let pass = || publisher.ask(&format!("watch {source} --state state --once --json"));
        let name = format!("{}.json", id(days_ago(3), 2));
        let file = format!("public/{}/{name}", days_ago(3));
        let day = days_ago(3);
        let genuine = publisher.read(&file);
        publisher.edit(&file, |record| record["payment"]["amount"] = "1".into());

        pass()
            .exits(1)
            .alerts(&["fault", "contradiction"])
            .says("record-altered");
        pass().exits(1).alerts(&[]);
        let evidence = evidence(&publisher);
        assert_eq!(
            publisher.read(&format!("{evidence}/before/{day}/{name}")),
            genuine
        );
        assert_eq!(
            publisher.read(&format!("{evidence}/after/{day}/{name}")),
            publisher.read(&file)
        );
        publisher.write(&file, genuine);
        pass().exits(0).alerts(&[]);
        publisher
            .ask(&format!("verify {evidence}/before/{day}/{name}"))
            .exits(0);
    }
}

#[test]
fn a_record_that_is_withdrawn_does_not_pass_for_withheld() {
    let publisher = watched();
    let gone = id(days_ago(3), 1);
    publisher.remove(&format!("public/{}", record(days_ago(3), 1)));
    publisher.remove("public/lookup");
    publisher.edit("public/index.json", |index| {
        retain(&mut index["records"], |listed| listed["id"] != gone);
        index["days"][0]["published"] = 2.into();
    });
    publisher.ask("audit public").exits(0);

    watch(&publisher, "")
        .exits(1)
        .alerts(&["fault", "contradiction"])
        .reports("record-missing", &gone);
    watch(&publisher, "").exits(1).alerts(&[]);
    let evidence = evidence(&publisher);
    publisher
        .ask(&format!("find {gone} --in {evidence}/before"))
        .exits(0);
    let published = |version| {
        publisher.json(&format!("{evidence}/{version}/index.json"))["days"][0]["published"].take()
    };
    assert_eq!(["before", "after"].map(published), [3, 2]);
}

#[test]
fn a_recent_day_that_is_dropped_is_a_fault_at_once() {
    let publisher = watched();
    let day = days_ago(2);
    publisher.remove(&format!("public/{day}"));
    publisher.edit("public/index.json", |index| {
        retain(&mut index["records"], |listed| listed["day"] != json!(day));
        retain(&mut index["days"], |listed| listed["day"] != json!(day));
    });
    publisher.ask("audit public").exits(0);
    watch(&publisher, "")
        .exits(1)
        .alerts(&["fault", "contradiction"])
        .reports("day-dropped", day);
    watch(&publisher, "--offline").exits(1).alerts(&[]);
    assert!(
        publisher
            .path(format!(
                "{}/before/{day}/digests.json",
                evidence(&publisher)
            ))
            .exists()
    );
}

#[test]
fn a_rewritten_record_that_still_holds_is_told_of_and_is_no_fault() {
    let publisher = watched();
    let file = format!("public/{}", record(days_ago(3), 1));
    let remark = json!({"at": "2026-12-01T00:00:00.000Z", "kind": "recheck", "by": "observer", "text": "Never mind.", "ref": null});
    publisher.edit(&file, |record| record["corrections"] = json!([remark]));
    let hash = hex::encode(Sha256::digest(publisher.read(&file)));
    publisher.edit("public/index.json", |index| {
        index["records"][0]["sha256"] = hash.into()
    });
    watch(&publisher, "").exits(0).alerts(&["contradiction"]);
    watch(&publisher, "").exits(0).alerts(&[]);
    let name = record(days_ago(3), 1);
    let corrections = |version| {
        publisher.json(&format!("{}/{version}/{name}", evidence(&publisher)))["corrections"].take()
    };
    assert_eq!(
        ["before", "after"].map(corrections),
        [json!([]), json!([remark])]
    );
}

#[test]
fn a_second_root_for_a_day_is_a_fault_even_with_no_chain_to_ask() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.copy("chain", "fresh");
    publisher.publish_day(day, 2);
    let pass = || watch(&publisher, "--offline --payer buyer");
    pass().exits(0).alerts(&["record", "record"]);
    publisher.copy("public", "first");
    for folder in ["chain", "work", "public"] {
        publisher.remove(folder);
    }
    publisher.copy("fresh", "chain");
    publisher.publish_day(day, 3);

    pass()
        .exits(1)
        .alerts(&["fault", "contradiction"])
        .reports("root-mismatch", day);
    pass().exits(1).alerts(&[]);
    let count = |version| {
        publisher.json(&format!(
            "{}/{version}/{day}/digests.json",
            evidence(&publisher)
        ))["digests"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(["before", "after"].map(count), [2, 3]);
    publisher.remove("public");
    publisher.copy("first", "public");
    pass().exits(0).alerts(&[]);
}

#[test]
fn a_day_that_is_too_large_to_read_again_is_still_missed_at_once() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.write_input(day, (0..1_100).map(|n| observation(day, n)));
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, "--dir work --packed")
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    watch(&publisher, "").exits(0);
    publisher.remove(&format!("public/{day}/chunk-00001.jsonl"));
    watch(&publisher, "")
        .exits(1)
        .alerts(&["fault", "contradiction"]);
    publisher
        .ask(&format!(
            "find {} --in {}/before",
            id(day, 700),
            evidence(&publisher)
        ))
        .exits(0);
}

#[test]
fn an_error_page_beside_a_fault_is_no_evidence() {
    let publisher = watched();
    let day = days_ago(3);
    publisher.remove(&format!("public/{}", record(day, 1)));
    let folder = publisher.path("public");
    let host = Node::start(move |call| match call.path.ends_with(&record(day, 2)) {
        true => Reply::body(format!("<h1>Request {} failed</h1>", fastrand::u64(..))),
        false => Reply::file(&folder, call),
    });
    let pass = || {
        publisher
            .ask(&format!("watch {} --state state --once --json", host.url))
            .exits(1)
    };
    pass().alerts(&["fault", "contradiction"]);
    pass().alerts(&[]);
    assert!(
        publisher
            .files(&format!("{}/after", evidence(&publisher)))
            .is_empty()
    );
}

#[test]
fn a_contradiction_that_comes_back_is_news_again() {
    let publisher = watched();
    let day = days_ago(3);
    for (file, exit, alerts) in [
        (format!("{day}/digests.json"), 0, &["contradiction"][..]),
        (record(day, 1), 1, &["fault", "contradiction"]),
    ] {
        let file = format!("public/{file}");
        let genuine = publisher.read(&file);
        for _ in 0..2 {
            publisher.remove(&file);
            watch(&publisher, "").exits(exit).alerts(alerts);
            watch(&publisher, "").alerts(&[]);
            publisher.write(&file, &genuine);
            watch(&publisher, "").exits(0).alerts(&[]);
        }
    }
}

#[test]
fn a_folder_that_is_half_copied_is_a_fault_and_no_contradiction() {
    let publisher = watched();
    let day = days_ago(1);
    let mut rows = [0, 1, 2].map(|n| observation(day, n));
    rows[2]["response"]["status"] = 503.into();
    rows[2]["seller"] = "seller-2.example".into();
    publisher.publish_rows(day, rows);
    let while_cut_short = |files: &[String]| {
        let whole = Vec::from_iter(
            files
                .iter()
                .map(|file| publisher.read(&format!("public/{file}"))),
        );
        files
            .iter()
            .for_each(|file| publisher.write(&format!("public/{file}"), "{"));
        watch(&publisher, "")
            .exits(1)
            .alerts(&vec!["fault"; files.len()]);
        for (file, text) in files.iter().zip(whole) {
            publisher.write(&format!("public/{file}"), text);
        }
        watch(&publisher, "").exits(0).alerts(&[]);
    };
    while_cut_short(&[record(day, 7), format!("{day}/digests.json")]);
    publisher.write(
        "public/notified.json",
        json!({"sellers": [{"seller": "seller-2.example", "notifiedAt": day}]}).to_string(),
    );
    publisher.ask("publish --dir work --out public").exits(0);
    while_cut_short(&[record(day, 9)]);
}

#[test]
fn a_reason_that_is_found_later_is_no_contradiction() {
    let publisher = watched();
    let id = id(days_ago(3), 1);
    publisher.retract(&id, "Our fault.").exits(0);
    let publish = || publisher.ask("publish --dir work --out public").exits(0);
    publish();
    let file = format!("public/{}/retraction-{id}.json", days_ago(3));
    let forget = || publisher.edit(&file, |file| file["reason"] = Value::Null);
    forget();
    watch(&publisher, "").exits(0).alerts(&["retraction"]);
    publish();
    watch(&publisher, "").exits(0).alerts(&[]);
    forget();
    watch(&publisher, "").alerts(&["contradiction"]);
}

#[test]
fn a_day_that_was_never_anchored_can_be_put_right() {
    let publisher = watched();
    let day = days_ago(1);
    let [mistaken, sound] = ["mistaken", "sound"];
    let others = ["chain", "work", "public"];
    publisher.write("sound/.keep", "");
    others
        .iter()
        .for_each(|folder| publisher.copy(folder, sound));
    publisher.publish_day(day, 1);
    publisher.copy("public", mistaken);
    publisher.edit("mistaken/index.json", |index| {
        index["days"][2]["programRoot"] = Value::Null
    });
    for folder in others {
        publisher.remove(folder);
        publisher.copy(&format!("sound/{folder}"), folder);
    }
    publisher
        .ask("watch mistaken --state state --once --json")
        .exits(4)
        .alerts(&[]);
    publisher.copy("state", "saved");
    watch(&publisher, "").exits(1).reports("day-dropped", day);
    watch(&publisher, "").exits(0).alerts(&[]);

    // If another root takes its place, only the chain can say whether that is a fault.
    publisher.publish_day(day, 2);
    let down = Node::start(|_| Reply::status(401));
    let pass = "watch public --state saved --once --json";
    publisher
        .run(&format!(
            "{pass} --deployment deployment.json -u {}",
            down.url
        ))
        .exits(4)
        .alerts(&[]);
    publisher.ask(pass).exits(0).alerts(&["contradiction"]);
}
