//! A check that could not run is no pass, and an honest record is not called false.

use std::io::Write;

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{id, published, row};
use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, record},
};

#[test]
fn a_payment_on_a_network_that_cannot_be_asked_is_unknown() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let networks = ["demo:made-up", "base:mainnet", "test:made-up"];
    publisher.publish_rows(
        day,
        [0, 1, 2].map(|n| row(day, n, |row| row["payment"]["network"] = networks[n].into())),
    );
    let verify = |sequence| publisher.ask(&format!("verify public/{}", record(day, sequence)));
    verify(1)
        .exits(0)
        .says("of made-up token")
        .says("it is made up");
    for sequence in [2, 3] {
        verify(sequence).exits(4).says("cannot be looked up");
    }
    publisher.ask("audit public --payments").exits(4);
}

#[test]
fn a_made_up_payment_is_unknown_on_mainnet() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let mainnet = observation_roots_sdk::Deployment::vet402()
        .genesis_hash
        .to_string();
    for file in ["deployment.json", "chain/sandbox.json"] {
        publisher.edit(file, |file| file["genesisHash"] = mainnet.clone().into());
    }
    publisher.publish_day(day, 1);
    publisher
        .ask(&format!("verify public/{}", record(day, 1)))
        .exits(4)
        .says("only a test cluster");
}

#[test]
fn a_cached_audit_notices_any_one_file_that_a_host_has_changed_or_removed() {
    let (publisher, day) = published(30);
    let host = Node::serving(publisher.path("public"));
    let audit = || publisher.ask(&format!("audit {} --cache seen", host.url));
    for sequence in [7, 23] {
        let file = format!("public/{}", record(day, sequence));
        let sound = publisher.read(&file);
        audit().exits(0);
        audit().exits(0).says("1 from the cache");
        publisher.write(&file, sound.replace("HTTP 200", "HTTP 201"));
        audit().exits(1).says(&id(day, sequence));
        publisher.remove(&file);
        audit().exits(1).says("record-missing");
        publisher.write(&file, sound);
    }
}

#[test]
fn a_look_up_file_that_leaves_purchases_out_shortens_no_history() {
    for layout in ["", "--listings"] {
        let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
        publisher.publish_rows(
            day,
            (0..6).map(|n| row(day, n, |row| row["url"] = "https://one.example/".into())),
        );
        publisher
            .ask(&format!("publish --dir work --out public {layout}"))
            .exits(0);
        publisher.edit(
            &format!("public/lookup/{:.7}-parties.json", day.to_string()),
            |file| {
                let stated = &mut file["days"][day.to_string()]["entries"];
                let entries = BASE64_STANDARD.decode(stated.as_str().unwrap()).unwrap();
                // Each key keeps two of its six entries, and the file its length.
                let shortened = entries
                    .chunks(8)
                    .map(|entry| [&entry[..7], &[entry[7].min(1)]].concat());
                *stated = BASE64_STANDARD
                    .encode(Vec::from_iter(shortened.flatten()))
                    .into();
            },
        );
        for party in ["--seller one.example", "--payer buyer"] {
            let history = publisher
                .ask(&format!("find {party} --in public --json"))
                .exits(0)
                .json();
            assert_eq!(history["verdicts"]["DELIVERED"], 6, "{layout} {party}");
        }
    }
}

#[test]
fn a_host_with_its_final_dot_is_the_same_seller_and_an_id_may_have_capitals() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let urls = ["https://dot.example/a", "https://dot.example./a"];
    publisher.publish_rows(
        day,
        [0, 1].map(|n| row(day, n, |row| row["url"] = urls[n].into())),
    );
    for host in ["dot.example", "dot.example."] {
        let history = publisher
            .ask(&format!("find --seller {host} --in public --json"))
            .exits(0)
            .json();
        assert_eq!(history["verdicts"]["DELIVERED"], 2);
    }
    publisher
        .ask(&format!("find Obs_{day}_000001 --in public"))
        .exits(0);
}

#[test]
fn files_that_a_host_sends_gzipped_are_read() {
    let (publisher, _) = published(2);
    let folder = publisher.path("public");
    let host = Node::start(move |call| {
        let mut reply = Reply::file(&folder, call);
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(&reply.body).unwrap();
        reply.body = packed.finish().unwrap();
        reply.with_header("content-encoding", "gzip")
    });
    publisher.ask(&format!("audit {}", host.url)).exits(0);
}
