//! A seller's or a buyer's purchases and, for a seller, the check before paying.

use observation_roots_core::{
    advice::{Offer, Testimony, advise},
    find::HistoryQuery,
    primitives::Result,
    record::seller,
    web::HttpClient,
};
use serde_json::{Value, json};

use super::card::as_plain_text;
use crate::{message::Message, options::Context};

pub async fn describe_party(
    context: &Context,
    folder: Option<&str>,
    query: &HistoryQuery,
) -> Result<Value> {
    let (folder, verifier) = (context.folder(folder)?, context.verifier()?);
    let history = verifier.history(&folder, query).await?;
    let mut result = json!(history);
    for (row, purchase) in history.purchases.iter().enumerate() {
        result["purchases"][row]["paid"] = purchase.payment.written_amount().into();
    }
    // The list is of the whole host, though the check tells its ports apart.
    let host = query
        .seller
        .as_ref()
        .and_then(|seller| seller::host(&format!("https://{seller}")));
    result["party"] = json!(
        host.as_ref()
            .or(query.seller.as_ref())
            .or(query.payer.as_ref())
    );
    result["isSeller"] = query.seller.is_some().into();
    result = as_plain_text(result);
    let Some(seller) = query.seller.as_ref().filter(|_| !context.options.offline) else {
        return Ok(result);
    };
    // The check reads every record of the last 30 days, so the list goes ahead.
    context.host.tell(Message::Preview {
        result: result.clone(),
    });
    let heard = verifier.testimony(&folder, None).await;
    let testimony =
        heard.unwrap_or_else(|error| Testimony::unheard(&context.deployment.name, error));
    let advice = advise(
        &Offer::at(seller),
        vec![testimony],
        context.host.unix_time(),
    )?;
    result["advice"] = as_plain_text(json!(advice));
    Ok(result)
}
