use std::fs;

use observation_roots_sdk::Day;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use crate::support::{
    node::Node,
    publisher::{Publisher, days_ago, observation, record},
    shell::Ran,
    validator::Validator,
};

fn list<'a>(index: &'a mut Value, key: &str) -> &'a mut Vec<Value> {
    index[key].as_array_mut().unwrap()
}

/// Audits a copy of the public folder, `planted`, after a change to it or to its index.
fn plant(publisher: &Publisher, options: &str, change: impl FnOnce(&mut Value)) -> Ran {
    fs::remove_dir_all(publisher.path("planted")).ok();
    publisher.copy("public", "planted");
    publisher.edit("planted/index.json", change);
    publisher.ask(&format!("audit planted --json {options}"))
}

fn drop_day(publisher: &Publisher, index: &mut Value, day: Day) {
    fs::remove_dir_all(publisher.path(format!("planted/{day}"))).unwrap();
    for key in ["days", "records"] {
        list(index, key).retain(|listed| listed["day"] != day.to_string());
    }
}

#[test]
fn each_planted_fault_is_named_in_the_sandbox() {
    each_planted_fault_is_named(&Publisher::in_sandbox());
}

#[test]
#[ignore = "needs a validator"]
fn each_planted_fault_is_named_on_agave() {
    let validator = Validator::with_program();
    each_planted_fault_is_named(&validator.publisher());
}

fn each_planted_fault_is_named(publisher: &Publisher) {
    let [first, middle, last] = [9, 8, 7].map(days_ago);
    for day in [first, middle, last] {
        publisher.write_input(day, (0..3).map(|n| observation(day, n)));
    }
    publisher.configure(
        first,
        &format!(
            "empty_days = {}",
            json!((1..7).map(days_ago).collect::<Vec<_>>())
        ),
    );
    publisher.run("run --send").exits(0);
    let clean = plant(publisher, "--simulate all", |_| ()).exits(0).json();
    assert_eq!(
        (&clean["status"], &clean["days"][1]["simulated"]),
        (&json!("verified"), &json!(3))
    );

    let id = format!("obs_{middle}_000005");
    let file = format!("planted/{}", record(middle, 5));
    let alter = || publisher.edit(&file, |record| record["payment"]["amount"] = "1".into());
    let fault = |change: &dyn Fn(&mut Value)| plant(publisher, "", change).exits(1);
    fault(&|_| alter()).reports("record-altered", &id);
    fault(&|index| {
        alter();
        index["records"][4]["sha256"] = hex::encode(Sha256::digest(publisher.read(&file))).into();
    })
    .reports("record-altered", &id);
    fault(&|_| fs::remove_file(publisher.path(&file)).unwrap()).reports("record-missing", &id);
    fault(&|index| drop(list(index, "records").remove(4)))
        .reports("record-unlisted", &id)
        .reports("record-missing", middle);
    fault(&|index| {
        let twice = index["records"][4].clone();
        list(index, "records").push(twice);
    })
    .reports("record-doubled", &id);
    for day in [first, middle, last] {
        fault(&|index| drop_day(publisher, index, day)).reports("day-dropped", day);
    }
    plant(publisher, "--offline", |index| {
        drop_day(publisher, index, middle)
    })
    .exits(1)
    .reports("sequence-gap", last);
    fault(&|index| index["days"][1]["root"] = index["days"][0]["root"].clone())
        .reports("root-mismatch", middle)
        .says("the account holds");
    fault(&|index| index["days"][1]["anchor"] = index["days"][0]["anchor"].clone())
        .reports("root-mismatch", middle)
        .says("states");
    let lists: [fn(&mut Vec<Value>); 3] = [
        |all| all.swap(1, 0),
        |all| all[0] = all[1].clone(),
        |all| all.truncate(2),
    ];
    for (change, issue) in
        lists
            .into_iter()
            .zip(["record-altered", "digests-invalid", "digests-invalid"])
    {
        fault(&|_| {
            publisher.edit(&format!("planted/{middle}/digests.json"), |file| {
                change(list(file, "digests"))
            })
        })
        .reports(issue, middle);
    }

    // The rest are on chain, and so stay.
    let audit = || publisher.ask("audit public --json");
    let post = |day, range| {
        let root = "5".repeat(64);
        let observer = &publisher.observer;
        publisher.act(&format!("post-root --day {day} --root 0x{root} --count 1 --seq {range} --observer {observer} --send")).exits(0);
    };
    let reusing = days_ago(6);
    let mut row = observation(days_ago(6), 0);
    row["payment"] = observation(first, 0)["payment"].take();
    publisher.write("again.jsonl", row.to_string());
    publisher
        .build_from("again.jsonl", reusing, "--dir other --first-sequence 10")
        .exits(0);
    publisher
        .act("anchor --dir other --memo-only --send")
        .exits(0);
    audit().exits(1).reports("day-dropped", reusing);
    publisher.ask("publish --dir other --out public").exits(0);
    audit()
        .exits(1)
        .reports("payment-reused", format!("obs_{reusing}_000010"));

    let second = publisher.send_memo(&publisher.payer, &publisher.rival_memo(middle));
    post(reusing, "10-10");
    post(days_ago(2), "13-13");
    post(days_ago(1), "13-13");
    audit()
        .exits(1)
        .reports("second-memo", middle)
        .says(&second)
        .reports("root-mismatch", reusing)
        .reports("not-yet-published", days_ago(2))
        .reports("sequence-gap", days_ago(2))
        .reports("sequence-overlap", days_ago(1));
}

#[test]
fn a_new_observer_and_a_recent_day_are_notes() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(4), 2);
    fs::remove_file(publisher.path("observer.key")).unwrap();
    let successor = publisher.run("keygen").stdout;
    publisher.edit("deployment.json", |file| {
        list(file, "observers").push(json!({"address": successor.trim()}))
    });
    publisher.publish_day(days_ago(3), 2);
    publisher.build(days_ago(2), 2);
    publisher.act("anchor --dir work --send").exits(0);
    publisher
        .ask("audit public --json")
        .exits(0)
        .reports("new-observer", days_ago(3))
        .reports("not-yet-published", days_ago(2));

    publisher.edit("deployment.json", |file| {
        file["observers"][0]["until"] = days_ago(5).to_string().into()
    });
    publisher
        .ask("audit public --json")
        .exits(1)
        .reports("key-invalid", days_ago(4));
    publisher
        .run("audit public --offline")
        .exits(2)
        .says("--deployment");
}

#[test]
fn a_url_audits_like_its_folder_and_no_path_leaves_either() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.publish_day(day, 2);
    let web = Node::serving(publisher.path("."));
    let id = format!("obs_{day}_000001");
    for source in ["public", "public/", "public/index.json"] {
        publisher
            .ask(&format!("audit {}/{source}", web.url))
            .exits(0)
            .says("2 published of 2");
    }

    let elsewhere = Node::serving(publisher.path("public"));
    let genuine = record(day, 1);
    for outside in [
        format!("../work/{genuine}"),
        format!("{}/{genuine}", elsewhere.url),
        format!("/{genuine}"),
    ] {
        plant(&publisher, "", |index| {
            index["records"][0]["file"] = outside.into()
        })
        .exits(1)
        .reports("index-invalid", &id);
        publisher
            .ask(&format!("audit {}/planted --json", web.url))
            .exits(1)
            .reports("index-invalid", &id);
    }
    assert_eq!(elsewhere.methods().len(), 0);
    let link = |_: &mut Value| {
        let file = publisher.path(format!("planted/{genuine}"));
        fs::remove_file(&file).unwrap();
        std::os::unix::fs::symlink(publisher.path(format!("work/{genuine}")), file).unwrap();
    };
    plant(&publisher, "", link).exits(1).says("is a link");
}

#[test]
fn the_cache_skips_only_what_has_not_changed() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(2);
    publisher.publish_day(day, 2);
    let cached = |options: &str| {
        let days = publisher
            .ask(&format!("audit public --cache seen --json {options}"))
            .exits(0)
            .json()["days"]
            .take();
        days.as_array()
            .unwrap()
            .iter()
            .map(|day| day["cached"] == true)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [cached("--offline"), cached(""), cached("")],
        [[false], [false], [true]]
    );
    publisher.publish_day(days_ago(1), 2);
    assert_eq!(cached(""), [true, false]);

    let id = format!("obs_{day}_000002");
    let file = format!("planted/{}", record(day, 2));
    plant(&publisher, "--cache seen", |_| publisher.write(&file, "{}"))
        .exits(1)
        .reports("record-missing", &id);
    let withdraw = |index: &mut Value| {
        fs::remove_file(publisher.path(&file)).unwrap();
        list(index, "records").remove(1);
        index["days"][0]["published"] = 1.into();
    };
    plant(&publisher, "", withdraw)
        .exits(0)
        .reports("withheld", day);
    plant(&publisher, "--cache seen", withdraw)
        .exits(1)
        .reports("record-missing", &id);
    publisher.send_memo(&publisher.payer, &publisher.rival_memo(day));
    publisher
        .ask("audit public --cache seen --json")
        .exits(1)
        .reports("second-memo", day);
}

#[test]
fn hostile_text_stays_text_in_the_page_and_the_terminal() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), 1);
    let hostile = "<script>alert(1)</script>\"><img src=x>\u{1b}[2J\u{202e}";
    publisher.write(
        &format!("public/{}/{}", days_ago(1), hostile.replace('/', "")),
        "",
    );
    publisher.edit("public/index.json", |index| {
        index["days"][0]["anchor"]["tx"] = hostile.into()
    });
    publisher.edit("deployment.json", |file| file["name"] = hostile.into());
    publisher
        .ask("audit public --report page.html")
        .exits(1)
        .says("alert(1)")
        .omits("\u{1b}")
        .omits("\u{202e}");
    let page = publisher.read("page.html");
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("record-unlisted"));
    for raw in ["<script", "<img", "\u{1b}", "\u{202e}"] {
        assert!(!page.contains(raw), "{raw}");
    }
}

/// The same dates, gaps, order of posting and withholding, with fewer records a day.
#[test]
#[ignore = "needs the published data"]
fn a_history_shaped_like_the_real_one_has_notes_and_no_fault() {
    let publisher = Publisher::in_sandbox();
    let mut days = crate::support::read_json(crate::support::data("records/days.json"))
        .as_array()
        .unwrap()
        .clone();
    for listed in &days {
        let day: Day = listed["day"].as_str().unwrap().parse().unwrap();
        let mut rows: Vec<_> = (0..listed["inRoot"].as_u64().unwrap() as usize / 30)
            .map(|n| observation(day, n))
            .collect();
        if listed["published"] != listed["inRoot"] {
            rows[0]["response"]["status"] = 503.into();
        }
        publisher.write_input(day, rows);
        publisher
            .build_from(&format!("input/{day}.jsonl"), day, "--dir work")
            .exits(0);
    }
    publisher
        .act("anchor --dir work --memo-only --send")
        .exits(0);
    days.retain(|listed| listed["programRoot"].is_object());
    days.sort_by_key(|listed| listed["programRoot"]["slot"].as_u64());
    for listed in &days {
        publisher
            .act(&format!("anchor --dir work --day {} --send", listed["day"]))
            .exits(0);
    }
    publisher.ask("publish --dir work --out public").exits(0);
    publisher.edit("deployment.json", |file| {
        file["tempoSender"] = publisher.observer.clone().into()
    });
    publisher
        .ask("audit public --json")
        .exits(0)
        .reports("empty-day", "2026-10-11")
        .reports("memo-without-account", "2026-11-15")
        .reports("out-of-order", "2026-10-26")
        .reports("posted-late", "2026-09-28")
        .reports("no-tempo-anchor", "2026-09-28")
        .reports("withheld", "2026-11-17");
}
