use anchor_lang::prelude::*;
use anchor_spl::token::{self, CloseAccount, Token, TokenAccount, Transfer};

use crate::{Bond, BondError, VAULT_SEED};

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
        let vault = self.vault.to_account_info();
        let authority = self.bond.to_account_info();
        let rest = Transfer {
            from: vault.clone(),
            to: self.seller_tokens.to_account_info(),
            authority: authority.clone(),
        };
        let close = CloseAccount {
            account: vault,
            destination: self.seller.to_account_info(),
            authority,
        };
        self.bond.sign(|seeds| {
            token::transfer(
                CpiContext::new_with_signer(token::ID, rest, seeds),
                self.vault.amount,
            )?;
            token::close_account(CpiContext::new_with_signer(token::ID, close, seeds))
        })
    }
}
