//! What has to be known of a row before it is signed: what to ask its chain, and how the call ended.

use alloy_primitives::U256;
use observation_roots_core::{
    ensure, fail,
    primitives::{Day, Error, Result},
    reconcile::{Purchase, Settlement},
    record::url::SplitUrl,
    x402::{Exchange, Payload},
};

use super::observation::{Observation, settled_off_chain};

/// The errors of `fetch` which say that the buyer could not get out, or had run out of something.
const OWN_NETWORK_ERRORS: [&str; 11] = [
    "EADDRNOTAVAIL",
    "EAI_AGAIN",
    "EHOSTUNREACH",
    "EMFILE",
    "ENETDOWN",
    "ENETUNREACH",
    "ENFILE",
    "ENOBUFS",
    "ENOMEM",
    "ENOTFOUND",
    "ETIMEDOUT",
];
/// Circle's Gateway has a payment signed for a week, where others take minutes.
const SECONDS_OF_A_BATCH: i64 = 3 * 86_400;

pub(crate) struct Call {
    pub purchase: Purchase,
    /// What was called, without its query.
    pub url: String,
    /// Whether the row, or the seller in it, says which transaction paid.
    pub claims_payment: bool,
    /// Why it can have no record unless its chain shows it after all.
    pub seems_off_chain: Option<Error>,
    pub answer: Answer,
}

/// How a call ended. The times are Unix milliseconds.
#[derive(Clone, Copy)]
pub(crate) struct Answer {
    pub sent_at: i64,
    pub has_status: bool,
    pub is_success: bool,
    /// Whether a success came, and nothing was seen to be missing of it.
    pub is_delivery: bool,
    /// When the connection broke, if that is why nothing was delivered.
    pub cut_at: Option<i64>,
    pub blames_own_network: bool,
    pub is_recorded: bool,
    /// Whether the recorder has yet to see its end.
    pub lacks_end: bool,
}

impl Observation {
    /// Refuses a row whose payment no chain could show.
    pub fn into_call(mut self) -> Result<Call> {
        let Some(day) = Day::containing(self.time) else {
            fail!(Input, "time: {} is out of range", self.time);
        };
        let url = SplitUrl::parse(&self.url)?.resource_url;
        let entry = self.x402.as_ref().map(Exchange::entry).transpose()?;
        let named = self
            .x402
            .as_ref()
            .map(Exchange::named_transaction)
            .unwrap_or_default();
        let claimed = self.state(None).and_then(|stated| {
            let is_number = stated.payment.amount.parse::<U256>().is_ok();
            ensure!(
                is_number || entry.is_none(),
                Input,
                "its charge is no number"
            );
            Ok(stated)
        });
        let claims_payment = claimed
            .as_ref()
            .is_ok_and(|stated| !stated.payment.transaction.is_empty());
        // The terms stand, whatever the seller has or has not said of their payment.
        let stated = match (claimed, &entry) {
            (Err(_), Some(entry)) => self.state(Some(&Settlement::new(&named, &entry.amount)))?,
            (claimed, _) => claimed?,
        };
        let purchase = Purchase {
            time: self.time.as_second(),
            day,
            payment: stated.payment,
            ceiling: entry
                .filter(|entry| entry.scheme == "upto")
                .map(|entry| entry.amount),
            payload: self
                .x402
                .as_ref()
                .map(Exchange::payload)
                .unwrap_or_default(),
            searched_to: None,
        };
        purchase.check_terms()?;
        Ok(Call {
            seems_off_chain: seems_batched(&purchase).then(settled_off_chain),
            answer: self.answer(),
            purchase,
            url,
            claims_payment,
        })
    }

    fn answer(&mut self) -> Answer {
        self.weigh_ending(false);
        let response = &self.response;
        let sent_at = self.time.as_millisecond();
        let recorded = self.recorded.as_ref();
        let cause = recorded.and_then(|recorded| recorded.cause.as_deref());
        Answer {
            sent_at,
            has_status: response.has_status(),
            is_success: response.is_success(),
            is_delivery: response.is_delivery(),
            cut_at: response
                .cut_after()
                .map(|waited| sent_at.saturating_add_unsigned(waited)),
            blames_own_network: cause.is_some_and(|cause| OWN_NETWORK_ERRORS.contains(&cause)),
            is_recorded: recorded.is_some(),
            lacks_end: recorded.is_some_and(|recorded| recorded.lacks_end),
        }
    }
}

/// Terms that were recorded without their `extra` do not name the Gateway. Its payments are valid for
/// days, and its settlements name a UUID.
fn seems_batched(purchase: &Purchase) -> bool {
    let lengths = purchase.payment.transaction.split('-').map(str::len);
    let is_long_lived = match &purchase.payload {
        Payload::Eip3009(signed) => {
            signed.valid_before.saturating_to::<i64>() > purchase.time + SECONDS_OF_A_BATCH
        }
        _ => false,
    };
    is_long_lived && lengths.eq([8, 4, 4, 4, 12])
}
