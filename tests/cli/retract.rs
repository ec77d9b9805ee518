use serde_json::json;

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, id, observation, record},
};

const REASON: &str = "Our proxy cut the answer off; the seller did deliver.";

fn published(publisher: Publisher) -> Publisher {
    publisher.publish_day(days_ago(2), 4);
    publisher
}

fn file_of(sequence: u64) -> String {
    format!(
        "public/{}/retraction-{}.json",
        days_ago(2),
        id(days_ago(2), sequence)
    )
}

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
            .exits(0);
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
fn repeating_it_changes_nothing_and_other_words_are_refused() {
    let publisher = published(Publisher::in_sandbox());
    let id = id(days_ago(2), 1);
    publisher.retract(&id, REASON).exits(0);
    let chain = publisher.files("chain");
    publisher.retract(&id, REASON).exits(0).says("already");
    publisher.remove("work/private/retractions");
    publisher
        .retract(&id, "Other words.")
        .exits(1)
        .says("cannot be changed")
        .says(REASON);
    assert!(publisher.files("chain") == chain);
    publisher.ask("publish --dir work --out public").exits(0);
    assert_eq!(publisher.json(&file_of(1))["reason"], REASON);
}

#[test]
fn a_mistake_is_named_and_nothing_is_sent() {
    let publisher = published(Publisher::in_sandbox());
    publisher.build(days_ago(1), 1);
    publisher.new_keypair("other.json");
    let first = id(days_ago(2), 1);
    let chain = publisher.files("chain");
    let secret = publisher.payer.to_base58_string();
    publisher
        .retract(&first, &format!("see {secret}"))
        .exits(2)
        .says("the reason")
        .omits(&secret);
    let node = "http://127.0.0.1:1/?key=1a2b3c4d5e6f7a8b9c0d";
    publisher.run(&format!("retract {first} --dir work --reason '{node} was down' --deployment deployment.json -u {node} -k payer.json --send")).exits(2).says("the reason").omits("1a2b3c");
    for (id, reason, cause) in [
        (&first, " ", "1 to 1000 bytes"),
        (&first, &"é".repeat(501), "this one has 1002"),
        (&id(days_ago(2), 9), "why", "holds no record"),
        (&id(days_ago(1), 5), "why", "anchor the day first"),
    ] {
        publisher.retract(id, reason).exits(2).says(cause);
    }
    publisher
        .ask(&format!(
            "retract {first} --dir work --reason why -k other.json --send"
        ))
        .exits(2)
        .says("the posting key is");
    publisher
        .act(&format!("retract {first} --dir public --reason why --send"))
        .exits(2)
        .says("not the working folder");
    assert!(publisher.files("chain") == chain);
    assert!(!publisher.path("work/private/retractions").exists());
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
fn a_withheld_record_a_packed_one_and_a_document_can_be_retracted() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(2);
    let mut failure = observation(day, 1);
    failure["response"]["status"] = 503.into();
    failure["seller"] = "seller-1.example".into();
    publisher.write_input(day, [observation(day, 0), failure]);
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, "--dir work --packed")
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher.configure(day, "on_empty = 'skip'");
    publisher.run("notify").says("seller-1.example");
    for sequence in [1, 2] {
        publisher.retract(&id(day, sequence), REASON).exits(0);
    }
    publisher.run("notify").omits("seller-1.example");
    publisher
        .ask("publish --dir work --out public")
        .exits(0)
        .says("1 withheld");
    publisher
        .ask("audit public --json")
        .exits(0)
        .reports("retracted", id(day, 2));
    publisher
        .ask(&format!("find {} --in public", id(day, 1)))
        .exits(1)
        .says(REASON);

    let publisher = Publisher::in_sandbox().into_log("documents");
    publisher.write("reviews.jsonl", "{\"stars\": 1}\n{\"stars\": 5}\n");
    publisher
        .ask(&format!("build reviews.jsonl --dir work --day {day}"))
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher
        .retract(&format!("doc_{day}_000001"), REASON)
        .exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    publisher
        .ask(&format!("verify public/{day}/doc_{day}_000001.json"))
        .exits(1)
        .says(REASON);
    publisher
        .ask(&format!("verify public/{day}/doc_{day}_000002.json"))
        .exits(0);
    publisher
        .ask("audit public --json")
        .exits(0)
        .reports("retracted", format!("doc_{day}_000001"));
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
        .exits(0)
        .says("No retraction was looked for.");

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
}

#[test]
fn the_job_publishes_what_it_finds_on_chain_whatever_is_lost() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(2);
    publisher.configure(day, "on_empty = 'skip'\nnotify = 'cat >>alerts'");
    publisher.write_input(day, (0..3).map(|n| observation(day, n)));
    publisher.run("run --send").exits(0);
    let long = "A long story. ".repeat(70) + "End.";
    for (sequence, reason) in [(1, REASON), (2, &long)] {
        publisher.retract(&id(day, sequence), reason).exits(0);
    }
    publisher.run("run").exits(3).says("is to be published");
    publisher.run("run --send").exits(0).omits("warning");
    let files = publisher.files("public");
    for lost in ["work", "public"] {
        publisher.remove(lost);
        publisher.run("run --send").exits(0);
        for sequence in [1, 2] {
            assert_eq!(
                publisher.read(&file_of(sequence)).as_bytes(),
                files[&file_of(sequence)]
            );
        }
    }

    // With both gone, only the reason that had a memo is left. A thief's retraction looks the same.
    for lost in ["work", "public", "alerts"] {
        publisher.remove(lost);
    }
    publisher
        .run("run --send")
        .exits(0)
        .says("the reason was not found");
    assert!(publisher.read("alerts").contains(r#""kind":"retraction""#));
    assert_eq!(
        [1, 2].map(|sequence| publisher.json(&file_of(sequence))["reason"].take()),
        [json!(REASON), json!(null)]
    );
    publisher
        .ask("audit public")
        .exits(0)
        .says("the reason was not found");
    publisher
        .retract(&id(day, 2), &long)
        .exits(0)
        .says("already");
    publisher.run("run --send").exits(0);
    assert_eq!(publisher.json(&file_of(2))["reason"], long);
}

#[test]
fn publishing_by_hand_names_a_retraction_that_was_not_waited_for() {
    let publisher = published(Publisher::in_sandbox());
    let retract = format!(
        "retract {} --dir work --reason why --send",
        id(days_ago(2), 1)
    );
    let publish = || publisher.ask("publish --dir work --out public").exits(0);
    publisher.act(&format!("{retract} --timeout 0")).exits(3);
    publish().says("was not seen to land");
    publisher.act(&retract).exits(0);
    publish().says("published: 1 retraction").omits("warning");
    publish().omits("retraction");
}
