//! Payments made by real token programs and contracts, in the shapes that settlements take.

mod evm;
pub mod market;
pub mod replay;
mod solana;
mod solana_shapes;
mod tempo;

use observation_roots_sdk::Day;
use serde_json::Value;

use crate::support::publisher::{Publisher, observation, record};

/// What the `payment` check must conclude, and a phrase that it must use.
#[derive(Clone, Copy, PartialEq)]
enum Due {
    Passes(&'static str),
    Fails(&'static str),
    Unknown(&'static str),
}

/// A row's claim about a transaction that was really made.
struct Case {
    name: &'static str,
    /// The fields of `payment` that differ from a made-up row's.
    payment: Value,
    due: Due,
}

fn row(day: Day, number: usize, payment: &Value) -> Value {
    let mut row = observation(day, number);
    for (key, value) in payment.as_object().unwrap() {
        row["payment"][key] = value.clone();
    }
    row
}

/// Publishes the cases as one day, by hand, since the job would sign no false claim.
fn publish<'a>(publisher: &Publisher, day: Day, cases: impl IntoIterator<Item = &'a Case>) {
    let rows = cases.into_iter().enumerate();
    publisher.publish_rows(day, rows.map(|(n, case)| row(day, n, &case.payment)));
}

/// Verifies each published case, and reports every one that ends otherwise than it should.
fn verify_each(publisher: &Publisher, day: Day, cases: &[Case], options: &str) {
    let mut wrong = Vec::new();
    for (sequence, case) in (1..).zip(cases) {
        let file = record(day, sequence);
        let ran = publisher.ask(&format!("verify public/{file} --json {options}"));
        let check = ran.check("payment");
        let (code, outcome, phrase) = match case.due {
            Due::Passes(phrase) => (0, "passed", phrase),
            Due::Fails(phrase) => (1, "failed", phrase),
            Due::Unknown(phrase) => (4, "unknown", phrase),
        };
        let says_it = check["detail"].as_str().unwrap().contains(phrase);
        if ran.code != Some(code) || check["outcome"] != outcome || !says_it {
            wrong.push(format!("{}: exit {:?}, {check}", case.name, ran.code));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
