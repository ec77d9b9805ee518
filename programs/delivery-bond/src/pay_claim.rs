use anchor_lang::prelude::*;
use anchor_spl::{
    associated_token::get_associated_token_address,
    token::{Token, TokenAccount},
};

use crate::{
    BondError, FiledClaim, GuardedBond, Refund, CLAIM_SEED, REFUND_SEED, ROOTS, VAULT_SEED,
};

#[derive(Accounts)]
pub struct PayClaim<'info> {
    pub bond: Box<Account<'info, GuardedBond>>,
    #[account(
        seeds = [CLAIM_SEED, bond.key().as_ref(), &bond.ends_at().to_le_bytes(), &claim.digest],
        bump,
    )]
    pub claim: Box<Account<'info, FiledClaim>>,
    #[account(mut, seeds = [VAULT_SEED, bond.key().as_ref()], bump)]
    pub vault: Box<Account<'info, TokenAccount>>,
    /// One for all of a seller's bonds. Its seeds name the payer's account, so that a bond on a
    /// false log can add to it only by really paying that payer in that token.
    #[account(
        init_if_needed,
        payer = claimant,
        space = Refund::DISCRIMINATOR.len() + Refund::INIT_SPACE,
        seeds = [REFUND_SEED, bond.bond.seller.as_ref(), payer_tokens.key().as_ref(), &claim.transaction],
        bump,
    )]
    pub refund: Box<Account<'info, Refund>>,
    /// The associated one, so that a stranger's claim cannot hide a refund from its owner.
    #[account(
        mut,
        address = get_associated_token_address(&claim.payer, &bond.bond.mint) @ BondError::NotThePayer,
        constraint = payer_tokens.owner == claim.payer @ BondError::NotThePayer,
    )]
    pub payer_tokens: Box<Account<'info, TokenAccount>>,
    /// CHECK: by `require_not_retracted`.
    pub retraction: UncheckedAccount<'info>,
    #[account(mut)]
    pub claimant: Signer<'info>,
    pub token_program: Program<'info, Token>,
    pub system_program: Program<'info, System>,
}

impl PayClaim<'_> {
    pub(crate) fn handle(&mut self) -> Result<()> {
        let now = Clock::get()?.unix_timestamp;
        require!(now >= self.claim.payable_at, BondError::StillWaiting);
        require!(now < self.bond.ends_at(), BondError::ClaimsClosed);
        let bond = &self.bond.bond;
        ROOTS.require_not_retracted(&self.retraction, bond.terms.log, &self.claim.digest)?;
        bond.pay(
            self.bond.to_account_info(),
            &self.vault,
            self.payer_tokens.to_account_info(),
            &mut self.refund,
            self.claim.amount,
        )
    }
}
