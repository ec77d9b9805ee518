use serde_json::json;

use super::{REASON, file_of, published};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, id, observation, record},
};

#[test]
fn a_copy_that_was_saved_earlier_shows_the_time_and_the_reason() {
    for publisher in [
        Publisher::in_sandbox(),
        Publisher::in_sandbox().into_log("observations"),
    ] {
        let publisher = published(publisher);
        let day = days_ago(2);
        let public = format!("public/{}", record(day, 2));
        publisher.copy(&public, "saved.json");
        publisher
            .ask("verify saved.json --json")
            .exits(0)
            .finds("retraction", "passed");

        let before = (publisher.files("work"), publisher.files("chain"));
        publisher
            .act(&format!("retract {} --dir work --reason why", id(day, 2)))
            .exits(3)
            .says("nothing was sent");
        assert!((publisher.files("work"), publisher.files("chain")) == before);
        publisher
            .retract(&id(day, 2), &format!(" {REASON}\n"))
            .exits(0)
            .says("is retracted");

        let found = publisher
            .ask("verify saved.json --json")
            .exits(1)
            .finds("retraction", "failed")
            .finds("program", "passed")
            .json();
        let retraction = &found["results"][0]["retraction"];
        assert_eq!(
            (&found["status"], &retraction["reason"]),
            (&json!("retracted"), &json!(REASON))
        );
        let time = retraction["time"].as_str().unwrap();
        assert!(time.parse::<jiff::Timestamp>().unwrap().as_second() >= day.end());
        for command in [
            "verify saved.json --expect MISMATCH".to_owned(),
            format!("find payment-{day}-1 --in public"),
        ] {
            publisher
                .ask(&command)
                .exits(1)
                .says(time)
                .says(REASON)
                .says("retracted: the publisher has taken");
        }
        publisher.ask("verify saved.json --skip program").exits(1);
        publisher
            .ask("verify saved.json --skip retraction")
            .exits(1);
        publisher
            .ask("verify saved.json --offline")
            .exits(0)
            .says("none was looked for");
        publisher
            .ask(&format!("verify public/{}", record(day, 1)))
            .exits(0);

        publisher.ask("publish --dir work --out public").exits(0);
        assert_eq!(publisher.json(&file_of(2))["reason"], REASON);
        assert_eq!(publisher.read(&public), publisher.read("saved.json"));
        publisher
            .ask("publish --dir work --out public")
            .exits(0)
            .omits("warning");
    }
}

#[test]
fn a_reason_stays_text_and_a_long_one_is_read_from_the_folder() {
    let publisher = published(Publisher::in_sandbox());
    let day = days_ago(2);
    let hostile = format!(
        "a; b\n\u{1b}[2Jverified: fine; {}",
        publisher.rival_memo(day)
    );
    let long = "A long story. ".repeat(70) + "End.";
    publisher.retract(&id(day, 1), &hostile).exits(0);
    publisher.retract(&id(day, 2), &long).exits(0);
    let verify = |sequence| {
        publisher
            .ask(&format!("verify public/{}", record(day, sequence)))
            .exits(1)
    };
    verify(1).says("a; b\\n\\u{1b}[2Jverified").omits("\u{1b}");
    verify(2).says("the reason was not found");
    publisher.ask("publish --dir work --out public").exits(0);
    verify(2).says(&long);
    publisher.ask("audit public").exits(0).omits("\u{1b}");

    publisher.edit(&file_of(2), |file| file["reason"] = "Nicer words.".into());
    verify(2).omits("Nicer words");
}

#[test]
fn an_audit_notes_each_and_finds_one_that_the_folder_leaves_out() {
    let publisher = published(Publisher::in_sandbox());
    let id = id(days_ago(2), 3);
    let audit = || publisher.ask("audit public --cache cache --json");
    audit().exits(0).omits("retraction").omits(&id);
    publisher.retract(&id, REASON).exits(0);
    audit()
        .exits(3)
        .reports("retraction-unpublished", &id)
        .reports("retracted", &id)
        .says(REASON);
    publisher.publish_day(days_ago(1), 1);
    let first_day = audit()
        .exits(0)
        .reports("retracted", &id)
        .says(REASON)
        .json()["days"][0]
        .take();
    assert_eq!(
        (&first_day["verdicts"], &first_day["retracted"]),
        (&json!({"DELIVERED": 3}), &json!(1))
    );
    publisher.copy(&file_of(3), &file_of(1));
    audit().exits(1).says("retraction-invalid");
    publisher.remove(&file_of(1));
    publisher
        .ask(&format!("verify {}", file_of(3)))
        .exits(2)
        .says("check that record instead");
    publisher
        .ask("audit public --offline")
        .exits(4)
        .says("only the chain can confirm that");

    publisher.edit(&file_of(3), |file| {
        let same_time = file["retractedAt"].as_str().unwrap().replace('Z', "+00:00");
        file["retractedAt"] = same_time.into();
    });
    audit().exits(0).says(REASON);
    for (field, value) in [
        ("reason", "Nicer words."),
        ("retractedAt", "2026-01-01T00:00:00Z"),
    ] {
        publisher.edit(&file_of(3), |file| file[field] = value.into());
        audit()
            .exits(1)
            .reports("retraction-omitted", &id)
            .omits("Nicer");
        publisher.ask("publish --dir work --out public").exits(0);
    }
    let folder = publisher.path("public");
    let host = Node::start(move |call| match call.path.contains("retraction") {
        true => Reply::body("<h1>Try again later</h1>"),
        false => Reply::file(&folder, call),
    });
    publisher
        .ask(&format!("audit {} --json", host.url))
        .exits(4)
        .reports("unchecked", &id);
    publisher.remove(&file_of(3));
    audit().exits(1).reports("retraction-omitted", &id);
}

#[test]
fn a_history_counts_them_apart() {
    let publisher = published(Publisher::in_sandbox());
    publisher.retract(&id(days_ago(2), 4), REASON).exits(0);
    let find = |more: &str| {
        publisher
            .ask(&format!(
                "find --seller seller-0.example --in public {more}"
            ))
            .exits(0)
    };
    let history = find("--json").json();
    assert_eq!(
        (&history["verdicts"], &history["retracted"]),
        (&json!({"DELIVERED": 1}), &json!(1))
    );
    assert_eq!(history["purchases"][1]["retraction"]["reason"], REASON);
    find("").says("1 DELIVERED, 1 retracted").says(REASON);
    let table = find("--csv").stdout;
    let last_cells = Vec::from_iter(
        table
            .lines()
            .map(|row| row.rsplit(',').next().unwrap().len()),
    );
    assert_eq!(
        last_cells,
        ["retracted_at", "", "2026-12-30T00:00:00Z"].map(str::len)
    );
    find("--offline").says("No retraction was looked for.");
    assert_eq!(find("--offline --json").json()["retracted"], json!(null));
}

#[test]
fn a_node_that_will_not_show_the_account_leaves_the_record_unknown() {
    let publisher = published(Publisher::in_sandbox());
    let day = days_ago(2);
    let account = publisher
        .act(&format!(
            "retract {} --dir work --reason why --json",
            id(day, 1)
        ))
        .json()["account"]
        .take();
    let node = publisher.node(move |call, _| {
        (call.body["params"][0][0] == account).then(|| Reply::error(-32000, "no"))
    });
    let verify = format!(
        "verify public/{} --deployment deployment.json -u {} --json",
        record(day, 1),
        node.url
    );
    publisher
        .run(&verify)
        .exits(4)
        .finds("program", "passed")
        .finds("retraction", "unknown");
    publisher.run(&format!("{verify} --skip program")).exits(4);
}

#[test]
fn one_node_alone_cannot_call_a_record_retracted() {
    let publisher = published(Publisher::in_sandbox());
    let day = days_ago(2);
    publisher.copy("chain", "other");
    publisher.retract(&id(day, 1), REASON).exits(0);
    for [first, second] in [["chain", "other"], ["other", "chain"]] {
        for more in ["", "--skip program", "--skip retraction"] {
            let nodes =
                format!("--deployment deployment.json -u sandbox:{first} -u sandbox:{second}");
            publisher
                .run(&format!("verify work/{} {nodes} {more}", record(day, 1)))
                .exits(4)
                .says("the nodes disagree");
        }
    }
}

#[test]
fn a_retracted_record_gives_its_payment_up() {
    let publisher = published(Publisher::in_sandbox());
    let [day, next] = [2, 1].map(days_ago);
    let mut row = observation(next, 0);
    row["payment"] = observation(day, 0)["payment"].take();
    publisher.write("twin.jsonl", row.to_string());
    publisher
        .build_from("twin.jsonl", next, "--dir twin --first-sequence 5")
        .exits(0);
    publisher.act("anchor --dir twin --send").exits(0);
    let statuses = || {
        let files = format!("work/{} twin/{}", record(day, 1), record(next, 5));
        let found = publisher.ask(&format!("verify {files} --json")).json();
        [0, 1].map(|n| found["results"][n]["status"].clone())
    };
    assert_eq!(statuses(), ["verified", "invalid"]);
    publisher.retract(&id(day, 1), REASON).exits(0);
    assert_eq!(statuses(), ["retracted", "verified"]);
}
