use anchor_lang::prelude::*;
use anchor_spl::token::{Token, TokenAccount};

use crate::{vault, BondError, GuardedBond, VAULT_SEED};

#[derive(Accounts)]
pub struct WithdrawGuarded<'info> {
    #[account(mut, constraint = bond.bond.seller == seller.key() @ ErrorCode::ConstraintHasOne, close = seller)]
    pub bond: Account<'info, GuardedBond>,
    #[account(mut, seeds = [VAULT_SEED, bond.key().as_ref()], bump)]
    pub vault: Account<'info, TokenAccount>,
    #[account(mut, token::mint = bond.bond.mint, token::authority = seller)]
    pub seller_tokens: Account<'info, TokenAccount>,
    #[account(mut)]
    pub seller: Signer<'info>,
    pub token_program: Program<'info, Token>,
}

impl WithdrawGuarded<'_> {
    pub(crate) fn handle(&self) -> Result<()> {
        require!(
            Clock::get()?.unix_timestamp >= self.bond.ends_at(),
            BondError::ClaimsOpen
        );
        vault::release(
            &self.bond.bond,
            self.bond.to_account_info(),
            &self.vault,
            self.seller_tokens.to_account_info(),
            self.seller.to_account_info(),
        )
    }
}
