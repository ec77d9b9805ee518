//! The `seller` check: what the seller's own signatures show. Only a record that calls a wrong receipt
//! valid fails it, since a seller must not be able to discredit a record.

use serde_json::Value;

use super::{
    report::{Conclusion, inapplicable, passed, skipped},
    session::Session,
    subject::Subject,
};
use crate::{
    disclosure::Unsealed,
    json,
    leaf::Leaf,
    primitives::{Error, Result},
    record::{Artifact, Record},
    x402::{Judge, Standing, is_sealed},
};

const CAVEAT: &str =
    "A receipt is the seller's claim of delivery, and shows neither the amount nor what came back";
const SEALED: Standing = Standing::Untied("it is sealed, and only a disclosure opens it");

impl Session<'_> {
    pub(super) async fn check_seller(&self, subject: &Subject, leaf: &Leaf) -> Conclusion {
        let Some(record) = leaf.record() else {
            return inapplicable("a document has no seller");
        };
        let disclosed = subject.disclosed.as_ref();
        let receipt = self.standing(
            record,
            &record.seller_receipt,
            disclosed.and_then(|parts| parts.seller_receipt.as_ref()),
            |judge, receipt| judge.receipt(receipt),
        );
        let receipt = receipt.await?;
        receipt
            .map(|receipt| record.require_flag_fits(receipt))
            .transpose()?;
        let offer = self.standing(
            record,
            &record.offer,
            disclosed.and_then(|parts| parts.offer.as_ref()),
            |judge, offer| judge.offer(offer),
        );
        let offer = offer.await?;

        let flag = record.verdict.checks.seller_receipt_valid;
        let mut sentences = Vec::from_iter(receipt.map(|receipt| describe("receipt", receipt)));
        if let Some(stated) =
            flag.filter(|&stated| receipt.and_then(Standing::as_flag) != Some(stated))
        {
            let word = if stated { "valid" } else { "wrong" };
            sentences.push(format!(
                "That the receipt is {word} is only the observer's word"
            ));
        }
        sentences.extend(offer.map(|offer| describe("offer", offer)));
        sentences.extend(receipt.map(|_| CAVEAT.to_owned()));
        let detail = sentences.join(". ");
        match (receipt.or(offer).map(Standing::as_flag), flag) {
            _ if detail.is_empty() => inapplicable("the record holds no offer or receipt"),
            (Some(Some(true)), None | Some(true)) | (Some(Some(false)), Some(false)) => {
                passed(detail)
            }
            _ => skipped(detail),
        }
    }

    async fn standing(
        &self,
        record: &Record,
        held: &Option<Artifact>,
        shown: Option<&Unsealed>,
        judge: fn(&Judge, &Value) -> Standing,
    ) -> Result<Option<Standing>> {
        let artifact = match (held, shown) {
            (None, _) => return Ok(None),
            (Some(held), Some(shown)) if shown.opens(Some(held)) => shown.original.clone(),
            (Some(held), _) if is_sealed(held) => return Ok(Some(SEALED)),
            (Some(held), _) => held.clone().into(),
        };
        let offline = Judge {
            record,
            did_document: None,
        };
        let standing = judge(&offline, &artifact);
        let may_fetch = self.options.resolve_seller && standing.as_flag().is_none();
        let Some(location) = may_fetch.then(|| offline.document_of(&artifact)).flatten() else {
            return Ok(Some(standing));
        };
        let bytes = self.files.require(&location, json::MAX_BYTES).await?;
        let document = json::parse(&bytes)
            .map_err(|error| Error::Unavailable(format!("{location}: {error}")))?;
        let with_document = Judge {
            did_document: Some(&document),
            ..offline
        };
        Ok(Some(judge(&with_document, &artifact)))
    }
}

fn describe(name: &str, standing: Standing) -> String {
    let finding = match standing {
        Standing::Valid(_) => "is valid",
        Standing::Wrong(_) => "is wrong",
        Standing::Untied(_) => "cannot be tied to the seller",
    };
    format!("The {name} {finding}: {}", standing.reason())
}
