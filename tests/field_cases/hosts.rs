//! A host can turn nothing into a pass, and its accidents prove no fault.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::Arc,
    thread,
};

use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivateKeyDer};

use super::{id, notify, published, row};
use crate::support::{
    node::{Call, Node, Reply},
    publisher::{Publisher, days_ago, observation, record},
    shell::Ran,
};

/// Serves the public folder, unless `fault` has another answer.
fn host(
    publisher: &Publisher,
    fault: impl Fn(&Call) -> Option<Reply> + Send + Sync + 'static,
) -> Node {
    let folder = publisher.path("public");
    Node::start(move |call| fault(call).unwrap_or_else(|| Reply::file(&folder, call)))
}

/// Answers every request whose path holds `name` with `body`.
fn host_answering(publisher: &Publisher, name: &'static str, body: String) -> Node {
    host(publisher, move |call| {
        call.path.contains(name).then(|| Reply::body(&*body))
    })
}

#[test]
fn another_record_than_the_one_asked_for_is_refused() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let failure = row(day, 2, |row| {
        row["response"]["status"] = 503.into();
        row["seller"] = "seller-2.example".into();
    });
    notify(&publisher, "seller-2.example");
    publisher.publish_rows(day, [observation(day, 0), observation(day, 1), failure]);
    let delivered = publisher.read(&format!("public/{}", record(day, 1)));
    let swapping = host_answering(&publisher, "000003", delivered.clone());
    let names_both = |ran: Ran| ran.exits(2).says(&id(day, 1)).says(&id(day, 3));

    for path in [
        record(day, 3),
        format!("get?id={}", id(day, 3)),
        format!("{}?previous={}", record(day, 3), id(day, 1)),
        record(day, 3).replace('_', "%5F"),
    ] {
        names_both(publisher.ask(&format!(
            "verify {}/{path} --expect DELIVERED",
            swapping.url
        )));
    }
    let export = |host: &Node| {
        publisher.run(&format!(
            "export {} --dir {} --out saved",
            id(day, 3),
            host.url
        ))
    };
    names_both(export(&swapping));
    let forgery = delivered.replace(&id(day, 1), &id(day, 3));
    export(&host_answering(&publisher, "000003", forgery)).exits(1);
    assert!(!publisher.path("saved").exists());
    publisher
        .ask(&format!("audit {} --json", swapping.url))
        .exits(4)
        .reports("unchecked", id(day, 3));
}

#[test]
fn export_holds_a_record_to_a_deployment_that_is_named() {
    let (stranger, day) = published(1);
    let export = format!(
        "export {} --dir {}",
        id(day, 1),
        stranger.path("public").display()
    );
    Publisher::in_sandbox()
        .ask(&export)
        .exits(2)
        .says("is not an observer");
}

#[test]
fn a_page_in_place_of_a_file_is_unread_and_never_altered() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(2), 1);
    let day = days_ago(1);
    publisher.write_input(day, (0..2).map(|n| observation(day, n)));
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, "--dir work --packed")
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    for name in ["obs_", "digests", "chunk"] {
        for page in [
            "<!doctype html><title>Not found</title>",
            r#"{"error": "not found"}"#,
            "",
        ] {
            let host = host_answering(&publisher, name, page.to_owned());
            publisher
                .ask(&format!("audit {}", host.url))
                .exits(4)
                .omits("altered");
        }
    }
    let chunk = publisher.read(&format!("public/{day}/chunk-00001.jsonl"));
    for end in [chunk.len() - 9, chunk.find('\n').unwrap() + 1] {
        let cut_short = host_answering(&publisher, "chunk", chunk[..end].to_owned());
        publisher.ask(&format!("audit {}", cut_short.url)).exits(4);
    }
    let altered = host_answering(&publisher, "chunk", chunk.replace("\"1000\"", "\"1\""));
    publisher
        .ask(&format!("audit {}", altered.url))
        .exits(1)
        .says("record-altered");
}

#[test]
fn a_host_that_answers_any_name_proves_no_document_wrong() {
    let publisher = Publisher::in_sandbox().into_log("documents");
    let day = days_ago(1);
    publisher.write("documents/a.json", r#"{"stars": 5}"#);
    publisher
        .ask(&format!("build documents --dir work --day {day}"))
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let document = format!("{day}/doc_{day}_000001.json");
    let check = |host: Node, code| {
        publisher
            .ask(&format!("verify {}/{document}", host.url))
            .exits(code);
        publisher.ask(&format!("audit {}", host.url)).exits(code);
    };
    check(
        host_answering(&publisher, "000001.json", r#"{"stars": 1}"#.to_owned()),
        1,
    );
    let is_served = |path: &str| {
        ["proof", "index", "digests"]
            .iter()
            .any(|name| path.contains(name))
    };
    check(
        host(&publisher, move |call| {
            (!is_served(&call.path)).then(|| Reply::body(r#"{"error": 404}"#))
        }),
        4,
    );
}

#[test]
fn an_audit_stops_asking_a_host_that_keeps_failing() {
    let (publisher, _) = published(120);
    let failing = host(&publisher, |call| {
        call.path
            .contains("obs_")
            .then(|| Reply::status(503).with_header("retry-after", 0))
    });
    let mut audit = publisher.command(&format!(
        "audit {} --deployment deployment.json --json",
        failing.url
    ));
    let audit = Ran::from(audit.env("RAYON_NUM_THREADS", "2").output().unwrap());
    audit.exits(4).says("not asked again").says("HTTP 503");
    assert!(
        failing.methods().len() < 120,
        "{} requests",
        failing.methods().len()
    );
}

#[test]
fn hosts_and_nodes_are_told_who_is_asking() {
    let (publisher, _) = published(1);
    let refuse_anonymous = |call: &Call| call.user_agent.is_none().then(|| Reply::status(403));
    let host = host(&publisher, refuse_anonymous);
    let node = publisher.node(move |call, _| refuse_anonymous(call));
    publisher
        .run(&format!(
            "audit {} --deployment deployment.json -u {}",
            host.url, node.url
        ))
        .exits(0);
}

#[test]
fn a_certificate_authority_of_the_machine_is_trusted() {
    let (publisher, day) = published(1);
    let certified = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    publisher.write("authority.pem", certified.cert.pem());
    let key = PrivateKeyDer::try_from(certified.signing_key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "the client uses the same provider")]
    let config = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(vec![certified.cert.der().clone()], key);
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "https://localhost:{}/record.json",
        listener.local_addr().unwrap().port()
    );
    let body = publisher.read(&format!("public/{}", record(day, 1)));
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream =
                StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            BufReader::new(&mut stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .ok();
            stream.flush().ok();
        }
    });
    let mut verify = publisher.command(&format!(
        "verify {url} --deployment deployment.json --rpc-timeout 4"
    ));
    Ran::from(verify.output().unwrap())
        .exits(4)
        .says("certificate");
    Ran::from(
        verify
            .env("SSL_CERT_FILE", "authority.pem")
            .output()
            .unwrap(),
    )
    .exits(0);
}
