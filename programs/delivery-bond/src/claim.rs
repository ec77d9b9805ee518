use anchor_lang::prelude::*;
use anchor_spl::{
    associated_token::get_associated_token_address,
    token::{self, Token, TokenAccount, Transfer},
};
use observation_roots::{
    cpi::accounts::{Verify, VerifyInLog},
    verify_cpi, verify_in_log_cpi, ObservationFields, StrField, Verdict,
};

use crate::{Bond, BondError, Refund, REFUND_SEED, VAULT_SEED};

#[derive(Accounts)]
#[instruction(day: u32, fields: ObservationFields)]
pub struct Claim<'info> {
    pub bond: Box<Account<'info, Bond>>,
    #[account(mut, seeds = [VAULT_SEED, bond.key().as_ref()], bump)]
    pub vault: Box<Account<'info, TokenAccount>>,
    /// One for all of a seller's bonds. Its seeds name the payer's account, so that a bond on a
    /// false log can add to it only by really paying that payer in that token.
    #[account(
        init_if_needed,
        payer = claimant,
        space = Refund::DISCRIMINATOR.len() + Refund::INIT_SPACE,
        seeds = [REFUND_SEED, bond.seller.as_ref(), payer_tokens.key().as_ref(), &fields.transaction.word()],
        bump,
    )]
    pub refund: Box<Account<'info, Refund>>,
    /// The associated one, so that a stranger's claim cannot hide a refund from its owner.
    #[account(mut, address = get_associated_token_address(&payer_tokens.owner, &bond.mint) @ BondError::NotThePayer)]
    pub payer_tokens: Box<Account<'info, TokenAccount>>,
    /// CHECK: by observation-roots, against the roots or the log that the bond names.
    pub day_account: UncheckedAccount<'info>,
    /// CHECK: by the CPI helpers.
    pub roots_program: UncheckedAccount<'info>,
    #[account(mut)]
    pub claimant: Signer<'info>,
    pub token_program: Program<'info, Token>,
    pub system_program: Program<'info, System>,
}

impl Claim<'_> {
    pub(crate) fn handle(
        &mut self,
        day: u32,
        fields: ObservationFields,
        proof: Vec<[u8; 32]>,
    ) -> Result<()> {
        let bond = &self.bond;
        let terms = &self.bond.terms;
        require!(terms.claims_are_open()?, BondError::ClaimsClosed);
        require!(
            (terms.first_day..=terms.last_day).contains(&day),
            BondError::OutsideTerm
        );
        require!(
            fields.network.is(&terms.network)
                && fields.pay_to.is(&bond.seller.to_string())
                && fields.asset.is(&bond.mint.to_string()),
            BondError::OtherPayment
        );
        require!(
            fields.payer.is(&self.payer_tokens.owner.to_string()),
            BondError::NotThePayer
        );
        let paid: Option<u64> = match &fields.amount {
            StrField::Raw(digits) => digits.parse().ok(),
            StrField::Hashed(_) => None,
        };
        let owed = paid
            .ok_or(BondError::UnreadableAmount)?
            .saturating_sub(self.refund.amount);
        let amount = owed.min(self.vault.amount);

        let program = self.roots_program.key();
        let account = self.day_account.to_account_info();
        let record = match terms.log {
            Some(log) => verify_in_log_cpi(
                CpiContext::new(program, VerifyInLog { log_day: account }),
                log,
                day,
                fields,
                proof,
            )?,
            None => verify_cpi(
                CpiContext::new(program, Verify { day_root: account }),
                day,
                fields,
                proof,
            )?,
        };
        require!(
            record.verdict == Verdict::NotDelivered,
            BondError::NotRefundable
        );
        require!(amount > 0, BondError::NothingToPay);

        self.refund.amount += amount;
        let accounts = Transfer {
            from: self.vault.to_account_info(),
            to: self.payer_tokens.to_account_info(),
            authority: bond.to_account_info(),
        };
        bond.sign(|seeds| {
            token::transfer(
                CpiContext::new_with_signer(token::ID, accounts, seeds),
                amount,
            )
        })
    }
}
