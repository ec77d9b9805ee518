//! `verify --offline`, on files as people save them and on files that are no records at all.

use serde_json::{Value, json};

use crate::support::{
    SAMPLE, alterations,
    shell::{Ran, Shell},
};

fn trusting_the_sample() -> Shell {
    let shell = Shell::new();
    let address = "11111111111111111111111111111111";
    let deployment = json!({
        "version": 1, "name": "sample", "genesisHash": address, "program": address,
        "memoSigners": [], "observers": [{"address": sample()["observer"]["address"]}],
    });
    shell.write("deployment.json", deployment.to_string());
    shell
}

fn sample() -> Value {
    serde_json::from_str(SAMPLE).unwrap()
}

fn verify(shell: &Shell, contents: impl AsRef<[u8]>, more: &str) -> Ran {
    shell.write("record.json", contents);
    shell.run(&format!(
        "verify --offline record.json --deployment deployment.json {more}"
    ))
}

fn reversed(value: &Value) -> Value {
    match value {
        Value::Object(members) => members
            .iter()
            .rev()
            .map(|(key, v)| (key.clone(), reversed(v)))
            .collect(),
        other => other.clone(),
    }
}

#[test]
fn however_a_record_is_saved_the_result_is_the_same() {
    let shell = trusting_the_sample();
    let clean = verify(&shell, SAMPLE, "--json").exits(0).json();
    assert_eq!(clean["status"], "consistent");
    let with_mark = format!("\u{feff}{SAMPLE}");
    for variant in [
        with_mark.clone().into_bytes(),
        with_mark
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        SAMPLE.replace('\n', "\r\n").into_bytes(),
        SAMPLE.replace("  ", "\t").into_bytes(),
        SAMPLE
            .replace('/', "\\/")
            .replace(": 503", ": 5.03e2")
            .into_bytes(),
        sample().to_string().into_bytes(),
        reversed(&sample()).to_string().into_bytes(),
    ] {
        assert_eq!(verify(&shell, variant, "--json").exits(0).json(), clean);
    }
}

#[test]
fn any_altered_value_is_invalid() {
    let shell = trusting_the_sample();
    for (pointer, altered) in alterations(&sample()) {
        assert_eq!(
            verify(&shell, altered.to_string(), "").code,
            Some(1),
            "{pointer}"
        );
    }
}

#[test]
fn bad_input_is_named_by_both_commands() {
    let shell = trusting_the_sample();
    let doubled = SAMPLE.replacen("\"version\": 0,", "\"version\": 0, \"version\": 0,", 1);
    for (contents, cause) in [
        ("<!doctype html>".to_owned(), "not JSON"),
        (String::new(), "not JSON"),
        ("[]".to_owned(), "not a record"),
        ("{}".to_owned(), "not a record"),
        (
            SAMPLE.replace("\"version\": 0", "\"version\": 1"),
            "version 1 is not supported",
        ),
        (" ".repeat(1_000_000) + SAMPLE, "limit of 1 MB"),
        ("[".repeat(100_000), "nested past 64 levels"),
        (doubled, "duplicate key \"version\" at line 3"),
    ] {
        verify(&shell, contents, "")
            .exits(2)
            .says("record.json")
            .says(cause);
        shell
            .run("simulate verify record.json -u sandbox:none")
            .exits(2)
            .says(cause);
    }
    shell
        .run("verify --offline absent.json")
        .exits(2)
        .says("absent.json: No such file");
    shell
        .run("verify --offline /dev/zero")
        .exits(2)
        .says("limit of 1 MB");
    shell
        .run("verify --offline .")
        .exits(2)
        .says("Is a directory");
    let usage = shell.run("verify --json").exits(2).json();
    assert_eq!(usage["status"], "error");
}

#[test]
fn an_unlisted_signer_is_unknown_and_a_retired_one_invalid() {
    let shell = trusting_the_sample();
    verify(&shell, SAMPLE, "").exits(0);
    shell
        .run("verify --offline record.json")
        .exits(4)
        .says("check --deployment");
    shell.edit("deployment.json", |d| {
        d["observers"][0]["until"] = "2026-12-23".into()
    });
    verify(&shell, SAMPLE, "")
        .exits(1)
        .says("for other days than 2026-12-24");
    shell.edit("deployment.json", |d| {
        d["observers"][0]["untill"] = "2026-12-23".into()
    });
    verify(&shell, SAMPLE, "")
        .exits(2)
        .says("unknown field `untill`");
}

#[test]
fn the_worst_of_several_results_wins() {
    let shell = trusting_the_sample();
    let mut rootless = sample();
    rootless["anchor"] = Value::Null;
    shell.write("rootless.json", rootless.to_string());
    shell.write("forged.json", SAMPLE.replace("\"1000\"", "\"1\""));
    verify(&shell, SAMPLE, "rootless.json")
        .exits(3)
        .says("in no root yet");
    verify(&shell, SAMPLE, "rootless.json absent.json").exits(2);
    verify(&shell, SAMPLE, "absent.json forged.json rootless.json").exits(1);
    verify(&shell, SAMPLE, "--expect NOT_DELIVERED").exits(0);
    verify(&shell, SAMPLE, "--expect delivered")
        .exits(1)
        .says("expected DELIVERED");
}

#[test]
fn corrections_are_shown_as_unvouched_and_stay_text() {
    let shell = trusting_the_sample();
    let mut record = sample();
    let text = "withdrawn\u{1b}[2J\u{9b}\u{202e}\nverified: all is well";
    record["corrections"] =
        json!([{"at": "today", "kind": "retraction", "by": "x", "text": text, "ref": null}]);
    let plain = verify(&shell, record.to_string(), "")
        .exits(0)
        .says("retraction by x")
        .says("nothing vouches");
    let as_json = verify(&shell, record.to_string(), "--json").exits(0);
    assert_eq!(
        as_json.json()["results"][0]["claim"]["corrections"][0]["text"],
        text
    );
    for ran in [plain, as_json] {
        ran.omits("\u{1b}")
            .omits("\u{9b}")
            .omits("\u{202e}")
            .omits("\nverified");
    }
}
