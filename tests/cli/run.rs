use observation_roots_sdk::Signer;
use serde_json::Value;

use crate::support::publisher::{Publisher, days_ago, observation};

fn days(publisher: &Publisher) -> Vec<Value> {
    publisher.json("public/index.json")["days"]
        .as_array()
        .unwrap()
        .iter()
        .map(|day| day["sequenceRange"].clone())
        .collect()
}

#[test]
fn it_catches_up_in_order_and_halts_at_a_day_that_is_neither_given_nor_declared() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(4), "");
    for ago in [4, 3, 1, 0] {
        publisher.write_input(days_ago(ago), (0..2).map(|n| observation(days_ago(ago), n)));
    }
    publisher
        .run("run")
        .exits(2)
        .says(&format!("{} due", days_ago(3)));
    assert!(!publisher.path(format!("work/{}", days_ago(4))).exists());

    publisher
        .run("run --send")
        .exits(2)
        .says(&format!("add {} to empty_days", days_ago(2)));
    assert_eq!(days(&publisher), [[1, 2], [3, 4]].map(Value::from));
    publisher.write(&format!("input/{}.jsonl", days_ago(2)), "[]\n");
    publisher.run("run --send").exits(2).says("has no rows");

    publisher.configure(
        days_ago(4),
        &format!("empty_days = [{}, '{}']", days_ago(2), days_ago(1)),
    );
    publisher
        .run("run --send")
        .exits(2)
        .says("is in empty_days, but");
    publisher.configure(days_ago(4), &format!("empty_days = [{}]", days_ago(2)));
    publisher.run("run --send").exits(0).omits("error");
    assert_eq!(days(&publisher), [[1, 2], [3, 4], [5, 6]].map(Value::from));

    let chain = publisher.read("chain/sandbox.json");
    publisher.run("run --send").exits(0).says("0 new");
    assert_eq!(publisher.read("chain/sandbox.json"), chain);
}

#[test]
fn it_warns_while_the_posting_key_can_still_pay_for_a_week() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(1), "");
    publisher.write_input(days_ago(1), [observation(days_ago(1), 0)]);
    let payer = publisher.payer.pubkey().to_string();
    let fund = |lamports: u64| {
        publisher.edit("chain/sandbox.json", |chain| {
            chain["accounts"][&payer]["lamports"] = lamports.into()
        })
    };
    fund(1_000_000);
    publisher
        .run("run --send")
        .exits(2)
        .says("fund it and run again");
    fund(17_500_000);
    publisher
        .run("run --send")
        .exits(0)
        .says("can pay for 9 more days");
}

#[test]
fn a_bad_config_is_named_by_line_and_its_url_is_not_shown() {
    let publisher = Publisher::in_sandbox();
    publisher.configure(days_ago(1), "empty_dayz = []");
    publisher
        .run("run")
        .exits(2)
        .says("line 10: unknown field `empty_dayz`");
    publisher.configure(days_ago(1), "url = 'http://127.0.0.1/hunter2");
    publisher
        .run("run")
        .exits(2)
        .says("line 10")
        .omits("hunter2");
}
