//! Permit2, `upto` and Circle's Gateway. Stand-ins log the transfers and answer for the nonces.

use serde_json::json;

use super::{base::*, *};
use crate::support::{anvil::word, data};

const PERMIT2: &str = "0x000000000022D473030F116dDEE9F6B43aC78BA3";

/// Has Permit2 say of every nonce that it is used, or that it is not.
fn set_nonces(base: &Base, are_used: bool) {
    let bitmap = if are_used { "ff" } else { "00" }.repeat(32);
    base.anvil.call(
        "anvil_setCode",
        json!([PERMIT2, format!("0x7f{bitmap}60005260206000f3")]),
    );
}

fn transfer(base: &mut Base, from: &str, to: &str, amount: u64, time: i64) -> String {
    base.come_to(time);
    transaction_of(
        base.anvil
            .emit(FACILITATOR, USDC, &[&transfer_topic(), from, to], amount),
    )
}

/// Runs the job on a recording of the published data, once `happen` has had the chain and its attempt.
fn run_on_recording(name: &str, happen: impl FnOnce(&mut Base, &Value, i64)) -> (Publisher, Value) {
    let text = std::fs::read_to_string(data(&format!("recordings/{name}.jsonl"))).unwrap();
    let attempt: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let time: jiff::Timestamp = attempt["time"].as_str().unwrap().parse().unwrap();
    let bought = Day::containing(time).unwrap();
    let mut base = Base::since(bought.start() - 86_400);
    happen(&mut base, &attempt["x402"], time.as_second());
    base.pass_time_until(bought.end());
    let job = job_with(base.url());
    let config = job.read("observation-roots.toml");
    job.write(
        "observation-roots.toml",
        config.replace(&day().to_string(), &bought.to_string()),
    );
    job.write(&format!("input/{bought}.jsonl"), text);
    let ledger = run(&job);
    (job, ledger)
}

#[test]
#[ignore = "needs anvil and the published data"]
fn a_permit_whose_seller_has_kept_the_money_is_a_failure() {
    let mut paid = String::new();
    let (job, _) = run_on_recording("permit2", |base, x402, time| {
        let from = x402["payment"]["payload"]["permit2Authorization"]["from"]
            .as_str()
            .unwrap();
        paid = transfer(
            base,
            from,
            x402["accepted"]["payTo"].as_str().unwrap(),
            1_000,
            time + 2,
        );
        set_nonces(base, true);
    });
    assert_eq!(verdicts(&job), ["NOT_DELIVERED"]);
    assert_eq!(transactions(&job), [paid]);
}

#[test]
#[ignore = "needs anvil and the published data"]
fn a_permit_that_has_expired_unused_is_unpaid() {
    let (_, ledger) = run_on_recording("permit2", |base, _, _| set_nonces(base, false));
    assert_eq!(counts(&ledger), [0, 0, 1, 0]);
    assert_eq!(reason(&ledger, 0), "its payment expired unused");
}

#[test]
#[ignore = "needs anvil and the published data"]
fn a_payment_through_the_gateway_is_listed_as_settled_off_chain() {
    let (_, ledger) = run_on_recording("gateway", |_, _, _| {});
    assert_eq!(counts(&ledger), [0, 0, 0, 1]);
    assert!(reason(&ledger, 0).contains("settled off chain"));
}

#[test]
#[ignore = "needs anvil"]
fn an_upto_purchase_has_the_charge_that_the_chain_shows() {
    let mut base = Base::start();
    let mut call = base.unpaid(0, noon()).answered(500);
    call.payment.accepted["scheme"] = "upto".into();
    let permit =
        json!({"from": buyer(), "nonce": "7", "deadline": (noon() + SECONDS_VALID).to_string()});
    call.payment.payload = json!({"permit2Authorization": permit});
    let paid = transfer(&mut base, &buyer(), &payee(0), 400, noon() + 2);
    set_nonces(&base, true);
    let (job, _) = run_on(&mut base, &[call.naming(&format!("0x{}", word(9)))]);
    assert_eq!(transactions(&job), [paid]);
    assert_eq!(each(&job, "/payment/amount"), ["400"]);
    job.ask(&format!(
        "verify work/{} --payment-rpc eip155:8453={}",
        crate::support::publisher::record(day(), 1),
        base.url()
    ))
    .exits(0);
    comes_back(&job);
}

#[test]
#[ignore = "needs anvil"]
fn a_permit_that_was_never_used_does_not_get_the_payment_that_its_seller_names() {
    let mut base = Base::start();
    let paid = transfer(&mut base, &buyer(), &payee(0), 1_000, noon());
    let mut call = base.unpaid(0, noon()).naming(&paid);
    let permit =
        json!({"from": buyer(), "nonce": "7", "deadline": (noon() + SECONDS_VALID).to_string()});
    call.payment.payload = json!({"permit2Authorization": permit});
    set_nonces(&base, false);
    let (_, ledger) = run_on(&mut base, &[call]);
    assert_eq!(reason(&ledger, 0), "its payment expired unused");
}

#[test]
#[ignore = "needs anvil"]
fn whatever_charge_a_seller_states_only_one_under_the_ceiling_counts() {
    let mut base = Base::start();
    let too_much = transfer(&mut base, &buyer(), &payee(0), 5_000, noon() - 2_000);
    let paid = transfer(&mut base, &buyer(), &payee(0), 400, noon());
    let mut call = base.unpaid(0, noon()).naming(&too_much);
    call.payment.accepted["scheme"] = "upto".into();
    for stated in ["5000", "0", "much", &"9".repeat(90)] {
        let mut row = call.row_of_messages();
        row["x402"]["settlement"]["amount"] = stated.into();
        let (job, _) = run_on_rows(&mut base, [row]);
        assert_eq!(transactions(&job), [&*paid], "{stated}");
    }
}
