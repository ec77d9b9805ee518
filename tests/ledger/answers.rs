//! Our own fault is never the seller's.

use serde_json::json;

use super::{base::USDC, *};

/// A payment on Base that nobody has signed.
pub fn made_up(seller: usize) -> Signed {
    Signed {
        payer: base::buyer(),
        accepted: json!({"scheme": "exact", "network": "base", "asset": USDC, "payTo": base::payee(seller), "amount": "1000"}),
        payload: json!({"permit2Authorization": {"from": base::buyer(), "nonce": "1", "deadline": "1"}}),
        wire: Vec::new(),
    }
}

#[test]
#[ignore = "needs anvil"]
fn a_failure_of_our_own_network_is_unclear_and_in_no_letter() {
    let mut base = Base::start();
    let mut calls = vec![base.paid(0, noon()).cut_by("ENETDOWN")];
    calls.extend((1..=5).map(|seller| base.paid(seller, noon() + 900).cut()));
    calls.push(base.paid(6, noon() + 1_800).cut());
    let (job, _) = run_on(&mut base, &calls);
    assert_eq!(
        verdicts(&job),
        [&["UNCLEAR"; 6][..], &["NOT_DELIVERED"]].concat()
    );
    assert!(each(&job, "/verdict/reason")[0].contains("the buyer's own network failed"));

    job.run("notify --letters letters").exits(0);
    let letters = job.files("letters");
    assert!(
        !letters.is_empty() && letters.keys().all(|name| name.contains("seller-6")),
        "{:?}",
        letters.keys()
    );
    comes_back(&job);
}

#[test]
#[ignore = "needs anvil"]
fn a_wait_of_under_a_minute_is_unclear_whatever_the_terms_say() {
    let mut base = Base::start();
    let calls = [6, 59, 60].map(|seconds| {
        let mut call = base.paid(0, noon() + seconds * 100).cut();
        call.payment.accepted["maxTimeoutSeconds"] = 5.into();
        Call {
            seconds,
            ending: ("overdue", None),
            ..call
        }
    });
    let (job, _) = run_on(&mut base, &calls);
    assert_eq!(verdicts(&job), ["UNCLEAR", "UNCLEAR", "NOT_DELIVERED"]);
    let reasons = each(&job, "/verdict/reason");
    assert!(reasons[0].contains("stopped waiting after 6 seconds"));
    assert_eq!(
        reasons[2],
        "Paid, and received no answer within 60 seconds."
    );
}
