//! The check before paying, on the buyer's own purchases and on other publishers' records.

use std::sync::{Arc, Mutex};

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, id, observation, record},
    shell::Shell,
};

/// Purchases from seller 0, with these statuses. `tag` makes their payments differ from another buyer's.
fn rows(day: Day, tag: &str, statuses: &[u16]) -> Vec<Value> {
    let row = |(n, status)| {
        let mut row = observation(day, 3 * n);
        row["time"] = format!("{day}T00:00:00.{n:03}Z").into();
        row["seller"] = "seller-0.example".into();
        row["payment"]["transaction"] = format!("{tag}-{day}-{n}").into();
        row["response"]["status"] = json!(status);
        row
    };
    statuses.iter().enumerate().map(row).collect()
}

/// A job that has had these answers on each of the last two days.
fn buyer(tag: &str, statuses: &[u16]) -> Publisher {
    let job = Publisher::in_sandbox();
    job.configure(days_ago(2), "on_empty = 'skip'");
    for day in [days_ago(2), days_ago(1)] {
        job.write_input(day, rows(day, tag, statuses));
    }
    job.run("run --send").exits(0);
    job
}

fn naming(other: &Shell) -> String {
    format!(
        "--in {} --deployment {}",
        other.path("public").display(),
        other.path("deployment.json").display()
    )
}

#[test]
fn own_purchases_count_at_once_and_an_offer_is_held_to_them() {
    let job = buyer("own", &[200; 8]);
    job.remove("observer.key");
    let check = |more: &str| {
        job.run(&format!(
            "check https://seller-0.example/data?key=secret {more}"
        ))
        .omits("secret")
    };
    check("--pay-to seller-0 --amount 1000 --asset token")
        .exits(0)
        .says("pay: it delivered 16 of 16")
        .says(&id(days_ago(1), 16));
    check("--pay-to thief").exits(1).says("payto_differs");
    check("--amount 50000").exits(1).says("price_jump");
    check("--amount 0.001").exits(2).says("smallest unit");
    job.run("check stranger.example")
        .exits(4)
        .says("never_bought");

    let today = days_ago(0);
    job.write_input(today, rows(today, "own", &[404, 400, 422]));
    check("").exits(0).says("3 calls that ended unclear");
    job.write_input(today, rows(today, "own", &[500, 503, 500]));
    let advice = check("--json").exits(1).json();
    assert_eq!(
        [
            &advice["answer"],
            &advice["status"],
            &advice["reasons"][0]["code"]
        ],
        ["avoid", "avoid", "failing_now"]
    );
}

#[test]
fn junk_is_a_mismatch_in_the_buyers_own_judgement() {
    let job = Publisher::in_sandbox();
    job.configure(days_ago(1), "");
    let mut junk = rows(days_ago(1), "own", &[200; 4]);
    junk.iter_mut()
        .for_each(|row| row["response"]["junk"] = true.into());
    job.write_input(days_ago(1), junk);
    job.run("run --send").exits(0);
    let file = format!("work/{}", record(days_ago(1), 1));
    job.run(&format!("verify {file} --skip payment --expect MISMATCH"))
        .exits(0);
    assert!(
        job.json(&file)["verdict"]["reason"]
            .as_str()
            .unwrap()
            .contains("the buyer's own judgement")
    );
    job.run("check seller-0.example").exits(1);
}

#[test]
fn a_seller_whose_failures_are_withheld_is_never_paid_on_its_deliveries() {
    let other = buyer("other", &[200, 200, 200, 500, 500, 500]);
    let check = || Shell::new().run(&format!("check seller-0.example --json {}", naming(&other)));
    let advice = check().exits(4).json();
    assert_eq!(
        json!([
            advice["delivered"],
            advice["failed"],
            advice["withheld"],
            advice["range"]["best"]
        ]),
        json!([6, 0, 6, "pay"])
    );

    // What its publisher has taken back counts for nobody.
    for (day, first) in [(days_ago(2), 4), (days_ago(1), 10)] {
        (first..first + 3).for_each(|sequence| {
            drop(
                other
                    .retract(&id(day, sequence), "our proxy failed")
                    .exits(0),
            )
        });
    }
    assert_eq!(check().exits(0).json()["withheld"], 0);
}

#[test]
fn a_record_that_is_altered_missing_or_left_out_of_the_index_counts_as_withheld() {
    let other = buyer("other", &[200, 200, 200]);
    let withheld = |change: &dyn Fn(&Shell)| {
        let copy = other.fork();
        change(&copy);
        let advice = Shell::new()
            .run(&format!("check seller-0.example --json {}", naming(&copy)))
            .json();
        json!([advice["answer"], advice["withheld"]])
    };
    let file = format!("public/{}", record(days_ago(1), 4));
    let drop_last_day = |index: &mut Value| {
        for list in ["days", "records"] {
            index[list]
                .as_array_mut()
                .unwrap()
                .retain(|entry| entry["day"] != json!(days_ago(1)));
        }
    };
    assert_eq!(withheld(&|_| {}), json!(["pay", 0]));
    assert_eq!(withheld(&|copy| copy.remove(&file)), json!(["unknown", 1]));
    assert_eq!(
        withheld(&|copy| copy.edit(&file, |record| record["payment"]["amount"] = "1".into())),
        json!(["unknown", 1])
    );
    assert_eq!(
        withheld(&|copy| copy.edit("public/index.json", drop_last_day)),
        json!(["unknown", 3])
    );
    assert_eq!(
        withheld(&|copy| copy.remove("public/index.json")),
        json!(["unknown", 6])
    );
}

#[test]
fn a_host_that_fails_to_serve_deliveries_gets_no_seller_avoided() {
    let other = buyer("other", &[[500; 3].as_slice(), &[200; 20]].concat());
    other.run("notify --told seller-0.example").exits(0);
    other.run("run --send").exits(0);
    let check = || Shell::new().run(&format!("check seller-0.example {}", naming(&other)));
    check().exits(0).says("pay: it delivered 40 of 46");
    for (file, bytes) in other.files("public") {
        if file.contains("obs_") && String::from_utf8_lossy(&bytes).contains("\"DELIVERED\"") {
            other.remove(&file);
        }
    }
    check().exits(4).says("40 records could not be seen");
}

#[test]
fn listed_publishers_add_their_shares_and_no_request_names_the_seller() {
    let (job, copier, other) = (
        buyer("own", &[200]),
        buyer("own", &[200]),
        buyer("other", &[200, 200]),
    );
    let (asked, folder) = (Arc::new(Mutex::new(Vec::new())), other.path("public"));
    let log = asked.clone();
    let host = Node::start(move |call| {
        log.lock().unwrap().push(call.path.clone());
        Reply::file(&folder, call)
    });
    let entry = |of: &Shell, folder: &str| {
        format!(
            "{{ deployment = '{}', in = '{folder}' }}",
            of.path("deployment.json").display()
        )
    };
    let list = [
        entry(&copier, &copier.path("public").display().to_string()),
        entry(&other, &host.url),
        entry(&job, "public"),
    ];
    job.append(
        "observation-roots.toml",
        format!("publishers = [{}]", list.join(", ")),
    );

    job.run("check stranger.example").exits(4);
    assert_eq!(
        asked
            .lock()
            .unwrap()
            .drain(..)
            .filter(|path| path.contains("obs_"))
            .count(),
        4
    );
    let advice = job.run("check seller-0.example --json").exits(0).json();
    let share = |share: &Value| json!([share["isOwn"], share["delivered"], share["notCounted"]]);
    assert_eq!(
        json!(Vec::from_iter(
            advice["publishers"].as_array().unwrap().iter().map(share)
        )),
        json!([[true, 2, 0], [false, 0, 2], [false, 4, 0]])
    );
    assert_eq!(*asked.lock().unwrap(), ["/index.json"]);

    for (file, _) in job.files("work/private/publishers") {
        job.write(&file, "{");
    }
    job.run("check seller-0.example").exits(0);
    job.run(&format!("check seller-0.example --in {}", host.url))
        .exits(2)
        .says("say whose folder");
}

#[test]
fn a_publisher_whose_node_is_down_leaves_no_pay() {
    let (job, other) = (buyer("own", &[200; 4]), buyer("other", &[200]));
    job.run(&format!(
        "check seller-0.example {} -u http://127.0.0.1:1/secret --rpc-timeout 1",
        naming(&other)
    ))
    .exits(4)
    .says("could not be counted")
    .omits("secret");
}
