//! What is private stays so under default settings, and costs no purchase.

use observation_roots_sdk::{Deployment, ReadFile, Record, WriteFile};
use serde_json::json;

use super::{all_text, id, public_sequences, published, row};
use crate::support::publisher::{Publisher, days_ago, observation, record};

const KEY: &str = "9f86d081884c7d659a2feaa0c55ad015";

#[test]
fn no_command_writes_a_private_file_into_a_public_folder_by_any_path() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    publisher.publish_rows(
        day,
        [
            observation(day, 0),
            row(day, 1, |row| row["response"]["status"] = 500.into()),
        ],
    );
    std::os::unix::fs::symlink(format!("public/{day}"), publisher.path("link")).unwrap();
    std::os::unix::fs::symlink("public/new", publisher.path("dangling")).unwrap();
    let (before, id) = (publisher.files("public"), id(day, 2));
    for place in [
        "public/a",
        &format!("public/{day}/../a"),
        "work/../public/a",
        "missing/../public/a",
        "link/a",
        "link/../a",
        "dangling",
    ] {
        for command in [
            format!("disclose {id} --dir work --with all --out {place}"),
            format!("notify --dir work --public public --letters {place}"),
            format!("export {id} --dir work --out {place}"),
            format!("keygen --out {place}"),
            format!("new {place}"),
            format!("publish --dir work --out public --withhold {id} --decisions {place}"),
        ] {
            publisher
                .ask(&command)
                .exits(2)
                .says("inside a public folder");
        }
        publisher
            .build_from(
                &format!("input/{day}.jsonl"),
                day,
                &format!("--dir {place}"),
            )
            .exits(2)
            .says("inside a public folder");
    }
    assert!(publisher.files("public") == before);
    publisher
        .ask(&format!("disclose {id} --dir work --out public/../a"))
        .exits(0);
}

#[test]
fn a_withheld_record_cannot_be_guessed_from_its_neighbour() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    publisher.publish_rows(
        day,
        [
            observation(day, 0),
            row(day, 1, |row| row["response"]["status"] = 500.into()),
        ],
    );
    let [neighbour, withheld] =
        [1, 2].map(|n| Record::read(publisher.path(format!("work/{}", record(day, n)))).unwrap());
    // Even a guess that has all else right lacks one hash, which nothing public gives.
    let mut guess = withheld.clone();
    for hash in [None, neighbour.request.params_hash] {
        guess.request.params_hash = hash;
        assert_ne!(guess.digest(), withheld.digest());
    }
    let secret = withheld.request.params_hash.unwrap().to_string();
    assert!(!all_text(&publisher.path("public")).contains(&secret[2..]));
}

#[test]
fn a_secret_in_a_url_gives_way_to_a_placeholder_and_can_be_disclosed() {
    let cases = [
        (
            format!("https://s.example/api/{KEY}/price"),
            "https://s.example/api/redacted/price",
            KEY,
        ),
        (
            "https://s.example/cart;jsessionid=A1B2C3".into(),
            "https://s.example/cart;redacted",
            "A1B2C3",
        ),
        (
            "https://s.example/users/ann%40mail.example/x".into(),
            "https://s.example/users/redacted/x",
            "mail.example",
        ),
        (
            "https://s.example/users/ann@mail.example".into(),
            "https://s.example/users/redacted",
            "mail.example",
        ),
        (
            "https://s.example/v1/sk_live_abcdefghijklmnopqrs/a".into(),
            "https://s.example/v1/redacted/a",
            "sk_live",
        ),
        (
            "https://ann:hunter22@s.example/a".into(),
            "https://s.example/a",
            "hunter22",
        ),
        (
            format!("https://{KEY}.s.example/a"),
            "https://redacted-",
            KEY,
        ),
    ];
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    publisher.configure(day, "");
    publisher.write_input(day, cases.iter().enumerate().map(|(n, (url, ..))| {
        row(day, n, |row| {
            row["url"] = format!("{url}?city=Oslo").into();
            row["offer"] = json!({"format": "eip712", "signature": "0x00", "payload": {"resourceUrl": url}});
        })
    }));
    let output = [
        publisher.run("status --json"),
        publisher.run("run --send").exits(0).says("placeholder"),
    ];
    let public = all_text(&publisher.path("public")) + &format!("{output:?}");
    assert_eq!(public_sequences(&publisher).len(), cases.len());
    for (sequence, (url, shown, secret)) in (1..).zip(&cases) {
        assert!(!public.contains(secret), "{url}");
        let stated =
            publisher.json(&format!("public/{}", record(day, sequence)))["resourceUrl"].take();
        assert!(stated.as_str().unwrap().starts_with(shown), "{stated}");
        let disclose = |parts: &str| {
            publisher
                .run(&format!(
                    "disclose {} --dir work --with {parts} --out {parts}-{sequence}.json",
                    id(day, sequence)
                ))
                .exits(0)
        };
        disclose("all").says("left out");
        assert!(
            !publisher
                .read(&format!("all-{sequence}.json"))
                .contains(secret)
        );
        disclose("request");
        publisher
            .ask(&format!("verify request-{sequence}.json"))
            .exits(0)
            .says(url);
    }
    for (seller, count) in [("s.example".to_owned(), 6), (format!("{KEY}.s.example"), 1)] {
        let history = publisher
            .ask(&format!("find --seller {seller} --in public --json"))
            .exits(0)
            .json();
        assert_eq!(history["verdicts"]["DELIVERED"], count);
    }
}

#[test]
fn letters_leave_out_a_request_that_holds_a_key_and_stay_out_of_git() {
    let (publisher, day) = (Publisher::in_sandbox(), days_ago(1));
    let queries = [
        format!("api_key=sk_live_{KEY}"),
        format!("key={KEY}"),
        "city=Oslo".to_owned(),
    ];
    publisher.publish_rows(day, [0, 1, 2].map(|n| {
        row(day, n, |row| {
            let url = format!("https://s.example/a?{}", queries[n]);
            row["offer"] = json!({"format": "eip712", "signature": "0x00", "payload": {"resourceUrl": url}});
            row["response"] = json!({"status": 500, "body": format!("cannot serve {url}")});
            row["url"] = url.into();
        })
    }));
    publisher
        .run("notify --dir work --public public --letters letters --with all")
        .exits(0)
        .says("the request holds what looks like")
        .omits(KEY);
    let shown = [1, 2, 3].map(|sequence| {
        let file = publisher.json(&format!(
            "letters/to-s.example/{}.disclosure.json",
            id(day, sequence)
        ));
        file["disclosed"].as_object().unwrap().len()
    });
    assert_eq!(shown, [0, 0, 3]);
    assert_eq!(publisher.read("letters/to-s.example/.gitignore"), "*\n");
}

#[test]
fn only_a_node_that_is_known_or_declared_to_be_public_is_saved_or_published() {
    let (publisher, day) = published(1);
    publisher.configure(day, "page = true\nurl = 'sandbox:chain'");
    let private = format!("https://{KEY}.rpc.example");
    publisher.edit("deployment.json", |file| {
        file["rpc"] = private.clone().into();
        file["paymentRpcs"] = json!({"eip155:1": "https://quiet-words.rpc.example", "eip155:10": "https://mainnet.optimism.io", "eip155:14": "https://open.example"});
        file["publicNodes"] = json!(["https://open.example"]);
    });
    // An earlier release has published them all.
    publisher.write("public/deployment.json", publisher.read("deployment.json"));
    publisher.run("run --send").exits(0).omits(KEY);
    publisher
        .run("page --deployment deployment.json --out page.html")
        .exits(0)
        .says("publicNodes")
        .omits(KEY);
    Deployment::read(publisher.path("deployment.json"))
        .unwrap()
        .write(publisher.path("saved.json"))
        .unwrap();
    for file in [
        "public/deployment.json",
        "public/verify.html",
        "page.html",
        "saved.json",
    ] {
        let text = publisher.read(file);
        assert!(
            !text.contains(KEY) && !text.contains("quiet-words"),
            "{file}"
        );
        assert!(
            text.contains("https://open.example") && text.contains(r#""eip155:10":"#),
            "{file}"
        );
    }
}
