//! One payment that the recorder saw leave, put together from its events. The recorder only says what
//! happened, and whose fault that was is decided here and in the build.

use jiff::Timestamp;
use observation_roots_core::{
    chain::can_be_looked_up,
    json,
    primitives::{Day, Hash32, Result},
    x402::Exchange,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// An attempt near midnight has this long for its events. Later ones do not count, so that its day
/// is the same whenever it is built.
const SECONDS_TO_END: i64 = 600;

/// One line of a recording. `docs/recording.md` describes them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    pub r#type: EventType,
    pub id: String,
    time: Timestamp,
    #[serde(flatten)]
    pub facts: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub(super) enum EventType {
    #[serde(rename = "x402-attempt")]
    Attempt,
    #[serde(rename = "x402-overdue")]
    Overdue,
    #[serde(rename = "x402-answer")]
    Answer,
    #[serde(rename = "x402-end")]
    End,
}

pub(crate) struct Attempt {
    pub id: String,
    pub time: Timestamp,
    pub(super) line: usize,
    /// The facts of its first event, with the settlement once there is one.
    request: Value,
    answer: Option<(Timestamp, Value)>,
    end: Option<Value>,
    is_overdue: bool,
    /// Whether what a chain has said stands against the settlement.
    pub(super) is_contradicted: bool,
}

impl Attempt {
    pub(super) fn start(event: Event, line: usize) -> Self {
        Self {
            id: event.id,
            time: event.time,
            line,
            request: event.facts.into(),
            answer: None,
            end: None,
            is_overdue: false,
            is_contradicted: false,
        }
    }

    pub(super) fn add(
        &mut self,
        Event {
            r#type,
            time,
            mut facts,
            ..
        }: Event,
    ) {
        match r#type {
            _ if time.as_second() >= self.closes_at() => {}
            EventType::Attempt => {}
            EventType::Overdue => self.is_overdue = true,
            EventType::End => self.end = Some(facts.into()),
            EventType::Answer => {
                if let Some(messages) = self.request["x402"].as_object_mut() {
                    messages.extend(facts.remove_entry("settlement"));
                }
                self.answer = Some((time, facts.into()));
            }
        }
    }

    fn closes_at(&self) -> i64 {
        let end_of_day = Day::containing(self.time).map_or(0, Day::end);
        end_of_day.max(self.time.as_second() + SECONDS_TO_END)
    }

    /// Whether an event that counts may still come.
    pub fn is_under_way(&self, now: i64) -> bool {
        self.end.is_none() && now < self.time.as_second() + SECONDS_TO_END
    }

    pub fn exchange(&self) -> Result<Exchange> {
        json::typed(&self.request["x402"])
    }

    /// What was called, without its query.
    pub fn resource_url(&self) -> &str {
        let url = self.request["url"].as_str().unwrap_or_default();
        url.split(['?', '#']).next().unwrap_or_default()
    }

    /// Whether the seller's settlement is enough to make a row of.
    pub fn is_settled(&self) -> bool {
        !self.is_contradicted
            && self.exchange().is_ok_and(|exchange| {
                exchange.claims_success()
                    && (exchange.names_transaction() || !self.can_be_looked_up())
            })
    }

    pub(super) fn claimed_transaction(&self) -> Option<String> {
        Some(self.exchange().ok()?.settled().ok()?.transaction)
    }

    pub fn can_be_looked_up(&self) -> bool {
        let exchange = self.exchange();
        exchange.is_ok_and(|exchange| {
            exchange
                .entry()
                .is_ok_and(|entry| can_be_looked_up(&entry, &exchange.payload()))
        })
    }

    fn has_succeeded(&self) -> bool {
        let status = self
            .answer
            .as_ref()
            .and_then(|(_, answer)| answer["status"].as_u64());
        matches!(status, Some(200..300))
    }

    /// Whether it is over, and no chain need be asked. A seller who has failed to deliver could
    /// spoil the record of that with a false transaction, so only one who has is taken at its word.
    pub(super) fn is_plain_success(&self) -> bool {
        let was_read = |end: &Value| end["ending"] == "complete" && end["bytes"] != 0;
        self.has_succeeded() && self.end.as_ref().is_some_and(was_read) && self.is_settled()
    }

    /// A client may send one payment several times. Then the best answer to it counts.
    pub(super) fn merit(&self) -> impl Ord + use<> {
        (
            self.has_succeeded(),
            self.is_settled(),
            self.answer.is_some(),
            self.line,
        )
    }

    pub(super) fn payment_key(&self) -> Hash32 {
        let payload = &self.request["x402"]["payment"]["payload"];
        let has_nonce = [
            "/authorization/nonce",
            "/permit2Authorization/nonce",
            "/transaction",
        ]
        .iter()
        .any(|place| payload.pointer(place).is_some());
        Hash32::sha256(if has_nonce {
            payload.to_string()
        } else {
            self.id.clone()
        })
    }

    /// Its row of input. `transaction` is what its chain has shown.
    pub(super) fn to_row(&self, transaction: Option<&str>) -> Value {
        let request = &self.request;
        let mut row = json!({
            "time": self.time,
            "url": request["url"],
            "method": request["method"],
            "requestBody": request["requestBody"],
            "x402": request["x402"],
            "response": self.response(),
            "source": { "dataset": "recorder", "row": self.id },
            "recorded": { "lacksRequestBody": request["lacksRequestBody"] == true },
        });
        if let Some(messages) = row["x402"].as_object_mut() {
            messages.insert("transaction".to_owned(), transaction.into());
        }
        row
    }

    fn response(&self) -> Value {
        let end = self.end.as_ref().unwrap_or(&Value::Null);
        // With no word of its end, it is the buyer's process that has ended.
        let ending = end["ending"].as_str().unwrap_or("abandoned");
        let Some((time, answer)) = &self.answer else {
            let ending = if self.is_overdue { "overdue" } else { ending };
            return json!({ "status": null, "ending": ending });
        };
        let mut response = json!({
            "status": answer["status"],
            "contentType": answer["contentType"],
            "redirected": answer["redirected"],
            "receivedAt": time,
            "latencyMs": (time.as_millisecond() - self.time.as_millisecond()).max(0),
            "ending": ending,
        });
        // The buyer asked for no body with HEAD.
        if self.request["method"] == "HEAD" {
            return response;
        }
        if ending != "abandoned" {
            response["bytes"] = end["bytes"].clone();
            response["bodySha256"] = end["bodySha256"].clone();
        } else if self.has_succeeded() && end["wasWaiting"] == true && end["bytes"] == 0 {
            response["bytes"] = 0.into();
        }
        response
    }
}
