use std::path::Path;

use observation_roots_core::{chain::DeployedProgram, ensure, primitives::Result};
use pollster::block_on;

use crate::{io::read_file, program::PROGRAM_BYTES, send::Connection};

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
        let deployed = block_on(connection.reader.deployed_program(min_slot))?;
        Ok(deployed.map(|deployed| self.is(&deployed)))
    }

    pub(super) fn is(&self, deployed: &DeployedProgram) -> bool {
        let spare_room = deployed.bytes.strip_prefix(&self.0[..]);
        spare_room.is_some_and(|room| room.iter().all(|&byte| byte == 0))
    }
}
