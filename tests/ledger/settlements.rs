//! A seller's settlement is a hint, and the chain decides.

use super::{calls::CSV_HEADER, *};

/// Writes calls down in one of the four ways.
fn write(job: &Shell, way: usize, calls: &[Call]) {
    let file = format!("input/{}.jsonl", day());
    match way {
        0 => calls.iter().for_each(|call| record(job, "a", call)),
        1 => append(job, &file, calls.iter().map(Call::row_of_messages)),
        2 => append(job, &file, calls.iter().map(Call::row)),
        _ => {
            let lines = [CSV_HEADER.to_owned()]
                .into_iter()
                .chain(calls.iter().map(Call::csv));
            append(job, &file.replace("jsonl", "csv"), lines);
        }
    }
}

#[test]
#[ignore = "needs anvil"]
fn however_a_purchase_is_written_down_only_the_payment_that_happened_is_signed() {
    let mut base = Base::start();
    let invented = base.invented_transaction(&mut fastrand::Rng::with_seed(1));
    let strangers = base.payment_of_a_stranger(0, noon() - 60);
    let honest = base.paid(0, noon());
    let earlier = honest.named.clone().unwrap();
    let mut calls = vec![honest];
    let mut times = (1..).map(|n| noon() + n * 1_200);
    for lie in [&invented, &strangers, &earlier] {
        calls.push(base.unpaid(0, times.next().unwrap()).naming(lie));
        calls.push(
            base.unpaid(0, times.next().unwrap())
                .answered(500)
                .naming(lie),
        );
        calls.push(base.paid(0, times.next().unwrap()).naming(lie));
    }
    base.pass_time_until(days_ago(0).start());

    for way in 0..4 {
        let job = job_with(base.url());
        write(&job, way, &calls);
        let ledger = run(&job);
        assert_eq!(transactions(&job), base.payments(), "{way}: {ledger:#}");
        assert_eq!(verdicts(&job), ["DELIVERED"; 4]);
        assert_eq!(counts(&ledger)[..2], [4, 0]);
        assert!(counts(&ledger)[2] >= 4, "{way}: {ledger:#}");
        job.run("notify").exits(0).omits("seller-0");
        job.ask(&format!(
            "audit public --payments --payment-rpc eip155:8453={}",
            base.url()
        ))
        .exits(0);
        comes_back(&job);
    }
}

#[test]
#[ignore = "needs anvil"]
fn a_seller_cannot_push_a_failure_out_by_naming_its_payment_again() {
    let mut base = Base::start();
    let failure = base.paid(0, noon()).answered(500);
    let usurper = base
        .unpaid(0, noon() - 5)
        .naming(failure.named.as_ref().unwrap());
    let (job, ledger) = run_on(&mut base, &[usurper, failure]);
    assert_eq!(verdicts(&job), ["NOT_DELIVERED"]);
    assert_eq!(counts(&ledger), [1, 0, 1, 0]);
    job.run("status")
        .exits(0)
        .says("1 unpaid")
        .says("its payment expired unused");
}

#[test]
#[ignore = "needs anvil"]
fn a_retraction_turns_the_faults_of_a_false_record_into_notes() {
    let mut base = Base::start();
    let strangers = base.payment_of_a_stranger(0, noon());
    let calls = [
        base.unpaid(0, noon()).naming(&strangers),
        base.paid(0, noon() + 900),
    ];
    let publisher = Publisher::in_sandbox();
    publisher
        .build_rows(day(), calls.iter().map(Call::row))
        .exits(0)
        .says("no payment was checked");
    publisher.act("anchor --dir work --send").exits(0);
    let audit = || {
        publisher.ask("publish --dir work --out public").exits(0);
        publisher.ask(&format!(
            "audit public --json --payments --payment-rpc eip155:8453={}",
            base.url()
        ))
    };
    let id = crate::support::publisher::id(day(), 1);
    audit().exits(1).reports("payment-invalid", &id);
    publisher.retract(&id, "It was never paid.").exits(0);
    audit().exits(0).reports("retracted-fault", &id);
}

#[test]
#[ignore = "needs anvil"]
fn a_payment_that_is_sent_again_has_one_record_across_processes_and_midnight() {
    let mut base = Base::start();
    let first = [base.paid(0, noon()), base.paid(1, day().end() - 5)];
    base.pass_time_until(days_ago(0).start());
    for (status, verdict) in [(200, "DELIVERED"), (404, "UNCLEAR"), (500, "NOT_DELIVERED")] {
        let job = job_with(base.url());
        for call in &first {
            record(&job, "b", &call.clone().cut());
            record(
                &job,
                "a",
                &Call {
                    time: call.time + 20,
                    ..call.clone()
                }
                .answered(status),
            );
        }
        assert_eq!(counts(&run(&job)), [2, 0, 0, 0]);
        assert_eq!(verdicts(&job), [verdict; 2]);
        assert_eq!(transactions(&job), base.payments());
        comes_back(&job);
    }
}
