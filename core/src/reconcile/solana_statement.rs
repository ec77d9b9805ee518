//! Reads some wallets' transfers on Solana. A transfer names a token account and not its owner, so the
//! history of each is read, and then that of the wallet.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;

use super::{
    payer_history::PayerHistory,
    statement::{Statement, StatementQuery, WalletTransfer},
};
use crate::{
    chain::{HistoryEntry, Landed, SolanaNode, TokenBalance},
    host::{Reporter, Step},
    primitives::{Pubkey, Result, Signature},
    record::{
        Payment,
        terms::{WRAPPED_SOL, solana_asset},
    },
    verify::payment::Movements,
    x402::{TOKEN_PROGRAMS, associated_account},
};

pub(super) async fn statement(
    node: &SolanaNode,
    query: &StatementQuery<'_>,
    reporter: &Reporter,
) -> Result<Statement> {
    let mut reading = Reading {
        node,
        query,
        reporter,
        fetched: BTreeMap::new(),
        presumed: BTreeMap::new(),
        accounts: BTreeMap::new(),
        head: i64::MAX,
        gap: None,
    };
    let wallets = Vec::from_iter(
        query
            .wallets
            .iter()
            .flat_map(|wallet| wallet.parse::<Pubkey>()),
    );
    for mint in query.assets().into_iter().flat_map(str::parse) {
        for &wallet in &wallets {
            let accounts = TOKEN_PROGRAMS.map(|program| associated_account(wallet, program, mint));
            reading
                .accounts
                .extend(accounts.map(|account| (account, mint)));
        }
    }
    // A wallet's own history may show further accounts of its.
    let mut done = BTreeSet::new();
    let mut wallets = wallets.into_iter();
    loop {
        let account = reading
            .accounts
            .iter()
            .find(|(account, _)| !done.contains(*account));
        let next = account
            .map(|(account, mint)| (*account, Some(*mint)))
            .or_else(|| Some((wallets.next()?, None)));
        let Some((address, mint)) = next else { break };
        reading.read_history(address, mint).await?;
        done.insert(address);
    }

    let Reading {
        fetched,
        mut presumed,
        head,
        gap,
        ..
    } = reading;
    presumed.retain(|signature, _| !fetched.contains_key(signature));
    let transfers = presumed
        .into_values()
        .chain(fetched.into_values().flat_map(|fetched| fetched.transfers));
    let statement = query.statement(transfers.collect(), head);
    Ok(Statement {
        gap: gap.or(statement.gap),
        ..statement
    })
}

struct Reading<'a> {
    node: &'a SolanaNode,
    query: &'a StatementQuery<'a>,
    reporter: &'a Reporter,
    fetched: BTreeMap<Signature, Fetched>,
    /// The known payments that a balance has vouched for.
    presumed: BTreeMap<Signature, WalletTransfer>,
    /// The wallets' token accounts, each with its mint.
    accounts: BTreeMap<Pubkey, Pubkey>,
    /// The time up to which every history has been read.
    head: i64,
    gap: Option<String>,
}

#[derive(Default)]
struct Fetched {
    transfers: Vec<WalletTransfer>,
    /// What each token account held before, and after.
    balances: [BTreeMap<Pubkey, u64>; 2],
}

impl<'a> Reading<'a> {
    /// `mint` is that of a token account, and `None` for a wallet.
    async fn read_history(&mut self, address: Pubkey, mint: Option<Pubkey>) -> Result<()> {
        let times = self.query.times();
        let history = PayerHistory::read(self.node, &address, *times.start()).await?;
        self.head = self.head.min(history.time);
        if !history.is_complete {
            self.gap =
                Some("the node's history does not go back to the start of the period".to_owned());
        }
        let is_wanted = |entry: &&HistoryEntry| {
            entry.succeeded && entry.time.is_none_or(|time| times.contains(&time))
        };
        let mint = mint.map(|mint| mint.to_string());
        let oldest_first =
            Vec::from_iter(history.entries.iter().rev().filter(is_wanted).map(|entry| {
                let known = self.query.known.get(&*entry.signature.to_string());
                let payment = known
                    .map(|(_, payment)| *payment)
                    .filter(|payment| Some(&payment.asset) == mint.as_ref());
                (entry, payment)
            }));

        let mut count = 0;
        for run in oldest_first.chunk_by(|(_, one), (_, other)| one.is_some() && other.is_some()) {
            let is_vouched_for = self.presume(address, run).await?;
            for (entry, _) in run {
                self.reporter
                    .count(Step::ReadWallets, count, oldest_first.len());
                count += 1;
                let is_accounted_for = is_vouched_for
                    || (mint.is_none() && self.presumed.contains_key(&entry.signature));
                if !is_accounted_for {
                    self.fetch(entry.signature).await?;
                }
            }
        }
        self.reporter.count(Step::ReadWallets, count, count);
        Ok(())
    }

    /// A busy wallet has long runs of payments that the buyer knows. If its balance fell by just their sum
    /// from the first to the last, those between need no request.
    async fn presume(
        &mut self,
        account: Pubkey,
        run: &[(&HistoryEntry, Option<&Payment>)],
    ) -> Result<bool> {
        let [(first, _), _, .., (last, _)] = run else {
            return Ok(false);
        };
        let transfers = Vec::from_iter(run.iter().filter_map(|(entry, payment)| {
            let payment = (*payment)?;
            let transfer = WalletTransfer {
                transaction: payment.transaction.clone(),
                time: entry.time?,
                from: payment.payer.clone(),
                to: payment.pay_to.clone(),
                asset: payment.chain_asset().to_owned(),
                amount: payment.amount.parse().ok()?,
            };
            Some((entry.signature, transfer))
        }));
        let before = self.fetch(first.signature).await?.balances[0]
            .get(&account)
            .copied();
        let after = self.fetch(last.signature).await?.balances[1]
            .get(&account)
            .copied();
        let fall = before
            .zip(after)
            .and_then(|(before, after)| before.checked_sub(after));
        let sum = transfers.iter().fold(U256::ZERO, |sum, (_, transfer)| {
            sum.saturating_add(transfer.amount)
        });
        let holds = transfers.len() == run.len() && fall.map(U256::from) == Some(sum);
        self.presumed
            .extend(transfers.into_iter().filter(|_| holds));
        Ok(holds)
    }

    async fn fetch(&mut self, signature: Signature) -> Result<&Fetched> {
        if !self.fetched.contains_key(&signature) {
            let fetched = match self.node.transaction(&signature).await? {
                Some(landed) => self.take_apart(&landed),
                None => self.miss(signature, "the node lists it and does not show it"),
            };
            self.fetched.insert(signature, fetched);
        }
        Ok(&self.fetched[&signature])
    }

    fn take_apart(&mut self, landed: &Landed) -> Fetched {
        let signature = landed.signature();
        let accounts = landed.accounts();
        let (movements, time) = match (Movements::read(landed), landed.time) {
            (Ok(movements), Some(time)) => (movements, time),
            // A sandbox keeps the balances only of what has a token account.
            (Err(_), Some(_))
                if !accounts
                    .iter()
                    .any(|account| TOKEN_PROGRAMS.contains(account)) =>
            {
                return Fetched::default();
            }
            _ => return self.miss(signature, "the node does not show its time or its balances"),
        };
        if let Some(blind_spot) = movements.blind_spot {
            self.miss(signature, blind_spot);
        }
        let mut transfers = Vec::new();
        for transfer in &movements.transfers {
            let [from, to] = [transfer.from, transfer.to].map(|wallet| wallet.to_string());
            let [goes_out, comes_in] =
                [&from, &to].map(|wallet| self.query.wallets.contains(wallet));
            if goes_out && transfer.asset != WRAPPED_SOL {
                self.accounts.insert(transfer.source, transfer.asset);
            }
            transfers.extend((goes_out || comes_in).then(|| WalletTransfer {
                transaction: signature.to_string(),
                time,
                from,
                to,
                asset: solana_asset(&transfer.asset.to_string()).to_owned(),
                amount: U256::from(transfer.amount),
            }));
        }
        let held = |balance: &TokenBalance| {
            Some((
                *accounts.get(usize::from(balance.account_index))?,
                balance.ui_token_amount.amount,
            ))
        };
        let effects = &landed.effects;
        let balances = [&effects.pre_token_balances, &effects.post_token_balances]
            .map(|balances| balances.iter().flatten().filter_map(held).collect());
        Fetched {
            transfers,
            balances,
        }
    }

    fn miss(&mut self, signature: Signature, why: &str) -> Fetched {
        self.gap
            .get_or_insert(format!("{signature} may have moved money, and {why}"));
        Fetched::default()
    }
}
