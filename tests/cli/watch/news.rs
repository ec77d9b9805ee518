//! What a watch tells of, and that it tells of it once.

use observation_roots_sdk::Signer;
use serde_json::json;

use super::{let_hours_pass, watch, watched};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, id, observation, record},
};

#[test]
fn a_pass_audits_only_what_is_new() {
    let publisher = watched();
    assert_eq!(watch(&publisher, "").exits(0).json()["daysChecked"], 0);
    publisher.publish_day(days_ago(1), 2);
    let found = watch(&publisher, "").exits(0).alerts(&[]).json();
    assert_eq!(
        (&found["status"], &found["daysChecked"]),
        (&json!("verified"), &json!(1))
    );
    assert_eq!(found["newestDay"], json!(days_ago(1)));
    // What was found sound by a shallower audit does not pass for a deeper one.
    assert_eq!(watch(&publisher, "--simulate all").json()["daysChecked"], 3);
    assert_eq!(
        watch(&publisher, "--offline").exits(0).json()["status"],
        "consistent"
    );
    assert_eq!(watch(&publisher, "").json()["daysChecked"], 3);
}

#[test]
fn a_fault_is_told_once_for_as_long_as_it_stands() {
    let publisher = watched();
    let stray = format!("public/{}/extra.json", days_ago(3));
    for _ in 0..2 {
        publisher.write(&stray, "{}");
        watch(&publisher, "")
            .exits(1)
            .alerts(&["fault"])
            .says("record-unlisted");
        watch(&publisher, "")
            .exits(1)
            .alerts(&[])
            .says("record-unlisted");
        publisher.remove(&stray);
        watch(&publisher, "").exits(0).alerts(&[]);
    }

    publisher.send_memo(&publisher.payer, &publisher.rival_memo(days_ago(3)));
    watch(&publisher, "")
        .exits(1)
        .alerts(&["fault"])
        .says("second-memo");
    // It stands through an outage, and after the search has gone on past its memo.
    let down = Node::start(|_| Reply::status(401));
    let command = format!(
        "watch public --state state --once --json --deployment deployment.json -u {}",
        down.url
    );
    publisher.run(&command).exits(4).alerts(&[]);
    let served = publisher.serve();
    let forgetful = served.proxy(|call, _| {
        (call.method() == "getSignaturesForAddress").then(|| Reply::result(json!([])))
    });
    publisher
        .run(&command.replace(&down.url, &forgetful.url))
        .exits(1)
        .alerts(&[])
        .says("second-memo");
    watch(&publisher, "").exits(1).alerts(&[]);
}

#[test]
fn a_payment_of_a_day_that_is_not_read_again_cannot_be_claimed_twice() {
    let publisher = Publisher::in_sandbox();
    let first = days_ago(3);
    publisher.write_input(first, (0..1_100).map(|n| observation(first, n)));
    publisher
        .build_from(
            &format!("input/{first}.jsonl"),
            first,
            "--dir work --packed",
        )
        .exits(0);
    publisher.publish_day(days_ago(2), 1);
    watch(&publisher, "").exits(0);
    let mut row = observation(days_ago(1), 0);
    row["payment"] = observation(first, 7)["payment"].take();
    publisher.write_input(days_ago(1), [row]);
    publisher
        .build_from(
            &format!("input/{}.jsonl", days_ago(1)),
            days_ago(1),
            "--dir other --first-sequence 1102",
        )
        .exits(0);
    publisher.copy(&format!("other/{}", days_ago(1)), "work");
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);

    publisher.copy("state", "saved");
    let found = watch(&publisher, "")
        .exits(1)
        .alerts(&["fault"])
        .says("payment-reused")
        .json();
    assert_eq!(found["daysReread"], 0);
    // The large day has its turn once enough has been saved up.
    assert_eq!(
        watch(&publisher, "").exits(1).alerts(&[]).json()["daysReread"],
        2
    );

    publisher.remove("state");
    publisher.copy("saved", "state");
    publisher.remove("state/payments");
    watch(&publisher, "").exits(1).says("payment-reused");
}

#[test]
fn a_retraction_is_news_even_while_the_host_is_down() {
    let publisher = watched();
    let retracted = id(days_ago(3), 2);
    publisher.retract(&retracted, "It was\nour fault.").exits(0);
    let host = Node::start(|_| Reply::status(403));
    let found = publisher
        .ask(&format!("watch {} --state state --once --json", host.url))
        .exits(4)
        .alerts(&["retraction"])
        .json();
    assert_eq!(found["alerts"][0]["record"], retracted);
    assert!(
        found["alerts"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("It was\\nour fault.")
    );
    watch(&publisher, "").exits(3).alerts(&[]);
    publisher.ask("publish --dir work --out public").exits(0);
    watch(&publisher, "").exits(0).alerts(&[]);
    publisher.remove(&format!(
        "public/{}/retraction-{retracted}.json",
        days_ago(3)
    ));
    watch(&publisher, "")
        .exits(1)
        .alerts(&["fault", "contradiction"])
        .says("retraction-omitted");
}

#[test]
fn a_change_of_posting_key_or_owner_is_news() {
    let publisher = Publisher::in_sandbox().into_log("observations");
    publisher.publish_day(days_ago(1), 1);
    watch(&publisher, "").exits(0).alerts(&[]);
    let heir = publisher.new_keypair("heir.json");
    publisher.edit("chain/sandbox.json", |ledger| {
        let accounts = &mut ledger["accounts"];
        accounts[heir.to_string()] = accounts[publisher.payer.pubkey().to_string()].clone();
    });
    for (flag, kind) in [("", "posting-key-changed"), ("--owner", "owner-changed")] {
        publisher
            .act(&format!("authority propose {heir} {flag} --send"))
            .exits(0);
        publisher
            .ask(&format!("authority accept {flag} -k heir.json --send"))
            .exits(0);
        watch(&publisher, "")
            .exits(0)
            .alerts(&[kind])
            .says(&format!("to {heir}"));
        watch(&publisher, "").alerts(&[]);
    }
}

#[test]
fn silence_is_told_once_and_exits_3() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(5), 1);
    publisher.ask("audit public").exits(0).says(&format!(
        "The newest day is {}, which ended 4 days ago.",
        days_ago(5)
    ));
    assert_eq!(
        publisher.ask("audit public --json").json()["newestDayAgeDays"],
        4
    );
    watch(&publisher, "--max-silence 6d").exits(0).alerts(&[]);
    watch(&publisher, "").exits(3).alerts(&["silence"]);
    watch(&publisher, "").exits(3).alerts(&[]);
    publisher.publish_day(days_ago(2), 1);
    watch(&publisher, "").exits(0).alerts(&[]);
    watch(&publisher, "--max-silence '23 hours'")
        .exits(3)
        .alerts(&["silence"]);
    for bad in ["3", "0s", "1mo", "soon"] {
        watch(&publisher, &format!("--max-silence {bad}"))
            .exits(2)
            .says("with its unit");
    }
}

#[test]
fn a_watch_that_is_blind_for_a_day_says_so() {
    let down = Node::start(|_| Reply::status(403));
    for blinding in [
        format!("{} -u sandbox:chain", down.url),
        format!("public -u {}", down.url),
    ] {
        let publisher = watched();
        let blind = || {
            publisher
                .run(&format!(
                    "watch {blinding} --state state --once --json --deployment deployment.json"
                ))
                .exits(4)
        };
        for _ in 0..2 {
            let_hours_pass(&publisher, 23);
            blind().alerts(&[]);
            let_hours_pass(&publisher, 1);
            blind().alerts(&["unreachable"]);
            blind().alerts(&[]);
            watch(&publisher, "").exits(0).alerts(&[]);
        }
    }

    let publisher = watched();
    let folder = publisher.path("public");
    let host = Node::start(
        move |call| match call.path.ends_with(&record(days_ago(3), 1)) {
            true => Reply::body("<h1>Try again later</h1>"),
            false => Reply::file(&folder, call),
        },
    );
    let half_blind = || {
        publisher
            .ask(&format!("watch {} --state state --once --json", host.url))
            .exits(4)
    };
    half_blind().alerts(&[]);
    let_hours_pass(&publisher, 24);
    half_blind().alerts(&["unchecked"]);
    // The error page was never taken for the record.
    watch(&publisher, "").exits(0).alerts(&[]);
}

#[test]
fn each_new_record_of_a_watched_seller_or_payer_is_news_once() {
    let publisher = watched();
    let day = days_ago(1);
    let mut rows = [0, 1, 2, 4].map(|n| observation(day, n));
    rows[2]["payment"]["payer"] = "me".into();
    rows[3]["response"]["status"] = 503.into();
    rows[3]["seller"] = "seller-1.example".into();
    publisher.publish_rows(day, rows);
    let parties = "--seller nobody.example,https://Seller-1.example/any --payer me";
    let found = watch(&publisher, parties)
        .exits(0)
        .alerts(&["record", "record"])
        .json();
    assert_eq!(
        [0, 1].map(|n| found["alerts"][n]["record"].clone()),
        [8, 9].map(|sequence| json!(id(day, sequence)))
    );
    watch(&publisher, parties).alerts(&[]);

    publisher.write(
        "public/notified.json",
        json!({"sellers": [{"seller": "seller-1.example", "notifiedAt": day}]}).to_string(),
    );
    let publish = || {
        publisher
            .ask("publish --dir work --out public --listings")
            .exits(0)
    };
    publish();
    publisher.retract(&id(day, 10), "Our fault.").exits(0);
    publish();
    watch(&publisher, parties)
        .exits(0)
        .alerts(&["retraction", "record"])
        .says("it has been retracted")
        .says(&format!("{} claims NOT_DELIVERED", id(day, 10)));
}

#[test]
fn a_wrong_lookup_file_that_cannot_be_read_is_not_taken_for_mended() {
    let publisher = watched();
    let day = days_ago(3).to_string();
    let file = format!("public/lookup/{day:.7}-digests.json");
    let genuine = publisher.read(&file);
    publisher.edit(&file, |month| month["days"][&day]["entries"] = "".into());
    let wrong = publisher.read(&file);
    watch(&publisher, "").exits(1).alerts(&["fault"]);
    for (text, exit) in [("<h1>Try again later</h1>", 4), (&wrong, 1), (&genuine, 0)] {
        publisher.write(&file, text);
        watch(&publisher, "").exits(exit).alerts(&[]);
    }
}
