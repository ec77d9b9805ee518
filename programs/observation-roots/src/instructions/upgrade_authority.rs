use anchor_lang::{prelude::*, solana_program::bpf_loader_upgradeable as loader};

use crate::{error::ensure, own_address, RootsError};

const PROGRAM_DATA_TAG: u32 = 3;

/// It reads the header by hand, because `Account<ProgramData>` links in tens of kilobytes of bincode.
pub fn require_upgrade_authority(program_data: &AccountInfo, signer: &Signer) -> Result<()> {
    ensure!(
        *program_data.key == loader::get_program_data_address(&own_address())
            && *program_data.owner == loader::ID,
        RootsError::NotUpgradeAuthority
    );
    let data = program_data.try_borrow_data()?;
    let header = <(u32, u64, Option<Pubkey>)>::deserialize(&mut &data[..]);
    ensure!(
        matches!(header, Ok((PROGRAM_DATA_TAG, _slot, Some(authority))) if authority == signer.key()),
        RootsError::NotUpgradeAuthority
    );
    Ok(())
}
