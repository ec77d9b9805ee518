use base64::prelude::*;
use serde_json::{Value, json};
use solana_keypair::Keypair;

use super::{check::Unfit, *};
use crate::Record;
use crate::{Deployment, ObserverKey, Signer};

const FILLER: &str = "Zz9Yy8Xx7Ww6Vv5Uu4Tt3Ss2Rr1Qq0Pp";

fn nobodys_keys() -> OwnKeys {
    OwnKeys::new(&Deployment::vet402(), None, &[])
}

fn sample() -> Record {
    Record::parse(include_bytes!("../../../../tests/fixtures/record.json")).unwrap()
}

fn in_offer(payload: &Value, request: &PrivateRequest) -> Option<Unfit> {
    let offer = json!({"format": "eip712", "signature": "0x", "payload": payload});
    nobodys_keys()
        .check_sellers_field("offer", &offer, "", request)
        .unwrap()
}

/// `text` as it is, and under the encodings that carry text.
fn disguises(text: &str) -> Vec<Value> {
    let percent = url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let nested = json!({"note": text}).to_string();
    vec![
        text.into(),
        format!("key:\n{text}").into(),
        percent.replace('+', "%20").into(),
        BASE64_STANDARD.encode(text).into(),
        BASE64_STANDARD
            .encode([b"{\"title\": \"\x7f\xff\x01\", ", text.as_bytes()].concat())
            .into(),
        alloy_primitives::hex::encode_prefixed(text).into(),
        format!(
            "header.{}.signature",
            BASE64_URL_SAFE_NO_PAD.encode(&nested)
        )
        .into(),
        nested.into(),
        json!({text: true}),
    ]
}

#[test]
fn each_kind_of_secret_is_named_under_any_disguise() {
    let keypair = Keypair::new();
    for (secret, kind) in [
        ("-----BEGIN EC PRIVATE KEY-----".to_owned(), "a PEM key"),
        (format!("sk-proj-{FILLER}"), "an API key"),
        (format!("glpat-{FILLER}"), "an API key"),
        (format!("eyJ{FILLER}.{FILLER}.{FILLER}"), "a JWT"),
        (format!("Bearer {FILLER}"), "a bearer token"),
        (
            format!("Basic {}", BASE64_STANDARD.encode("ops:horse")),
            "Basic credentials",
        ),
        (format!("X-API-Key: {FILLER}"), "a named credential"),
        (format!("a=b&refresh_token={FILLER}"), "a named credential"),
        (
            "https://user:password@a.example/".to_owned(),
            "credentials in a URL",
        ),
        (
            "postgres://ops:horse@db.example/".to_owned(),
            "credentials in a URL",
        ),
        (
            format!("https://rpc.example/v2/{FILLER}"),
            "a key in a URL's path",
        ),
        (format!("{:?}", [7; 64]), "a 64-number array"),
        (keypair.to_base58_string(), "a Solana keypair"),
    ] {
        for disguised in disguises(&secret) {
            let found = in_offer(&json!({"note": disguised}), &PrivateRequest::default());
            assert_eq!(found, Some(Unfit::LooksLike(kind)), "{disguised}");
        }
    }
}

#[test]
fn a_field_is_judged_by_its_name_and_its_value() {
    let check = |document| nobodys_keys().check_document(&document);
    for secret in [
        json!({"user": "ops", "password": "correct-horse-7"}),
        json!({"DB_PASSWORD": "horse"}),
        json!({"password": "$ummer-Horse-7"}),
        json!({"password": {"value": "YourMom1987!"}}),
        json!({"passwords": ["correct horse battery"]}),
        json!({"db": "postgres://ops:$ummer7x@db.example/x"}),
        json!({"token": "9f86d081884c7d659a2feaa0c55ad015"}),
        json!({"oauth": {"refreshToken": "abcdefgh"}}),
        json!({"headers": {"Authorization": FILLER}}),
        json!({"headers": [["x-api-key", "abcdefgh"]]}),
        json!({"headers": [{"name": "Cookie", "value": "session=abcdefgh"}]}),
        json!({"file": "/home/someone/keys.json"}),
        json!({"file": "C:\\Users\\someone"}),
    ] {
        assert!(check(secret.clone()).is_err(), "{secret}");
    }
    for harmless in [
        json!({"body": "A fine review"}),
        json!({"paidToken": "USDC", "forgotPassword": "Forgot it?", "cookie": "12 chocolate chip"}),
        json!({"apiKey": null, "password": {"type": "string"}, "secret": true}),
        json!({"apiKey": "<your key>", "access_token": "${TOKEN}", "password": "********"}),
        json!({"usage": "GET /home/feed?api_key=YOUR_API_KEY, Authorization: Bearer YOUR_ACCESS_TOKEN"}),
        json!({"cookie": "chocolate chip", "authorization": "granted", "plan": "Basic subscription"}),
        json!({"text": "The secret: retries.", "token": "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"}),
        json!([
            "https://shop.example/home/garden/chairs",
            "https://a.example/task-management-for-small-teams"
        ]),
        json!([
            "https://a.example/v1/EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
            "https://a.example/v1/0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
            "https://a.example/v2/123e4567-e89b-12d3-a456-426614174000",
            "https://a.example/v1/llama-3-70b-instruct-2026",
            "https://a.example/v1/erc20TokenBalancesByWalletAddress",
            "https://a.example/v1/Qwen3-235B-A22B-Instruct-2507-FP8",
            "https://a.example/v1/01ARZ3NDEKTSV4RRFFQ69G5FAV",
            "https://a.example/v1/bafybeigdyrzt5sfp7udm7hu76uh7y26nf3efuylqabf3oclgtqy55fbzdi",
        ]),
    ] {
        assert!(check(harmless.clone()).is_ok(), "{harmless}");
    }
}

#[test]
fn our_own_keys_are_found_in_any_usual_encoding_without_holding_them() {
    let observer = ObserverKey::generate();
    let wallet = Keypair::new();
    let payer = Keypair::new();
    let mut deployment = Deployment::vet402();
    deployment.observers.push(observer.address().into());
    deployment.rpc = Some(
        format!("https://rpc.example/?api-key={FILLER}")
            .parse()
            .unwrap(),
    );
    let keys = OwnKeys::new(&deployment, None, &[wallet.pubkey()]);
    let refusal = |value: &Value| {
        let payer = payer.pubkey().to_string();
        keys.check_sellers_field("offer", value, &payer, &PrivateRequest::default())
            .expect_err(&value.to_string())
            .to_string()
    };
    for (bytes, whose) in [
        (&observer.secret_bytes()[..], "observer's"),
        (&wallet.to_bytes()[..], "wallet that posts"),
        (&wallet.to_bytes()[..32], "wallet that posts"),
        (&payer.to_bytes()[..], "payer's"),
    ] {
        let hex = alloy_primitives::hex::encode(bytes);
        for encoded in [
            json!(format!("0x{hex}")),
            json!(format!("key is {}.", hex.to_uppercase())),
            json!(bs58::encode(bytes).into_string()),
            json!(BASE64_STANDARD.encode(bytes)),
            json!(BASE64_URL_SAFE_NO_PAD.encode(bytes)),
            json!(BASE64_STANDARD.encode(&hex)),
            json!(bytes),
            json!(format!("{bytes:?}")),
        ] {
            assert!(refusal(&encoded).contains(whose), "{encoded}");
        }
    }
    assert!(refusal(&json!(FILLER)).contains("node's URL"));
}

#[test]
fn a_request_is_found_when_a_seller_echoes_it() {
    let record = sample();
    let query = format!("q=private%20words&n=1&network={}", record.payment.network);
    let request = PrivateRequest::new(&query, r#"{"patient": "Doe"}"#, &[], &record);
    for echo in [
        "You asked for Private+Words",
        "for doe",
        "/x?n=1",
        "private words",
    ] {
        for disguised in disguises(&format!("seller says: {echo}")) {
            let found = in_offer(&json!({"note": disguised}), &request);
            assert_eq!(found, Some(Unfit::HoldsRequest), "{disguised}");
        }
    }
    let usual = json!({"version": 1, "network": record.payment.network, "note": "does"});
    assert_eq!(in_offer(&usual, &request), None);
}

#[test]
fn a_signed_record_is_refused_for_our_text_and_only_flagged_for_a_sellers() {
    let check = |change: fn(&mut Record)| {
        let mut record = sample();
        change(&mut record);
        nobodys_keys()
            .check_signed(&record)
            .map_err(|error| error.to_string())
    };
    assert_eq!(check(|_| ()), Ok(None));
    assert_eq!(
        check(|record| record.response.content_type = Some(format!("Bearer {FILLER}"))),
        Ok(Some(("contentType", Unfit::LooksLike("a bearer token"))))
    );
    type Change = fn(&mut Record);
    let faults: [(Change, &str); 3] = [
        (
            |record| record.contact = format!("Bearer {FILLER}"),
            "a bearer token",
        ),
        (
            |record| record.resource_url = "https://u:p@a.example/".to_owned(),
            "credentials",
        ),
        (
            |record| {
                record.request.params_hash = Some(record.request.url_hash);
                record.request.params_salted = false;
            },
            "unsalted",
        ),
    ];
    for (change, cause) in faults {
        let error = check(change).unwrap_err();
        assert!(error.contains(cause) && !error.contains(FILLER), "{error}");
    }
}
