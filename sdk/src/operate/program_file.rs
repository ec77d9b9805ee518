use std::path::Path;

use anchor_lang::solana_program::bpf_loader_upgradeable::{self as loader, UpgradeableLoaderState};

use crate::{Client, PROGRAM_BYTES, Result, json};

/// What the loader can hold.
const MAX_BYTES: usize = 10_000_000;

/// A built program: a `.so` file.
#[derive(Clone)]
pub struct ProgramFile(pub(super) Vec<u8>);

impl ProgramFile {
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = json::read_file(path, MAX_BYTES)?;
        ensure!(
            bytes.starts_with(b"\x7fELF") && bytes.len() <= MAX_BYTES,
            Input,
            "{}: not a built program of at most 10 MB; expected a .so file",
            path.display()
        );
        Ok(Self(bytes))
    }

    /// This release's own: [`PROGRAM_BYTES`].
    pub fn embedded() -> Self {
        Self(PROGRAM_BYTES.to_vec())
    }
}

impl Client {
    /// Whether the deployed program is this file, or `None` if nothing is deployed.
    pub(crate) fn runs(&self, file: &ProgramFile, min_slot: u64) -> Result<Option<bool>> {
        let account = self.account(
            loader::get_program_data_address(&self.target().program),
            min_slot,
        )?;
        Ok(account
            .filter(|account| account.owner == loader::ID)
            .map(|account| {
                let program = account
                    .data
                    .get(UpgradeableLoaderState::size_of_programdata_metadata()..)
                    .unwrap_or_default();
                // The account may have room to spare.
                program
                    .strip_prefix(&file.0[..])
                    .is_some_and(|rest| rest.iter().all(|&byte| byte == 0))
            }))
    }
}
