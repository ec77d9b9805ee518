//! How the seller's tokens get into a bond, and out again.

use anchor_lang::prelude::*;
use anchor_spl::token::{self, CloseAccount, TokenAccount, Transfer};
use observation_roots::Day;

use crate::{Bond, BondError, Terms};

pub(crate) fn lock(terms: &Terms, deposit: Transfer, amount: u64) -> Result<()> {
    let is_in_order = Day::new(terms.first_day).is_some() && terms.first_day <= terms.last_day;
    require!(
        is_in_order && terms.claims_are_open()?,
        BondError::InvalidTerm
    );
    require!(amount > 0, BondError::NothingToPay);
    token::transfer(CpiContext::new(token::ID, deposit), amount)
}

/// Gives the seller the rest of the tokens, and the vault's rent. `authority` is the bond's account.
pub(crate) fn release<'info>(
    bond: &Bond,
    authority: AccountInfo<'info>,
    vault: &Account<'info, TokenAccount>,
    seller_tokens: AccountInfo<'info>,
    seller: AccountInfo<'info>,
) -> Result<()> {
    let rest = Transfer {
        from: vault.to_account_info(),
        to: seller_tokens,
        authority: authority.clone(),
    };
    let close = CloseAccount {
        account: vault.to_account_info(),
        destination: seller,
        authority,
    };
    bond.sign(|seeds| {
        token::transfer(
            CpiContext::new_with_signer(token::ID, rest, seeds),
            vault.amount,
        )?;
        token::close_account(CpiContext::new_with_signer(token::ID, close, seeds))
    })
}
