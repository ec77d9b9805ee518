//! Verifies records for the page: first by themselves, and then with the nodes.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    primitives::{Result, Status},
    record::Payment,
    verify::{Subject, Verification},
};
use serde_json::{Value, json};

use super::{
    answer::Answer,
    card::{as_plain_text, card},
};
use crate::{message::Message, options::Context};

/// Each subject comes with its name. One that cannot be read is an error only if it is alone. The cards are
/// added to `result`.
pub async fn check_subjects(
    context: &Context,
    named: Vec<(String, Result<Subject>)>,
    mut result: Value,
) -> Result<Value> {
    let is_alone = named.len() == 1;
    let (names, subjects): (Vec<_>, _) = named.into_iter().unzip();
    let verified = context.offline_verifier()?.verify_all(subjects).await;
    let (mut offline, mut unread) = (Vec::new(), Vec::new());
    for (name, result) in names.iter().zip(verified) {
        match result {
            Ok(found) => offline.push(found),
            Err(error) if is_alone => return Err(error),
            Err(error) => unread.push(format!("{name}: {error}")),
        }
    }
    result["unread"] = unread.into();
    Ok(ask_nodes(context, offline, as_plain_text(result)).await)
}

/// Sends the `offline` results ahead, since a node may take long or refuse, and then asks the nodes.
/// Each time the cards are added to `result`.
pub async fn ask_nodes(context: &Context, offline: Vec<Verification>, mut result: Value) -> Value {
    let draw = |result: &mut Value, all: &[Verification], answer: fn(&Verification) -> Answer| {
        let card = |found| card(found, answer(found), &context.deployment);
        result["cards"] = all.iter().map(card).collect();
        result["total"] = total(all, answer);
    };
    draw(&mut result, &offline, Answer::of);
    let subjects = offline.iter().map(|found| found.subject.clone().map(Ok));
    if context.options.offline || offline.iter().all(|found| found.subject.is_none()) {
        return result;
    }
    context.host.tell(Message::Preview {
        result: result.clone(),
    });

    let online = async {
        let readable = subjects.flatten().collect();
        let mut asked = context.verifier()?.verify_all(readable).await.into_iter();
        // What breaks the format has nothing to ask a node about.
        let settled = |found: &Verification| match found.subject {
            Some(_) => asked.next().expect("there is a result for each subject"),
            None => Ok(found.clone()),
        };
        offline.iter().map(settled).collect::<Result<Vec<_>>>()
    };
    match online.await {
        Ok(online) => draw(&mut result, &online, Answer::of),
        // The node is of no use, as on another cluster. What was found without it stands.
        Err(error) => {
            result["trouble"] = as_plain_text(error.to_string().into());
            draw(&mut result, &offline, |found| match found.status {
                Status::Consistent => Answer::Unchecked,
                _ => Answer::of(found),
            });
        }
    }
    result
}

/// What was paid in each asset by the records that hold so far. A payment counts once.
fn total(all: &[Verification], answer: fn(&Verification) -> Answer) -> Value {
    use Answer::*;
    let (mut seen, mut sums) = (BTreeSet::new(), BTreeMap::<_, (Payment, u128)>::new());
    let (mut left_out, mut is_confirmed) = (0, true);
    for found in all {
        let payment = found
            .claim
            .as_ref()
            .and_then(|claim| claim.payment.as_ref());
        let amount = payment.and_then(|payment| payment.amount.parse().ok());
        let holds = matches!(
            answer(found),
            Genuine | GenuineInPart | Consistent | Pending | Unchecked
        );
        let Some((payment, amount)) = payment.zip(amount).filter(|_| holds) else {
            left_out += 1;
            continue;
        };
        is_confirmed &= answer(found) == Genuine;
        if seen.insert(payment.id()) {
            let asset = (&payment.network, &payment.asset);
            let (_, sum) = sums.entry(asset).or_insert((payment.clone(), 0));
            *sum = sum.saturating_add(amount);
        }
    }
    let written = |(mut payment, sum): (Payment, u128)| {
        payment.amount = sum.to_string();
        payment.written_amount()
    };
    as_plain_text(json!({
        "purchases": seen.len(),
        "paid": Vec::from_iter(sums.into_values().map(written)),
        "isConfirmed": is_confirmed,
        "leftOut": left_out,
    }))
}
