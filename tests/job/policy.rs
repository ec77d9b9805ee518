//! What is public stays so, and what is withheld too, whatever is lost or moved.

use serde_json::json;

use super::{
    FORGIVING, add_yesterday, audits_clean, input, public_records, published, tell_the_seller,
    three_days,
};
use crate::support::publisher::{Publisher, days_ago, observation, record};

#[test]
fn a_moved_job_with_a_lost_input_releases_what_it_should() {
    let moved = three_days("").fork();
    moved.remove(&input(days_ago(4)));
    tell_the_seller(&moved);
    moved.run("status").exits(3).says("1 record to publish");
    moved.run("run --send").exits(0).says("3 new");
    moved.run("status").exits(0);
    audits_clean(&moved);
}

#[test]
fn publishing_by_hand_finds_inputs_that_moved_or_grew() {
    let moved = three_days("").fork();
    moved.append(&input(days_ago(3)), observation(days_ago(3), 9));
    tell_the_seller(&moved);
    moved
        .run("publish --dir work --out public --deployment deployment.json")
        .exits(0)
        .says("they are late");
    assert_eq!(published(&moved), [3, 3, 3]);
}

#[test]
fn what_was_public_is_public_again_although_its_seller_has_left_the_list() {
    let publisher = three_days("");
    tell_the_seller(&publisher);
    publisher.run("run --send").exits(0);
    publisher.write("public/notified.json", r#"{"sellers": []}"#);
    publisher
        .run("run --send")
        .exits(0)
        .says("no longer lists seller-1.example");
    let records = public_records(&publisher);
    publisher.remove("public");
    publisher.run("run --send").exits(0);
    assert_eq!(public_records(&publisher), records);
}

#[test]
fn a_slip_in_the_list_of_sellers_holds_no_day_back() {
    let publisher = three_days("");
    publisher.write("public/notified.json", "{\"sellers\": [");
    add_yesterday(&publisher);
    publisher.run("run --send").exits(2).says("notified.json");
    assert_eq!(published(&publisher), [2, 2, 2, 1]);
    assert_eq!(publisher.read("public/notified.json"), "{\"sellers\": [");
}

#[test]
fn a_web_site_is_left_alone_and_a_stray_in_a_day_is_moved_out() {
    let publisher = three_days("");
    let site = [
        "CNAME",
        "README.md",
        "robots.txt",
        "404.html",
        "assets/style.css",
    ];
    for name in site {
        publisher.write(&format!("public/{name}"), name);
    }
    let by_hand = |more| publisher.ask(&format!("publish --dir work --out public {more}"));
    by_hand("").exits(0);
    let withheld = record(days_ago(3), 5);
    publisher.copy(&format!("work/{withheld}"), &format!("public/{withheld}"));
    by_hand("").exits(1).says("publish --mend");
    by_hand("--mend").exits(0).says("was moved to");
    publisher.copy(&format!("work/{withheld}"), &format!("public/{withheld}"));
    publisher.run("run --send").exits(0).says("was moved to");
    assert_eq!(published(&publisher), [2, 2, 2]);
    assert_eq!(publisher.files("work/strays").len(), 2);
    for name in site {
        assert_eq!(publisher.read(&format!("public/{name}")), name);
    }
    audits_clean(&publisher);
}

#[test]
fn a_url_that_has_had_two_sellers_names_neither_whatever_becomes_of_the_memory() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(12), &format!("{FORGIVING}\nlistings = true"));
    let row = |day, n, status: u16, seller: Option<&str>| {
        let mut row = observation(day, n);
        row["url"] = "https://shop.example/data".into();
        row["response"]["status"] = status.into();
        row["seller"] = json!(seller);
        row
    };
    let [first, second, third] = [12, 11, 10].map(days_ago);
    publisher.write_input(first, [row(first, 0, 200, Some("shop.example#b"))]);
    publisher.run("run --send").exits(0);
    let memory = "work/private/sellers.json";
    let older = publisher.read(memory);
    publisher.write_input(second, [row(second, 0, 200, Some("shop.example"))]);
    publisher.write_input(third, [row(third, 0, 503, None)]);
    publisher.write(
        "public/notified.json",
        json!({"sellers": [{"seller": "shop.example#b", "notifiedAt": first}]}).to_string(),
    );
    publisher.run("run --send").exits(0);
    let harms: [&dyn Fn(); 3] = [
        &|| publisher.write(memory, &older),
        &|| publisher.remove(memory),
        &|| publisher.remove("work"),
    ];
    for harm in harms {
        harm();
        publisher.run("run --send").exits(0);
        assert_eq!(published(&publisher), [1, 1, 0]);
    }
}

#[test]
fn a_day_with_a_record_withheld_by_name_keeps_its_numbers() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.configure(day, &format!("withhold = ['obs_{day}_000002']"));
    publisher.write_input(day, [1, 2].map(|n| observation(day, n)));
    publisher.run("status").exits(3);
    publisher
        .build_from(&input(day), day, "--dir work")
        .exits(0);
    publisher.append(&input(day), observation(day, 0));
    let damaged = publisher.fork();
    publisher.run("run --send").exits(0).says("1 waiting");
    assert_eq!(published(&publisher), [1]);
    damaged.remove(&format!("work/{}", record(day, 1)));
    damaged.run("run --send").exits(2).says("other numbers");
}

#[test]
fn a_record_that_was_withheld_too_late_outlives_the_index() {
    let publisher = three_days("");
    let records = public_records(&publisher);
    publisher.configure(
        days_ago(4),
        &format!("{FORGIVING}\nwithhold = ['obs_{}_000001']", days_ago(4)),
    );
    publisher
        .run("run --send")
        .exits(0)
        .says("is public already");
    publisher.remove("public/index.json");
    publisher.run("run --send").exits(0);
    assert_eq!(public_records(&publisher), records);
}
