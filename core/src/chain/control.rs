//! Who can change a history, and what code keeps it.

use observation_roots_interface::client::Program;
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, serde_as};
use solana_sdk_ids::bpf_loader_upgradeable;

use super::{
    program_bytes::{ProgramBytes, Release},
    reader::RootsReader,
};
use crate::{
    deployment::{Account, Head},
    primitives::{Hash32, Pubkey, Result},
};

/// A program's data account starts with a tag, a slot and an optional key.
const HEADER_BYTES: usize = 45;

/// What the upgradeable loader holds of a program.
pub struct DeployedProgram {
    /// The slot in which it was last deployed, upgraded or given room.
    pub slot: u64,
    /// It is `None` once the program is frozen.
    pub upgrade_authority: Option<Pubkey>,
    /// The program, and zeros for any room that is to spare.
    pub bytes: Vec<u8>,
}

impl DeployedProgram {
    fn read(account: &Account) -> Option<Self> {
        let (mut header, bytes) = account.data.split_at_checked(HEADER_BYTES)?;
        let (_tag, slot, upgrade_authority): (u32, u64, _) =
            borsh::BorshDeserialize::deserialize(&mut header).ok()?;
        (account.owner == bpf_loader_upgradeable::ID).then(|| Self {
            slot,
            upgrade_authority,
            bytes: bytes.to_vec(),
        })
    }

    /// The same for all copies of one program, since anyone can pay for more room.
    fn hash(&self) -> Hash32 {
        Hash32::sha256(ProgramBytes(&self.bytes).trimmed())
    }
}

/// What code keeps a history, and who can replace that code.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ProgramStatus {
    /// Whether its bytes are a release of observation-roots.
    pub release: Release,
    /// The slot since which it has had those bytes. Any code that ran there before could write any account.
    pub since_slot: u64,
    /// Who can replace it, and so rewrite every account. Nobody can if there is none.
    #[serde_as(as = "Option<DisplayFromStr>")]
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub upgrade_authority: Option<Pubkey>,
    /// Whether that is also a key with which this publisher posts roots or signs memos.
    pub is_hot_key: bool,
    /// Where its operator takes reports of faults, in the operator's own words.
    pub contact: Option<String>,
}

/// Each is `None` where the chain has none.
#[serde_as]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Control {
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub posting_key: Option<Pubkey>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub owner: Option<Pubkey>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub upgrade_authority: Option<Pubkey>,
    /// The SHA-256 of the program's bytes, without the zeros at their end.
    pub program: Option<Hash32>,
}

impl RootsReader {
    pub async fn deployed_program(&self, min_slot: u64) -> Result<Option<DeployedProgram>> {
        let address = Program(self.target().program).program_data();
        Ok(self
            .account(address, min_slot)
            .await?
            .as_ref()
            .and_then(DeployedProgram::read))
    }

    /// Gives `None` if no program of the upgradeable loader is there.
    pub async fn program_status(&self) -> Result<Option<ProgramStatus>> {
        let (_, head, program) = self.head_and_program(0).await?;
        let posting_key = head.as_ref().map(Head::posting_key);
        let is_hot = |key| self.deployment().is_hot_key(key, posting_key);
        Ok(program.map(|program| ProgramStatus {
            release: ProgramBytes(&program.bytes).release(self.target().program),
            since_slot: program.slot,
            upgrade_authority: program.upgrade_authority,
            is_hot_key: program.upgrade_authority.is_some_and(is_hot),
            contact: ProgramBytes(&program.bytes).contact(),
        }))
    }

    async fn head_and_program(
        &self,
        min_slot: u64,
    ) -> Result<(u64, Option<Head>, Option<DeployedProgram>)> {
        let target = self.target();
        let addresses = [
            target.head_address(),
            Program(target.program).program_data(),
        ];
        let (slot, accounts) = self.node().await?.accounts(&addresses, min_slot).await?;
        let head = target.read_head(accounts[0].as_ref())?;
        let program = accounts[1].as_ref().and_then(DeployedProgram::read);
        Ok((slot, head, program))
    }

    /// Reads it all at one slot, which it returns.
    pub async fn control(&self, min_slot: u64) -> Result<(u64, Control)> {
        let (slot, head, program) = self.head_and_program(min_slot).await?;
        let control = Control {
            posting_key: head.as_ref().map(Head::posting_key),
            owner: head.as_ref().and_then(Head::log).map(|log| log.owner),
            upgrade_authority: program
                .as_ref()
                .and_then(|program| program.upgrade_authority),
            program: program.as_ref().map(DeployedProgram::hash),
        };
        Ok((slot, control))
    }
}
