use std::sync::{Arc, Mutex};

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use crate::support::{
    node::{Node, Reply},
    publisher::{Publisher, days_ago, observation, record},
    shell::Ran,
};

const EVM: &str = "0xABCDEF0000000000000000000000000000000000000000000000000000000001";

/// Three days of four purchases, the second day packed. Each day's second failed, and is withheld.
fn history(more: &str) -> Publisher {
    let publisher = Publisher::in_sandbox();
    for (day, layout) in [
        (days_ago(40), ""),
        (days_ago(3), "--packed"),
        (days_ago(2), ""),
    ] {
        let mut rows = [0, 1, 2, 3].map(|n| observation(day, n));
        rows[1]["response"]["status"] = 503.into();
        rows[1]["url"] = "https://seller-0.example/failing".into();
        rows[1]["seller"] = "seller-0.example".into();
        rows[2]["payment"]["payer"] = "=other".into();
        publisher.write_input(day, rows);
        publisher
            .build_from(
                &format!("input/{day}.jsonl"),
                day,
                &format!("--dir work {layout}"),
            )
            .exits(0);
    }
    publisher.act("anchor --dir work --send").exits(0);
    publisher
        .ask(&format!("publish --dir work --out public {more}"))
        .exits(0);
    publisher
}

fn transaction(day: Day, n: usize) -> String {
    format!("payment-{day}-{n}")
}

fn find(publisher: &Publisher, arguments: &str) -> Ran {
    publisher.ask(&format!("find {arguments} --in public --json"))
}

#[track_caller]
fn ids(ran: Ran) -> Vec<u64> {
    let report = ran.json();
    let found = report
        .get("results")
        .unwrap_or(&report["purchases"])
        .as_array()
        .unwrap();
    let sequence = |item: &Value| {
        let id = item.get("claim").unwrap_or(item)["id"].as_str().unwrap();
        id.rsplit('_').next().unwrap().parse().unwrap()
    };
    found.iter().map(sequence).collect()
}

#[test]
fn a_purchase_is_found_by_its_transaction_its_id_or_its_digest_with_or_without_hints() {
    for more in ["", "--listings"] {
        let publisher = history(more);
        for has_hints in [true, false] {
            for (day, sequence) in [(days_ago(40), 4), (days_ago(3), 8), (days_ago(2), 12)] {
                let found = find(&publisher, &transaction(day, 3)).exits(0);
                let claim = found.json()["results"][0]["claim"].take();
                assert_eq!(ids(found), [sequence], "{more} {has_hints}");
                let digest = claim["digest"].as_str().unwrap();
                for query in [
                    claim["id"].as_str().unwrap(),
                    digest,
                    &digest[2..].to_uppercase(),
                ] {
                    assert_eq!(ids(find(&publisher, query).exits(0)), [sequence]);
                }
            }
            publisher.remove("public/lookup");
        }
    }
}

#[test]
fn what_is_withheld_or_absent_is_unknown_and_leaves_no_trace_in_the_hints() {
    let publisher = history("");
    let day = days_ago(2);
    for query in [
        transaction(day, 1),
        transaction(day, 9),
        format!("obs_{}_000001", days_ago(9)),
    ] {
        publisher
            .ask(&format!("find {query} --in public"))
            .exits(4)
            .says("does not show that there was no such purchase");
    }
    publisher
        .ask(&format!("find obs_{day}_000010 --in public"))
        .exits(4)
        .says("the publisher withholds it");
    assert_eq!(find(&publisher, &transaction(day, 1)).json()["withheld"], 3);

    // The public records alone make the same files.
    let hints = publisher.files("public/lookup");
    publisher.remove("public/lookup");
    publisher.remove("work");
    publisher.write("work/.lock", "");
    publisher.ask("publish --dir work --out public").exits(0);
    assert!(!hints.is_empty() && publisher.files("public/lookup") == hints);
}

#[test]
fn one_evm_transaction_leads_to_all_its_purchases_however_it_is_spelled() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    let address = |digit: usize| format!("0x{}", digit.to_string().repeat(40));
    let row = |n| {
        let mut row = observation(day, n);
        row["payment"] = json!({
            "network": "eip155:8453", "transaction": EVM, "payer": format!("0x{}", "ab".repeat(20)), "payTo": address(2 + n),
            "asset": address(1), "amount": "1", "decimals": 6, "assetSymbol": "USDC",
        });
        row
    };
    publisher.publish_rows(day, [0, 1].map(row));
    for query in [EVM, &EVM.to_lowercase(), &EVM[2..]] {
        assert_eq!(
            ids(find(&publisher, &format!("{query} --skip payment")).exits(0)),
            [1, 2]
        );
    }
    find(
        &publisher,
        &format!("{EVM} --skip payment --expect NOT_DELIVERED"),
    )
    .exits(1);
    assert_eq!(
        ids(find(&publisher, &format!("--payer 0x{}", "AB".repeat(20))).exits(0)),
        [1, 2]
    );
    publisher.remove(&format!("public/{}", record(day, 2)));
    assert_eq!(
        ids(find(&publisher, &format!("{EVM} --skip payment")).exits(4)),
        [1]
    );
}

#[test]
fn a_history_counts_verdicts_and_what_it_cannot_attribute() {
    let publisher = history("--listings");
    let seller = |more: &str| {
        find(
            &publisher,
            &format!("--seller https://Seller-0.example/any {more}"),
        )
    };
    let report = seller("").exits(0).json();
    assert_eq!(
        (&report["verdicts"], &report["withheld"]),
        (&json!({"DELIVERED": 6}), &json!(3))
    );
    publisher
        .ask("find --seller seller-0.example --in public")
        .says("withheld: 3 records")
        .says("may look better");
    let period = format!("--from {0} --until {0}", days_ago(3));
    assert_eq!(seller(&period).json()["withheld"], 1);
    assert_eq!(ids(seller(&period).exits(0)), [5, 8]);
    assert_eq!(seller("--offline").exits(0).json()["status"], "consistent");
    find(&publisher, "--seller nobody.example").exits(4);
    find(&publisher, "--seller seller-0.example#a").exits(2);

    let told = json!({"sellers": [{"seller": "seller-0.example", "notifiedAt": days_ago(1)}]});
    publisher.write("public/notified.json", told.to_string());
    publisher.ask("publish --dir work --out public").exits(0);
    publisher.ask("audit public").exits(0).omits("lookup");
    for _ in 0..2 {
        let report = seller("").exits(0).json();
        assert_eq!(
            (&report["verdicts"], &report["withheld"]),
            (&json!({"DELIVERED": 6, "NOT_DELIVERED": 3}), &json!(0))
        );
        assert_eq!(ids(find(&publisher, "--payer =other").exits(0)), [3, 7, 11]);
        find(&publisher, "--payer =other --seller seller-0.example").exits(4);
        publisher.remove("public/lookup");
    }
}

#[test]
fn a_history_is_held_to_the_chain_and_to_its_signer() {
    let publisher = history("");
    let seller = |more: &str| find(&publisher, &format!("--seller seller-0.example {more}"));
    assert_eq!(
        ids(seller(&format!("--signer 0x{}", "1".repeat(40))).exits(4)),
        [] as [u64; 0]
    );

    let name = format!("public/{}", record(days_ago(2), 9));
    let genuine = publisher.read(&name);
    publisher.write(&name, genuine.replace("\"1000\"", "\"9000\""));
    assert_eq!(ids(seller("").exits(1)), [1, 4, 5, 8, 12]);
    find(&publisher, &transaction(days_ago(2), 0)).exits(1);
    publisher.remove(&name);
    assert_eq!(seller("").exits(4).json()["unsearched"], 1);
    publisher.write(&name, genuine);

    // The packed day leaves the index, and its records then count as withheld.
    publisher.edit("public/index.json", |index| {
        drop(index["days"].as_array_mut().unwrap().remove(1))
    });
    assert_eq!(seller("").json()["withheld"], 6);
}

#[test]
fn no_cell_of_the_csv_is_a_formula() {
    let publisher = history("");
    let ran = publisher
        .ask("find --payer =other --in public --csv")
        .exits(0);
    let lines = Vec::from_iter(ran.stdout.lines());
    assert_eq!(lines.len(), 4);
    assert!(lines[0].starts_with("id,time,verdict,url,"));
    assert!(
        lines[1].contains(",'=other,") && lines[1].ends_with(",1000,1000 units of made-up token,"),
        "{}",
        lines[1]
    );
    assert!(ran.stderr.contains("withheld: 3 records"));
}

#[test]
fn an_audit_finds_hints_that_hide_a_record_and_notes_stale_ones() {
    let publisher = history("");
    let day = days_ago(2);
    let name = format!("public/lookup/{:.7}-parties.json", day.to_string());
    let whole = publisher.read(&name);
    let audit = || publisher.ask("audit public --json --cache cache");
    audit().exits(0).omits("lookup");
    publisher.edit(&name, |file| {
        file["days"][day.to_string()]["entries"] = "".into()
    });
    audit().exits(1).reports("lookup-invalid", day);
    publisher.edit(&name, |file| {
        file["days"][day.to_string()]["published"] = 0.into()
    });
    audit().exits(0).reports("lookup-incomplete", day);
    assert_eq!(ids(find(&publisher, "--payer =other").exits(0)), [3, 7, 11]);
    publisher.ask("publish --dir work --out public").exits(0);
    assert_eq!(publisher.read(&name), whole);
}

#[test]
fn a_large_day_has_shards_and_a_search_fetches_only_what_it_needs() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.write_input(day, (0..4_001).map(|n| observation(day, n)));
    publisher
        .build_from(&format!("input/{day}.jsonl"), day, "--dir work --packed")
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher.ask("publish --dir work --out public").exits(0);
    let asked = Arc::new(Mutex::new(Vec::new()));
    let (folder, log) = (publisher.path("public"), asked.clone());
    let host = Node::start(move |call| {
        log.lock().unwrap().push(call.path.clone());
        Reply::file(&folder, call)
    });
    let found = publisher.ask(&format!(
        "find {} --in {} --json",
        transaction(day, 77),
        host.url
    ));
    assert_eq!(ids(found.exits(0)), [78]);
    let shard = format!("lookup/{day}-transactions-0.json");
    let month = format!("lookup/{:.7}-transactions.json", day.to_string());
    let files = [
        "index.json",
        &month,
        &shard,
        &format!("{day}/digests.json"),
        &format!("{day}/chunk-00001.jsonl"),
    ];
    assert_eq!(*asked.lock().unwrap(), files.map(|name| format!("/{name}")));
    publisher
        .ask("audit public --offline")
        .exits(0)
        .omits("lookup");
}

#[test]
fn a_folder_that_contradicts_itself_gives_no_clean_history() {
    let whole = history("");
    let [first, packed] = [40, 3].map(days_ago);
    let seller = "find --seller seller-0.example --in public --json --deployment deployment.json";
    let edits: [fn(&mut Value); 4] = [
        |index| index["days"][0]["published"] = 4.into(),
        |index| index["days"][0]["published"] = 7.into(),
        |index| drop(index["records"].as_array_mut().unwrap().remove(0)),
        |index| index["days"][1]["packed"]["chunks"] = json!([]),
    ];
    for edit in edits {
        let copy = whole.fork();
        copy.edit("public/index.json", edit);
        copy.run(seller).exits(1).says("the index counts");
    }
    let copy = whole.fork();
    copy.edit(
        &format!("public/lookup/{:.7}-parties.json", first.to_string()),
        |file| file["days"][first.to_string()]["entries"] = "".into(),
    );
    assert_eq!(ids(copy.run(seller).exits(0)), [1, 4, 5, 8, 9, 12]);
    copy.copy(
        &format!("public/{first}/digests.json"),
        &format!("public/{packed}/digests.json"),
    );
    copy.run(seller).exits(4);
    whole.run(&format!("{seller} --skip key")).exits(2);
}
