//! One row of input: the facts of a purchase. `docs/observation.schema.json` describes it.

use alloy_primitives::hex;
use jiff::Timestamp;
use observation_roots_core::{
    books::OwnPurchase,
    call::{Received, Recorded, StatedChecks},
    ensure, fail, json,
    primitives::{Day, Error, Hash32, Result, iso_time},
    reconcile::Settlement,
    record::{
        Observer, Payment, Record, RecordFacts, Request, Response, Scope, Source, UNKNOWN_DECIMALS,
        UNRECEIVED_STATUS, seller,
        url::{CONCEALED_URL, SplitUrl, hashed_query, params_hash},
    },
    x402::{Exchange, Judge, REDIRECT_TARGET},
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    observer::Signatory,
    paid::{AssetSource, Paid, Stated},
    seal::{Sealer, SellersText},
};
use crate::publisher::{
    input::{RowKey, loosen},
    secrets::{OwnKeys, PrivateRequest, ShownUrl},
    store::{Decision, Private, Rules, asset_key},
};

/// In `scope.doesNotProve`, this says that the observer could not ask the payment's chain.
const UNCHECKED: &str = "payment-checked-before-signing";
/// There this says that the payment could be that of an equal call of the same minutes.
const INFERRED: &str = "payment-was-for-this-call";

#[derive(Deserialize)]
#[serde(
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "an observation, as a JSON object"
)]
pub(crate) struct Observation {
    pub time: Timestamp,
    pub url: String,
    method: Option<String>,
    pub request_body: Option<String>,
    payment: Option<Paid>,
    pub(super) x402: Option<Exchange>,
    pub(super) response: Received,
    pub(super) checks: Option<StatedChecks>,
    offer: Option<Value>,
    seller_receipt: Option<Value>,
    seller_did_document: Option<Value>,
    pub(super) seller: Option<String>,
    pub source: Option<Source>,
    /// Only a row that was made from a recording has this.
    pub(super) recorded: Option<Recorded>,
}

/// What a row's record depends on beside the row.
pub(super) struct Setting<'a> {
    /// It names the day of the root.
    pub decision: &'a Decision,
    pub rules: Rules,
    pub key: Option<RowKey>,
    /// How many rows of its file come before it.
    pub index: usize,
    pub observer: &'a Signatory<'a>,
    pub keys: &'a OwnKeys,
}

impl Observation {
    /// Returns the row, and a note if any of its keys is left out.
    pub fn read(row: &Value, rules: Rules) -> Result<(Self, Option<String>)> {
        let strict = json::typed::<Self>(row).and_then(Self::without_unknown_keys);
        if strict.is_ok() || rules < Rules::Third {
            return Ok((strict?, None));
        }
        let mut row = row.clone();
        let unknown = loosen(&mut row).join(", ");
        let note = format!("these keys name no field, and are left out: {unknown:.300}");
        match json::typed(&row) {
            Ok(loose) => Ok((loose, (!unknown.is_empty()).then_some(note))),
            Err(error) if unknown.is_empty() => Err(error),
            // The key that is missing may be there, and misspelt.
            Err(error) => fail!(Input, "{error}; {note}"),
        }
    }

    fn without_unknown_keys(self) -> Result<Self> {
        let is_plain = self
            .x402
            .as_ref()
            .is_none_or(|exchange| exchange.unknown.is_empty());
        ensure!(is_plain, Input, "x402: it has a key that names no field");
        Ok(self)
    }

    pub fn response_body(&self) -> Option<&[u8]> {
        self.response.body()
    }

    /// It is the same for two rows that asked the same. A recording may lack the body, and then has none.
    pub(super) fn request(&self, called: &str, query: &str) -> Option<Hash32> {
        let is_whole = !self
            .recorded
            .as_ref()
            .is_some_and(|recorded| recorded.lacks_request_body);
        let parts = [query, self.request_body.as_deref().unwrap_or_default()];
        is_whole.then(|| {
            OwnPurchase::request_of(self.method.as_deref(), called, parts.map(Hash32::sha256))
        })
    }

    /// Its payment, with `found` in place of what the row says of the transaction.
    pub(super) fn state(&mut self, found: Option<&Settlement>) -> Result<Stated> {
        match (&self.payment, &mut self.x402) {
            (Some(paid), None) => paid.clone().state(found),
            (None, Some(exchange)) if found.is_none() && exchange.entry()?.is_batched() => {
                Err(settled_off_chain())
            }
            (None, Some(exchange)) => Stated::of_exchange(exchange, found),
            (None, None) => fail!(
                Input,
                "missing field `payment`, or `x402` to derive it from"
            ),
            (Some(_), Some(_)) => fail!(Input, "give `payment` or `x402`, not both"),
        }
    }

    /// An unsigned record, numbered 1 for now, with what stays private and notes for the user.
    pub(super) fn into_record(
        mut self,
        setting: &Setting,
    ) -> Result<(Record, Private, Vec<String>)> {
        let Setting {
            decision,
            rules,
            key,
            index,
            observer,
            keys,
        } = *setting;
        let day = decision.day;
        // Only the job knows that a purchase of an earlier day has no record yet.
        let may_be_late = decision.rules.is_some();
        let bought = Day::containing(self.time)
            .filter(|&bought| bought == day || (bought < day && may_be_late));
        let Some(bought) = bought else {
            fail!(Input, "time: {} is not in the UTC day {day}", self.time);
        };
        let SplitUrl {
            resource_url: called,
            query,
        } = SplitUrl::parse(&self.url)?;
        let mut notes = Vec::new();
        let found = key.and_then(|key| decision.found.get(&key));
        let mut stated = self.state(found)?;
        let source = match decision.assets.get(&asset_key(&stated.payment)) {
            Some(facts) => AssetSource::Chain(facts.as_ref()),
            None if self.recorded.is_some() => AssetSource::Recording,
            None => AssetSource::Row,
        };
        let has_decimals = stated.name_asset(source, rules, &mut notes)?;
        let Stated {
            payment,
            remark,
            signed,
            ..
        } = stated;
        if rules >= Rules::Third {
            let is_offline = key.is_some_and(|key| decision.offline.contains(&key));
            self.response.weigh(self.recorded.as_ref(), is_offline);
        }
        let is_inferred = found.is_some_and(|found| found.is_inferred);
        let scope = scope(
            remark,
            decision.at_their_word.contains(&payment.network),
            is_inferred,
            self.response.is_junk(),
        );
        let ShownUrl {
            url: resource_url,
            concealed,
        } = match rules >= Rules::Third {
            true => keys.show_url(&called, &payment.payer),
            false => ShownUrl {
                url: called.clone(),
                concealed: Vec::new(),
            },
        };
        let whole_url = (!concealed.is_empty()).then_some(&*called);
        let has_parameters = !query.is_empty() || self.request_body.is_some();
        let has_private_parts = has_parameters || whole_url.is_some();
        let request_hash = has_private_parts
            .then(|| self.request(&called, &query))
            .flatten();
        // Without a salt, a withheld record could be guessed and held to a neighbour's proof.
        let purpose = match (rules >= Rules::Third, &self.x402) {
            (false, _) if !has_parameters => None,
            (false, None) => Some(payment.transaction_key()),
            _ => Some(hex::encode(payment.id())),
        };
        let salt = purpose
            .map(|purpose| observer.salt(&format!("salt {purpose}")))
            .transpose()?;
        let body = self.request_body.unwrap_or_default();
        let response = self.response.to_response()?;
        let mut checks = self.checks.unwrap_or_default();
        let verdict = self.response.verdict(&response, checks)?;
        let mut record = Record::from(RecordFacts {
            day,
            observer: Observer {
                id: observer.id.to_owned(),
                address: observer.address.clone(),
                sequence: 1,
            },
            verdict,
            request: Request {
                method: self.method,
                url_hash: Hash32::sha256(&resource_url),
                params_hash: salt
                    .map(|salt| params_hash(salt, &hashed_query(whole_url, &query), &body)),
                params_salted: salt.is_some(),
                ts: Some(iso_time(self.time)),
            },
            resource_url,
            payment,
            response,
            scope,
            source: self.source.unwrap_or_else(|| Source {
                dataset: format!("observations-{day}"),
                row: format!("rows[{index}]"),
            }),
            contact: observer.contact.to_owned(),
        });
        if bought < day {
            record.mark_late(bought);
        }
        record.check_schema()?;
        record.payment.check(record.payment_day())?;

        let request = &PrivateRequest::new(&query, &body, &concealed, &record);
        keys.check_own_fields(&record, request)?;
        if let Some(key) = self.seller.as_mut().filter(|_| rules >= Rules::Third) {
            *key = seller::shown(key);
        }
        if let Some(key) = &self.seller {
            seller::check(key, &record.resource_url).map_err(|error| error.within("seller"))?;
        }
        let host =
            || seller::host(&record.resource_url).filter(|host| seller::check_form(host).is_ok());
        let mut private = Private {
            seller: self.seller.or_else(|| self.x402.and_then(|_| host())),
            salt,
            query: has_parameters.then(|| Hash32::sha256(&query)),
            request: request_hash,
            ..Private::default()
        };
        let text = SellersText {
            offer: self.offer.or(signed.offer),
            receipt: self.seller_receipt.or(signed.receipt),
        };
        let unknown = absent([
            (UNKNOWN_DECIMALS, !has_decimals),
            (
                "request.body",
                self.recorded
                    .is_some_and(|recorded| recorded.lacks_request_body),
            ),
            (UNRECEIVED_STATUS, self.response.was_given_up()),
            (REDIRECT_TARGET, self.response.was_redirected()),
        ]);
        // The receipt's judge reads these.
        record.not_recorded.clone_from(&unknown);
        if let Some(receipt) = text.receipt.as_ref().filter(|_| rules >= Rules::Second) {
            let mut as_called = record.clone();
            as_called.resource_url.clone_from(&called);
            let judge = Judge {
                record: &as_called,
                did_document: self.seller_did_document.as_ref(),
            };
            let standing = judge.receipt(receipt);
            if checks
                .seller_receipt_valid
                .is_some_and(|stated| Some(stated) != standing.as_flag())
            {
                notes.push(format!(
                    "checks.sellerReceiptValid gives way to our own check of the receipt: {}",
                    standing.reason()
                ));
            }
            checks.seller_receipt_valid = standing.as_flag();
            record.verdict = self.response.verdict(&record.response, checks)?;
        }
        let sealer = Sealer {
            keys,
            observer,
            request,
        };
        notes.extend(sealer.add(text, &mut record, &mut private)?);
        let of_url = absent([(CONCEALED_URL, whole_url.is_some())]);
        record.not_recorded = [
            not_recorded(&record.payment, &record.response),
            unknown,
            of_url,
        ]
        .concat();
        notes.extend(whole_url.map(|_| "a part of its URL may be a key or a person's address, so the record has a placeholder there".to_owned()));
        Ok((record, private, notes))
    }
}

pub(super) fn settled_off_chain() -> Error {
    let cause = "it is settled off chain, in a batch of Circle's Gateway".to_owned();
    Error::NoTransaction { cause }
}

fn not_recorded(payment: &Payment, response: &Response) -> Vec<String> {
    absent([
        ("payment.settledAt", payment.settled_at.is_none()),
        ("response.responseHash", response.response_hash.is_none()),
        ("response.contentType", response.content_type.is_none()),
        ("response.bytes", response.bytes.is_none()),
        ("response.receivedAt", response.received_at.is_none()),
        ("response.latencyMs", response.latency_ms.is_none()),
    ])
}

fn absent<const N: usize>(fields: [(&str, bool); N]) -> Vec<String> {
    fields
        .into_iter()
        .filter(|(_, absent)| *absent)
        .map(|(name, _)| name.to_owned())
        .collect()
}

fn scope(remark: Option<String>, is_unchecked: bool, is_inferred: bool, is_junk: bool) -> Scope {
    let list = |items: [&str; 4]| items.map(str::to_owned).to_vec();
    let examined = match is_junk {
        true => {
            "That the answer was junk is the buyer's own judgement, and no promise of the seller's was checked."
        }
        false => "Whether that answer was right is not examined.",
    };
    let text = format!("The observer states that it paid, and which answer came back. {examined}");
    let mut scope = Scope {
        proves: list([
            "observer-signed-at-time",
            "payment-on-chain",
            "response-status-at-time",
            "existed-by-anchor-time",
        ]),
        does_not_prove: list([
            "content-correctness",
            "seller-trustworthiness",
            "seller-availability-now",
            "refund-entitlement",
        ]),
        vantage: "One request, from the observer's own network.".to_owned(),
        text: remark.map_or(text.clone(), |remark| format!("{text} {remark}")),
    };
    if is_unchecked {
        scope.proves.retain(|item| item != "payment-on-chain");
        scope.does_not_prove.push(UNCHECKED.to_owned());
        scope.text +=
            " The observer cannot read this chain, and has taken the payment at its word.";
    }
    if is_inferred {
        scope.does_not_prove.push(INFERRED.to_owned());
        scope.text +=
            " The observer has tied the payment to this call by its terms and its time alone.";
    }
    scope
}
