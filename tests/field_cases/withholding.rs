//! Which records stay private, and for how long.

use observation_roots_sdk::Day;
use serde_json::{Value, json};

use super::{id, notify, public_sequences, row};
use crate::support::{
    publisher::{Publisher, days_ago, observation},
    shell::Ran,
};

fn anchored(rows: impl IntoIterator<Item = Value>, layout: &str) -> Publisher {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.write_input(day, rows);
    publisher
        .build_from(
            &format!("input/{day}.jsonl"),
            day,
            &format!("--dir work {layout}"),
        )
        .exits(0);
    publisher.act("anchor --dir work --send").exits(0);
    publisher
}

fn publish(publisher: &Publisher, more: &str) -> Ran {
    publisher.ask(&format!("publish --dir work --out public {more}"))
}

fn failure(day: Day, n: usize, url: &str, seller: Option<&str>) -> Value {
    row(day, n, |row| {
        row["url"] = url.into();
        row["response"]["status"] = 503.into();
        row["seller"] = seller.into();
    })
}

#[test]
fn a_record_stays_withheld_until_it_is_released_by_name() {
    let day = days_ago(1);
    for layout in ["", "--packed"] {
        let publisher = anchored((0..3).map(|n| observation(day, n)), layout);
        publish(&publisher, &format!("--withhold {}", id(day, 2)))
            .exits(0)
            .omits("warning");
        publish(&publisher, "").exits(0).says("1 withheld");
        publisher.configure(day, "");
        publisher.run("run --send").exits(0).says("1 withheld");
        let release = format!("--release {}", id(day, 2));
        publish(&publisher, &release)
            .exits(0)
            .says("1 new; 0 withheld");
        publish(&publisher, &release)
            .exits(0)
            .says("needs no release");
        publisher.ask("audit public").exits(0);
    }
}

#[test]
fn withholding_what_does_not_exist_is_an_error_and_what_is_public_a_warning() {
    let day = days_ago(1);
    for layout in ["", "--packed"] {
        let publisher = anchored((0..2).map(|n| observation(day, n)), layout);
        for absent in [id(day, 3), id(days_ago(5), 1), format!("doc_{day}_000001")] {
            publish(&publisher, &format!("--withhold {absent},{}", id(day, 2)))
                .exits(2)
                .says(&absent);
        }
        publish(&publisher, "").exits(0).says("1 withheld");
        publish(&publisher, &format!("--withhold {}", id(day, 1)))
            .exits(0)
            .says("is public already");
    }
}

#[test]
fn the_order_of_rows_does_not_decide_what_is_published() {
    let day = days_ago(1);
    let a = Some("shop.example#a");
    let b = Some("shop.example#b");
    for (sellers, expected) in [
        (vec![a, None], vec![1, 2]),
        (vec![None, a], vec![1, 2]),
        (vec![a, None, b], vec![1]),
        (vec![b, None, a], vec![3]),
    ] {
        let rows = sellers
            .iter()
            .enumerate()
            .map(|(n, seller)| failure(day, n, "https://shop.example/x", *seller));
        let publisher = anchored(rows, "");
        notify(&publisher, "shop.example#a");
        for _ in 0..2 {
            publish(&publisher, "").exits(0);
            assert_eq!(public_sequences(&publisher), expected, "{sellers:?}");
        }
    }
}

#[test]
fn a_file_of_sellers_can_name_a_url_with_its_query() {
    let day = days_ago(1);
    let urls = [
        "https://shop.example/x?service=a&page=1",
        "https://shop.example/x?service=b",
    ];
    let mut rows = [0, 1].map(|n| failure(day, n, urls[n], None));
    rows[0]["requestBody"] = "a body".into();
    let publisher = anchored(rows, "");
    notify(&publisher, "shop.example#a");
    let sellers = json!({"https://SHOP.example/x?page=1&service=a": "shop.example#a"});
    publisher.write(
        "sellers.json",
        json!({"version": 1, "sellers": sellers}).to_string(),
    );
    for _ in 0..2 {
        publish(&publisher, "--sellers sellers.json").exits(0);
        assert_eq!(public_sequences(&publisher), [1]);
    }
}
