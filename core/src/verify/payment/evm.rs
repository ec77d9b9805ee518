//! A payment on an EVM chain, read from the token's own events. Who sent the transaction says
//! nothing, since a facilitator or a bundler does.

use alloy_primitives::{U256, hex};

use super::conclusion::{Remarks, conclude, reached_from, untied};
use crate::{
    chain::{EvmNode, EvmReceipt, EvmTransfer},
    primitives::{Count, Day, EthAddress, Result},
    record::{Payment, terms::EvmTerms},
    verify::report::{Conclusion, pending},
};

/// Charges any amount up to the ceiling that the payer signed.
pub(crate) const UPTO_PROXY: EthAddress =
    EthAddress(hex!("4020A4f3b7b90ccA423B9fabCc0CE57C6C240002"));
/// Takes deposits, and pays a seller for many purchases at once.
const BATCH_ESCROW: EthAddress = EthAddress(hex!("4020074e9dF2ce1deE5A9C1b5c3f541D02a10003"));
/// The sender of newly minted tokens, as from a bridge.
const MINTED: EthAddress = EthAddress([0; 20]);

pub(super) async fn check_on_evm(chain: &EvmNode, payment: &Payment, day: Day) -> Conclusion {
    let terms = payment.evm_terms()?;
    let receipt = chain.receipt(terms.transaction).await?;
    let Some(time) = chain.final_time(&receipt).await? else {
        return pending(receipt.not_final());
    };
    receipt.require_success()?;
    conclude(
        payment,
        day,
        time,
        judge_on_evm(chain, &terms, &receipt).await,
    )
}

/// Holds the transfers of a transaction that succeeded to `terms`.
pub(crate) async fn judge_on_evm(
    chain: &EvmNode,
    terms: &EvmTerms,
    receipt: &EvmReceipt,
) -> Result<Remarks> {
    let purchase = EvmPayment {
        terms,
        receipt,
        transfers: receipt.transfers(),
    };
    purchase.judge(chain).await
}

struct EvmPayment<'a> {
    terms: &'a EvmTerms,
    receipt: &'a EvmReceipt,
    /// The transfers of every token.
    transfers: Vec<EvmTransfer>,
}

impl EvmPayment<'_> {
    async fn judge(&self, chain: &EvmNode) -> Result<Remarks> {
        let EvmTerms {
            payer,
            pay_to,
            asset,
            amount,
            allows_splits,
            ..
        } = *self.terms;
        let is_direct = |transfer: &EvmTransfer| transfer.from == payer && transfer.to == pay_to;
        let paid = self.total(is_direct);
        let spent = self.total(|transfer| transfer.from == payer);
        let has_exact_transfer = self.of_asset().any(|t| is_direct(t) && t.amount == amount);
        let is_split = allows_splits && !paid.is_zero() && paid < amount && spent == amount;
        if !has_exact_transfer && !is_split {
            self.rule_out_other_ways(chain, paid, spent).await?;
            fail!(
                Invalid,
                "the transaction holds no transfer of {amount} of {asset} from {payer} to {pay_to}"
            );
        }

        let mut remarks = Remarks::new();
        let taken_back = self.total(|transfer| transfer.from == pay_to && transfer.to == payer);
        if payer == pay_to {
            remarks.push("it is a self-payment: the payer is the payee".to_owned());
        } else if !taken_back.is_zero() && paid.saturating_sub(taken_back) < amount {
            let refund = format!(
                "the payer gets {} back from the payee",
                Count(taken_back, "unit")
            );
            if taken_back >= paid {
                return Err(untied(refund));
            }
            // The seller sends this transaction, and must not escape its record by returning a unit.
            remarks.push(refund);
        }
        if is_split {
            remarks.push(format!(
                "the payee's share was {paid}, and the rest was split among others"
            ));
        }
        Ok(remarks)
    }

    /// Succeeds only if the payer's money cannot have reached the payee some other way.
    async fn rule_out_other_ways(&self, chain: &EvmNode, paid: U256, spent: U256) -> Result<()> {
        let EvmTerms {
            payer,
            pay_to,
            amount,
            allows_splits,
            ..
        } = *self.terms;
        if self.terms.is_in_native_coin() {
            return Err(untied("the chain's own coin logs no transfer"));
        }
        if !paid.is_zero() && self.receipt.ran(UPTO_PROXY) {
            return Err(untied(format_args!(
                "it settles an `upto` purchase, for {}",
                Count(paid, "unit")
            )));
        }
        let may_be_split = spent == amount || (allows_splits && spent > amount);
        if paid >= amount || (!paid.is_zero() && may_be_split) {
            return Err(untied(format_args!(
                "the payer spends {}, of which the payee gets {paid}",
                Count(spent, "unit")
            )));
        }
        let hops: Vec<_> = self.transfers.iter().map(|t| (t.from, t.to)).collect();
        let reached = reached_from(payer, &hops);
        for transfer in self.of_asset() {
            let EvmTransfer { from, to, .. } = *transfer;
            // A collector may stand between the payer and the escrow.
            let is_deposit = reached.contains(&from) && to != pay_to && self.is_escrow(to);
            if is_deposit && transfer.amount >= amount {
                return Err(untied(format_args!(
                    "the payer's money goes to the contract {to}, which may hold it for the payee"
                )));
            }
        }
        let from_others = |transfer: &EvmTransfer| transfer.to == pay_to && transfer.from != payer;
        if paid.saturating_add(self.total(from_others)) < amount {
            return Ok(());
        }
        let senders: Vec<_> = self
            .of_asset()
            .filter(|transfer| from_others(transfer))
            .map(|transfer| transfer.from)
            .collect();
        for from in senders {
            let may_be_payers = from == MINTED
                || reached.contains(&from)
                || self.is_escrow(from)
                || chain.is_contract(from).await?;
            if may_be_payers {
                return Err(untied(format_args!(
                    "the payee is paid by {from}, an escrow or a go-between"
                )));
            }
        }
        Ok(())
    }

    /// A wallet that is merely paid runs no code, and an escrow that takes a deposit does.
    fn is_escrow(&self, address: EthAddress) -> bool {
        address == BATCH_ESCROW || self.receipt.ran(address)
    }

    fn of_asset(&self) -> impl Iterator<Item = &EvmTransfer> {
        let all = self.transfers.iter();
        all.filter(|transfer| transfer.token == self.terms.asset)
    }

    fn total(&self, wanted: impl Fn(&EvmTransfer) -> bool) -> U256 {
        self.of_asset()
            .filter(|transfer| wanted(transfer))
            .fold(U256::ZERO, |sum, transfer| {
                sum.saturating_add(transfer.amount)
            })
    }
}
