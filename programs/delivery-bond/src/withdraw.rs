use anchor_lang::prelude::*;
use anchor_spl::token::{Token, TokenAccount};

use crate::{vault, Bond, BondError, VAULT_SEED};

#[derive(Accounts)]
pub struct Withdraw<'info> {
    #[account(mut, has_one = seller, close = seller)]
    pub bond: Account<'info, Bond>,
    #[account(mut, seeds = [VAULT_SEED, bond.key().as_ref()], bump)]
    pub vault: Account<'info, TokenAccount>,
    #[account(mut, token::mint = bond.mint, token::authority = seller)]
    pub seller_tokens: Account<'info, TokenAccount>,
    #[account(mut)]
    pub seller: Signer<'info>,
    pub token_program: Program<'info, Token>,
}

impl Withdraw<'_> {
    pub(crate) fn handle(&self) -> Result<()> {
        require!(!self.bond.terms.claims_are_open()?, BondError::ClaimsOpen);
        vault::release(
            &self.bond,
            self.bond.to_account_info(),
            &self.vault,
            self.seller_tokens.to_account_info(),
            self.seller.to_account_info(),
        )
    }
}
