//! Lost, stale and damaged folders.

use serde_json::json;

use super::{
    FORGIVING, add_yesterday, audits_clean, input, public_records, published, purchases,
    tell_the_seller, three_days,
};
use crate::support::publisher::{Publisher, days_ago, observation, record};

#[test]
fn both_folders_come_back_from_the_inputs_and_the_chain() {
    // Yesterday stays open, so the late rows have no root to go into.
    let publisher = three_days("grace_minutes = 1440");
    let records = public_records(&publisher);
    let index = publisher.read("public/index.json");
    let withheld = format!("work/{}", record(days_ago(3), 5));
    let withheld_bytes = publisher.read(&withheld);
    let chain = publisher.read("chain/sandbox.json");
    // These come too late, and sort before rows that are in the roots.
    for (day, time) in [(days_ago(4), "00:00:01"), (days_ago(3), "01:00:01")] {
        let mut late = observation(day, 9);
        late["time"] = format!("{day}T{time}Z").into();
        publisher.append(&input(day), late);
    }
    publisher.remove("work");
    publisher.remove("public");

    publisher.run("status").exits(3).says("to be rebuilt");
    assert!(!publisher.path("work").exists() && !publisher.path("public").exists());
    let report = publisher.run("run --send --json").exits(0).json();
    assert_eq!(report["rebuiltDays"], json!([4, 3, 2].map(days_ago)));
    assert_eq!(report["ledger"]["waiting"], 2);
    assert_eq!(public_records(&publisher), records);
    assert_eq!(publisher.read("public/index.json"), index);
    assert_eq!(publisher.read(&withheld), withheld_bytes);
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
    publisher.run("run --send").exits(0).omits("warning");
}

#[test]
fn days_that_have_only_memos_come_back_too() {
    let publisher = three_days("memo_only = true");
    let records = public_records(&publisher);
    publisher.remove("work");
    publisher.remove("public");
    publisher.run("run --send").exits(0);
    assert_eq!(public_records(&publisher), records);
}

#[test]
fn a_day_that_was_signed_at_some_other_time_comes_back_without_any_record() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(2);
    publisher.configure(day, FORGIVING);
    publisher.publish_rows(day, purchases(day));
    let records = public_records(&publisher);
    publisher.remove("work");
    publisher.remove("public");
    publisher.run("run --send").exits(0);
    assert_eq!(public_records(&publisher), records);
}

#[test]
fn a_changed_contact_and_a_correction_survive_a_rebuild() {
    let publisher = three_days("");
    let day = days_ago(3);
    let correction =
        json!({"at": "2026-01-01", "kind": "recheck", "by": "us", "text": "sorry", "ref": null});
    let corrected = format!("work/{}", record(day, 4));
    publisher.edit(&corrected, |record| {
        record["corrections"] = json!([correction])
    });
    let records = public_records(&publisher);
    publisher.configure(
        days_ago(4),
        &format!("{FORGIVING}\ncontact = 'mailto:new@observer.example'"),
    );
    publisher.remove(&format!("work/{}", record(day, 5)));
    publisher.remove(&format!("public/{}", record(day, 4)));
    publisher.run("run --send").exits(0).says("was rebuilt");
    assert_eq!(public_records(&publisher), records);
    assert_eq!(
        publisher.json(&corrected)["corrections"][0]["text"],
        "sorry"
    );
}

#[test]
fn a_day_that_cannot_be_rebuilt_is_reported_on_every_run_and_stops_nothing() {
    let publisher = three_days("");
    let lost = days_ago(2);
    let rows = publisher.read(&input(lost));
    publisher.write(&input(lost), rows.replace("503", "500"));
    publisher.remove(&format!("work/{lost}"));
    add_yesterday(&publisher);
    for command in ["status", "run --send", "run --send", "status", "run"] {
        publisher
            .run(command)
            .exits(1)
            .says(&format!("{lost} is anchored and cannot be rebuilt"))
            .says("2 of 3 records");
    }
    assert_eq!(published(&publisher), [2, 2, 2, 1]);
    audits_clean(&publisher);
    assert!(!publisher.path(format!("work/{lost}")).exists());

    publisher.configure(days_ago(4), &format!("{FORGIVING}\nlost_days = [{lost}]"));
    publisher
        .run("run --send")
        .exits(0)
        .says("cannot be rebuilt");
    publisher.run("status").exits(0);
    publisher.write(&input(lost), rows);
    tell_the_seller(&publisher);
    publisher
        .run("run --send")
        .exits(0)
        .omits("cannot be rebuilt");
    assert_eq!(published(&publisher), [3, 3, 3, 1]);
}

#[test]
fn later_days_follow_the_chain_when_the_last_is_lost_altogether() {
    let publisher = three_days("");
    for name in ["work", "public", &input(days_ago(2))] {
        publisher.remove(name);
    }
    add_yesterday(&publisher);
    for _ in 0..2 {
        publisher
            .run("run --send")
            .exits(1)
            .says("its input is missing");
    }
    let yesterday = format!("verify public/{}", record(days_ago(1), 10));
    publisher.ask(&yesterday).exits(0);
}

#[test]
fn a_day_that_was_never_sent_takes_in_what_its_input_has_gained() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.configure(day, "");
    publisher.build(day, 2);
    publisher.append(&input(day), observation(day, 2));
    publisher.run("run --send").exits(0).says("is built again");
    assert_eq!(published(&publisher), [3]);
}

#[test]
fn a_journal_that_cannot_be_read_needs_no_editing() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.configure(day, "");
    publisher.build(day, 2);
    publisher.write(&format!("work/{day}/anchor-sent.json"), "{");
    publisher.run("run --send").exits(0);
    audits_clean(&publisher);
}

#[test]
fn a_file_of_a_later_release_is_refused_and_kept() {
    let job = three_days("");
    let build = format!("work/{}/build.json", days_ago(2));
    for name in [
        "public/index.json",
        "work/private/job.json",
        "work/private/sellers.json",
        &build,
    ] {
        let copy = job.fork();
        copy.edit(name, |file| file["version"] = 9.into());
        let before = copy.read(name);
        copy.run("run --send").exits(2).says("not 9");
        assert_eq!(copy.read(name), before, "{name}");
    }
}

#[test]
fn a_night_leaves_most_old_days_unread_and_a_deep_check_reads_them_all() {
    let publisher = Publisher::in_sandbox();
    let days = Vec::from_iter((2..=13).rev().map(days_ago));
    publisher.configure(days[0], FORGIVING);
    for &day in &days {
        publisher.write_input(day, purchases(day));
    }
    publisher.run("run --send").exits(0);
    let records = public_records(&publisher);
    for (&day, first) in days.iter().zip((1..).step_by(3)) {
        publisher.write(&format!("work/{}", record(day, first + 1)), "");
        publisher.write(&format!("public/{}", record(day, first)), "");
    }
    let due = |command| {
        publisher.run(command).exits(3).json()["due"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(due("status --json"), 7);
    assert_eq!(due("status --json --deep"), 12);
    publisher.ask("status --dir work").exits(2);
    let rebuilt = |command| {
        publisher.run(command).exits(0).json()["rebuiltDays"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(rebuilt("run --send --json"), 7);
    assert_eq!(rebuilt("run --send --json --deep"), 5);
    assert_eq!(public_records(&publisher), records);
}

#[test]
fn an_idle_run_writes_nothing() {
    let publisher = three_days("listings = true");
    let changed = || {
        let names = ["work", "public"]
            .into_iter()
            .flat_map(|folder| publisher.files(folder).into_keys());
        Vec::from_iter(names.map(|name| {
            (
                publisher
                    .path(&name)
                    .metadata()
                    .unwrap()
                    .modified()
                    .unwrap(),
                name,
            )
        }))
    };
    let before = changed();
    publisher.run("run --send").exits(0);
    assert_eq!(changed(), before);
}

#[test]
fn a_chain_that_lacks_the_published_days_is_no_pass() {
    let publisher = three_days("");
    let account = publisher.json("public/index.json")["days"][2]["programRoot"]["account"].take();
    publisher.edit("chain/sandbox.json", |chain| {
        chain["accounts"]
            .as_object_mut()
            .unwrap()
            .remove(account.as_str().unwrap());
    });
    for command in ["status", "run --send"] {
        publisher.run(command).exits(4).says("the node shows none");
    }
}

#[test]
fn late_rows_at_the_ends_of_several_files_do_not_keep_a_day_from_coming_back() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.configure(day, "");
    publisher.write(
        "observation-roots.toml",
        publisher
            .read("observation-roots.toml")
            .replace("{day}.", "{day}*."),
    );
    let files = ["a", "b", "c"].map(|name| format!("input/{day}-{name}.jsonl"));
    for (n, file) in files.iter().enumerate() {
        publisher.write(file, format!("{}\n", observation(day, 10 + n)));
    }
    publisher.run("run --send").exits(0);
    let records = public_records(&publisher);
    for (n, file) in [0, 0, 2].into_iter().enumerate() {
        publisher.append(&files[file], observation(day, n));
    }
    publisher.remove("work");
    publisher.remove("public");
    publisher.run("run --send").exits(0).says("3 waiting");
    assert_eq!(public_records(&publisher), records);
}

#[test]
fn a_day_that_was_numbered_without_the_days_before_it_needs_only_the_config_mended() {
    let publisher = three_days("");
    publisher.remove("work");
    publisher.remove("public");
    add_yesterday(&publisher);
    publisher.configure(days_ago(1), FORGIVING);
    publisher
        .run("run --send")
        .exits(1)
        .says("set first_day to the first of them");
    publisher.configure(days_ago(4), FORGIVING);
    publisher.run("run --send").exits(0);
    assert_eq!(published(&publisher), [2, 2, 2, 1]);
    audits_clean(&publisher);
}
