use std::{fs, os::unix::fs::PermissionsExt};

use observation_roots_sdk::Day;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{
    data, node_script,
    publisher::{Publisher, days_ago, observation, record},
    repository,
};

const EXAMPLE: &str = include_str!("../../examples/observations.jsonl");

fn example_day() -> Day {
    "2026-09-28".parse().unwrap()
}

fn build_example(publisher: &Publisher, input: impl AsRef<[u8]>, dir: &str) -> Vec<String> {
    publisher.write(&format!("{dir}.input"), input);
    publisher
        .build_from(
            &format!("{dir}.input"),
            example_day(),
            &format!("--dir {dir} --issued-at 1790700000"),
        )
        .exits(0);
    (1..=4)
        .map(|n| publisher.read(&format!("{dir}/{}", record(example_day(), n))))
        .collect()
}

fn mode(publisher: &Publisher, name: &str) -> u32 {
    fs::metadata(publisher.path(name))
        .unwrap()
        .permissions()
        .mode()
        & 0o777
}

#[test]
fn an_observer_key_is_private_and_never_replaced() {
    let publisher = Publisher::in_sandbox();
    let key = publisher.read("observer.key");
    assert_eq!(mode(&publisher, "observer.key"), 0o600);
    publisher.run("keygen").exits(2).says("exists");
    assert_eq!(publisher.read("observer.key"), key);
    let printed = publisher.run("keygen --out second.key --json").exits(0);
    printed.omits(&publisher.read("second.key")[2..20]);

    fs::set_permissions(
        publisher.path("observer.key"),
        fs::Permissions::from_mode(0o644),
    )
    .unwrap();
    publisher
        .build_from("any", days_ago(1), "--dir work")
        .exits(2)
        .says("chmod 600")
        .omits(&key[2..20]);
}

#[test]
fn bodies_and_queries_are_hashed_and_never_stored() {
    let publisher = Publisher::in_sandbox();
    let texts = build_example(&publisher, EXAMPLE, "work");
    let records: Vec<Value> = texts
        .iter()
        .map(|text| serde_json::from_str(text).unwrap())
        .collect();
    let verdicts: Vec<_> = records
        .iter()
        .map(|record| &record["verdict"]["code"])
        .collect();
    assert_eq!(
        verdicts,
        ["DELIVERED", "MISMATCH", "NOT_DELIVERED", "UNCLEAR"]
    );
    assert_eq!(
        records[0]["resourceUrl"],
        "https://weather.example/v1/forecast"
    );
    let sha256 = |bytes: &[u8]| format!("0x{}", hex::encode(Sha256::digest(bytes)));
    assert_eq!(
        records[0]["response"]["responseHash"],
        sha256(br#"{"high":21}"#)
    );
    assert_eq!(records[1]["response"]["responseHash"], sha256(b"<html>"));

    let private = publisher.read("work/2026-09-28/private.jsonl");
    assert_eq!(mode(&publisher, "work/2026-09-28/private.jsonl"), 0o600);
    let salted = ["city=S%C3%A3o%20Paulo&days=3\n", "\n{\"text\":\"hello\"}"];
    for ((line, parameters), record) in private.lines().zip(salted).zip(&records) {
        let salt = hex::decode(
            &serde_json::from_str::<Value>(line).unwrap()["salt"]
                .as_str()
                .unwrap()[2..],
        )
        .unwrap();
        assert_eq!(
            record["request"]["params_hash"],
            sha256(&[&salt, parameters.as_bytes()].concat())
        );
    }
    for file in fs::read_dir(publisher.path("work/2026-09-28")).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(
            ["Paulo", "high", "hello", "PGh0"]
                .iter()
                .all(|private| !text.contains(private)),
            "{text}"
        );
    }
}

#[test]
fn however_the_input_is_saved_the_records_are_the_same() {
    let publisher = Publisher::in_sandbox();
    let clean = build_example(&publisher, EXAMPLE, "clean");
    let mut rows: Vec<Value> = EXAMPLE
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let as_array = format!("\n{:#}", json!(rows));
    rows.iter_mut().for_each(Value::sort_all_objects);
    let variants = [
        format!("\u{feff}{EXAMPLE}").into_bytes(),
        format!("\u{feff}{EXAMPLE}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
        EXAMPLE.replace('\n', "\r\n").into_bytes(),
        format!("\n{}", EXAMPLE.replace('\n', "\n \n")).into_bytes(),
        EXAMPLE.trim_end().into(),
        EXAMPLE
            .replace("2026-09-28T23:59:59Z", "2026-09-29T05:29:59+05:30")
            .into_bytes(),
        rows.iter()
            .map(|row| format!("{row}\n"))
            .collect::<String>()
            .into_bytes(),
        as_array.into_bytes(),
    ];
    for (n, variant) in variants.into_iter().enumerate() {
        assert_eq!(
            build_example(&publisher, variant, &format!("variant-{n}")),
            clean,
            "variant {n}"
        );
    }
}

#[test]
fn a_bad_row_is_named_by_line_and_field_and_nothing_is_built() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(2);
    let cases: [(&str, Value, &str); 9] = [
        (
            "/time",
            format!("{day}T10:00:00").into(),
            "time: failed to find offset",
        ),
        (
            "/time",
            format!("{day}T23:00:00-02:00").into(),
            "is not in the UTC day",
        ),
        (
            "/url",
            "seller.example/?key=hunter2".into(),
            "url: expected an http",
        ),
        (
            "/payment/amount",
            json!([1000]),
            "payment.amount: invalid type",
        ),
        (
            "/payment/amount",
            "0.10".into(),
            "payment.amount must be digits",
        ),
        (
            "/payment/transaction",
            format!("payment-{day}-0").into(),
            "line 1 claims the same payment",
        ),
        (
            "/response",
            json!({"body": "x"}),
            "response: missing field `status`",
        ),
        (
            "/response",
            json!({"statsu": 200}),
            "are left out: response.statsu",
        ),
        (
            "/response",
            json!({"status": 200, "body": "x", "bytes": 9}),
            "response.bytes",
        ),
    ];
    for (pointer, value, cause) in cases {
        let good = observation(day, 0);
        let mut bad = observation(day, 1);
        *bad.pointer_mut(pointer).unwrap() = value;
        for input in [format!("{good}\n\n{bad}"), format!("[{good},\n\n{bad}]")] {
            publisher.write("rows.json", input);
            publisher
                .build_from("rows.json", day, "--dir work")
                .exits(2)
                .says("rows.json: line 3: ")
                .says(cause)
                .omits("hunter2");
        }
    }
    assert_eq!(
        fs::read_dir(publisher.path("work")).unwrap().count(),
        1,
        "only the lock"
    );
}

#[test]
fn numbers_follow_purchase_time_and_run_on_across_days() {
    let publisher = Publisher::in_sandbox();
    let first = days_ago(5);
    let second = days_ago(3);
    publisher.build(first, 2);
    let mut rows = [2, 0, 1].map(|n| observation(second, n));
    rows[2]["time"] = rows[1]["time"].clone();
    rows[2]["source"] = json!({"dataset": "earlier-name", "row": "0"});
    publisher.write_input(second, rows);
    publisher
        .build_from(&format!("input/{second}.jsonl"), second, "--dir work")
        .exits(0)
        .says("seq=3-5");
    let paid =
        |n| publisher.json(&format!("work/{}", record(second, n)))["payment"]["transaction"].take();
    assert_eq!(
        [3, 4, 5].map(paid),
        [1, 0, 2].map(|n| format!("payment-{second}-{n}"))
    );

    let mut again = observation(days_ago(2), 0);
    again["payment"]["transaction"] = paid(3);
    publisher.write("again.jsonl", again.to_string());
    publisher
        .build_from("again.jsonl", days_ago(2), "--dir work")
        .exits(2)
        .says("_000003 claims the same payment");
}

#[test]
fn only_a_new_closed_day_is_built_and_the_open_day_only_as_a_preview() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(2), 1);
    let build = |ago, more: &str| {
        publisher.write_input(days_ago(ago), [observation(days_ago(ago), 0)]);
        publisher.build_from(
            &format!("input/{}.jsonl", days_ago(ago)),
            days_ago(ago),
            &format!("--dir work {more}"),
        )
    };
    build(2, "").exits(2).says("already built");
    build(3, "").exits(2).says("is earlier than");
    build(-1, "--preview").exits(2).says("in the future");
    build(0, "").exits(2).says("has not ended");
    build(0, "--preview").exits(0);
    build(0, "--preview").exits(0);
    publisher
        .ask(&format!(
            "verify --offline work/preview/obs_{}_000002.json",
            days_ago(0)
        ))
        .exits(1)
        .says("not signed");

    publisher.copy("work/preview", &format!("work/{}", days_ago(0)));
    publisher
        .act("anchor --dir work --send")
        .exits(2)
        .says("is a preview");
    publisher.ask("publish --dir work --out public").exits(3);
    assert_eq!(
        publisher.json("public/index.json")["days"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn records_that_were_signed_elsewhere_are_checked_and_kept() {
    let publisher = Publisher::in_sandbox();
    let signed = build_example(&publisher, EXAMPLE, "elsewhere");
    let build = |records: &[&str]| {
        publisher.write("signed.json", format!("[{}]", records.join(",")));
        publisher.ask("build signed.json --dir work --day 2026-09-28")
    };
    build(&[&signed[0], &signed[2]])
        .exits(2)
        .says("observer.sequence is 3, where 2 is due");
    build(&[&signed[0].replace("\"1000\"", "\"1\"")])
        .exits(2)
        .says("did not sign this content");
    build(&[&signed[3], &signed[1], &signed[0], &signed[2]]).exits(0);
    assert_eq!(
        publisher.read(&format!("work/{}", record(example_day(), 1))),
        signed[0]
    );
}

#[test]
#[ignore = "needs the published data and `npm ci`"]
fn built_records_verify_under_viem_and_fit_the_published_schema() {
    let publisher = Publisher::in_sandbox();
    build_example(&publisher, EXAMPLE, "work");
    publisher.act("anchor --dir work --send").exits(0);
    let mut files: Vec<_> = (1..=4)
        .map(|n| publisher.path(format!("work/{}", record(example_day(), n))))
        .collect();
    publisher.write(
        "forged.json",
        fs::read_to_string(&files[0])
            .unwrap()
            .replace("天気", "天气"),
    );
    files.push(publisher.path("forged.json"));
    let check = |mode: &str, schema, files: &[_]| {
        node_script(
            "tests/interop/check.mts",
            [&[mode.into(), schema], files].concat(),
        )
    };
    assert_eq!(
        check("records", data("records/observation.schema.json"), &files),
        "ok\nok\nok\nok\nforged\n"
    );

    publisher.write("rows.jsonl", format!("{EXAMPLE}{{}}"));
    let rows = check(
        "rows",
        repository("docs/observation.schema.json"),
        &[publisher.path("rows.jsonl")],
    );
    assert_eq!(rows, "ok\nok\nok\nok\nschema\n");
}
