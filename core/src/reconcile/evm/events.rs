//! What has been seen of some wallets' spending on an EVM chain, and which blocks have been searched.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use crate::{
    chain::{EvmNode, EvmTransfer, Nonce, TokenEvent, word_of},
    primitives::{EthAddress, Hash32, Result},
    record::terms::EvmTerms,
};

/// How many blocks to search at once, as providers limit it.
pub(super) const RANGES: [u64; 6] = [2_000, 500, 100, 10, 5, 1];
/// Nodes take at most 1,000 values for one topic.
pub(super) const PAYERS_AT_ONCE: usize = 500;

pub(super) struct Events<'a> {
    node: &'a EvmNode,
    tokens: Vec<EthAddress>,
    payers: Vec<Hash32>,
    /// The most blocks that the node has not refused to search at once.
    limit: u64,
    /// The last block of each run that has been searched, by its first.
    searched: BTreeMap<u64, u64>,
    /// Each final transaction has its block and its transfers.
    transactions: BTreeMap<Hash32, (u64, Vec<EvmTransfer>)>,
    by_block: BTreeSet<(u64, Hash32)>,
    /// The transaction that used each nonce.
    pub used: BTreeMap<Nonce, Hash32>,
    pub cancelled: BTreeSet<Nonce>,
}

impl<'a> Events<'a> {
    pub fn new(node: &'a EvmNode, purchases: &[EvmTerms]) -> Self {
        let tokens = BTreeSet::from_iter(purchases.iter().map(|terms| terms.asset));
        let payers = BTreeSet::from_iter(purchases.iter().map(|terms| word_of(terms.payer)));
        Self {
            node,
            tokens: tokens.into_iter().collect(),
            payers: payers.into_iter().collect(),
            limit: RANGES[0],
            searched: BTreeMap::new(),
            transactions: BTreeMap::new(),
            by_block: BTreeSet::new(),
            used: BTreeMap::new(),
            cancelled: BTreeSet::new(),
        }
    }

    pub fn blocks_at_once(&self) -> u64 {
        self.limit
    }

    pub fn add(&mut self, event: TokenEvent, transaction: Hash32, block: u64) {
        self.by_block.insert((block, transaction));
        let (_, transfers) = self
            .transactions
            .entry(transaction)
            .or_insert((block, Vec::new()));
        match event {
            TokenEvent::Transfer(transfer) if transfers.contains(&transfer) => {}
            TokenEvent::Transfer(transfer) => transfers.push(transfer),
            TokenEvent::NonceUsed(nonce) => drop(self.used.insert(nonce, transaction)),
            TokenEvent::NonceCancelled(nonce) => drop(self.cancelled.insert(nonce)),
        }
    }

    /// The block and the transfers of a transaction that has been seen.
    pub fn of(&self, transaction: Hash32) -> Option<(u64, &[EvmTransfer])> {
        let (block, transfers) = self.transactions.get(&transaction)?;
        Some((*block, transfers))
    }

    pub fn transactions_in(&self, blocks: &RangeInclusive<u64>) -> impl Iterator<Item = Hash32> {
        let from = self.by_block.range((*blocks.start(), Hash32([0; 32]))..);
        from.take_while(|(block, _)| block <= blocks.end())
            .map(|(_, transaction)| *transaction)
    }

    /// The first of `blocks` that has not been searched.
    pub fn first_gap(&self, blocks: &RangeInclusive<u64>) -> Option<u64> {
        let mut gap = *blocks.start();
        while let Some((_, &last)) = self
            .searched
            .range(..=gap)
            .next_back()
            .filter(|(_, last)| **last >= gap)
        {
            gap = last.checked_add(1)?;
        }
        blocks.contains(&gap).then_some(gap)
    }

    /// Searches as many blocks from `first` on as the node allows, up to `head`.
    pub async fn search_from(&mut self, first: u64, head: u64) -> Result<()> {
        let next_run = self.searched.range(first..).next();
        let end = next_run.map_or(head, |(start, _)| start - 1);
        let mut size = self.blocks_at_once();
        loop {
            let last = end.min(first.saturating_add(size - 1));
            if self.search(&(first..=last)).await? {
                // Only an answer shows that it was the size that the node refused.
                self.limit = size;
                self.searched.insert(first, last);
                return Ok(());
            }
            size = RANGES
                .into_iter()
                .find(|&smaller| smaller <= last - first)
                .unwrap_or(1);
        }
    }

    /// Says whether the node took the search.
    async fn search(&mut self, blocks: &RangeInclusive<u64>) -> Result<bool> {
        let mut found = Vec::new();
        for payers in self.payers.chunks(PAYERS_AT_ONCE) {
            match self.node.spending(&self.tokens, payers, blocks).await? {
                Some(events) => found.extend(events),
                None => return Ok(false),
            }
        }
        for (event, transaction, block) in found {
            self.add(event, transaction, block);
        }
        Ok(true)
    }
}
