use std::{
    future::pending,
    sync::{Arc, Mutex},
    time::Duration,
};

use observation_roots_sdk::{
    AsyncVerifier, AuditOptions, CallError, Reporter, Status, Step, Transport, Verifier,
    VerifyOptions, async_trait,
};
use serde_json::{Value, value::RawValue};
use tokio::{net::TcpListener, task::spawn_blocking};

use crate::support::{
    node::{Node, forward},
    publisher::{Publisher, days_ago, record},
};

#[allow(dead_code)]
#[path = "../../sdk/examples/service.rs"]
mod service;

fn published() -> (Publisher, AsyncVerifier, String) {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(2), 3);
    publisher.publish_day(days_ago(1), 2);
    let verifier = AsyncVerifier::new(publisher.deployment(), VerifyOptions::default()).unwrap();
    (
        publisher,
        verifier,
        format!("public/{}", record(days_ago(1), 4)),
    )
}

#[tokio::test]
async fn the_example_service_tells_a_record_from_a_forgery() {
    let (publisher, verifier, file) = published();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/verify", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, service::routes(verifier)).into_future());

    let genuine = publisher.json(&file);
    let mut forged = genuine.clone();
    forged["payment"]["amount"] = "1".into();
    let post_both =
        move || [genuine, forged].map(|record| forward(&url, &record).unwrap()["status"].take());
    assert_eq!(
        spawn_blocking(post_both).await.unwrap(),
        ["verified", "invalid"]
    );
}

#[tokio::test]
async fn audits_in_tasks_end_as_a_blocking_one_does() {
    let (publisher, verifier, _) = published();
    let web = Node::serving(publisher.path("public"));
    let verifier = Arc::new(verifier);
    let start = || {
        let verifier = verifier.clone();
        let source = web.url.parse().unwrap();
        tokio::spawn(async move { verifier.audit(&source, &AuditOptions::default()).await })
    };
    let tasks = [start(), start(), start()];

    // Blocking inside a runtime is bad manners, and must still not hang or panic.
    let blocking = Verifier::new(publisher.deployment(), VerifyOptions::default()).unwrap();
    let expected = blocking
        .audit(&web.url.parse().unwrap(), &AuditOptions::default())
        .unwrap();
    assert_eq!(expected.status, Status::Verified);
    for task in tasks {
        assert_eq!(
            serde_json::json!(task.await.unwrap().unwrap()),
            serde_json::json!(expected)
        );
    }
}

#[tokio::test]
async fn an_audit_counts_its_way_through_every_record() {
    let (publisher, verifier, _) = published();
    let events = Arc::new(Mutex::new(Vec::new()));
    let seen = events.clone();
    let reporter =
        Reporter::default().on_progress(move |progress| seen.lock().unwrap().push(progress));
    let verifier = verifier.with_reporter(reporter);
    verifier
        .audit(&publisher.location("public"), &AuditOptions::default())
        .await
        .unwrap();

    let mut events = events.lock().unwrap().clone();
    events.dedup();
    let counts = Vec::from_iter(
        events
            .iter()
            .map(|event| (event.step, event.done, event.total)),
    );
    assert_eq!(counts, [0, 3, 5].map(|done| (Step::AuditRecords, done, 5)));
}

enum BrokenNode {
    Down,
    Hanging,
}

#[async_trait]
impl Transport for BrokenNode {
    fn name(&self) -> String {
        "our own node".to_owned()
    }

    async fn call(&self, _: &str, _: Value) -> Result<Box<RawValue>, CallError> {
        match self {
            Self::Down => Err(CallError::Unanswered(
                "key hunter2 is over its quota".to_owned(),
            )),
            Self::Hanging => pending().await,
        }
    }

    fn redact(&self, text: &str) -> String {
        text.replace("hunter2", "***")
    }
}

#[tokio::test]
async fn a_transport_replaces_the_deployments_node_and_can_be_given_up_on() {
    let (publisher, _, file) = published();
    let subject = publisher.subject(&file);
    let through = |node| {
        AsyncVerifier::with_transport(node, publisher.deployment(), VerifyOptions::default())
            .unwrap()
    };

    let found = through(BrokenNode::Down).verify(&subject).await.unwrap();
    assert_eq!(found.status, Status::Unknown);
    assert!(
        format!("{found:?}").contains("our own node: key *** is over"),
        "{found:?}"
    );

    let hanging = through(BrokenNode::Hanging);
    let limited = tokio::time::timeout(Duration::from_millis(50), hanging.verify(&subject));
    assert!(limited.await.is_err());
}
