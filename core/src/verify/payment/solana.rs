//! A payment on Solana. The transfers say who paid whom, and the balances only confirm it.

use super::{
    conclusion::{Remarks, conclude, reached_from, untied},
    solana_transfers::{Movements, Transfer},
};
use crate::{
    chain::{Landed, SolanaNode},
    primitives::{Count, Day, Pubkey, Result},
    record::{Payment, terms::SolanaTerms},
    verify::report::Conclusion,
};

/// Holds the ceiling of an `upto` purchase, which the payer put there in an earlier transaction.
const UPTO_ESCROW: Pubkey = Pubkey::from_str_const("CHNLxYvVA28MJP9PrFuDXccuoGXAx7jBacfLEkahyGsX");

pub(super) async fn check_on_solana(chain: &SolanaNode, payment: &Payment, day: Day) -> Conclusion {
    let terms = payment.solana_terms()?;
    let signature = terms.transaction;
    let Some(landed) = chain.transaction(&signature).await? else {
        fail!(
            Unavailable,
            "the node does not show {signature}; ask one with full history"
        );
    };
    ensure!(landed.succeeded, Invalid, "transaction {signature} failed");
    let Some(time) = landed.time else {
        fail!(Unavailable, "the node gives no block time for {signature}");
    };
    conclude(payment, day, time, judge_on_solana(&terms, &landed))
}

/// Holds the transfers of a transaction that succeeded to `terms`.
pub(crate) fn judge_on_solana(terms: &SolanaTerms, landed: &Landed) -> Result<Remarks> {
    let movements = &Movements::read(landed)?;
    SolanaPayment { terms, movements }.judge()
}

/// What the payee gets from an `upto` escrow, in a transaction that names the payer's wallet or its
/// tokens.
pub(crate) fn charged_by_escrow(terms: &SolanaTerms, landed: &Landed) -> Option<u64> {
    let movements = Movements::read(landed).ok()?;
    let mut balances = landed.effects.post_token_balances.iter().flatten();
    let names_payer = landed.accounts().contains(&terms.payer)
        || balances.any(|balance| balance.owner == Some(terms.payer));
    let is_charge = |transfer: &&Transfer| {
        (transfer.asset, transfer.to) == (terms.asset, terms.pay_to)
            && !movements.is_signer(transfer.authority)
    };
    let charge = movements.transfers.iter().find(is_charge)?;
    (movements.programs.contains(&UPTO_ESCROW) && names_payer).then_some(charge.amount)
}

struct SolanaPayment<'a> {
    terms: &'a SolanaTerms,
    movements: &'a Movements<'a>,
}

impl SolanaPayment<'_> {
    fn judge(&self) -> Result<Remarks> {
        let amount = i128::from(self.terms.amount);
        let direct: Vec<_> = self
            .transfers(|transfer| self.is_direct(transfer))
            .collect();
        let paid = self.total(|transfer| self.is_direct(transfer));
        let spent = self.total(|transfer| self.is_payers(transfer) && transfer.to != transfer.from);
        let is_split = self.terms.allows_splits && 0 < paid && paid < amount && spent == amount;
        if direct.is_empty() || (paid < amount && !is_split) {
            self.rule_out_other_ways(paid, spent)?;
            let SolanaTerms {
                payer,
                pay_to,
                asset,
                ..
            } = self.terms;
            fail!(
                Invalid,
                "the transaction moves {} of {asset} from {payer} to {pay_to}, not {amount}",
                Count(paid, "unit")
            );
        }

        let mut remarks = Remarks::new();
        let fee = self.withheld_fee(&direct, paid)?;
        let taken_back = self.total(|transfer| self.is_taken_back(transfer));
        if taken_back > 0 && paid - taken_back < amount {
            return Err(untied(format_args!(
                "the payer takes {} back from the payee",
                Count(taken_back, "unit")
            )));
        }
        let has_exact_transfer = direct
            .iter()
            .any(|transfer| transfer.amount == self.terms.amount);
        if paid > amount && !has_exact_transfer {
            // A smart wallet may round up, and a payer may add the mint's fee on top.
            if !direct.iter().all(|transfer| transfer.is_inner) && paid - fee != amount {
                return Err(untied(format_args!(
                    "the payer sends the payee {}, more than {amount}",
                    Count(paid, "unit")
                )));
            }
            remarks.push(format!("the payer sent {paid} in all"));
        }
        if is_split {
            remarks.push(format!(
                "the payee's share was {paid}, and the rest was split among others"
            ));
        }
        if fee > 0 {
            remarks.push(format!("the mint withheld a transfer fee of {fee}"));
        }
        if self.terms.payer == self.terms.pay_to {
            remarks.push("it is a self-payment: the payer is the payee".to_owned());
        }
        if let Some(delegated) = direct.iter().find(|found| found.from != self.terms.payer) {
            remarks.push(format!(
                "the payer spent as a delegate of {}",
                delegated.from
            ));
        }
        Ok(remarks)
    }

    /// What Token-2022 kept of the payment. Any other loss means that the transfers mislead.
    fn withheld_fee(&self, direct: &[&Transfer], paid: i128) -> Result<i128> {
        let missing = -self.unexplained_gain()?;
        let is_burned =
            |transfer: &&Transfer| self.movements.burned_from.contains(&transfer.destination);
        let may_bear_fee =
            direct.iter().any(|transfer| transfer.may_bear_fee) && !direct.iter().any(is_burned);
        if missing > 0 && (!may_bear_fee || missing >= paid) {
            return Err(untied(format_args!(
                "the payee's balance ends {} lower than the transfers would leave it",
                Count(missing, "unit")
            )));
        }
        Ok(missing.max(0))
    }

    /// Succeeds only if the payer's money cannot have reached the payee some other way.
    fn rule_out_other_ways(&self, paid: i128, spent: i128) -> Result<()> {
        let SolanaTerms { payer, pay_to, .. } = *self.terms;
        let amount = i128::from(self.terms.amount);
        let movements = self.movements;
        if let Some(reason) = movements.blind_spot {
            return Err(untied(reason));
        }
        if movements.programs.contains(&UPTO_ESCROW) {
            return Err(untied(
                "it settles an `upto` escrow, which an earlier transaction funded",
            ));
        }
        let names_token_account = |transfer: &Transfer| {
            (transfer.destination == pay_to && transfer.to != pay_to)
                || (transfer.source == payer && transfer.from != payer)
        };
        if self.transfers(names_token_account).next().is_some() {
            return Err(untied("the record names a token account, not its wallet"));
        }

        // An address that is off the curve has no key, and so belongs to a program.
        let deposited = self.total(|transfer| {
            self.is_payers(transfer)
                && transfer.is_inner
                && transfer.to != pay_to
                && !transfer.to.is_on_curve()
        });
        if deposited > 0 && deposited >= amount {
            return Err(untied(
                "the payer pays into a program, which may hold the money for the payee",
            ));
        }

        let hops: Vec<_> = movements
            .transfers
            .iter()
            .flat_map(|transfer| [transfer.from, transfer.authority].map(|by| (by, transfer.to)))
            .collect();
        let reached = reached_from(payer, &hops);
        let indirect = self.total(|transfer| {
            let may_be_payers =
                reached.contains(&transfer.from) || !movements.is_signer(transfer.authority);
            transfer.to == pay_to
                && transfer.from != pay_to
                && !self.is_direct(transfer)
                && may_be_payers
        });
        let unexplained = self.unexplained_gain()?.max(0);
        let at_most = paid + indirect + unexplained;
        let may_be_split = at_most > 0
            && (spent == amount || (self.terms.allows_splits && spent.max(at_most) >= amount));
        if at_most < amount && !may_be_split {
            return Ok(());
        }
        Err(untied(if indirect > 0 {
            format!(
                "the payee gets {} through an escrow or a go-between",
                Count(indirect, "unit")
            )
        } else if unexplained > 0 {
            format!(
                "the payee gains {} that no transfer accounts for",
                Count(unexplained, "unit")
            )
        } else {
            format!(
                "the payer spends {}, of which the payee gets {paid}",
                Count(spent, "unit")
            )
        }))
    }

    /// How far the payee's balance rose beyond what the transfers add up to.
    fn unexplained_gain(&self) -> Result<i128> {
        let SolanaTerms { pay_to, asset, .. } = *self.terms;
        let Some(gain) = self.movements.gain(pay_to, asset) else {
            fail!(
                Unavailable,
                "the node gives no balances for the transaction"
            );
        };
        let received = self.total(|transfer| transfer.to == pay_to);
        let sent = self.total(|transfer| transfer.from == pay_to);
        Ok(gain - (received - sent))
    }

    /// A delegate spends in its own name, unless the tokens were the payee's already.
    fn is_payers(&self, transfer: &Transfer) -> bool {
        transfer.from == self.terms.payer
            || (transfer.authority == self.terms.payer && transfer.from != self.terms.pay_to)
    }

    fn is_direct(&self, transfer: &Transfer) -> bool {
        self.is_payers(transfer) && transfer.to == self.terms.pay_to
    }

    fn is_taken_back(&self, transfer: &Transfer) -> bool {
        let SolanaTerms { payer, pay_to, .. } = *self.terms;
        payer != pay_to
            && transfer.from == pay_to
            && (transfer.to == payer || transfer.authority == payer)
    }

    /// The transfers of the record's asset that are `wanted`.
    fn transfers(&self, wanted: impl Fn(&Transfer) -> bool) -> impl Iterator<Item = &Transfer> {
        let all = self.movements.transfers.iter();
        all.filter(move |transfer| transfer.asset == self.terms.asset && wanted(transfer))
    }

    fn total(&self, wanted: impl Fn(&Transfer) -> bool) -> i128 {
        self.transfers(wanted)
            .map(|transfer| i128::from(transfer.amount))
            .sum()
    }
}
