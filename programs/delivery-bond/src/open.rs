use anchor_lang::prelude::*;
use anchor_spl::token::{Mint, Token, TokenAccount, Transfer};

use crate::{vault, Bond, Guard, GuardedBond, Terms, BOND_SEED, VAULT_SEED};

#[derive(Accounts)]
#[instruction(id: u64)]
pub struct OpenGuarded<'info> {
    #[account(
        init,
        payer = seller,
        space = GuardedBond::DISCRIMINATOR.len() + GuardedBond::INIT_SPACE,
        seeds = [BOND_SEED, seller.key().as_ref(), &id.to_le_bytes()],
        bump,
    )]
    pub bond: Box<Account<'info, GuardedBond>>,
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

impl OpenGuarded<'_> {
    pub(crate) fn handle(
        &mut self,
        id: u64,
        terms: Terms,
        guard: Guard,
        amount: u64,
        bump: u8,
    ) -> Result<()> {
        let deposit = Transfer {
            from: self.seller_tokens.to_account_info(),
            to: self.vault.to_account_info(),
            authority: self.seller.to_account_info(),
        };
        vault::lock(&terms, deposit, amount)?;
        let bond = Bond {
            seller: self.seller.key(),
            mint: self.mint.key(),
            id,
            bump,
            terms,
        };
        self.bond.set_inner(GuardedBond { bond, guard });
        Ok(())
    }
}
