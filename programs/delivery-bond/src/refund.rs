//! Which records are refunded, and by how much.

use anchor_lang::prelude::*;
use anchor_spl::token::{self, TokenAccount, Transfer};
use observation_roots::{ObservationFields, StrField, Verdict};

use crate::{Bond, BondError, Refund, ROOTS};

impl Bond {
    /// What `payer` paid, if the record is of a purchase that this bond covers now. None of it can
    /// be believed until `require_undelivered` has passed.
    pub(crate) fn covered_amount(
        &self,
        day: u32,
        fields: &ObservationFields,
        payer: &Pubkey,
    ) -> Result<u64> {
        let terms = &self.terms;
        require!(terms.claims_are_open()?, BondError::ClaimsClosed);
        require!(
            (terms.first_day..=terms.last_day).contains(&day),
            BondError::OutsideTerm
        );
        require!(
            fields.network.is(&terms.network)
                && fields.pay_to.is(&self.seller.to_string())
                && fields.asset.is(&self.mint.to_string()),
            BondError::OtherPayment
        );
        require!(fields.payer.is(&payer.to_string()), BondError::NotThePayer);
        let paid = match &fields.amount {
            StrField::Raw(digits) => digits.parse().ok(),
            StrField::Hashed(_) => None,
        };
        Ok(paid.ok_or(BondError::UnreadableAmount)?)
    }

    /// Has the roots that this bond trusts confirm a NOT_DELIVERED record.
    pub(crate) fn require_undelivered(
        &self,
        day_account: &AccountInfo,
        day: u32,
        fields: &ObservationFields,
        proof: &[[u8; 32]],
    ) -> Result<()> {
        let record = match self.terms.log {
            Some(log) => ROOTS.verify_in_log(day_account, log, day, fields, proof)?,
            None => ROOTS.verify(day_account, day, fields, proof)?,
        };
        require!(
            record.verdict == Verdict::NotDelivered,
            BondError::NotRefundable
        );
        Ok(())
    }

    /// Pays what is still owed of `paid`, or as much of that as the vault holds. `authority` is
    /// this bond's own account.
    pub(crate) fn pay<'info>(
        &self,
        authority: AccountInfo<'info>,
        vault: &Account<'info, TokenAccount>,
        to: AccountInfo<'info>,
        refund: &mut Refund,
        paid: u64,
    ) -> Result<()> {
        let amount = paid.saturating_sub(refund.amount).min(vault.amount);
        require!(amount > 0, BondError::NothingToPay);
        refund.amount += amount;
        let accounts = Transfer {
            from: vault.to_account_info(),
            to,
            authority,
        };
        self.sign(|seeds| {
            token::transfer(
                CpiContext::new_with_signer(token::ID, accounts, seeds),
                amount,
            )
        })
    }
}
