//! Says how a day that has no page is built: by hand, or again after it was lost.

use std::collections::{BTreeMap, BTreeSet};

use observation_roots_core::{
    deployment::Deployment,
    primitives::{Day, Result, Summary},
    reconcile::PaymentOutcome,
    record::claims::Claims,
    x402::Payload,
};
use pollster::block_on;

use super::{
    entry::{Entry, Subject, read_entries},
    nodes::PaymentNodes,
    recipe::joined,
    sendings::Sendings,
    shelf::Shelf,
};
use crate::publisher::{
    input::{Input, RowKey},
    secrets::OwnKeys,
    sign::{Call, Recipe},
    store::{Decision, Rules},
};

/// Takes every row at its word. Returns how many recorded attempts name no payment, and are left out.
pub(crate) fn recipe_by_hand(
    input: Input,
    day: Day,
    deployment: &Deployment,
) -> Result<(Recipe, usize)> {
    let mut entries = read_entries(
        &input,
        day,
        deployment,
        &OwnKeys::new(deployment, None, &[]),
    )?;
    let (decision, keys) = at_their_word(&mut entries, day);
    let unsettled = entries
        .iter()
        .filter(|entry| !keys.contains(&entry.key) && !entry.is_superseded)
        .count();

    let input = input.select(decision.selection(keys));
    Ok((
        Recipe {
            input,
            decision,
            rules: Rules::default(),
        },
        unsettled,
    ))
}

fn at_their_word(entries: &mut [Entry], day: Day) -> (Decision, BTreeSet<RowKey>) {
    let mut sendings = Sendings::default();
    entries.iter().for_each(|entry| sendings.note(entry));
    sendings.compare(&mut Vec::from_iter(entries.iter_mut()));
    let mut decision = Decision::new(day);
    decision.offline.extend(
        entries
            .iter()
            .filter(|entry| entry.is_offline)
            .map(|entry| entry.key),
    );
    let is_unsettled = |call: &Call| call.answer.is_recorded && !call.claims_payment;
    let taken = entries
        .iter()
        .filter(|entry| !entry.is_superseded && !entry.call().is_some_and(is_unsettled));
    (decision, taken.map(|entry| entry.key).collect())
}

/// The ways in which `root` may have been built, the likeliest first.
pub(crate) fn recipes_of(
    root: &Summary,
    shelf: &Shelf,
    nodes: &PaymentNodes,
) -> Result<Vec<Recipe>> {
    let own = shelf.open(root.day)?;
    let mut entries = shelf.entries(&own, root.day)?;
    let known = shelf.decisions.of(root);
    if let Some((decision, rules)) = known.and_then(|decision| Some((decision, decision.rules?))) {
        return as_decided(decision, rules, own, &entries, shelf);
    }
    let (mut by_hand, mut keys) = at_their_word(&mut entries, root.day);
    if let Some(known) = known {
        keys = entries
            .iter()
            .map(|entry| entry.key)
            .filter(|key| !known.left.contains(key))
            .collect();
        by_hand.found.clone_from(&known.found);
    }
    let mut guesses = vec![(by_hand, keys)];
    if known.is_none() && own.is_recorded() {
        guesses.extend(as_without_a_ledger(&entries, root.day, nodes));
    }
    let all_rules = Rules::NEWEST_FIRST
        .into_iter()
        .take(if root.kind().is_signed() {
            usize::MAX
        } else {
            1
        });
    let mut recipes = Vec::new();
    for rules in all_rules {
        recipes.extend(guesses.iter().cloned().map(|(decision, keys)| Recipe {
            input: own.clone().select(decision.selection(keys)),
            decision,
            rules,
        }));
    }
    Ok(recipes)
}

fn as_decided(
    decision: &Decision,
    rules: Rules,
    own: Input,
    entries: &[Entry],
    shelf: &Shelf,
) -> Result<Vec<Recipe>> {
    let taken = Vec::from_iter(
        entries
            .iter()
            .filter(|entry| !decision.left.contains(&entry.key)),
    );
    // A row that was left may have been mended in its place since the job last ran.
    let was_left = |entry: &Entry| {
        let places = decision.left_at.get(&own.file_name(entry.place));
        places.is_some_and(|places| places.contains(&entry.index))
    };
    let mut choices = vec![taken.clone()];
    if taken.iter().any(|entry| was_left(entry)) {
        choices.push(taken.into_iter().filter(|entry| !was_left(entry)).collect());
    }
    let others: Result<Vec<_>> = decision.late.keys().map(|&day| shelf.open(day)).collect();
    let input = joined(own.clone(), others?);
    let recipe = |taken: Vec<&Entry>| {
        let keys = taken
            .iter()
            .map(|entry| entry.key)
            .chain(decision.late_keys())
            .collect();
        Recipe {
            input: input.clone().select(decision.selection(keys)),
            decision: decision.clone(),
            rules,
        }
    };
    Ok(choices.into_iter().map(recipe).collect())
}

/// The releases without a ledger believed a seller who had delivered. Of other attempts they asked
/// the chain, if they could, and else believed the seller too. These are the two outcomes.
fn as_without_a_ledger(
    entries: &[Entry],
    day: Day,
    nodes: &PaymentNodes,
) -> [(Decision, BTreeSet<RowKey>); 2] {
    let mut best = BTreeMap::new();
    let mut keys = BTreeSet::new();
    for entry in entries {
        match &entry.subject {
            Subject::Call(call, sending) if call.answer.is_recorded => {
                let merit = |(entry, call): &(&Entry, &Call)| {
                    let is_plain = call.answer.is_delivery && call.claims_payment;
                    (
                        is_plain,
                        call.answer.is_success,
                        call.claims_payment,
                        call.answer.has_status,
                        (!is_plain).then_some(entry.place),
                    )
                };
                let kept = best
                    .entry((entry.place.file, *sending))
                    .or_insert((entry, &**call));
                if merit(&(entry, call)) > merit(kept) {
                    *kept = (entry, call);
                }
            }
            _ => drop(keys.insert(entry.key)),
        }
    }
    keys.extend(
        best.values()
            .filter(|(_, call)| call.claims_payment)
            .map(|(entry, _)| entry.key),
    );
    let (mut asked, mut asked_keys) = (Decision::new(day), keys.clone());
    let mut doubtful = BTreeMap::<_, Vec<_>>::new();
    for (entry, call) in best.into_values() {
        let purchase = &call.purchase;
        let has_trace = matches!(purchase.payload, Payload::Eip3009(_) | Payload::Solana(_))
            && purchase.ceiling.is_none();
        if has_trace && !(call.answer.is_delivery && call.claims_payment) {
            doubtful
                .entry(&purchase.payment.network)
                .or_default()
                .push((entry.key, purchase));
        }
    }
    for (network, attempts) in doubtful {
        let Ok(Some(chain)) = nodes.chain(network) else {
            continue;
        };
        let purchases = Vec::from_iter(attempts.iter().map(|(_, purchase)| *purchase));
        let mut learn = |position: usize, outcome| match (attempts[position].0, outcome) {
            (key, PaymentOutcome::Paid(paid)) => {
                asked.found.insert(key, paid);
                asked_keys.insert(key);
            }
            (key, _) => drop(asked_keys.remove(&key)),
        };
        // Without the node, the other guess may still hold.
        block_on(chain.look_up(&purchases, &mut Claims::default(), &mut learn)).ok();
    }
    [(asked, asked_keys), (Decision::new(day), keys)]
}
