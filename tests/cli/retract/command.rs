use super::{REASON, file_of, published};
use crate::support::publisher::{Publisher, days_ago, id, observation};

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
