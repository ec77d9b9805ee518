use std::path::Path;

use observation_roots_core::{ensure, os::read_file, primitives::Result};
use solana_loader_v3_interface::{get_program_data_address, state::UpgradeableLoaderState};
use solana_sdk_ids::bpf_loader_upgradeable;

use crate::{program::PROGRAM_BYTES, send::Connection};

/// What the loader can hold.
const MAX_BYTES: usize = 10_000_000;

/// A built program: a `.so` file.
#[derive(Clone)]
pub struct ProgramFile(pub(super) Vec<u8>);

impl ProgramFile {
    /// Reads a `.so` file of at most 10 MB.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read_file(path, MAX_BYTES)?;
        ensure!(
            bytes.starts_with(b"\x7fELF") && bytes.len() <= MAX_BYTES,
            Input,
            "{}: not a built program of at most 10 MB; expected a .so file",
            path.display()
        );
        Ok(Self(bytes))
    }

    /// This release's own program, which is [`PROGRAM_BYTES`].
    pub fn embedded() -> Self {
        Self(PROGRAM_BYTES.to_vec())
    }

    /// Whether the deployed program is this file, or `None` if nothing is deployed.
    pub(crate) fn matches_deployed(
        &self,
        connection: &Connection,
        min_slot: u64,
    ) -> Result<Option<bool>> {
        let address = get_program_data_address(&connection.target().program);
        let account = connection.account(address, min_slot)?;
        let Some(account) = account.filter(|account| account.owner == bpf_loader_upgradeable::ID)
        else {
            return Ok(None);
        };
        let header = UpgradeableLoaderState::size_of_programdata_metadata();
        let program = account.data.get(header..).unwrap_or_default();
        // The account may have room to spare.
        let rest = program.strip_prefix(&self.0[..]);
        Ok(Some(
            rest.is_some_and(|rest| rest.iter().all(|&byte| byte == 0)),
        ))
    }
}
