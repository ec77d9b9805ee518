use observation_roots_core::json;
use serde_json::{Value, json};

use super::world::{World, days_ago};
use crate::{
    CheckName, Deployment, Outcome, Result, Status, Subject, Verification, Verifier, VerifyOptions,
    record::*,
};

/// The second of three records, and what it was made with.
fn sample() -> (World, Record) {
    let world = World::new();
    world.build(days_ago(1), 3);
    let record = world.records(days_ago(1)).remove(1);
    (world, record)
}

/// The first check that fails, and why.
fn failure(world: &World, record: &impl serde::Serialize) -> Option<(CheckName, String)> {
    let found = verify_offline(&json::pretty(record), &world.deployment).unwrap();
    let failed = found
        .checks
        .into_iter()
        .find(|check| check.outcome == Outcome::Failed);
    assert_eq!(
        found.status,
        if failed.is_some() {
            Status::Invalid
        } else {
            Status::Consistent
        }
    );
    failed.map(|check| (check.name, check.detail))
}

#[test]
fn each_flaw_fails_its_own_check_even_when_signed() {
    use CheckName::{Merkle, Schema, Verdict};
    let (world, sample) = sample();
    fn anchor(record: &mut Record) -> &mut Anchor {
        record.anchor.as_mut().unwrap()
    }
    type Change = fn(&mut Record);
    let flaws: [(Change, CheckName, &str); 18] = [
        (|r| r.id.sequence += 1, Schema, "the number in the id"),
        (
            |r| r.request.url_hash.0[0] ^= 1,
            Schema,
            "SHA-256 of resourceUrl",
        ),
        (|r| r.resource_url += "?key=1", Schema, "no query"),
        (|r| r.payment.amount = "1.5".into(), Schema, "digits only"),
        (|r| r.payment.network = "solana".into(), Schema, "CAIP-2"),
        (|r| r.offer = Some(Artifact::new()), Schema, "offer must be"),
        (
            |r| anchor(r).status = AnchorStatus::Anchored,
            Schema,
            "anchor.tx",
        ),
        (
            |r| r.verdict.code = VerdictCode::Unclear,
            Verdict,
            "give DELIVERED",
        ),
        (
            |r| r.response.status = None,
            Verdict,
            "differs from response.status",
        ),
        (
            |r| r.verdict.checks.payment_settled = false,
            Verdict,
            "did not settle",
        ),
        (|r| anchor(r).leaf_index = 0, Merkle, "is leaf 1"),
        (|r| anchor(r).count = 4, Merkle, "does not fit the range"),
        (
            |r| anchor(r).sequence_range = [0, u64::from(u32::MAX)],
            Merkle,
            "does not fit the range",
        ),
        (
            |r| anchor(r).sequence_range = [4, 6],
            Merkle,
            "outside the range",
        ),
        (|r| anchor(r).proof.truncate(1), Merkle, "takes 2"),
        (|r| anchor(r).proof.reverse(), Merkle, "does not lead to"),
        (
            |r| anchor(r).day = days_ago(2),
            Merkle,
            "the date in the id",
        ),
        (
            |r| anchor(r).observer_address = format!("0x{}", "1".repeat(40)),
            Merkle,
            "observerAddress",
        ),
    ];
    assert_eq!(failure(&world, &sample), None);
    for (change, check, cause) in flaws {
        let mut record = sample.clone();
        change(&mut record);
        record.sign(world.observer.key.in_memory().unwrap());
        let (name, detail) = failure(&world, &record).expect(cause);
        assert!(name == check && detail.contains(cause), "{name}: {detail}");
    }
}

#[test]
fn a_wrong_shape_is_named_by_its_path() {
    let (world, sample) = sample();
    type Change = fn(&mut Value);
    let shapes: [(Change, &str); 7] = [
        (
            |v| v["payment"]["tip"] = 1.into(),
            "payment.tip is not a key",
        ),
        (
            |v| drop(v["response"].as_object_mut().unwrap().remove("latencyMs")),
            "response.latencyMs is missing",
        ),
        (
            |v| drop(v.as_object_mut().unwrap().remove("contact")),
            "missing field `contact`",
        ),
        (
            |v| v["source"] = json!([v["source"]["dataset"], v["source"]["row"]]),
            "source has the wrong type",
        ),
        (|v| v["issuedAt"] = 1.5.into(), "issuedAt: invalid type"),
        (
            |v| v["issuedAt"] = (1_u64 << 53).into(),
            "issuedAt: invalid type",
        ),
        (
            |v| v["anchor"]["proof"][1] = format!("0x{}", "A".repeat(64)).into(),
            "anchor.proof[1] must be in lower case",
        ),
    ];
    for (change, cause) in shapes {
        let mut value = json!(sample);
        change(&mut value);
        let (name, detail) = failure(&world, &value).expect(cause);
        assert!(
            name == CheckName::Schema && detail.contains(cause),
            "{detail}"
        );
    }
}

#[test]
fn v_may_be_written_either_way_but_s_must_be_low() {
    let (world, sample) = sample();
    let original =
        alloy_primitives::hex::decode(&sample.signature.as_ref().unwrap().signature).unwrap();
    let with = |s: &[u8], v: u8| {
        let mut record = sample.clone();
        let bytes = [&original[..32], s, &[v]].concat();
        record.signature.as_mut().unwrap().signature =
            alloy_primitives::hex::encode_prefixed(bytes);
        failure(&world, &record).map(|(_, detail)| detail)
    };
    let s = &original[32..64];
    let v = original[64];
    assert_eq!((with(s, v), with(s, v - 27)), (None, None));
    assert!(with(s, 55 - v).unwrap().contains("did not sign"));
    assert!(with(s, 29).unwrap().contains("v is 29"));
    assert!(with(&[0; 32], v).unwrap().contains("malformed"));
    let high_s = secp256k1::SecretKey::from_byte_array(s.try_into().unwrap())
        .unwrap()
        .negate();
    assert!(
        with(&high_s.secret_bytes(), 55 - v)
            .unwrap()
            .contains("high s")
    );
}

#[test]
fn a_rewrite_keeps_what_the_format_leaves_open() {
    let (_, sample) = sample();
    let mut value = json!(sample);
    value["offer"] =
        json!({"signature": "s", "format": "jws", "payload": {"é": [1e21, 0.5, {}], "a": []}});
    value["anchor"]["alsoAnchored"] =
        json!([{"network": "n", "method": "tip20-transferWithMemo", "tx": "t", "anchoredAt": "a"}]);
    let bytes = json::pretty(&value);
    assert_eq!(Record::parse(&bytes).unwrap().to_bytes(), bytes);
    assert!(
        !String::from_utf8(sample.to_bytes())
            .unwrap()
            .contains("alsoAnchored")
    );
}

/// Both are short cuts, each held here to the long way round.
#[test]
fn a_line_or_a_file_reads_and_hashes_as_any_json_does() {
    let (_, mut record) = sample();
    record.contact = "\"\\\u{1}\u{7f}é😀{".to_owned();
    record.offer = json!({"é": 1e21, "\u{ff5e}": [{"b": 1e-7, "a": 7}], "😀": {}})
        .as_object()
        .cloned();
    let line = serde_json::to_string(&record).unwrap();
    assert_eq!(Record::parse(line.as_bytes()).unwrap(), record);

    let mut signed = json!(record);
    signed
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["anchor", "corrections", "signature"].contains(&key.as_str()));
    assert_eq!(
        record.content_hash().0,
        solana_keccak_hasher::hash(&json::canonical(&signed)).to_bytes()
    );

    let too_deep = format!(r#""a":{}{}"#, "[".repeat(61), "]".repeat(61));
    for (from, to) in [
        (r#""version":0"#, r#""version":1"#),
        (r#""version":0"#, r#""version":0,"extra":1"#),
        (r#""recheck":null,"#, ""),
        (r#""decimals":6"#, r#""decimals":6.0"#),
        (r#""decimals":6"#, r#""decimals":9007199254740993"#),
        (r#""a":7"#, r#""a":7,"a":7"#),
        (r#""a":7"#, r#""a":9007199254740993"#),
        (r#""a":7"#, &too_deep),
        (r#""leafIndex":"#, r#""leafIndex":9007199254740993"#),
        (r#""root":"0x"#, r#""root":"0X"#),
    ] {
        assert!(line.contains(from), "{from}");
        let line = line.replace(from, to).into_bytes();
        let file = serde_json::from_slice::<Value>(&line)
            .map(|value| json::pretty_without_fractions(&value));
        for bytes in file.into_iter().chain([line]) {
            let slow = json::parse_exact(&bytes).and_then(|value| Record::from_value(&value));
            let [quick, slow] =
                [Record::parse(&bytes), slow].map(|read| read.map_err(|error| error.to_string()));
            assert_eq!(quick, slow, "{to}");
        }
    }
}

/// Checks a record's bytes with no chain.
fn verify_offline(bytes: &[u8], deployment: &Deployment) -> Result<Verification> {
    let mut options = VerifyOptions::default();
    options.offline = true;
    Verifier::new(deployment.clone(), options)?.verify(&Subject::parse(bytes)?)
}
