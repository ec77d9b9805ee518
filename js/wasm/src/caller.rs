//! The account and the arguments that a calling program needs from its client.

use observation_roots_core::{
    deployment::Deployment,
    fail,
    leaf::Leaf,
    primitives::Result,
    record::{Encoding, Record},
};
use observation_roots_interface::{ObservationFields, StrField, Verdict};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StringEncoding {
    #[default]
    Smallest,
    Readable,
}

pub fn caller_arguments(
    deployment: &Deployment,
    record: &[u8],
    encoding: StringEncoding,
) -> Result<Value> {
    let encoding = match encoding {
        StringEncoding::Smallest => Encoding::Smallest,
        StringEncoding::Readable => Encoding::Readable,
    };
    let record = Record::parse(record)?;
    deployment.require_target_of(&Leaf::from(record.clone()))?;
    // A record does not name its log, so the default deployment must not stand in for another.
    let is_default = deployment.trusts_the_same(&Deployment::vet402());
    if let Some(signer) = record.observer_address().filter(|_| is_default)
        && deployment.require_observer(signer, record.id.day).is_err()
    {
        fail!(
            Input,
            "{} is not one of vet402's records, so give its `deployment`",
            record.id
        );
    }
    let arguments = deployment.caller_arguments(&record, encoding);
    let Some((arguments, verify)) = arguments.zip(deployment.verify_instruction(&record, encoding))
    else {
        fail!(Input, "{} is in no root yet", record.id);
    };
    let in_order = (arguments.day, &arguments.fields, &arguments.proof);
    Ok(json!({
        "program": deployment.program.to_string(),
        "account": arguments.account.to_string(),
        "day": arguments.day,
        "fields": as_anchor_takes(&arguments.fields),
        "proof": arguments.proof,
        "retraction": arguments.retraction.to_string(),
        "signature": arguments.signature.map(Vec::from),
        "encoded": borsh::to_vec(&in_order).expect("a vector takes any write"),
        "verifyData": verify.data,
    }))
}

/// Spells enums as Anchor's TypeScript client does.
fn as_anchor_takes(fields: &ObservationFields) -> Value {
    let text = |field: &StrField| match field {
        StrField::Raw(text) => json!({ "raw": [text] }),
        StrField::Hashed(hash) => json!({ "hashed": [hash] }),
    };
    let verdict = match fields.verdict {
        Verdict::Delivered => "delivered",
        Verdict::Mismatch => "mismatch",
        Verdict::NotDelivered => "notDelivered",
        Verdict::Unclear => "unclear",
    };
    json!({
        "version": fields.version,
        "id": text(&fields.id),
        "sequence": fields.sequence,
        "verdict": { verdict: {} },
        "network": text(&fields.network),
        "resourceUrl": text(&fields.resource_url),
        "payer": text(&fields.payer),
        "payTo": text(&fields.pay_to),
        "asset": text(&fields.asset),
        "amount": text(&fields.amount),
        "transaction": text(&fields.transaction),
        "httpStatus": fields.http_status,
        "responseHash": text(&fields.response_hash),
        "responseHashAlg": text(&fields.response_hash_alg),
        "responseHashEncoding": text(&fields.response_hash_encoding),
        "issuedAt": fields.issued_at,
        "contentHash": fields.content_hash,
    })
}
