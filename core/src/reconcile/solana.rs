//! Looks for payments on Solana. A payment's id is the fee payer's signature, which the buyer never
//! sees, so what is not where the seller says is looked for in the buyer's history.

use std::collections::BTreeMap;

use alloy_primitives::U256;
use solana_message::VersionedMessage;
use solana_sdk_ids::system_program;

use super::{
    join::{FreeUntil, Nearby, Search, unused_signature},
    payer_history::{MAX_CLOCK_ERROR, PayerHistory},
    purchase::{AssetFacts, PaymentOutcome, Purchase, Settlement},
};
use crate::{
    chain::{Landed, SolanaNode},
    primitives::{Error, Pubkey, Result, Signature},
    record::{
        claims::PaymentId,
        terms::{SolanaTerms, payment_times},
    },
    verify::payment::{charged_by_escrow, judge_on_solana},
    x402::Payload,
};

/// A blockhash lasts under two minutes.
const SECONDS_TO_EXPIRE: i64 = 600;
const MAX_FETCHED: usize = 200;
const ADVANCE_NONCE: [u8; 4] = 4_u32.to_le_bytes();
/// Where both token programs keep a mint's decimals.
const DECIMALS_OFFSET: usize = 44;
const SOL_DECIMALS: u64 = 9;

pub(super) struct SolanaSearch<'a> {
    node: &'a SolanaNode,
    histories: BTreeMap<Pubkey, PayerHistory>,
}

impl<'a> SolanaSearch<'a> {
    pub fn new(node: &'a SolanaNode) -> Self {
        Self {
            node,
            histories: BTreeMap::new(),
        }
    }

    async fn history_of(&mut self, purchase: &Purchase) -> Result<&PayerHistory> {
        let payer = purchase.solana_terms()?.payer;
        let since = purchase.time - MAX_CLOCK_ERROR;
        if self
            .histories
            .get(&payer)
            .is_none_or(|history| history.since > since)
        {
            self.histories
                .insert(payer, PayerHistory::read(self.node, &payer, since).await?);
        }
        Ok(&self.histories[&payer])
    }

    async fn named(&self, purchase: &Purchase) -> Result<Option<Landed>> {
        match purchase.solana_terms()?.transaction {
            none if none == Signature::default() => Ok(None),
            named => self.node.transaction(&named).await,
        }
    }

    async fn by_message(
        &mut self,
        purchase: &Purchase,
        message: &VersionedMessage,
    ) -> Result<PaymentOutcome> {
        let is_it = |landed: &Landed| landed.transaction.message == *message;
        if let Some(landed) = self.named(purchase).await?.filter(is_it) {
            return outcome_of_own(&landed, purchase);
        }
        let node = self.node;
        let history = self.history_of(purchase).await?;
        let candidates = history.candidates(message, purchase.time);
        let mut has_seen_all = history.is_complete && candidates.len() <= MAX_FETCHED;
        for entry in candidates.into_iter().take(MAX_FETCHED) {
            match node.transaction(&entry.signature).await? {
                Some(landed) if is_it(&landed) => return outcome_of_own(&landed, purchase),
                Some(_) => {}
                None => has_seen_all = false,
            }
        }
        // A blockhash that is too new is not valid either, and a halted chain lets none expire.
        let may_still_land = uses_durable_nonce(message)
            || history.time <= purchase.time + SECONDS_TO_EXPIRE
            || node
                .is_blockhash_valid(message.recent_blockhash(), history.slot)
                .await?;
        Ok(match (may_still_land, has_seen_all) {
            (true, _) => purchase.not_yet(history.time),
            (false, true) => unused_signature(),
            (false, false) => lacks_history(),
        })
    }
}

impl Search for SolanaSearch<'_> {
    async fn prepare(&mut self, _: &[&Purchase]) -> Result<()> {
        Ok(())
    }

    async fn by_signature(&mut self, purchase: &Purchase) -> Result<Option<PaymentOutcome>> {
        match &purchase.payload {
            Payload::Solana(message) if purchase.ceiling.is_none() => {
                self.by_message(purchase, message).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    async fn by_name(&mut self, purchase: &Purchase) -> Result<Option<PaymentOutcome>> {
        match self.named(purchase).await? {
            Some(landed) if payment_times(purchase.day).contains(&time_of(&landed)?) => {
                Ok(payment_in(&landed, purchase)?.map(PaymentOutcome::Paid))
            }
            _ => Ok(None),
        }
    }

    async fn nearby(&mut self, purchase: &Purchase, free_until: FreeUntil<'_>) -> Result<Nearby> {
        let node = self.node;
        let times = purchase.times_nearby();
        let history = self.history_of(purchase).await?;
        let mut candidates = Vec::from_iter(history.entries.iter().filter_map(|entry| {
            let time = entry
                .time
                .filter(|time| entry.succeeded && times.contains(time))?;
            let is_free =
                time < free_until(purchase.claim_on(&Settlement::new(entry.signature, "")));
            is_free.then_some((purchase.distance_to(time), time, entry.signature))
        }));
        candidates.sort_unstable();
        let mut has_seen_all = history.is_complete && candidates.len() <= MAX_FETCHED;
        let mut payments = Vec::new();
        for (_, time, signature) in candidates.into_iter().take(MAX_FETCHED) {
            match node
                .transaction(&signature)
                .await?
                .map(|landed| payment_in(&landed, purchase))
            {
                Some(Err(Error::Untied { .. })) => {}
                Some(found) => payments.extend(found?.map(|settlement| (time, settlement))),
                None => has_seen_all = false,
            }
        }
        let otherwise = match (history.time > *times.end(), has_seen_all) {
            (false, _) => PaymentOutcome::undecided("the chain shows no such payment yet"),
            (true, true) => purchase.not_found(history.time),
            (true, false) => lacks_history(),
        };
        Ok(Nearby {
            payments,
            signed: Vec::new(),
            otherwise,
        })
    }

    async fn spent_as_named(&mut self, purchase: &Purchase) -> Result<Vec<(PaymentId, String)>> {
        let payer = purchase.solana_terms()?.payer;
        let spent = self.named(purchase).await?.filter(|landed| {
            let is_near = landed
                .time
                .is_some_and(|time| purchase.times_nearby().contains(&time));
            landed.succeeded && is_near && landed.accounts().contains(&payer)
        });
        Ok(Vec::from_iter(spent.map(|_| {
            (purchase.payment.id(), "pays other terms".to_owned())
        })))
    }
}

fn payment_in(landed: &Landed, purchase: &Purchase) -> Result<Option<Settlement>> {
    if !landed.succeeded {
        return Ok(None);
    }
    let terms = SolanaTerms {
        transaction: landed.signature(),
        ..purchase.solana_terms()?
    };
    let is_due = |charge: &u64| purchase.may_cost(U256::from(*charge));
    if let Some(charge) = charged_by_escrow(&terms, landed).filter(is_due) {
        return Ok(Some(Settlement::new(terms.transaction, charge)));
    }
    match judge_on_solana(&terms, landed) {
        Err(Error::Invalid(_)) => Ok(None),
        judged => judged.map(|_| {
            is_due(&terms.amount).then(|| Settlement::new(terms.transaction, terms.amount))
        }),
    }
}

/// The outcome of the very transaction that the buyer signed.
fn outcome_of_own(landed: &Landed, purchase: &Purchase) -> Result<PaymentOutcome> {
    Ok(match payment_in(landed, purchase)? {
        Some(settlement) => purchase.signed_and_paid(settlement, time_of(landed)?),
        None if !landed.succeeded => PaymentOutcome::never_paid("its transaction failed"),
        None => PaymentOutcome::Untied(format!(
            "{} pays other terms than were accepted",
            landed.signature()
        )),
    })
}

fn time_of(landed: &Landed) -> Result<i64> {
    let timeless = || {
        Error::Unavailable(format!(
            "the node gives no block time for {}",
            landed.signature()
        ))
    };
    landed.time.ok_or_else(timeless)
}

fn lacks_history() -> PaymentOutcome {
    PaymentOutcome::undecided("the node does not show all of the payer's transactions of that time")
}

fn uses_durable_nonce(message: &VersionedMessage) -> bool {
    message.instructions().first().is_some_and(|first| {
        *first.program_id(message.static_account_keys()) == system_program::ID
            && first.data.starts_with(&ADVANCE_NONCE)
    })
}

/// A mint has decimals and no symbol.
pub(super) async fn asset_facts(node: &SolanaNode, asset: &str) -> Result<Option<AssetFacts>> {
    let Some(mint) = asset
        .parse()
        .ok()
        .filter(|mint| *mint != system_program::ID)
    else {
        return Ok(Some(AssetFacts {
            decimals: SOL_DECIMALS,
            symbol: "SOL".to_owned(),
        }));
    };
    let (_, accounts) = node.accounts(&[mint], 0).await?;
    let decimals = accounts
        .iter()
        .flatten()
        .find_map(|account| account.data.get(DECIMALS_OFFSET));
    Ok(decimals.map(|&decimals| AssetFacts {
        decimals: decimals.into(),
        symbol: String::new(),
    }))
}
