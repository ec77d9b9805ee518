//! Follows what the buyer signed: an EIP-3009 authorization or a Permit2 permit, each with a nonce, or the
//! memo of an MPP charge.

use std::ops::RangeInclusive;

use alloy_primitives::{U256, hex};

use super::search::{EvmSearch, MAX_CLOCK_ERROR};
use crate::{
    chain::{Nonce, word_of},
    primitives::{EthAddress, Hash32, Result},
    reconcile::{
        join::{Search, unused_signature},
        purchase::{PaymentOutcome, Purchase, Settlement},
    },
    verify::payment::UPTO_PROXY,
    x402::{Authorization, Payload, Permit},
};

const PERMIT2: EthAddress = EthAddress(hex!("000000000022D473030F116dDEE9F6B43aC78BA3"));
const EXACT_PROXY: EthAddress = EthAddress(hex!("402085c248EeA27D92E8b30b2C58ed07f9E20001"));
/// A call that holds a permit has at least its token, amount, nonce, deadline, owner and payee.
const FEWEST_DIGITS_OF_A_PERMIT: usize = 6 * 64;

/// Most payments land this soon, and nearly all within the longer time.
const USUAL_SECONDS: [i64; 2] = [30, 600];
/// One purchase gets this many searches in a run, and the next run goes on from there.
const MAX_SEARCHES: usize = 500;
/// Past this many, a search of the payment's whole life stands in for reading its nonce.
const MAX_NONCES_READ: usize = 100;

impl EvmSearch<'_> {
    pub(super) async fn by_authorization(
        &mut self,
        purchase: &Purchase,
        signed: &Authorization,
    ) -> Result<PaymentOutcome> {
        let token = purchase.evm_terms()?.asset;
        let nonce = Nonce {
            token,
            payer: word_of(signed.from),
            value: signed.nonce,
        };
        let valid_after = signed
            .valid_after
            .filter(|time| !time.is_zero())
            .map(seconds);
        let start = valid_after
            .unwrap_or(purchase.time - MAX_CLOCK_ERROR)
            .max(purchase.day.start() - 86_400);
        let life = start..=seconds(signed.valid_before);

        if !self.events.used.contains_key(&nonce) && !self.has_searched(&life) {
            self.read_named(purchase).await?;
        }
        if let Some(outcome) = self.use_of(nonce, purchase).await? {
            return Ok(outcome);
        }
        let state = self
            .read_nonce(
                &life,
                token,
                "authorizationState(address,bytes32)",
                [nonce.payer, nonce.value],
            )
            .await?;
        let is_used = state.map(|state| !state.is_zero());
        if is_used != Some(false) {
            let found = async |search: &mut Self, _: &RangeInclusive<u64>| {
                search.use_of(nonce, purchase).await
            };
            if let Some(outcome) = self.search_outwards(purchase, &life, found).await? {
                return Ok(outcome);
            }
        }
        Ok(self.unseen(purchase, &life, is_used))
    }

    /// Gives `None` if no call shows this permit. The transfers alone then have to tell.
    pub(super) async fn by_permit(
        &mut self,
        purchase: &Purchase,
        permit: &Permit,
    ) -> Result<Option<PaymentOutcome>> {
        let named = purchase.evm_terms()?.transaction;
        if let Ok(Some(paid @ PaymentOutcome::Paid(_))) = self.by_name(purchase).await
            && self.carries(named, purchase).await? == Some(true)
        {
            return Ok(Some(paid));
        }
        if let (unused, false) = self.without_payment(purchase, permit).await? {
            return Ok(Some(unused));
        }
        let found = async |search: &mut Self, blocks: &RangeInclusive<u64>| {
            for transaction in Vec::from_iter(search.events.transactions_in(blocks)) {
                if let Some((block, settlement)) = search.payment_in(transaction, purchase)
                    && search.carries(transaction, purchase).await? == Some(true)
                {
                    return search.paid_in(block, settlement, purchase).await.map(Some);
                }
            }
            Ok(None)
        };
        self.search_outwards(purchase, &life_of(purchase, permit), found)
            .await
    }

    /// The outcome of a permit whose payment is not found, and whether it may have been used.
    pub(super) async fn without_payment(
        &mut self,
        purchase: &Purchase,
        permit: &Permit,
    ) -> Result<(PaymentOutcome, bool)> {
        let life = life_of(purchase, permit);
        // Permit2 keeps 256 nonces in a word.
        let place = [
            word_of(permit.from),
            Hash32((permit.nonce >> 8_usize).to_be_bytes()),
        ];
        let word = self
            .read_nonce(&life, PERMIT2, "nonceBitmap(address,uint256)", place)
            .await?;
        let is_used = word.map(|word| word.bit(permit.nonce.byte(0).into()));
        Ok((
            self.unseen(purchase, &life, is_used),
            is_used != Some(false),
        ))
    }

    /// Whether a transaction carries the permit or the memo of `purchase`, if it shows that either way.
    pub(super) async fn carries(
        &mut self,
        transaction: Hash32,
        purchase: &Purchase,
    ) -> Result<Option<bool>> {
        let permit = match &purchase.payload {
            Payload::Permit2(permit) => permit,
            Payload::Mpp(charge) if charge.memo.is_some() => {
                let transfers = self.events.of(transaction).map(|(_, transfers)| transfers);
                return Ok(
                    transfers.map(|all| all.iter().any(|transfer| transfer.memo == charge.memo))
                );
            }
            _ => return Ok(None),
        };
        if self.events.used.values().any(|used| *used == transaction) {
            return Ok(Some(false));
        }
        if !self.calls.contains_key(&transaction) {
            self.calls
                .insert(transaction, self.node.call_of(transaction).await?);
        }
        let Some(call) = &self.calls[&transaction] else {
            return Ok(None);
        };
        let words = hex::encode(
            [
                permit.nonce.to_be_bytes::<32>(),
                permit.deadline.to_be_bytes(),
            ]
            .concat(),
        );
        let has_it = call.input.contains(&words);
        let has_a_permit = matches!(call.to, Some(EXACT_PROXY | UPTO_PROXY))
            && call.input.len() > FEWEST_DIGITS_OF_A_PERMIT;
        Ok((has_it || has_a_permit).then_some(has_it))
    }

    async fn use_of(
        &mut self,
        nonce: Nonce,
        purchase: &Purchase,
    ) -> Result<Option<PaymentOutcome>> {
        let Some(&transaction) = self.events.used.get(&nonce) else {
            let is_cancelled = self.events.cancelled.contains(&nonce);
            return Ok(
                is_cancelled.then(|| PaymentOutcome::never_paid("its payment was cancelled"))
            );
        };
        if self.payment_in(transaction, purchase).is_none() {
            // A search may have shown one event of the transaction and not yet the other.
            let receipt = self.node.receipt(transaction).await?;
            for event in receipt.token_events() {
                self.events.add(event, transaction, receipt.block_number.0);
            }
        }
        Ok(Some(match self.payment_in(transaction, purchase) {
            Some((block, settlement)) => self.paid_in(block, settlement, purchase).await?,
            None => PaymentOutcome::Untied(format!(
                "its nonce was used for another transfer, in {transaction}"
            )),
        }))
    }

    async fn paid_in(
        &mut self,
        block: u64,
        settlement: Settlement,
        purchase: &Purchase,
    ) -> Result<PaymentOutcome> {
        Ok(match self.is_in_time(block, purchase).await? {
            true => PaymentOutcome::Paid(settlement),
            false => purchase.signed_and_paid(settlement, self.blocks.time_of(block).await?),
        })
    }

    /// Reads the newest state, which every node has. A nonce that is unused there always was.
    async fn read_nonce(
        &mut self,
        life: &RangeInclusive<i64>,
        contract: EthAddress,
        function: &str,
        place: [Hash32; 2],
    ) -> Result<Option<U256>> {
        if self.nonces_read >= MAX_NONCES_READ && self.has_searched(life) {
            return Ok(None);
        }
        self.nonces_read += 1;
        let word = self.node.read(contract, function, &place).await?;
        Ok(word.and_then(|word| U256::try_from_be_slice(&word)))
    }

    /// The outcome of a payment that no event shows. `is_used` is the state of its nonce, if known.
    fn unseen(
        &self,
        purchase: &Purchase,
        life: &RangeInclusive<i64>,
        is_used: Option<bool>,
    ) -> PaymentOutcome {
        let now = self.blocks.head.time;
        match is_used {
            Some(true) => PaymentOutcome::undecided(
                "its nonce is used, and the node shows no final payment with it yet",
            ),
            _ if now <= *life.end() => purchase.not_yet(now),
            Some(false) => unused_signature(),
            None => purchase.not_found(now),
        }
    }

    /// Searches around the sending and then the rest of `life`, until the outcome is `found` in the
    /// blocks so far. It gives `None` if it has searched all that is final.
    async fn search_outwards(
        &mut self,
        purchase: &Purchase,
        life: &RangeInclusive<i64>,
        found: impl AsyncFn(&mut Self, &RangeInclusive<u64>) -> Result<Option<PaymentOutcome>>,
    ) -> Result<Option<PaymentOutcome>> {
        let around = |seconds: i64| {
            (purchase.time - seconds).max(*life.start())
                ..=(purchase.time + seconds).min(*life.end())
        };
        let mut searches = 0;
        for (ring, times) in USUAL_SECONDS.map(around).iter().chain([life]).enumerate() {
            let mut blocks = self.blocks_of(times).await?;
            if let Some(resume) = purchase.searched_to.filter(|_| ring == USUAL_SECONDS.len()) {
                blocks = resume.max(*blocks.start())..=*blocks.end();
            }
            loop {
                if let Some(outcome) = found(self, &blocks).await? {
                    return Ok(Some(outcome));
                }
                if searches >= MAX_SEARCHES
                    && ring == USUAL_SECONDS.len()
                    && let Some(block) = self.events.first_gap(&blocks)
                {
                    return Ok(Some(PaymentOutcome::Undecided {
                        reason: format!(
                            "the search has come to block {block}, and the next run goes on"
                        ),
                        searched_to: Some(block),
                    }));
                }
                if !self.search_more_of(&blocks).await? {
                    break;
                }
                searches += 1;
            }
        }
        Ok(None)
    }
}

fn life_of(purchase: &Purchase, permit: &Permit) -> RangeInclusive<i64> {
    purchase.time - USUAL_SECONDS[1]..=seconds(permit.deadline)
}

fn seconds(time: U256) -> i64 {
    time.saturating_to()
}
