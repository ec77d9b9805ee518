//! vet402's published records and roots, and the RFC 8785 test files.

use std::{fs, thread};

use observation_roots_sdk::{
    Deployment, Digest, Encoding, ReadFile, Record, Status, Tree, canonicalize,
};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use crate::support::{
    alterations, data, publisher::Publisher, read_json, validator::Validator, verify_offline,
};

/// Each record's file, and what `viem` and `canonicalize` computed for it.
pub fn records() -> Vec<(std::path::PathBuf, Value)> {
    let expected = read_json(data("records/expected.json"));
    let file = |id, values: &Value| {
        data(&format!(
            "records/{}/{id}.json",
            values["day"].as_str().unwrap()
        ))
    };
    let all: Vec<_> = expected
        .as_object()
        .unwrap()
        .iter()
        .map(|(id, values)| (file(id, values), values.clone()))
        .collect();
    assert_eq!(all.len(), 24);
    all
}

#[test]
#[ignore = "needs the published data"]
fn every_record_hashes_checks_and_is_rewritten_as_published() {
    for (path, expected) in records() {
        let bytes = fs::read(&path).unwrap();
        let record = Record::read(&path).unwrap();
        assert_eq!(record.content_hash().to_string(), expected["contentHash"]);
        assert_eq!(record.digest().to_string(), expected["digest"]);
        assert_eq!(
            Tree::new([record.digest()]).unwrap().root().to_string(),
            expected["leaf"]
        );
        assert_eq!(record.to_bytes(), bytes);
        assert_eq!(
            verify_offline(&bytes, &Deployment::vet402())
                .unwrap()
                .status,
            Status::Consistent
        );
    }
}

#[test]
#[ignore = "needs the published data"]
fn four_aligned_leaves_give_the_published_proofs() {
    let read = |n| {
        Record::read(data(&format!(
            "records/2026-09-28/obs_2026-09-28_0000{n}.json"
        )))
        .unwrap()
    };
    let records = [21, 22, 23, 24].map(read);
    let tree = Tree::new(records.iter().map(Record::digest).collect::<Vec<Digest>>()).unwrap();
    for (index, record) in records.into_iter().enumerate() {
        assert_eq!(
            tree.proof(index).unwrap(),
            record.anchor.unwrap().proof[..2]
        );
    }
}

#[test]
#[ignore = "needs the published data"]
fn verify_is_encoded_as_the_existing_client_does() {
    let record = Record::read(data("records/2026-09-28/obs_2026-09-28_000001.json")).unwrap();
    let encode = |encoding| {
        Deployment::vet402()
            .verify_instruction(&record, encoding)
            .unwrap()
            .data
    };
    let existing = encode(Encoding::Readable);
    assert_eq!(existing.len(), 671);
    assert_eq!(
        hex::encode(Sha256::digest(existing)),
        "148bdc80c68465491e45b8b20c91fd9823151aaef6871fa3cd09889e34626d80"
    );
    assert_eq!(encode(Encoding::Smallest).len(), 585);
}

#[test]
#[ignore = "needs the published data"]
fn the_rfc_8785_files_pass() {
    for name in [
        "arrays",
        "french",
        "structures",
        "unicode",
        "values",
        "weird",
    ] {
        let read = |side| fs::read(data(&format!("jcs/{side}/{name}.json"))).unwrap();
        assert_eq!(
            canonicalize(&read("input")).unwrap(),
            read("output"),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the published data"]
fn the_real_history_verifies_in_the_sandbox() {
    post_and_verify(&Publisher::in_sandbox(), 1);
}

#[test]
#[ignore = "needs the published data and a validator"]
fn the_real_history_verifies_on_agave() {
    let validator = Validator::with_program();
    post_and_verify(&validator.publisher(), 25);
}

pub fn post_real_roots(publisher: &Publisher, at_once: usize) {
    let days = read_json(data("records/days.json"));
    assert_eq!(days.as_array().unwrap().len(), 50);
    let post = |day: &Value| {
        let date = &day["day"];
        let root = &day["root"];
        let count = &day["inRoot"];
        let range = &day["sequenceRange"];
        let rest = format!(
            "--seq {}-{} --observer {}",
            range[0], range[1], day["observerAddress"]
        );
        let posted = publisher.act(&format!(
            "post-root --day {date} --root {root} --count {count} {rest} --send --json"
        ));
        let account = posted.exits(0).json()["account"].take();
        assert!(day["programRoot"].is_null() || day["programRoot"]["account"] == account);
    };
    for batch in days.as_array().unwrap().chunks(at_once) {
        thread::scope(|scope| batch.iter().for_each(|day| drop(scope.spawn(|| post(day)))));
    }
}

fn post_and_verify(publisher: &Publisher, at_once: usize) {
    post_real_roots(publisher, at_once);
    for (path, expected) in records() {
        let answer = publisher
            .ask(&format!("simulate verify {path:?} --json"))
            .exits(0)
            .json();
        assert_eq!(answer["status"], "verified");
        assert_eq!(answer["claim"]["digest"], expected["digest"]);
    }
    for (pointer, altered) in alterations(&read_json(&records()[0].0)) {
        publisher.write("altered.json", altered.to_string());
        let answer = publisher
            .ask("simulate verify altered.json --json")
            .exits(1)
            .json();
        assert_eq!(answer["errorCode"], 6009, "{pointer}");
    }
}
