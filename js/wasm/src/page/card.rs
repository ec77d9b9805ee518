//! One record's result, with the story that it tells and its path to the chain.

use observation_roots_core::{
    deployment::Deployment,
    disclosure::Disclosed,
    primitives::{Count, Hash32, Remedy, plain},
    record::{Anchor, Record, networks::network_word, seller},
    verify::{Check, CheckName, Outcome, Subject, Verification},
};
use serde_json::{Value, json};

use super::answer::Answer;

/// No day is deep enough for more, so a longer proof is wrong and need not be drawn whole.
const MAX_STEPS: u32 = 32;

pub fn card(found: &Verification, answer: Answer, deployment: &Deployment) -> Value {
    let leaf = found.subject.as_ref().and_then(Subject::leaf);
    let record = leaf.and_then(|leaf| leaf.record());
    let mut card = json!(found);
    card["answer"] = json!(answer);
    card["story"] = record.map(story).into();
    card["path"] = leaf
        .and_then(|leaf| leaf.anchor())
        .map(|anchor| path(anchor, deployment))
        .into();
    card["disclosed"] = found.disclosed.as_ref().map(shown_parts).into();
    let applies = Vec::from_iter(found.checks.iter().filter(|check| check.applies));
    card["checks"] = json!(applies);
    let lacks_node = |check: &&Check| {
        check.name == CheckName::Payment && check.remedy == Some(Remedy::NamePaymentNode)
    };
    let unasked = record.filter(|_| applies.iter().any(lacks_node));
    card["lacksNodeOf"] = unasked.map(|record| chain(&record.payment.network)).into();
    let has_body = found.subject.as_ref().is_some_and(Subject::has_body);
    let fits =
        |check: &&Check| check.name == CheckName::Disclosure && check.outcome == Outcome::Passed;
    let has_its_response = has_body && applies.iter().any(fits);
    card["hasItsResponse"] = has_its_response.into();
    card = as_plain_text(card);
    // A copy must give the result that is on the screen, and it cannot hold a response that does not fit.
    let copied = found
        .subject
        .as_ref()
        .filter(|_| !has_body || has_its_response);
    let text = copied.and_then(|subject| String::from_utf8(subject.record_file()?).ok());
    // This is saved or put in a link and never drawn, so it stays exact.
    card["record"] = text.into();
    card
}

/// Spells out what could reorder the text around it, in every string.
pub fn as_plain_text(value: Value) -> Value {
    match value {
        Value::String(text) => plain(text).into(),
        Value::Array(items) => items.into_iter().map(as_plain_text).collect(),
        Value::Object(members) => {
            let member = |(key, value)| (plain(key), as_plain_text(value));
            members.into_iter().map(member).collect()
        }
        other => other,
    }
}

/// Each part is a name and its lines, so that line ends survive and nothing else steers the text.
fn shown_parts(disclosed: &Disclosed) -> Value {
    let mut parts = Vec::new();
    if let Some(request) = &disclosed.request {
        parts.extend([
            ("url", request.url.clone().unwrap_or_default()),
            ("query", request.query.clone()),
            ("requestBody", request.body.clone()),
        ]);
    }
    if let Some(response) = &disclosed.response {
        let size = || {
            format!(
                "({}, which are not text)",
                Count(response.body.len(), "byte")
            )
        };
        parts.push((
            "response",
            String::from_utf8(response.body.clone()).unwrap_or_else(|_| size()),
        ));
    }
    for (name, part) in [
        ("offer", &disclosed.offer),
        ("receipt", &disclosed.seller_receipt),
    ] {
        parts.extend(
            part.iter()
                .map(|part| (name, format!("{:#}", part.original))),
        );
    }
    let part = |(name, text): &(&str, String)| json!({ "name": name, "lines": Vec::from_iter(text.lines()) });
    parts.iter().map(part).collect()
}

fn chain(network: &str) -> Value {
    json!({ "id": network, "name": network_word(network) })
}

fn story(record: &Record) -> Value {
    json!({
        "paid": record.payment.written_amount(),
        "seller": seller::host(&record.resource_url),
        "day": record.late_from().unwrap_or(record.id.day),
        "method": record.request.method,
        "time": record.request.ts,
        "httpStatus": record.response.status,
        "reason": record.verdict.reason,
        "observer": record.observer.address,
        "contact": record.contact,
    })
}

fn path(anchor: &Anchor, deployment: &Deployment) -> Value {
    let index = anchor.leaf_index;
    let count = u64::from(anchor.count);
    // A node with no partner moves up without a step.
    let sibling_sizes = (0..MAX_STEPS).filter_map(|height| {
        let first = ((index >> height) ^ 1) << height;
        (first < count).then(|| (count - first).min(1 << height))
    });
    let step = |(hash, records): (&Hash32, u64)| json!({ "hash": hash, "records": records });
    json!({
        "day": anchor.day,
        "count": count,
        "root": anchor.root,
        "steps": Vec::from_iter(anchor.proof.iter().zip(sibling_sizes).map(step)),
        "account": deployment.target().day_address(anchor.day).to_string(),
    })
}
