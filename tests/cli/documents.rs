//! A log of any JSON.

use observation_roots_sdk::{Day, Digest};

use crate::support::{
    data,
    publisher::{Publisher, days_ago, record},
    read_json,
    shell::Ran,
};

const REVIEW: &str = "\u{feff}{\r\n  \"stars\": 5.0, \"body\": \"très bien\"\r\n}";
/// The SHA-256 of `{"body":"très bien","stars":5}`.
const REVIEW_DIGEST: &str = "0xee9c35f1c6698a9ca473915ef3f475f2f53e99d60bc0c41fb2575fc5c0445caa";

fn on_a_log() -> Publisher {
    Publisher::in_sandbox().into_log("documents")
}

fn build(publisher: &Publisher, input: &str, day: Day) -> Ran {
    publisher.ask(&format!("build {input} --dir work --day {day}"))
}

fn publish(publisher: &Publisher) {
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
}

/// The path of a document, without `.json` or `.proof.json`.
fn stem(day: Day, sequence: u64) -> String {
    format!("public/{day}/doc_{day}_{sequence:06}")
}

#[test]
fn a_document_stays_untouched_and_verifies_in_any_spelling() {
    let publisher = on_a_log();
    let day = days_ago(1);
    publisher.write("reviews/a.json", REVIEW);
    publisher.write("reviews/b.json", "[1, 2]");
    build(&publisher, "reviews", day).exits(0);
    publish(&publisher);
    let stem = stem(day, 1);
    assert_eq!(publisher.read(&format!("{stem}.json")), REVIEW);
    let proof = publisher.json(&format!("{stem}.proof.json"));
    let log = publisher.json("log.json");
    assert_eq!(
        (&proof["version"], &proof["digest"]),
        (&1.into(), &REVIEW_DIGEST.into())
    );
    assert_eq!(
        (&proof["program"], &proof["log"]),
        (&log["program"], &log["log"])
    );
    assert_eq!(proof["anchor"]["day"], day.to_string());
    assert_eq!(
        proof["anchor"]["network"],
        format!("solana:{}", &log["genesisHash"].as_str().unwrap()[..32])
    );

    publisher.write("same.json", r#"{"body":"tr\u00e8s bien","stars":5e0}"#);
    publisher.write("other.json", r#"{"body":"très bien","stars":4}"#);
    for command in ["verify", "simulate verify"] {
        let ask = |subject: &str| publisher.ask(&format!("{command} {subject}"));
        let with_proof = |subject: &str| ask(&format!("{subject} --proof {stem}.proof.json"));
        ask(&format!("{stem}.json")).exits(0);
        ask(&format!("{stem}.proof.json")).exits(0);
        ask(&format!("{stem}.json --expect DELIVERED")).exits(1);
        with_proof("same.json").exits(0);
        with_proof(REVIEW_DIGEST).exits(0);
        with_proof("other.json").exits(1);
        with_proof(&"0".repeat(64)).exits(1);
        ask("same.json").exits(2);
    }
    publisher.ask("audit public --simulate all").exits(0);
    publisher.copy("other.json", &format!("{stem}.json"));
    publisher
        .ask("audit public --json")
        .exits(1)
        .reports("record-altered", format!("doc_{day}_000001"));
    publisher
        .ask("publish --dir work --out public")
        .exits(1)
        .says("not the document");
}

#[test]
fn rows_can_be_documents_or_bare_digests_and_none_comes_twice() {
    let publisher = on_a_log();
    let day = days_ago(1);
    let review = REVIEW.replace("\r\n", "");
    for (rows, cause) in [
        (
            format!("{review}\n\n{REVIEW_DIGEST}\n"),
            "line 3: line 1 is the same document",
        ),
        (
            format!("{review}\n{{\"a\":1,\"a\":2}}\n"),
            "line 2: duplicate key",
        ),
        (String::new(), "no rows"),
    ] {
        publisher.write("rows.jsonl", rows);
        build(&publisher, "rows.jsonl", day).exits(2).says(cause);
    }
    publisher.write(
        "rows.jsonl",
        format!("{{\"n\":1}}\r\n{}\r\n", &REVIEW_DIGEST[2..]),
    );
    build(&publisher, "rows.jsonl", day).exits(0);
    publish(&publisher);
    let stem = stem(day, 2);
    assert!(!publisher.path(format!("{stem}.json")).exists());
    publisher
        .ask(&format!("verify {stem}.proof.json"))
        .exits(0)
        .says("of the digest alone");
    publisher.write("review.json", REVIEW);
    publisher
        .ask(&format!("verify review.json --proof {stem}.proof.json"))
        .exits(0);
    publisher.ask("audit public").exits(0);
}

#[test]
fn a_digest_of_one_kind_never_passes_as_the_other() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.build(day, 1);
    publisher.act("anchor --dir work --send").exits(0);
    std::fs::rename(publisher.path("work"), publisher.path("records")).unwrap();
    let record = format!("records/{}", record(day, 1));
    let digest = publisher
        .ask(&format!("simulate verify {record} --json"))
        .json()["claim"]["digest"]
        .take();

    let publisher = publisher.into_log("documents");
    publisher.write("rows.jsonl", digest.to_string());
    build(&publisher, "rows.jsonl", day).exits(0);
    publish(&publisher);
    let proof = format!("{}.proof.json", stem(day, 1));
    publisher
        .ask(&format!("simulate verify {record}"))
        .exits(2)
        .says("--deployment");
    publisher
        .ask(&format!("simulate verify {record} --proof {proof}"))
        .exits(1);
    publisher
        .run(&format!("simulate verify {proof} --deployment roots.json"))
        .exits(2)
        .says("--deployment");
}

#[test]
#[ignore = "needs the published data"]
fn real_gradings_keep_the_digests_that_their_grader_gave_them() {
    let publisher = on_a_log();
    let expected = read_json(data("jev/expected.json"));
    for (sequence, (name, digest)) in (1..).zip(expected.as_object().unwrap()) {
        let file = data(&format!("jev/{name}.json"));
        let day = days_ago(3 - sequence as i32);
        assert_eq!(
            Digest::of_document(&std::fs::read(&file).unwrap())
                .unwrap()
                .to_string(),
            *digest
        );
        build(&publisher, &format!("{file:?}"), day).exits(0);
        publish(&publisher);
        let answer = publisher.ask(&format!(
            "simulate verify {file:?} --proof {}.proof.json --json",
            stem(day, sequence)
        ));
        assert_eq!(answer.exits(0).json()["claim"]["digest"], *digest);
    }
    assert_eq!(publisher.ask("log show --json").json()["lastSequence"], 2);
}
