//! What a seller may write into its terms and settlements to gain a record or to escape one.

use serde_json::json;

use super::{base::*, *};

/// The row of a buyer who does not say who pays.
fn without_payer(call: &Call) -> Value {
    let mut row = call.row_of_messages();
    row["x402"].as_object_mut().unwrap().remove("payer");
    row
}

#[test]
#[ignore = "needs anvil"]
fn a_sellers_word_for_the_payer_does_not_outweigh_the_others() {
    let mut base = Base::start();
    let honest = [0, 1].map(|seller| base.paid(seller, noon()));
    let strangers = base.payment_of_a_stranger(2, noon() + 60);
    let mut liar = base.unpaid(2, noon() + 60).naming(&strangers);
    liar.payment.payer = stranger();
    let (job, ledger) = run_on_rows(&mut base, honest.iter().chain([&liar]).map(without_payer));
    assert_eq!(transactions(&job), base.payments());
    assert!(reason(&ledger, 0).contains("only its seller says"));

    // The newest root still knows the buyer's wallet on a day with no other seller.
    job.remove(&format!("input/{}.jsonl", day()));
    liar.time += 86_400;
    job.write_input(days_ago(2), [without_payer(&liar)]);
    assert_eq!(counts(&run(&job)), [2, 0, 0, 1]);
}

#[test]
#[ignore = "needs anvil"]
fn a_seller_who_names_no_payer_stops_no_day() {
    let mut base = Base::start();
    let silent = base.paid(0, noon()).cut();
    let mut garbled = base.paid(1, noon());
    garbled.payment.payer = "nobody".into();
    let job = job_with(base.url());
    job.write(
        "observation-roots.toml",
        job.read("observation-roots.toml")
            .replace("set-aside", "stop"),
    );
    job.write_input(day(), [&silent, &garbled].map(without_payer));
    let ledger = run(&job);
    assert_eq!(counts(&ledger), [0, 0, 0, 2]);
    assert!(reason(&ledger, 1).contains("give `payer`"));
}

#[test]
#[ignore = "needs anvil"]
fn neither_the_gateways_name_nor_an_unreadable_settlement_hides_a_failure() {
    let mut base = Base::start();
    let mut disguised = base.paid(0, noon()).answered(500);
    disguised.payment.accepted["extra"] = json!({"name": "GatewayWalletBatched"});
    let garbled = base.paid(1, noon() + 60).answered(500).naming("HALF");
    base.pass_time_until(days_ago(0).start());
    let job = job_with(base.url());
    record(&job, "a", &disguised);
    let lines = garbled
        .events()
        .into_iter()
        .map(|event| event.to_string().replace("HALF", "\\ud800"));
    append(&job, &format!("input/{}.b.jsonl", day()), lines);
    assert_eq!(counts(&run(&job)), [2, 0, 0, 0]);
    assert_eq!(
        each(&job, "/verdict/reason"),
        ["Paid, and received HTTP 500."; 2]
    );
    comes_back(&job);
}

#[test]
#[ignore = "needs anvil"]
fn one_seller_with_many_hosts_is_no_outage_of_ours() {
    let mut base = Base::start();
    let calls = [0, 1, 2].map(|host| Call {
        url: format!("https://{host}.seller.example/"),
        ..base.paid(0, noon()).cut()
    });
    let (job, _) = run_on(&mut base, &calls);
    assert_eq!(verdicts(&job), ["NOT_DELIVERED"; 3]);
}

#[test]
#[ignore = "needs anvil and libfaketime"]
fn a_payment_that_stays_uncollected_is_asked_about_less_as_it_ages() {
    let mut base = Base::start();
    let mut call = base.unpaid(0, noon());
    call.payment.payload["authorization"]["validBefore"] = u64::MAX.to_string().into();
    base.pass_time_until(days_ago(0).start());
    let provider = providers::Provider::of(base.url(), providers::Fault::None);
    let job = job_with(&provider.node.url);
    record(&job, "a", &call);
    job.write_input(
        days_ago(2),
        [crate::support::publisher::observation(days_ago(2), 0)],
    );
    assert!(reason(&run(&job), 0).contains("has not collected the payment, and still may"));
    let is_asked_after = |days: i64| {
        let before = provider.node.methods().len();
        let status = job
            .command_at(noon() + days * 86_400, "run --send")
            .output()
            .unwrap()
            .status;
        assert!(status.success());
        provider.node.methods().len() > before
    };
    assert_eq!(
        [4, 5, 80, 81, 89, 92].map(is_asked_after),
        [true, true, true, false, false, true]
    );
}
