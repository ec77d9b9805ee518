//! Whatever a reader might believe of the index is checked, or is called unchecked.

use serde_json::{Value, json};

use super::{id, published};
use crate::support::publisher::{Publisher, days_ago, record};

#[test]
fn each_false_field_is_a_fault_of_the_index() {
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publisher.publish_day(days_ago(2), 1);
    publisher.publish_day(day, 1);
    let genuine = publisher.json("public/index.json");
    let other_day = &genuine["days"][0]["programRoot"];
    let unheard_of = bs58::encode([7; 64]).into_string();
    let tempo = json!({"tx": format!("0x{}", "1".repeat(64)), "memo": genuine["days"][0]["root"], "block": 1});
    let lies: [(&str, &str, Value); 14] = [
        ("/records/1", "seller", "innocent.example".into()),
        ("/records/1", "host", "innocent.example".into()),
        ("/records/1", "verdict", "NOT_DELIVERED".into()),
        ("/records/1", "sequence", 7.into()),
        ("/records/1", "document", "elsewhere.json".into()),
        ("/days/1/programRoot", "tx", "nonsense".into()),
        ("/days/1/programRoot", "tx", other_day["tx"].clone()),
        ("/days/1/programRoot", "tx", unheard_of.into()),
        ("/days/1/programRoot", "program", "nonsense".into()),
        ("/days/1/programRoot", "network", "nonsense".into()),
        (
            "/days/1/programRoot",
            "account",
            other_day["account"].clone(),
        ),
        ("/days/1/programRoot", "slot", 0.into()),
        ("/days/1/anchor", "status", "pending".into()),
        ("/days/1", "tempoAnchor", tempo),
    ];
    for (place, field, lie) in lies {
        let mut index = genuine.clone();
        index.pointer_mut(place).unwrap()[field] = lie;
        publisher.write("public/index.json", index.to_string());
        publisher
            .ask("audit public --json")
            .exits(1)
            .reports("index-invalid", day)
            .omits("record-altered");
    }
}

#[test]
fn the_fields_that_nothing_vouches_for_are_named() {
    let (publisher, _) = published(1);
    publisher.edit("public/index.json", |index| {
        index["records"][0]["seller"] = "seller-0.example#any".into()
    });
    publisher
        .ask("audit public")
        .exits(0)
        .says("unchecked: policy, notifiedSellers, a seller's #service.");
    publisher
        .ask("audit public --offline")
        .exits(0)
        .says("anchor.tx, programRoot's tx and slot.");
}

#[test]
fn somebody_elses_index_decides_nothing_about_a_record() {
    let (publisher, day) = published(1);
    let (stranger, _) = published(2);
    publisher.edit("deployment.json", |file| {
        file["tempoSender"] = publisher.observer.clone().into()
    });
    publisher.write("downloads/index.json", stranger.read("public/index.json"));
    publisher.write(
        "downloads/saved/record.json",
        publisher.read(&format!("public/{}", record(day, 1))),
    );
    let verify =
        |more: &str| publisher.ask(&format!("verify downloads/saved/record.json --json {more}"));
    verify("").exits(0).finds("tempo", "skipped");
    verify("--index downloads/index.json")
        .exits(4)
        .finds("tempo", "unknown");
}

#[test]
fn export_takes_the_index_as_well_as_its_folder() {
    let (publisher, day) = published(1);
    publisher
        .run(&format!("export {} --dir public/index.json", id(day, 1)))
        .exits(0);
    assert_eq!(
        publisher.read(&format!("{}.json", id(day, 1))),
        publisher.read(&format!("public/{}", record(day, 1)))
    );
}

#[test]
fn a_record_of_the_publishers_other_log_is_unknown_and_not_invalid() {
    let (publisher, day) = published(1);
    publisher.copy("public", "of-roots");
    let publisher = publisher.into_log("observations");
    for folder in ["work", "public"] {
        std::fs::remove_dir_all(publisher.path(folder)).unwrap();
    }
    publisher.publish_day(day, 2);
    for (folder, deployment) in [("public", "roots.json"), ("of-roots", "log.json")] {
        let verify = format!(
            "verify {folder}/{} --deployment {deployment}",
            record(day, 1)
        );
        publisher.run(&verify).exits(4).says("another log");
    }
}
