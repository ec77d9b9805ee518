//! What a caller would handle is a variant with fields.

use observation_roots_sdk::{
    AnchorOptions, BuildOptions, Client, Error, Hash, Keys, ObserverKey, Remedy, Role, SendOptions,
    Signer, Verifier, VerifyOptions, build, utc_today,
};
use solana_keypair::Keypair;

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, observation},
};

#[test]
fn a_build_says_why_a_day_is_not_due() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(2), 1);
    let refusal = |day, observer| {
        publisher.write_input(day, [observation(day, 0)]);
        let input = publisher.path(format!("input/{day}.jsonl"));
        let mut options = BuildOptions::default();
        options.observer = observer;
        build(
            &input,
            &publisher.path("work"),
            day,
            &publisher.deployment(),
            &options,
        )
        .unwrap_err()
    };
    let ours = || Some(publisher.local_observer());
    assert!(
        matches!(refusal(days_ago(2), ours()), Error::AlreadyBuilt { day } if day == days_ago(2))
    );
    assert!(matches!(
        refusal(utc_today(), ours()),
        Error::DayStillOpen { .. }
    ));
    assert_eq!(
        refusal(days_ago(1), None).remedy(),
        Some(Remedy::NameObserver)
    );

    let mut stranger = publisher.local_observer();
    stranger.key = std::sync::Arc::new(ObserverKey::generate());
    let theirs = stranger.key.address();
    let unknown = refusal(days_ago(1), Some(stranger));
    assert!(matches!(unknown, Error::UnknownObserver { address, .. } if address == theirs));
    assert_eq!(unknown.remedy(), Some(Remedy::CheckDeployment));
}

#[test]
fn a_client_says_which_key_or_cluster_is_wrong() {
    let publisher = Publisher::in_sandbox();
    publisher.build(days_ago(1), 1);
    let client = publisher.client();
    let stranger = Keypair::new();

    let keys = Keys::new(Some(&publisher.payer), Some(&stranger));
    let mut report = client
        .anchor(&publisher.path("work"), keys, &AnchorOptions::default())
        .unwrap();
    let remedies = [
        report.days.remove(0).error.unwrap(),
        client
            .accept(Role::Posting, &stranger, &SendOptions::default())
            .unwrap_err(),
        client.log(Some(stranger.pubkey())).unwrap_err(),
    ]
    .map(|error| error.remedy().unwrap());
    assert_eq!(
        remedies,
        [Remedy::NameMemoSigner, Remedy::Propose, Remedy::CreateLog]
    );

    let mut elsewhere = publisher.deployment();
    elsewhere.genesis_hash = Hash::default();
    let misled = Client::new(&elsewhere.rpc.clone().unwrap(), elsewhere).unwrap();
    assert!(matches!(
        misled.day_root(days_ago(1)),
        Err(Error::WrongCluster { .. })
    ));
}

#[test]
fn a_missing_file_a_missing_node_and_a_refusing_one_differ() {
    let publisher = Publisher::in_sandbox();
    let host = Node::serving(publisher.path("."));
    for missing in [
        publisher.location("gone.json"),
        format!("{}/gone.json", host.url).parse().unwrap(),
    ] {
        let loaded = Verifier::new(publisher.deployment(), VerifyOptions::default())
            .unwrap()
            .load(&missing, None);
        assert!(matches!(loaded, Err(Error::NotFound { .. })), "{loaded:?}");
    }

    let mut deployment = publisher.deployment();
    deployment.rpc = None;
    let verifier = Verifier::new(deployment.clone(), VerifyOptions::default());
    assert!(matches!(verifier, Err(Error::NoNode { network: None })));

    let node = Node::start(|_| Reply::status(401));
    let client = Client::new(&node.url.parse().unwrap(), deployment).unwrap();
    assert!(matches!(
        client.posting_key(),
        Err(Error::AccessDenied { .. })
    ));
}
