//! What has to be known of a row before it is signed: what to ask its chain, and how the call ended.

use observation_roots_core::{
    call::Answer,
    fail,
    primitives::{Day, Error, Hash32, Result},
    reconcile::{Purchase, Settlement},
    record::{VerdictCode, url::SplitUrl},
    x402::{Entry, Exchange, Payload},
};

use super::observation::{Observation, settled_off_chain};

/// Circle's Gateway has a payment signed for a week, where others take minutes.
const SECONDS_OF_A_BATCH: i64 = 3 * 86_400;

pub(crate) struct Call {
    pub purchase: Purchase,
    /// What was called, without its query.
    pub url: String,
    /// Whether the row, or the seller in it, says which transaction paid.
    pub claims_payment: bool,
    /// Whether only the seller says who paid.
    pub has_sellers_payer: bool,
    /// Why it can have no record unless its chain shows it after all.
    pub seems_off_chain: Option<Box<Error>>,
    pub answer: Answer,
    /// These three are for the books, until it has a record.
    pub verdict: VerdictCode,
    pub seller: Option<Box<str>>,
    pub request: Option<Hash32>,
}

impl Observation {
    /// Refuses a row whose payment no chain could show.
    pub fn into_call(mut self) -> Result<Call> {
        let Some(day) = Day::containing(self.time) else {
            fail!(Input, "time: {} is out of range", self.time);
        };
        let SplitUrl {
            resource_url: url,
            query,
        } = SplitUrl::parse(&self.url)?;
        let entry = self.x402.as_ref().map(Exchange::entry).transpose()?;
        let has_sellers_payer = self
            .x402
            .as_ref()
            .is_some_and(|exchange| !exchange.names_own_payer());
        let claimed = self.purchase(day, None, entry.as_ref());
        let claims_payment = claimed
            .as_ref()
            .is_ok_and(|claimed| !claimed.payment.transaction.is_empty());
        let purchase = match (claimed, &entry, &self.x402) {
            // The terms stand, whatever the seller has or has not said of their payment.
            (Err(_), Some(entry), Some(exchange)) => {
                let hint = Settlement::new(exchange.named_transaction(), &entry.amount);
                self.purchase(day, Some(&hint), Some(entry))
                    .map_err(|error| match error {
                        // What a seller has left out or spoilt must not stop a day.
                        Error::Input(why) | Error::Invalid(why)
                            if has_sellers_payer && why.contains("payer") =>
                        {
                            Error::NoTransaction {
                                cause: "its seller does not say who paid, so give `payer`"
                                    .to_owned(),
                            }
                        }
                        error => error,
                    })?
            }
            (claimed, ..) => claimed?,
        };
        let is_batched = entry.is_some_and(|entry| entry.is_batched()) || seems_batched(&purchase);
        let answer = Answer::weigh(self.time, &mut self.response, self.recorded.as_ref());
        let judge = |response| {
            self.response
                .verdict(&response, self.checks.unwrap_or_default())
        };
        let verdict = self.response.to_response().and_then(judge);
        Ok(Call {
            seems_off_chain: is_batched.then(|| settled_off_chain().into()),
            answer,
            verdict: verdict.map_or(VerdictCode::Unclear, |verdict| verdict.code),
            request: self.request(&url, &query),
            seller: self.seller.map(Into::into),
            purchase,
            url,
            claims_payment,
            has_sellers_payer,
        })
    }

    /// What to ask the chain, with `hint` in place of what the row says of the transaction.
    fn purchase(
        &mut self,
        day: Day,
        hint: Option<&Settlement>,
        entry: Option<&Entry>,
    ) -> Result<Purchase> {
        let purchase = Purchase {
            time: self.time.as_second(),
            day,
            payment: self.state(hint)?.payment,
            ceiling: entry
                .filter(|entry| entry.scheme == "upto")
                .map(|entry| entry.amount.clone()),
            payload: self
                .x402
                .as_ref()
                .map(Exchange::payload)
                .unwrap_or_default(),
            searched_to: None,
        };
        purchase.check_terms()?;
        Ok(purchase)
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
