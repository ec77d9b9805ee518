use fastrand::Rng;
use serde_json::json;

use super::{
    testimony::{Bearing, Experience},
    *,
};
use crate::{
    books::{Certainty, OwnPurchase},
    primitives::Day,
    record::VerdictCode::{self, *},
};

const URL: &str = "https://news.example/headlines";
const DAY: i64 = 86_400;
/// It is noon.
const NOW: i64 = 20_700 * DAY + DAY / 2;

fn call(payment: u64, seconds_ago: i64, verdict: VerdictCode) -> Experience {
    let payment = json!({
        "network": "eip155:8453", "scheme": "x402-exact", "transaction": format!("0x{payment:064x}"),
        "payer": format!("0x{:040x}", 1), "payTo": format!("0x{:040x}", 2), "asset": format!("0x{:040x}", 3),
        "amount": "1000", "decimals": 6, "assetSymbol": "T", "settledAt": null,
    });
    Experience::of(OwnPurchase {
        record: None,
        sent_at: (NOW - seconds_ago) * 1_000,
        seller: String::new(),
        url: URL.to_owned(),
        request: None,
        verdict,
        is_retracted: false,
        payment: serde_json::from_value(payment).unwrap(),
        certainty: Certainty::Paid,
    })
}

/// A call in each of the last `count` half days, the newest of them `days_ago`.
fn calls(count: u64, days_ago: i64, verdict: VerdictCode) -> Vec<Experience> {
    let seconds_ago = |n: u64| days_ago * DAY + n as i64 * DAY / 2 + 600;
    (0..count)
        .map(|n| {
            call(
                seconds_ago(n) as u64 * 10 + verdict as u64,
                seconds_ago(n),
                verdict,
            )
        })
        .collect()
}

fn testimony(publisher: &str, purchases: Vec<Experience>) -> Testimony {
    Testimony {
        is_own: publisher == "own",
        is_counted: true,
        problems: Vec::new(),
        purchases,
        ..Testimony::unheard(publisher, "")
    }
}

fn day_of(call: &Experience) -> Day {
    Day::containing(jiff::Timestamp::from_second(call.time()).unwrap()).unwrap()
}

fn answer(testimonies: impl Into<Vec<Testimony>>) -> Recommendation {
    advise(&Offer::at(URL), testimonies.into(), NOW)
        .unwrap()
        .answer
}

#[test]
fn a_rate_needs_several_calls_on_two_days_and_a_fresh_delivery() {
    use Recommendation::*;
    let burst = Vec::from_iter((0..50).map(|n| call(n, 60, Delivered)));
    for (purchases, due) in [
        (calls(4, 0, Delivered), Pay),
        (calls(3, 0, Delivered), Unknown),
        (burst, Unknown),
        (calls(20, 8, Delivered), Unknown),
        (calls(4, 0, NotDelivered), Avoid),
        (calls(4, 0, Mismatch), Avoid),
        (calls(20, 0, Unclear), Unknown),
        (calls(20, 31, NotDelivered), Unknown),
        (
            [calls(20, 20, NotDelivered), calls(14, 0, Delivered)].concat(),
            Pay,
        ),
    ] {
        assert_eq!(answer([testimony("other", purchases)]), due);
    }
}

#[test]
fn a_run_of_own_failures_outweighs_any_rate_until_its_pause_is_over_or_a_delivery_ends_it() {
    let own = |failures: u64, seconds_ago: i64, more: &[Experience]| {
        let run = (0..failures).map(|n| call(n, seconds_ago + n as i64, NotDelivered));
        let purchases = calls(30, 2, Delivered)
            .into_iter()
            .chain(run)
            .chain(more.to_vec());
        answer([
            testimony("own", purchases.collect()),
            testimony("other", calls(40, 0, Delivered)),
        ])
    };
    assert_eq!(own(2, 60, &[]), Recommendation::Pay);
    assert_eq!(own(3, 60, &[]), Recommendation::Avoid);
    assert_eq!(own(3, DAY + 60, &[]), Recommendation::Unknown);
    assert_eq!(own(3, 60, &[call(9, 1, Delivered)]), Recommendation::Pay);
    assert_eq!(own(3, 60, &[call(9, 1, Unclear)]), Recommendation::Avoid);
}

#[test]
fn a_payment_that_two_publishers_show_counts_once() {
    let twice = ["one", "other", "other"].map(|name| testimony(name, calls(3, 0, Delivered)));
    let advice = advise(&Offer::at(URL), twice.into(), NOW).unwrap();
    let shares = Vec::from_iter(
        advice
            .publishers
            .iter()
            .map(|share| (share.delivered, share.not_counted)),
    );
    assert_eq!(
        (advice.answer, shares),
        (Recommendation::Unknown, vec![(3, 0), (0, 3)])
    );
}

#[test]
fn an_offer_is_held_to_the_terms_of_the_deliveries() {
    let held = |change: fn(&mut Offer)| {
        let mut offer = Offer::at(URL);
        change(&mut offer);
        let advice = advise(
            &offer,
            vec![testimony("other", calls(8, 0, Delivered))],
            NOW,
        )
        .unwrap();
        format!("{} {}", advice.answer, advice.reasons[0].code)
    };
    assert_eq!(
        held(|offer| offer.pay_to = Some(format!("0x{:040x}", 2))),
        "pay delivered"
    );
    assert_eq!(
        held(|offer| offer.pay_to = Some(format!("0x{:040x}", 7))),
        "avoid payto_differs"
    );
    assert_eq!(
        held(|offer| offer.amount = Some("10000".into())),
        "pay delivered"
    );
    assert_eq!(
        held(|offer| offer.amount = Some("10001".into())),
        "avoid price_jump"
    );
    assert_eq!(
        held(|offer| offer.asset = Some(format!("0x{:040x}", 7))),
        "unknown asset_unseen"
    );
    assert_eq!(
        held(|offer| offer.url = "HTTPS://News.Example:443/headlines?key=1".into()),
        "pay delivered"
    );
    assert_eq!(
        held(|offer| offer.url = "https://news.example.evil.example/".into()),
        "unknown never_bought"
    );
}

fn random_call(rng: &mut Rng, failing: u8) -> Experience {
    let verdict = match rng.u8(..100) {
        0..3 => Unclear,
        draw if draw < failing => NotDelivered,
        _ => Delivered,
    };
    // There are few enough payments that two publishers often show the same one.
    let span = [3, 12, 33][rng.usize(..3)] * DAY;
    let mut call = call(rng.u64(..150), rng.i64(0..span), verdict);
    match rng.u8(..24) {
        0 => call.seller = "other.example".to_owned(),
        1 | 2 => call.path = "/archive".to_owned(),
        3 => call.payment.amount = ["10", "50000"][rng.usize(..2)].to_owned(),
        4 => call.payment.pay_to = format!("0x{:040x}", 7),
        5 => call.payment.asset = format!("0x{:040x}", 7),
        6 => call.bearing = Bearing::Nothing,
        _ => {}
    }
    call
}

fn random_offer(rng: &mut Rng) -> Offer {
    let mut offer = Offer::at([URL, "https://news.example/archive"][rng.usize(..2)]);
    offer.amount = rng
        .choice([None, Some("1000"), Some("20000")])
        .unwrap()
        .map(str::to_owned);
    offer.pay_to = rng
        .choice([None, Some(2), Some(7)])
        .unwrap()
        .map(|n| format!("0x{n:040x}"));
    offer.asset = rng
        .choice([None, None, Some(3), Some(7)])
        .unwrap()
        .map(|n| format!("0x{n:040x}"));
    offer
}

/// A publisher withholds what it likes, and a host can fail to serve a record or the whole folder. The chain's
/// count of each day is all that either cannot change.
fn hide(testimony: &mut Testimony, rng: &mut Rng) {
    if rng.u8(..12) == 0 {
        *testimony = Testimony::unheard(&testimony.publisher, "it is down");
    }
    let [of_failures, of_others] = rng.choice([[100, 0], [50, 0], [20, 20], [0, 10]]).unwrap();
    let is_hidden = |call: &mut Experience| {
        rng.u8(..100)
            < if call.bearing == Bearing::Failed {
                of_failures
            } else {
                of_others
            }
    };
    for call in testimony.purchases.extract_if(.., is_hidden) {
        *testimony.unseen.entry(day_of(&call)).or_default() += 1;
    }
}

#[test]
fn withholding_or_hiding_records_never_turns_an_answer_into_pay() {
    let (mut kept, mut lost) = (0, 0);
    for seed in 0..4_000 {
        let rng = &mut Rng::with_seed(seed);
        let failing = rng.choice([5, 15, 30, 60]).unwrap();
        let whole = ["own", "one", "other"].map(|name| {
            let count = rng.usize(..if name == "own" { 6 } else { 25 });
            testimony(
                name,
                (0..count).map(|_| random_call(rng, failing)).collect(),
            )
        });
        let mut part = whole.clone();
        part[1..]
            .iter_mut()
            .for_each(|testimony| hide(testimony, rng));
        let offer = random_offer(rng);
        let [before, after] = [whole, part].map(|all| advise(&offer, all.into(), NOW).unwrap());
        match [&before, &after].map(|advice| advice.answer == Recommendation::Pay) {
            [false, true] => panic!("seed {seed}: {before:#?} became {after:#?}"),
            [true, true] => kept += 1,
            [true, false] => lost += 1,
            [false, false] => {}
        }
    }
    assert!(
        kept > 200 && lost > 200,
        "{kept} and {lost} cases show too little"
    );
}
