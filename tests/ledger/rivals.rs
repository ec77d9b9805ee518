//! Rows that compete for one payment, and rows that change after their day is anchored.

use super::{calls::at, *};
use crate::support::publisher::observation;

fn times(job: &Shell) -> Vec<String> {
    each(job, "/request/ts")
}

fn time(seconds: i64) -> String {
    format!("{:.3}", at(seconds))
}

#[test]
#[ignore = "needs anvil"]
fn a_row_that_names_an_anchored_payment_does_not_take_its_rows_place() {
    let mut base = Base::start();
    let first = base.paid(0, noon());
    let liar = base
        .paid(0, noon() + 3_600)
        .naming(first.named.as_ref().unwrap());
    let (job, _) = run_on_rows(&mut base, [first.row()]);
    append(&job, &format!("input/{}.a.jsonl", day()), [liar.row()]);
    assert_eq!(counts(&run(&job)), [2, 0, 0, 0]);
    assert_eq!(transactions(&job), base.payments());
    assert_eq!(times(&job), [time(noon()), time(noon() + 3_600)]);
    comes_back(&job);
}

#[test]
#[ignore = "needs anvil"]
fn a_payment_that_came_before_the_row_that_names_it_goes_to_the_failure_of_its_time() {
    let mut base = Base::start();
    let failure = base.paid(0, noon());
    let paid = failure.named.clone().unwrap();
    let usurper = base.unpaid(0, noon() + 200).naming(&paid);
    let (job, ledger) = run_on_rows(&mut base, [failure.cut().row(), usurper.row()]);
    assert_eq!(counts(&ledger), [1, 0, 1, 0]);
    assert_eq!(verdicts(&job), ["NOT_DELIVERED"]);
    assert!(each(&job, "/scope/text")[0].contains("by its terms and its time alone"));
    comes_back(&job);
}

#[test]
#[ignore = "needs anvil"]
fn a_payment_that_nothing_names_goes_to_a_call_before_it_even_minutes_before() {
    let mut base = Base::start();
    let slow = base.unpaid(0, noon());
    base.collect(&slow.payment, noon() + 50);
    let later = base.unpaid(0, noon() + 60).answered(500);
    let slower = base.unpaid(1, noon() + 3_600);
    let collected = base.sign(1, noon() + 4_080);
    base.collect(&collected, noon() + 4_080);
    let (job, _) = run_on_rows(&mut base, [slow, later, slower].iter().map(Call::row));
    assert_eq!(times(&job), [time(noon()), time(noon() + 3_600)]);
}

#[test]
#[ignore = "needs anvil"]
fn a_row_whose_payment_went_to_another_by_time_alone_is_reported() {
    let mut base = Base::start();
    let failure = base.unpaid(0, noon()).answered(500);
    let retry = base.paid(0, noon() + 10);
    let (job, _) = run_on_rows(&mut base, [failure.row()]);
    append(
        &job,
        &format!("input/{}.jsonl", day()),
        [Call {
            url: "https://seller-0.example/other".into(),
            ..retry
        }
        .row()],
    );
    let ledger = run(&job);
    assert_eq!(counts(&ledger), [1, 0, 0, 1]);
    assert!(reason(&ledger, 0).contains(&format!("a record of {} was given its payment", day())));
}

#[test]
#[ignore = "needs anvil"]
fn equal_rows_that_name_no_transaction_each_get_their_payment() {
    let mut base = Base::start();
    let [row, _] = [(); 2].map(|()| base.paid(0, noon()).cut().row());
    let (job, ledger) = run_on_rows(&mut base, vec![row; 3]);
    assert_eq!(counts(&ledger), [2, 0, 1, 0]);
    assert_eq!(transactions(&job), base.payments());
    job.write(
        &format!("input/{}.copy.jsonl", day()),
        job.read(&format!("input/{}.jsonl", day())),
    );
    assert_eq!(counts(&run(&job)), [2, 0, 1, 0]);
    comes_back(&job);
}

#[test]
#[ignore = "needs anvil"]
fn a_true_transaction_with_mistyped_terms_is_named_and_can_be_mended_as_the_folders_go() {
    let mut base = Base::start();
    let rows = [0, 1, 2, 3].map(|n| base.paid(n, noon() + n as i64 * 2_000).row());
    let mut mistyped = rows.clone();
    mistyped[0]["payment"]["amount"] = "100".into();
    mistyped[1]["payment"]["payTo"] = base::payee(9).into();
    mistyped[2]["payment"]["payer"] = base::payee(9).into();
    let (job, ledger) = run_on_rows(&mut base, mistyped);
    assert_eq!(counts(&ledger), [1, 0, 1, 2]);
    assert!(reason(&ledger, 1).contains("its transaction pays 1000 of"));

    job.write_input(day(), rows);
    job.remove("work");
    job.remove("public");
    assert_eq!(counts(&run(&job)), [4, 0, 0, 0]);
}

#[test]
#[ignore = "needs anvil"]
fn a_recording_that_is_completed_after_its_day_still_gives_that_day() {
    let mut base = Base::start();
    let events = base.paid(0, noon()).events();
    let (job, _) = run_on_rows(&mut base, events[..1].to_vec());
    assert_eq!(verdicts(&job), ["UNCLEAR"]);
    job.write_input(day(), events);
    assert_eq!(counts(&run(&job)), [1, 0, 0, 0]);
    comes_back(&job);
}

#[test]
fn a_change_to_an_anchored_row_is_reported_until_it_is_undone() {
    const WARNING: &str = "a row that is anchored has been changed";
    let job = job_without_nodes("");
    let rows = [0, 1].map(|n| observation(day(), n));
    job.write_input(day(), rows.clone());
    job.run("run --send").exits(0).omits(WARNING);
    let mut edited = rows.clone();
    edited[1]["response"]["status"] = 500.into();
    job.write_input(day(), edited);
    job.run("run --send --deep").exits(0).says(WARNING);
    job.run("status").says(WARNING);
    job.write_input(day(), rows);
    job.run("run --send").exits(0).omits(WARNING);
}
