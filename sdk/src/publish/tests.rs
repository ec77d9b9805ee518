use serde_json::json;

use super::secrets;
use crate::testing::{World, days_ago};

#[test]
fn each_kind_of_secret_is_named_and_not_quoted() {
    let world = World::new();
    world.build(days_ago(1), 1);
    let clean = world.records(days_ago(1)).remove(0);
    let verdict = |payload| {
        let mut record = clean.clone();
        record.offer = json!({"format": "eip712", "signature": "0x", "payload": payload})
            .as_object()
            .cloned();
        secrets::check(&record.clone().into())
            .err()
            .map(|error| error.to_string())
    };
    let filler = "Zz9".repeat(12);
    let token = format!("eyJ{filler}.{filler}.{filler}");
    for (payload, kind) in [
        (
            json!({"note": "-----BEGIN EC PRIVATE KEY-----"}),
            "a PEM key",
        ),
        (json!({"note": format!("sk-{filler}")}), "an API key"),
        (json!({"note": token}), "a JWT"),
        (
            json!({"note": format!("Bearer {filler}")}),
            "a bearer token",
        ),
        (json!({"note": vec![7; 64]}), "a 64-number array"),
        (
            json!({"note": "read from /Users/someone/keys"}),
            "a home folder",
        ),
        (json!({"note": "C:\\Users\\someone"}), "a home folder"),
        (
            json!({"headers": {"Authorization": filler}}),
            "a field that holds secrets",
        ),
    ] {
        assert_eq!(
            verdict(payload),
            Some(format!("it holds what looks like {kind}"))
        );
    }
    for harmless in [
        "https://shop.example/home/garden",
        "https://a.example/task-management-for-small-teams",
        "body",
    ] {
        assert_eq!(verdict(json!({"note": harmless})), None, "{harmless}");
    }

    let mut record = clean.clone();
    record.offer = json!({"format": "jws", "signature": token})
        .as_object()
        .cloned();
    assert!(secrets::check(&record.clone().into()).is_ok());
    record.request.params_hash = Some(record.request.url_hash);
    assert!(
        secrets::check(&record.clone().into())
            .unwrap_err()
            .to_string()
            .contains("unsalted")
    );
    record.resource_url = "https://user:pass@seller.example/".to_owned();
    assert!(
        secrets::check(&record.clone().into())
            .unwrap_err()
            .to_string()
            .contains("credentials")
    );
}
