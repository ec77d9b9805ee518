//! The buyer's newest purchases, straight from the recorder's events. No chain has been asked about them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::{offer::Resource, testimony::Experience};
use crate::{
    books::{Certainty, OwnPurchase},
    call::{Answer, Cuts, Event, EventType, Received, Recorded, RecordedPayment},
    primitives::Hash32,
    record::Payment,
    x402::Exchange,
};

#[derive(Default)]
pub(super) struct RecordedCalls {
    /// The attempts whose end has not been seen.
    open: BTreeMap<String, RecordedPayment>,
    /// Each seller's attempts, by their ids.
    by_seller: BTreeMap<String, BTreeMap<String, Sending>>,
    cuts: Cuts,
}

struct Sending {
    /// It is the same for every sending of one payment.
    payment: Hash32,
    answer: Answer,
    experience: Experience,
}

/// The row that an attempt gives.
#[derive(Deserialize)]
struct Row {
    time: Timestamp,
    url: String,
    x402: Exchange,
    response: Received,
    recorded: Recorded,
}

impl RecordedCalls {
    /// Takes one line of a recording. One that is no event is passed over.
    pub fn add(&mut self, line: &[u8]) -> Option<News> {
        let event = Event::read(line)
            .ok()?
            .filter(|event| !event.is_of_unknown_version())?;
        let id = event.id.clone();
        if event.r#type == EventType::Attempt {
            self.open
                .entry(id)
                .or_insert_with(|| RecordedPayment::start(event, 0));
            return None;
        }
        let attempt = self.open.get_mut(&id)?;
        attempt.add(event);
        let row = attempt.to_row();
        if attempt.has_ended() {
            self.open.remove(&id);
        }
        let row = Row::deserialize(row).ok()?;
        let (url, seller) = (row.url.clone(), Resource::at(&row.url)?.seller);
        let sending = Sending::of(row, &id)?;
        self.cuts
            .note(&sending.answer, &url, &sending.experience.payment.pay_to);
        let news = News {
            seller: seller.clone(),
            is_delivery: sending.answer.is_delivery,
            is_cut: sending.answer.cut_at.is_some(),
        };
        self.by_seller
            .entry(seller)
            .or_default()
            .insert(id, sending);
        Some(news)
    }

    pub fn forget_before(&mut self, time: i64) {
        self.open.retain(|_, attempt| attempt.sent_at() >= time);
        self.cuts.forget_before(time * 1_000);
        self.by_seller.retain(|_, sendings| {
            sendings.retain(|_, sending| sending.experience.time() >= time);
            !sendings.is_empty()
        });
    }

    /// One experience for each payment that has been sent to a seller since the Unix `time`.
    pub fn with(&self, seller: &str, time: i64) -> Vec<Experience> {
        let mut best = BTreeMap::<Hash32, &Sending>::new();
        for sending in self
            .by_seller
            .get(seller)
            .into_iter()
            .flat_map(BTreeMap::values)
        {
            let kept = best.entry(sending.payment).or_insert(sending);
            if sending.answer.merit() > kept.answer.merit() {
                *kept = sending;
            }
        }
        let counts = |sending: &&Sending| {
            sending.experience.time() >= time && !self.cuts.was_offline(&sending.answer)
        };
        best.into_values()
            .filter(counts)
            .map(|sending| sending.experience.clone())
            .collect()
    }
}

/// What an event has shown.
pub(super) struct News {
    pub seller: String,
    pub is_delivery: bool,
    /// A cut may show that those of other sellers were the buyer's own.
    pub is_cut: bool,
}

impl Sending {
    fn of(
        Row {
            time,
            url,
            x402,
            mut response,
            recorded,
        }: Row,
        id: &str,
    ) -> Option<Self> {
        let answer = Answer::weigh(time, &mut response, Some(&recorded));
        let verdict = response
            .verdict(&response.to_response().ok()?, Default::default())
            .ok()?
            .code;
        let (entry, payload, settled) = (x402.entry().ok()?, x402.payload(), x402.settled().ok());
        let mut payment = Payment {
            network: entry.network,
            scheme: entry.scheme,
            transaction: settled
                .as_ref()
                .map(|settled| settled.transaction.clone())
                .unwrap_or_default(),
            payer: payload.payer().unwrap_or_default(),
            pay_to: entry.pay_to,
            asset: entry.asset,
            amount: settled
                .as_ref()
                .map_or(entry.amount, |settled| settled.charged.clone()),
            decimals: 0,
            asset_symbol: String::new(),
            settled_at: None,
        };
        payment.normalize();
        let mut experience = Experience::of(OwnPurchase {
            record: None,
            sent_at: answer.sent_at,
            seller: String::new(),
            url,
            request: None,
            verdict,
            is_retracted: false,
            payment,
            certainty: Certainty::undecided(settled.is_some(), answer.is_refusal, String::new()),
        });
        let payment = payload.identity().unwrap_or_else(|| Hash32::sha256(id));
        // A seller could name one transaction for all its calls, and have its failures count as one.
        experience.payment_id = experience.payment_id.and(payment.0.first_chunk().copied());
        Some(Self {
            payment,
            answer,
            experience,
        })
    }
}
