//! Reads some wallets' transfers from the tokens' events.

use std::{collections::BTreeSet, ops::RangeInclusive};

use super::{
    blocks::Blocks,
    events::{PAYERS_AT_ONCE, RANGES},
};
use crate::{
    chain::{EvmNode, FoundEvent, Side, TokenEvent, word_of},
    host::{Reporter, Step},
    primitives::{EthAddress, Hash32, Result},
    reconcile::statement::{Statement, StatementQuery, WalletTransfer},
    record::networks::known_assets,
};

/// A wider search may time out, where this one is at worst refused.
const WIDEST_RANGE: u64 = 10_000;
/// A public node would take hours over more.
const MAX_SEARCHES: u64 = 10_000;

pub(crate) async fn statement(
    node: &EvmNode,
    network: &str,
    query: &StatementQuery<'_>,
    reporter: &Reporter,
) -> Result<Statement> {
    let mut blocks = Blocks::start(node).await?;
    let times = query.times();
    let range = blocks.during(&times, RANGES[1]).await?;
    let wallets = query
        .wallets
        .iter()
        .map(|wallet| wallet.parse().map(word_of));
    let mut search = Search {
        node,
        wallets: wallets.collect::<Result<_>>()?,
        tokens: None,
    };
    let newest = blocks.head.number.saturating_sub(1)..=blocks.head.number;
    if search.within(&newest).await?.is_none() {
        let assets = query.assets().into_iter().chain(known_assets(network));
        search.tokens = Some(
            BTreeSet::from_iter(assets.flat_map(str::parse))
                .into_iter()
                .collect(),
        );
    }

    let mut transfers = Vec::new();
    for (event, transaction, block) in search.all(&range, reporter).await? {
        let TokenEvent::Transfer(transfer) = event else {
            continue;
        };
        let transaction = transaction.to_string();
        let time = match query.known.get(&*transaction) {
            Some((time, _)) => *time,
            None if transfer.amount.is_zero() => continue,
            None => blocks.time_of(block).await?,
        };
        transfers.push(WalletTransfer {
            transaction,
            time,
            from: transfer.from.to_string(),
            to: transfer.to.to_string(),
            asset: transfer.token.to_string(),
            amount: transfer.amount,
        });
    }
    Ok(Statement {
        remark: search.tokens.map(|_| "its node searches only named tokens, so only those that are known or were paid in were looked for".to_owned()),
        ..query.statement(transfers, blocks.head.time)
    })
}

struct Search<'a> {
    node: &'a EvmNode,
    wallets: Vec<Hash32>,
    /// Without these, every token is searched.
    tokens: Option<Vec<EthAddress>>,
}

impl Search<'_> {
    /// Narrows its searches until the node takes them.
    async fn all(
        &self,
        range: &RangeInclusive<u64>,
        reporter: &Reporter,
    ) -> Result<Vec<FoundEvent>> {
        let (start, end) = (*range.start(), *range.end());
        let (mut first, mut size) = (start, WIDEST_RANGE);
        let mut found = Vec::new();
        while first <= end {
            reporter.count(
                Step::ReadWallets,
                (first - start) as usize,
                (end - start + 1) as usize,
            );
            let last = end.min(first.saturating_add(size - 1));
            match self.within(&(first..=last)).await? {
                Some(events) => {
                    found.extend(events);
                    first = last + 1;
                }
                None => {
                    size = RANGES
                        .into_iter()
                        .find(|&smaller| smaller <= last - first)
                        .unwrap_or(1)
                }
            }
            ensure!(
                end.saturating_sub(first) / size <= MAX_SEARCHES,
                Unavailable,
                "the node searches only {size} blocks at a time, and the period has {}; name another node, or a shorter period",
                end - start + 1
            );
        }
        reporter.count(Step::ReadWallets, 1, 1);
        Ok(found)
    }

    /// Gives `None` if the node refuses the search.
    async fn within(&self, blocks: &RangeInclusive<u64>) -> Result<Option<Vec<FoundEvent>>> {
        let mut found = Vec::new();
        for wallets in self.wallets.chunks(PAYERS_AT_ONCE) {
            for side in [Side::From, Side::To] {
                let Some(events) = self
                    .node
                    .transfers(self.tokens.as_deref(), side, wallets, blocks)
                    .await?
                else {
                    return Ok(None);
                };
                // A transfer between two of the wallets is found from both sides.
                let is_repeated = |(event, ..): &FoundEvent| {
                    side == Side::To
                        && matches!(event, TokenEvent::Transfer(transfer) if self.wallets.contains(&word_of(transfer.from)))
                };
                found.extend(events.into_iter().filter(|event| !is_repeated(event)));
            }
        }
        Ok(Some(found))
    }
}
