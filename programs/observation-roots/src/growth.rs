//! Makes room in an account that is added to where it lies.

use anchor_lang::{
    prelude::*,
    solana_program::{program::invoke_signed, system_instruction},
};

use crate::own_address;

/// Makes the account if need be, for which `signers` has its seeds. Lamports that are at its address
/// already count towards its rent.
pub(crate) fn grow<'info>(
    account: &AccountInfo<'info>,
    signers: &[&[&[u8]]],
    payer: &AccountInfo<'info>,
    size: usize,
) -> Result<()> {
    let rent_due = Rent::get()?
        .minimum_balance(size)
        .saturating_sub(account.lamports());
    let funding = match *account.owner == own_address() {
        true => system_instruction::transfer(payer.key, account.key, rent_due),
        false => system_instruction::create_account_allow_prefund(
            account.key,
            Some((payer.key, rent_due)),
            size as u64,
            &own_address(),
        ),
    };
    invoke_signed(&funding, &[account.clone(), payer.clone()], signers)?;
    Ok(account.resize(size)?)
}
