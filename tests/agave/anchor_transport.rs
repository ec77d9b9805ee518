//! The SDK over an application's own `anchor-client` connection.

use std::sync::Arc;

use anchor_client::Cluster;
use observation_roots_sdk::{
    AnchorOptions, AnchorTransport, AsyncVerifier, AuditOptions, Client, Error, Keys, PROGRAM_ID,
    SendOptions, Status, VerifyOptions,
};
use solana_keypair::Keypair;

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, record},
    validator::Validator,
};

fn transport(url: &str) -> AnchorTransport {
    let cluster = Cluster::Custom(url.to_owned(), url.replace("http", "ws"));
    let connection = anchor_client::Client::new(cluster, Arc::new(Keypair::new()));
    connection.program(PROGRAM_ID).unwrap().rpc().into()
}

#[test]
#[ignore = "needs a validator"]
fn it_anchors_verifies_and_audits_with_no_other_way_to_the_node() {
    let validator = Validator::with_program();
    let publisher = validator.publisher().into_log("observations");
    let day = days_ago(2);
    publisher.build(day, 3);
    let mut deployment = publisher.deployment();
    deployment.rpc = None;
    let transport = transport(&validator.url);

    let client = Client::with_transport(transport.clone(), deployment.clone());
    let mut options = AnchorOptions::default();
    options.sending = SendOptions::sending();
    let keys = Keys::new(Some(&publisher.payer), None);
    let anchored = client
        .anchor(&publisher.path("work"), keys, &options)
        .unwrap();
    assert_eq!(anchored.status, Status::Done, "{anchored:?}");
    assert_eq!(validator.memos(&format!("day={day}")).len(), 1);
    publisher.ask("publish --dir work --out public").exits(0);

    let file = format!("public/{}", record(day, 2));
    let genuine = publisher.subject(&file);
    let verifier =
        AsyncVerifier::with_transport(transport, deployment, VerifyOptions::default()).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        assert_eq!(
            verifier.verify(&genuine).await.unwrap().status,
            Status::Verified
        );
        let audit = verifier
            .audit(&publisher.location("public"), &AuditOptions::default())
            .await;
        assert_eq!(audit.unwrap().status, Status::Verified);
        assert_eq!(verifier.log_days().await.unwrap()[0].summary.day, day);
    });

    publisher.edit(&file, |record| record["payment"]["amount"] = "1".into());
    let refused = client
        .simulate_verify(&publisher.subject(&file), None)
        .unwrap();
    assert_eq!(refused.status, Status::Invalid);
}

#[test]
fn its_errors_keep_the_key_in_the_url_to_themselves() {
    let deployment = Publisher::in_sandbox().deployment();
    let error = |reply: fn(&str) -> Reply| {
        let node = Node::start(move |call| reply(&call.path));
        let transport = transport(&format!("{}/v2/hunter2hunter2", node.url));
        let error = Client::with_transport(transport, deployment.clone())
            .posting_key()
            .unwrap_err();
        assert!(!error.to_string().contains("hunter2"), "{error}");
        error
    };
    assert!(matches!(
        error(|_| Reply::status(401)),
        Error::AccessDenied { .. }
    ));
    assert!(matches!(
        error(|_| Reply::status(500)),
        Error::Unavailable(_)
    ));
    assert!(matches!(
        error(|path| Reply::error(-32000, path)),
        Error::Unavailable(_)
    ));
    assert!(matches!(
        error(|path| Reply::body(path)),
        Error::Unavailable(_)
    ));
    let no_result = error(|_| Reply::body(r#"{"message": "quota exceeded"}"#));
    assert!(
        no_result.to_string().contains("not JSON-RPC"),
        "{no_result}"
    );
}
