use anchor_lang::prelude::*;
use anchor_spl::{
    associated_token::get_associated_token_address,
    token::{Token, TokenAccount},
};
use observation_roots::ObservationFields;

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
        let paid = bond.covered_amount(day, &fields, &self.payer_tokens.owner)?;
        let day_account = self.day_account.to_account_info();
        bond.require_undelivered(self.roots_program.key(), day_account, day, fields, proof)?;
        let to = self.payer_tokens.to_account_info();
        bond.pay(
            bond.to_account_info(),
            &self.vault,
            to,
            &mut self.refund,
            paid,
        )
    }
}
