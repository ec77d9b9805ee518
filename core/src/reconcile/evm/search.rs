//! One look-up, which remembers what it has read so that many purchases share a request.

use std::{collections::BTreeMap, ops::RangeInclusive};

use alloy_primitives::U256;

use super::{blocks::Blocks, events::Events};
use crate::{
    chain::{EvmCall, EvmNode, EvmReceipt, EvmTransfer},
    primitives::{Error, EthAddress, Hash32, Result},
    reconcile::{
        join::{FreeUntil, Nearby, Search},
        purchase::{AssetFacts, PaymentOutcome, Purchase, Settlement},
    },
    record::{Payment, claims::PaymentId, terms::payment_times},
    verify::payment::judge_on_evm,
    x402::Payload,
};

/// Fewer purchases than this are cheaper to look up one by one.
const FEWEST_TO_READ_AHEAD: usize = 20;
/// A receipt takes this many requests, with the time of its block.
const REQUESTS_FOR_A_RECEIPT: u64 = 2;
/// Reading ahead goes this far past the purchases, which covers the usual life of a payment.
const SECONDS_AHEAD: i64 = 900;
/// How far the buyer's clock may be ahead of the chain's, if what it signed does not say.
pub(super) const MAX_CLOCK_ERROR: i64 = 3_600;
const MAX_SYMBOL_BYTES: usize = 32;

pub(crate) struct EvmSearch<'a> {
    pub(super) node: &'a EvmNode,
    pub(super) blocks: Blocks<'a>,
    pub(super) events: Events<'a>,
    pub(super) calls: BTreeMap<Hash32, Option<EvmCall>>,
    pub(super) nonces_read: usize,
}

impl<'a> EvmSearch<'a> {
    pub async fn start(node: &'a EvmNode, purchases: &[&Purchase]) -> Result<Self> {
        let terms = Vec::from_iter(purchases.iter().flat_map(|purchase| purchase.evm_terms()));
        Ok(Self {
            node,
            blocks: Blocks::start(node).await?,
            events: Events::new(node, &terms),
            calls: BTreeMap::new(),
            nonces_read: 0,
        })
    }

    pub(super) fn has_searched(&self, times: &RangeInclusive<i64>) -> bool {
        self.events.first_gap(&self.blocks.roughly(times)).is_none()
    }

    /// The final blocks of `times`. They are worked out closely only if some have yet to be searched.
    pub(super) async fn blocks_of(
        &mut self,
        times: &RangeInclusive<i64>,
    ) -> Result<RangeInclusive<u64>> {
        match self.has_searched(times) {
            true => Ok(self.blocks.roughly(times)),
            false => {
                self.blocks
                    .during(times, self.events.blocks_at_once())
                    .await
            }
        }
    }

    /// Searches the next part of `blocks`, and says whether one was left.
    pub(super) async fn search_more_of(&mut self, blocks: &RangeInclusive<u64>) -> Result<bool> {
        let Some(first) = self.events.first_gap(blocks) else {
            return Ok(false);
        };
        self.events
            .search_from(first, self.blocks.head.number)
            .await?;
        Ok(true)
    }

    /// Reads the receipt of the transaction that is named, and keeps its events if it is final.
    pub(super) async fn read_named(
        &mut self,
        purchase: &Purchase,
    ) -> Result<Option<(EvmReceipt, bool)>> {
        let named = purchase.evm_terms()?.transaction;
        if named.0 == [0; 32] {
            return Ok(None);
        }
        let Some(receipt) = self
            .node
            .find_receipt(named)
            .await?
            .filter(|receipt| receipt.require_success().is_ok())
        else {
            return Ok(None);
        };
        let block = receipt.block_number.0;
        let time = self.node.final_time(&receipt).await?;
        if let Some(time) = time {
            self.blocks.learn(block, time);
            for event in receipt.token_events() {
                self.events.add(event, named, block);
            }
        }
        Ok(Some((receipt, time.is_some())))
    }

    /// The block and the payment of a transaction that has been seen to pay `purchase`.
    pub(super) fn payment_in(
        &self,
        transaction: Hash32,
        purchase: &Purchase,
    ) -> Option<(u64, Settlement)> {
        let (block, transfers) = self.events.of(transaction)?;
        let terms = purchase.evm_terms().ok()?;
        let spent = || {
            transfers
                .iter()
                .filter(|transfer| (transfer.token, transfer.from) == (terms.asset, terms.payer))
        };
        let to_payee = || spent().filter(|transfer| transfer.to == terms.pay_to);
        // A transfer with a memo is logged a second time, without it.
        let total = spent()
            .filter(|transfer| transfer.memo.is_none())
            .fold(U256::ZERO, |sum, transfer| {
                sum.saturating_add(transfer.amount)
            });
        let split = (terms.allows_splits && to_payee().any(|transfer| !transfer.amount.is_zero()))
            .then_some(total);
        let amounts = to_payee().map(|transfer| transfer.amount).chain(split);
        let amount = amounts
            .filter(|&amount| purchase.may_cost(amount))
            .min_by_key(|&amount| amount != terms.amount)?;
        Some((block, Settlement::new(transaction, amount)))
    }

    pub(super) async fn is_in_time(&mut self, block: u64, purchase: &Purchase) -> Result<bool> {
        self.blocks
            .is_within(block, payment_times(purchase.day))
            .await
    }
}

impl Search for EvmSearch<'_> {
    async fn prepare(&mut self, purchases: &[&Purchase]) -> Result<()> {
        let [first, .., last] = purchases else {
            return Ok(());
        };
        if purchases.len() < FEWEST_TO_READ_AHEAD {
            return Ok(());
        }
        let blocks = self
            .blocks_of(&(first.time - SECONDS_AHEAD..=last.time + SECONDS_AHEAD))
            .await?;
        let one_by_one = REQUESTS_FOR_A_RECEIPT * purchases.len() as u64;
        let length = blocks.end().saturating_sub(*blocks.start());
        while length / self.events.blocks_at_once() < one_by_one
            && self.search_more_of(&blocks).await?
        {}
        Ok(())
    }

    async fn by_signature(&mut self, purchase: &Purchase) -> Result<Option<PaymentOutcome>> {
        match &purchase.payload {
            Payload::Eip3009(authorization) => self
                .by_authorization(purchase, authorization)
                .await
                .map(Some),
            Payload::Permit2(permit) => self.by_permit(purchase, permit).await,
            _ => Ok(None),
        }
    }

    async fn by_name(&mut self, purchase: &Purchase) -> Result<Option<PaymentOutcome>> {
        let terms = purchase.evm_terms()?;
        let mut found = self.payment_in(terms.transaction, purchase);
        if found.is_none() {
            let Some((receipt, is_final)) = self.read_named(purchase).await? else {
                return Ok(None);
            };
            if !is_final {
                return Ok(Some(PaymentOutcome::undecided(receipt.not_final())));
            }
            found = self.payment_in(terms.transaction, purchase);
            if found.is_none() {
                // A verifier also knows shapes without one plain transfer, such as a split.
                match judge_on_evm(self.node, &terms, &receipt).await {
                    Err(Error::Invalid(_)) => return Ok(None),
                    Ok(_) if !purchase.may_cost(terms.amount) => return Ok(None),
                    judged => judged?,
                };
                found = Some((
                    receipt.block_number.0,
                    Settlement::new(terms.transaction, terms.amount),
                ));
            }
        }
        Ok(match found {
            Some((block, settlement))
                if self.is_in_time(block, purchase).await?
                    && self.carries(terms.transaction, purchase).await? != Some(false) =>
            {
                Some(PaymentOutcome::Paid(settlement))
            }
            _ => None,
        })
    }

    async fn nearby(&mut self, purchase: &Purchase, free_until: FreeUntil<'_>) -> Result<Nearby> {
        let mut times = purchase.times_nearby();
        let mut otherwise = match self.blocks.head.time > *times.end() {
            true => purchase.not_found(self.blocks.head.time),
            false => PaymentOutcome::undecided("the chain shows no such payment yet"),
        };
        if let Payload::Permit2(permit) = &purchase.payload {
            let (outcome, may_be_used) = self.without_payment(purchase, permit).await?;
            if !may_be_used {
                return Ok(Nearby {
                    payments: Vec::new(),
                    signed: Vec::new(),
                    otherwise: outcome,
                });
            }
            otherwise = outcome;
            // A transfer that no call ties to a permit may be that permit's until its deadline.
            times = *times.start()
                ..=permit
                    .deadline
                    .saturating_to::<i64>()
                    .min(purchase.time + MAX_CLOCK_ERROR);
        }
        let blocks = self.blocks_of(&times).await?;
        while self.search_more_of(&blocks).await? {}
        let (mut payments, mut signed) = (Vec::new(), Vec::new());
        // The transactions come in order, so the last time that was read rules many out unasked.
        let mut earliest = *times.start();
        for transaction in Vec::from_iter(self.events.transactions_in(&blocks)) {
            let Some((block, settlement)) = self.payment_in(transaction, purchase) else {
                continue;
            };
            let limit = free_until(purchase.claim_on(&settlement)).min(times.end() + 1);
            if earliest >= limit {
                continue;
            }
            let time = self.blocks.time_of(block).await?;
            earliest = earliest.max(time);
            if !(*times.start()..limit).contains(&time) {
                continue;
            }
            match self.carries(transaction, purchase).await? {
                Some(false) => continue,
                Some(true) => signed.push(settlement.transaction.clone()),
                None => {}
            }
            payments.push((time, settlement));
        }
        Ok(Nearby {
            payments,
            signed,
            otherwise,
        })
    }

    async fn spent_as_named(&mut self, purchase: &Purchase) -> Result<Vec<(PaymentId, String)>> {
        let terms = purchase.evm_terms()?;
        let Some((block, transfers)) = self.events.of(terms.transaction) else {
            return Ok(Vec::new());
        };
        let own = transfers
            .iter()
            .filter(|transfer| transfer.from == terms.payer);
        let spent = Vec::from_iter(own.map(
            |EvmTransfer {
                 token, to, amount, ..
             }| {
                let payment = Payment {
                    asset: token.to_string(),
                    pay_to: to.to_string(),
                    amount: amount.to_string(),
                    ..purchase.payment.clone()
                };
                (payment.id(), format!("pays {amount} of {token} to {to}"))
            },
        ));
        let is_near = !spent.is_empty()
            && purchase
                .times_nearby()
                .contains(&self.blocks.time_of(block).await?);
        Ok(if is_near { spent } else { Vec::new() })
    }
}

pub(crate) async fn asset_facts(node: &EvmNode, token: EthAddress) -> Result<Option<AssetFacts>> {
    let number = |word: &[u8]| u8::try_from(U256::try_from_be_slice(word)?).ok();
    let answer = node.read(token, "decimals()", &[]).await?;
    let Some(decimals) = answer.and_then(|word| number(&word)) else {
        return Ok(None);
    };
    // A string comes as its offset, its length and its bytes.
    let text = |answer: Vec<u8>| {
        let length = usize::from(number(answer.get(32..64)?)?);
        let bytes = answer
            .get(64..64 + length)
            .filter(|_| length <= MAX_SYMBOL_BYTES)?;
        String::from_utf8(bytes.to_vec()).ok()
    };
    let symbol = node.read(token, "symbol()", &[]).await?.and_then(text);
    Ok(Some(AssetFacts {
        decimals: decimals.into(),
        symbol: symbol.unwrap_or_default(),
    }))
}
