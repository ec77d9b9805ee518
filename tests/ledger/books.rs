//! The report and the letters, on real tokens.

use std::os::unix::fs::PermissionsExt;

use observation_roots_sdk::Signer;
use serde_json::json;
use solana_keypair::Keypair;

use super::{providers::*, solana::Solana, *};
use crate::{
    payments::{market::Market, replay::Replay},
    support::{
        node::{Node, Reply, forward},
        publisher::id,
    },
};

fn job_on(chain: &dyn Chain) -> Publisher {
    let job = job_with(chain.url());
    let config = job.read("observation-roots.toml");
    job.write(
        "observation-roots.toml",
        config.replace("base =", &format!("'{}' =", chain.network())),
    );
    job
}

/// Seller 0 delivers. Seller 1 fails twice, is paid again for the first call, and refunds that. A call to
/// seller 2 is unclear. One more delivery of seller 0's has no record yet, and one payment has no row.
fn trade(chain: &mut dyn Chain) -> (Publisher, String) {
    let job = job_on(chain);
    let buy = |chain: &mut dyn Chain, seller, time, status| {
        let call = Call::new(chain.sign(seller, time), seller, time).answered(status);
        let paid = chain.collect(&call.payment, time);
        record(&job, "a", &call.naming(&paid));
    };
    for (seller, seconds, status) in [
        (0, 0, 200),
        (0, 20, 200),
        (1, 100, 503),
        (1, 130, 200),
        (2, 200, 404),
        (1, 9_000, 500),
    ] {
        buy(chain, seller, noon() + seconds, status);
    }
    chain.refund(1, noon() + 20_000);
    let stray = chain.sign(2, noon() + 30_000);
    let stray = chain.collect(&stray, noon() + 30_000);
    buy(chain, 0, days_ago(0).start(), 200);
    chain.pass_time_until(days_ago(0).start() + 10);
    run(&job);
    (job, stray)
}

fn on_solana(test: impl FnOnce(&mut Solana)) {
    let facilitator = Keypair::new();
    let mut replay = Replay::funding(facilitator.pubkey());
    let url = replay.node.url.clone();
    test(&mut Solana::open(
        Market::new(&mut replay, facilitator),
        &url,
        3,
        days_ago(60).start(),
    ));
}

#[track_caller]
fn adds_up(job: &Shell, stray: &str, arguments: &str) {
    let books = job
        .run(&format!("report --json {arguments}"))
        .exits(0)
        .json();
    let figures = |row: &Value| {
        json!(
            [
                "seller",
                "purchases",
                "spent",
                "failed",
                "unclear",
                "refunded",
                "owed"
            ]
            .map(|field| &row[field])
        )
    };
    assert_eq!(
        Vec::from_iter(books["sellers"].as_array().unwrap().iter().map(figures)),
        [
            json!(["seller-0.example", 3, "3000", "0", "0", "0", "0"]),
            json!(["seller-1.example", 3, "3000", "2000", "0", "1000", "1000"]),
            json!(["seller-2.example", 1, "1000", "0", "1000", "0", "0"]),
        ]
    );
    let double = &books["doubleCharges"];
    assert_eq!(
        [
            &double[0]["first"]["record"],
            &double[0]["retry"]["record"],
            &double[1]
        ],
        [&json!(id(day(), 3)), &json!(id(day(), 4)), &Value::Null]
    );
    assert_eq!(
        [
            &books["unrecorded"][0]["transaction"],
            &books["unrecorded"][1]
        ],
        [&json!(stray), &Value::Null]
    );
}

#[test]
fn the_report_needs_no_key_changes_nothing_and_comes_in_three_forms() {
    on_solana(|solana| {
        let (job, stray) = trade(solana);
        job.remove("observer.key");
        job.remove("payer.json");
        let before = job.files("work");
        adds_up(&job, &stray, "");
        job.run("report --html books.html")
            .exits(0)
            .says("double charge: ")
            .says(&format!("in {stray}"))
            .says("every purchase and 1 transfer more");
        assert_eq!(job.read("books.html").matches("<figure").count(), 4);
        assert_eq!(
            job.path("books.html")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o77,
            0
        );
        job.run("report --html public/books.html")
            .exits(2)
            .says("inside a public folder");
        let table = job.run("report --csv").exits(0).says("unrecorded: ").stdout;
        assert!(
            table
                .lines()
                .nth(2)
                .unwrap()
                .ends_with(",3,2,3000,2000,0,1000,1000"),
            "{table}"
        );
        assert_eq!(job.files("work"), before);

        let today = job
            .run(&format!("report --from {} --json", days_ago(0)))
            .exits(0)
            .json();
        assert_eq!(
            [&today["totals"][0]["spent"], &today["unrecorded"]],
            [&json!("1000"), &json!([])]
        );
        let offline = job.run("report --offline --json").exits(0).json();
        assert_eq!(
            [&offline["status"], &offline["totals"][0]["owed"]],
            ["consistent", "2000"]
        );
        job.run(&format!(
            "report --from {} --until {}",
            days_ago(1),
            days_ago(2)
        ))
        .exits(2)
        .says("after its end");
    });
}

#[test]
fn a_node_that_cannot_show_the_whole_period_is_said_to_be_so() {
    on_solana(|solana| {
        let (job, _) = trade(solana);
        let url = solana.url().to_owned();
        let pruned = Node::start(move |call| {
            let ask = |body: &Value| forward(&url, body).unwrap()["result"].take();
            Reply::result(match call.method() {
                "getFirstAvailableBlock" => {
                    ask(&json!({"jsonrpc": "2.0", "id": 1, "method": "getSlot", "params": []}))
                }
                "getSignaturesForAddress" => json!([]),
                _ => ask(&call.body),
            })
        });
        let report = |node: &str| {
            job.run(&format!(
                "report --rpc-timeout 1 --payment-rpc {}={node}",
                solana.network()
            ))
        };
        report(&pruned.url)
            .exits(4)
            .says("does not go back to the start");
        report("http://127.0.0.1:1/secret")
            .exits(4)
            .says("seller-1.example")
            .omits("secret");
    });
}

#[test]
fn a_retracted_failure_is_not_owed_and_a_lost_record_is_a_problem() {
    on_solana(|solana| {
        let (job, _) = trade(solana);
        job.retract(&id(day(), 6), "it came after all").exits(0);
        let books = job.run("report --json").exits(0).json();
        assert_eq!(
            [&books["totals"][0]["spent"], &books["totals"][0]["owed"]],
            ["7000", "0"]
        );
        job.remove(&format!("work/{}/{}.json", day(), id(day(), 3)));
        job.run("report").exits(4).says("the folders lack 1 record");
    });
}

#[test]
fn a_letter_says_what_is_owed_and_is_written_again_without_what_has_come_back() {
    on_solana(|solana| {
        let (job, _) = trade(solana);
        job.run("notify --letters letters")
            .exits(0)
            .says("give its address as public_url");
        job.append(
            "observation-roots.toml",
            "public_url = 'https://buyer.example/records/'",
        );
        job.run("notify --letters letters")
            .exits(0)
            .omits("public_url");
        let folder = "letters/to-seller-1.example";
        let letter = || job.read(&format!("{folder}/letter.txt"));
        let disclosure = format!("{folder}/{}.disclosure.json", id(day(), 6));
        let wallet = &each(&job, "/payment/payer")[0];
        for part in [
            "did:web:observer.example",
            "You owe us:\n\n  1000 units of",
            &format!("Send it to {wallet}"),
            "https://buyer.example/records/",
            "refunding 1 failed call",
        ] {
            assert!(letter().contains(part), "{part} in {}", letter());
        }
        assert!(!letter().contains(&id(day(), 3)));
        assert_eq!(
            job.files(folder).len(),
            5,
            "a letter, a disclosure, the page, the deployment and a .gitignore"
        );
        assert!(
            job.read("letters/to-seller-2.example/letter.txt")
                .contains("We ask nothing for 1 paid call")
        );
        job.run(&format!(
            "verify {disclosure} --offline --deployment {folder}/deployment.json"
        ))
        .exits(0);

        job.run("notify --told seller-1.example").exits(0);
        run(&job);
        assert!(
            job.path(format!("public/{}/{}.json", day(), id(day(), 3)))
                .exists()
        );
        job.remove("letters");
        job.run("notify seller-1.example --letters letters")
            .exits(0);
        assert!(letter().contains(&id(day(), 6)) && !letter().contains("private so far"));

        solana.refund(1, days_ago(0).start() + 20);
        solana.pass_time_until(days_ago(0).start() + 30);
        job.run("notify --letters letters").exits(0);
        assert!(letter().contains("You owe us nothing") && !job.path(&disclosure).exists());
        job.run("notify --letters letters --offline").exits(0);
        assert!(
            letter().contains("2000 units of")
                && letter().contains("could not look for all refunds")
        );
    });
}

#[test]
fn a_refund_excuses_no_later_failure_in_a_letter() {
    on_solana(|solana| {
        let job = job_on(solana);
        solana.refund(0, noon() - 9_000);
        let call = Call::new(solana.sign(0, noon()), 0, noon()).answered(500);
        let paid = solana.collect(&call.payment, noon());
        record(&job, "a", &call.naming(&paid));
        solana.pass_time_until(days_ago(0).start());
        run(&job);
        job.run("notify --letters letters").exits(0);
        assert!(
            job.read("letters/to-seller-0.example/letter.txt")
                .contains("You owe us:")
        );

        record(
            &job,
            "a",
            &Call::new(solana.sign(0, 0), 0, days_ago(0).start() + 5_000),
        );
        job.run("report").exits(4).says("the node is behind");
    });
}

#[test]
#[ignore = "needs anvil"]
fn on_base_a_narrow_node_is_enough_and_one_without_events_is_found_out() {
    let mut base = Base::since(days_ago(40).start());
    let (job, stray) = trade(&mut base);
    let provider = Provider::of(base.url(), Fault::Narrow(10));
    let node = format!("--payment-rpc base={}", provider.node.url);
    adds_up(&job, &stray, &node);
    provider.set(Fault::LacksEvents);
    job.run(&format!("report {node}"))
        .exits(4)
        .says("the node shows no transfer for");
}
