//! One payment that the recorder saw leave, put together from its events.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value, json, value::RawValue};

use crate::{
    json,
    primitives::{Day, Result},
};

/// An attempt near midnight has this long for its events. Later ones do not count, so that its day
/// is the same whenever it is built.
pub const SECONDS_TO_END: i64 = 600;

/// One line of a recording. `docs/recorder.md` describes them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub r#type: EventType,
    pub id: String,
    time: Timestamp,
    #[serde(flatten)]
    facts: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum EventType {
    #[serde(rename = "x402-attempt")]
    Attempt,
    #[serde(rename = "x402-overdue")]
    Overdue,
    #[serde(rename = "x402-answer")]
    Answer,
    #[serde(rename = "x402-end")]
    End,
}

impl Event {
    /// Gives `None` for a line that was never written to its end, which is an event that did not happen.
    pub fn read(line: &[u8]) -> Result<Option<Self>> {
        let is_cut = |error: serde_json::Error| error.is_eof() && !line.is_empty();
        match json::parse(line) {
            Err(_)
                if serde_json::from_slice::<IgnoredAny>(line.trim_ascii_end())
                    .is_err_and(is_cut) =>
            {
                Ok(None)
            }
            Err(error) => json::typed(&without_settlement(line).ok_or(error)?).map(Some),
            Ok(event) => json::typed(&event).map(Some),
        }
    }

    /// Whether it starts an attempt in a later version of the format.
    pub fn is_of_unknown_version(&self) -> bool {
        self.r#type == EventType::Attempt
            && self
                .facts
                .get("version")
                .is_none_or(|version| *version != 1)
    }
}

/// A seller must not be able to hide its answer behind a settlement that cannot be read.
fn without_settlement(line: &[u8]) -> Option<Value> {
    let mut event: BTreeMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
    event.remove("settlement")?;
    json::parse(&serde_json::to_vec(&event).ok()?).ok()
}

/// A record knows only HTTP's statuses, so the answer of an MCP tool takes the one that means the same.
fn status_of_tool(answer: &Value) -> i64 {
    const INVALID_CALL: [i64; 4] = [-32700, -32600, -32601, -32602];
    const PAYMENT_REQUIRED: i64 = -32042;
    match answer["code"].as_i64() {
        Some(of_transport @ 400..600) => of_transport,
        Some(code) if INVALID_CALL.contains(&code) => 400,
        Some(PAYMENT_REQUIRED) => 402,
        None if answer["isError"] != true => 200,
        None if answer["asksForPayment"] == true => 402,
        _ => 500,
    }
}

pub struct RecordedPayment {
    id: String,
    time: Timestamp,
    pub line: usize,
    /// The facts of its first event, with the settlement once there is one.
    request: Value,
    answer: Option<(Timestamp, Value)>,
    end: Option<Value>,
    is_overdue: bool,
    pub events: usize,
    /// The time of its last event.
    last_seen: Timestamp,
}

impl RecordedPayment {
    pub fn start(event: Event, line: usize) -> Self {
        Self {
            id: event.id,
            time: event.time,
            line,
            request: event.facts.into(),
            answer: None,
            end: None,
            is_overdue: false,
            events: 1,
            last_seen: event.time,
        }
    }

    pub fn add(
        &mut self,
        Event {
            r#type,
            time,
            mut facts,
            ..
        }: Event,
    ) {
        if time.as_second() >= self.closes_at() {
            return;
        }
        self.last_seen = time;
        self.events += 1;
        match r#type {
            EventType::Attempt => {}
            EventType::Overdue => self.is_overdue = true,
            EventType::End => self.end = Some(facts.into()),
            EventType::Answer => {
                if let Some(messages) = self.request["x402"].as_object_mut() {
                    messages.extend(facts.remove_entry("settlement"));
                }
                if let Some(tool) = facts.get("tool") {
                    facts.insert("status".to_owned(), status_of_tool(tool).into());
                }
                self.answer = Some((time, facts.into()));
            }
        }
    }

    fn closes_at(&self) -> i64 {
        let end_of_day = Day::containing(self.time).map_or(0, Day::end);
        end_of_day.max(self.time.as_second() + SECONDS_TO_END)
    }

    /// The Unix time at which the payment left.
    pub fn sent_at(&self) -> i64 {
        self.time.as_second()
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    fn has_succeeded(&self) -> bool {
        let status = self
            .answer
            .as_ref()
            .and_then(|(_, answer)| answer["status"].as_u64());
        matches!(status, Some(200..300))
    }

    pub fn to_row(&self) -> Value {
        let request = &self.request;
        let end = self.end.as_ref().unwrap_or(&Value::Null);
        let mut response = self.response();
        response["waitedMs"] = self.milliseconds_until(self.last_seen).into();
        json!({
            "time": self.time,
            "url": request["url"],
            "method": request["method"],
            "requestBody": request["requestBody"],
            "x402": request["x402"],
            "response": response,
            "source": { "dataset": "recorder", "row": self.id },
            "recorded": {
                "lacksRequestBody": request["lacksRequestBody"] == true,
                "unended": (!self.has_ended()).then_some(self.events),
                "wasCut": end["ending"] == "cut",
                "cause": end["cause"].as_str(),
            },
        })
    }

    fn milliseconds_until(&self, time: Timestamp) -> i64 {
        (time.as_millisecond() - self.time.as_millisecond()).max(0)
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
            "latencyMs": self.milliseconds_until(*time),
            "ending": ending,
        });
        if answer["tool"].is_object() {
            response["tool"] = true.into();
        }
        if end["junk"] == true {
            response["junk"] = true.into();
        }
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
