use serde_json::json;

use super::{REASON, file_of, published};
use crate::support::publisher::{Publisher, days_ago, id, observation};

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
