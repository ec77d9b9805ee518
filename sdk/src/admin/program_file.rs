use std::path::Path;

use observation_roots_core::{
    chain::{DeployedProgram, ProgramBytes},
    ensure,
    primitives::{Pubkey, Result},
};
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

    /// The same program, whose security.txt names its operator's URL or e-mail address.
    pub fn with_contact(&self, contact: &str) -> Result<Self> {
        let contact = contact.trim();
        let entry = match contact.strip_prefix("mailto:") {
            Some(address) => format!("email:{address}"),
            None if contact.contains("://") => format!("link:{contact}"),
            None if contact.contains('@') => format!("email:{contact}"),
            None => format!("other:{contact}"),
        };
        // A comma would start another contact.
        self.bytes()
            .with_contact(&entry.replace(',', "%2C"))
            .map(Self)
    }

    /// A file that names no contact keeps that of the `deployed` program, or else names who pays for it.
    #[cfg_attr(not(feature = "sandbox"), allow(dead_code))]
    pub(super) fn with_some_contact(
        &self,
        deployed: Option<&DeployedProgram>,
        payer: Pubkey,
    ) -> Result<Self> {
        let kept = deployed.and_then(|deployed| ProgramBytes(&deployed.bytes).contact());
        let contact = self.bytes().contact().or(kept);
        let contact = contact.unwrap_or_else(|| format!("other:the holder of the wallet {payer}"));
        self.bytes().with_contact(&contact).map(Self)
    }

    /// Whether the deployed program is this file, whatever its contact, or `None` if nothing is deployed.
    pub(crate) fn matches_deployed(
        &self,
        connection: &Connection,
        min_slot: u64,
    ) -> Result<Option<bool>> {
        let deployed = block_on(connection.reader.deployed_program(min_slot))?;
        let code = |bytes: &[u8]| ProgramBytes(ProgramBytes(bytes).trimmed()).without_contact();
        Ok(deployed.map(|deployed| code(&deployed.bytes) == code(&self.0)))
    }

    /// Whether it is this file, with its contact.
    #[cfg_attr(not(feature = "sandbox"), allow(dead_code))]
    pub(super) fn is(&self, deployed: &DeployedProgram) -> bool {
        ProgramBytes(&deployed.bytes).trimmed() == self.bytes().trimmed()
    }

    pub(super) fn bytes(&self) -> ProgramBytes<'_> {
        ProgramBytes(&self.0)
    }
}
