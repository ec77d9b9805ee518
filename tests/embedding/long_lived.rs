//! One verifier, while the world around it changes.

use std::sync::{Arc, Mutex};

use observation_roots_sdk::{AuditOptions, CheckName, Outcome, Status, Verifier, VerifyOptions};
use serde_json::json;

use super::OBSERVER_ID;
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, record},
};

/// A host whose one file can be replaced or taken away.
fn changing_host() -> (Node, impl Fn(Option<String>)) {
    let file = Arc::new(Mutex::new(None::<String>));
    let served = file.clone();
    let host = Node::start(move |_| {
        served
            .lock()
            .unwrap()
            .clone()
            .map_or(Reply::status(403), Reply::body)
    });
    (host, move |contents| *file.lock().unwrap() = contents)
}

#[test]
fn it_follows_a_did_document_through_an_outage_and_a_revocation() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), 1);
    let subject = publisher.subject(&format!("public/{}", record(days_ago(1), 1)));
    let (host, serve) = changing_host();
    let mut options = VerifyOptions::default();
    options.did = Some(format!("{}/did.json", host.url));
    let verifier = Verifier::new(publisher.deployment(), options).unwrap();

    let document = |revoked: Option<&str>| {
        let key =
            json!({"id": OBSERVER_ID, "ethereumAddress": publisher.observer, "revoked": revoked});
        Some(json!({"id": "did:web:observer.example", "verificationMethod": [key]}).to_string())
    };
    for (served, due) in [
        (None, Status::Unknown),
        (document(None), Status::Verified),
        (None, Status::Unknown),
        (document(Some("2020-01-01T00:00:00Z")), Status::Invalid),
    ] {
        serve(served);
        assert_eq!(verifier.verify(&subject).unwrap().status, due);
        let audit = verifier.audit(&publisher.location("public"), &AuditOptions::default());
        assert_eq!(audit.unwrap().status, due);
    }
}

#[test]
fn it_reads_the_index_afresh_for_each_record() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(2), 1);
    let earlier_index = publisher.read("public/index.json");
    publisher.publish_day(days_ago(1), 1);
    let subject = publisher.subject(&format!("public/{}", record(days_ago(1), 2)));
    let (host, serve) = changing_host();
    let mut options = VerifyOptions::default();
    options.index = Some(format!("{}/index.json", host.url).parse().unwrap());
    let verifier = Verifier::new(publisher.deployment(), options).unwrap();

    for (served, outcome, detail) in [
        (None, Outcome::Unknown, "403"),
        (Some(earlier_index), Outcome::Skipped, "lacks the day"),
        (
            Some(publisher.read("public/index.json")),
            Outcome::Skipped,
            "names none for the day",
        ),
        (None, Outcome::Unknown, "403"),
    ] {
        serve(served);
        let checks = verifier.verify(&subject).unwrap().checks;
        let check = checks
            .iter()
            .find(|check| check.name == CheckName::Tempo)
            .unwrap();
        assert!(
            check.outcome == outcome && check.detail.contains(detail),
            "{check:?}"
        );
    }
}

#[test]
fn a_host_that_one_audit_gave_up_on_is_asked_again_by_the_next() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), 12);
    let is_down = Arc::new(Mutex::new(true));
    let switch = is_down.clone();
    let folder = publisher.path("public");
    let host =
        Node::start(
            move |call| match *is_down.lock().unwrap() && call.path != "/index.json" {
                true => Reply::status(403),
                false => Reply::file(&folder, call),
            },
        );
    let verifier = Verifier::new(publisher.deployment(), VerifyOptions::default()).unwrap();
    let audit = || {
        verifier
            .audit(&host.url.parse().unwrap(), &AuditOptions::default())
            .unwrap()
    };

    assert!(format!("{:?}", audit().findings).contains("is not asked again"));
    *switch.lock().unwrap() = false;
    assert_eq!(audit().status, Status::Verified);
}
