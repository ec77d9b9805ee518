use anchor_lang::prelude::*;
use anchor_spl::token::{self, Mint, Token, TokenAccount, Transfer};
use observation_roots::Day;

use crate::{Bond, BondError, Terms, BOND_SEED, VAULT_SEED};

#[derive(Accounts)]
#[instruction(id: u64)]
pub struct Open<'info> {
    #[account(
        init,
        payer = seller,
        space = Bond::DISCRIMINATOR.len() + Bond::INIT_SPACE,
        seeds = [BOND_SEED, seller.key().as_ref(), &id.to_le_bytes()],
        bump,
    )]
    pub bond: Box<Account<'info, Bond>>,
    #[account(
        init,
        payer = seller,
        token::mint = mint,
        token::authority = bond,
        seeds = [VAULT_SEED, bond.key().as_ref()],
        bump,
    )]
    pub vault: Box<Account<'info, TokenAccount>>,
    pub mint: Box<Account<'info, Mint>>,
    #[account(mut, token::mint = mint, token::authority = seller)]
    pub seller_tokens: Box<Account<'info, TokenAccount>>,
    /// The `payTo` of the records that this bond answers for.
    #[account(mut)]
    pub seller: Signer<'info>,
    pub token_program: Program<'info, Token>,
    pub system_program: Program<'info, System>,
}

impl Open<'_> {
    pub(crate) fn handle(&mut self, id: u64, terms: Terms, amount: u64, bump: u8) -> Result<()> {
        let is_in_order = Day::new(terms.first_day).is_some() && terms.first_day <= terms.last_day;
        require!(
            is_in_order && terms.claims_are_open()?,
            BondError::InvalidTerm
        );
        require!(amount > 0, BondError::NothingToPay);
        self.bond.set_inner(Bond {
            seller: self.seller.key(),
            mint: self.mint.key(),
            id,
            bump,
            terms,
        });
        let accounts = Transfer {
            from: self.seller_tokens.to_account_info(),
            to: self.vault.to_account_info(),
            authority: self.seller.to_account_info(),
        };
        token::transfer(CpiContext::new(token::ID, accounts), amount)
    }
}
