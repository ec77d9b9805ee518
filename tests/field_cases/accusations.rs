//! No accusation goes out unseen, and what is withheld stays so.

use observation_roots_sdk::Day;

use super::{id, notify, public_sequences, row};
use crate::support::{
    publisher::{Publisher, days_ago, observation},
    shell::Ran,
};

const SELLER: &str = "seller.example";

fn add_failure(job: &Publisher, day: Day) {
    let failure = row(day, 0, |row| {
        row["url"] = format!("https://{SELLER}/data").into();
        row["seller"] = SELLER.into();
        row["response"]["status"] = 500.into();
    });
    job.write_input(day, [failure]);
}

/// A job that has anchored one failure, of which nobody has been told.
fn with_a_failure() -> Publisher {
    let job = Publisher::in_sandbox();
    job.configure(days_ago(3), "on_empty = 'skip'\nnotify = 'cat >>alerts'");
    add_failure(&job, days_ago(3));
    run(&job);
    job
}

/// The same once its seller has been told, and has failed again.
fn with_a_later_failure() -> Publisher {
    let job = with_a_failure();
    tell(&job);
    add_failure(&job, days_ago(2));
    run(&job).says("has failed again");
    job
}

fn run(job: &Publisher) -> Ran {
    job.run("run --send").exits(0)
}

fn tell(job: &Publisher) {
    job.run(&format!("notify --told {SELLER}")).exits(0);
}

fn lose_both_folders(job: &Publisher) {
    job.remove("work");
    job.remove("public");
}

/// Dates what has been announced so far back.
fn let_hours_pass(job: &Publisher, hours: i64) {
    for file in ["work.decisions.jsonl", "work/private/decisions.jsonl"] {
        let age = |line: &str| {
            let mut line: serde_json::Value = serde_json::from_str(line).unwrap();
            if line["announced"].is_object() {
                let time: jiff::Timestamp = line["at"].as_str().unwrap().parse().unwrap();
                line["at"] = (time - jiff::SignedDuration::from_hours(hours))
                    .to_string()
                    .into();
            }
            format!("{line}\n")
        };
        job.write(file, String::from_iter(job.read(file).lines().map(age)));
    }
}

#[test]
fn a_later_failure_is_alerted_gets_its_letter_and_waits_three_days() {
    let job = with_a_later_failure();
    run(&job);
    assert_eq!(
        job.read("alerts").matches(r#""kind":"accusation""#).count(),
        1
    );
    job.run("notify --letters letters").exits(0);
    assert!(
        job.read(&format!("letters/to-{SELLER}/letter.txt"))
            .contains(&id(days_ago(2), 2))
    );
    for (hours, public) in [(0, vec![1]), (71, vec![1]), (2, vec![1, 2])] {
        let_hours_pass(&job, hours);
        run(&job);
        assert_eq!(public_sequences(&job), public);
        lose_both_folders(&job);
        run(&job);
        assert_eq!(public_sequences(&job), public);
    }
    job.run("notify").exits(0).says("0 sellers waiting");
}

#[test]
fn it_waits_on_while_its_alert_has_not_arrived() {
    let job = with_a_failure();
    tell(&job);
    job.configure(days_ago(3), "on_empty = 'skip'\nnotify = 'false'");
    add_failure(&job, days_ago(2));
    run(&job);
    let_hours_pass(&job, 100);
    run(&job);
    assert_eq!(public_sequences(&job), [1]);
}

#[test]
fn telling_releases_only_what_was_in_the_letter() {
    let job = with_a_failure();
    job.run("notify --letters letters").exits(0);
    add_failure(&job, days_ago(2));
    run(&job);
    for public in [vec![1], vec![1, 2]] {
        tell(&job);
        run(&job);
        assert_eq!(public_sequences(&job), public);
    }
}

#[test]
fn a_seller_that_is_listed_by_hand_was_not_told_of_what_had_no_record_yet() {
    let job = with_a_failure();
    notify(&job, SELLER);
    add_failure(&job, days_ago(2));
    for _ in 0..2 {
        run(&job).says("has failed again");
        assert_eq!(public_sequences(&job), [1]);
    }
}

#[test]
fn a_failure_that_is_withheld_or_retracted_gets_no_letter_and_never_goes_out() {
    for is_retracted in [false, true] {
        let (job, later) = (with_a_later_failure(), id(days_ago(2), 2));
        match is_retracted {
            true => job.retract(&later, "It was our own fault.").exits(0),
            false => job
                .ask(&format!(
                    "publish --dir work --out public --withhold {later}"
                ))
                .exits(0),
        };
        job.run("notify").exits(0).says("0 sellers waiting");
        tell(&job);
        let_hours_pass(&job, 100);
        for _ in 0..2 {
            run(&job).omits("has failed again");
            assert_eq!(public_sequences(&job), [1]);
            lose_both_folders(&job);
        }
    }
}

#[test]
fn what_is_withheld_by_hand_survives_both_folders_whatever_file_the_config_names() {
    let (job, day) = (Publisher::in_sandbox(), days_ago(1));
    job.build_rows(day, [0, 1].map(|n| observation(day, n)))
        .exits(0);
    job.act("anchor --dir work --send").exits(0);
    job.ask(&format!(
        "publish --dir work --out public --withhold {}",
        id(day, 2)
    ))
    .exits(0);
    job.configure(day, "decisions = 'kept/decisions.jsonl'");
    run(&job);
    job.remove("work.decisions.jsonl");
    lose_both_folders(&job);
    run(&job);
    assert_eq!(public_sequences(&job), [1]);
}
