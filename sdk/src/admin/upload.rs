//! Fills the loader's buffer. What is left to do is read from the buffer, so no state is kept here.

use std::collections::BTreeMap;

use borsh::BorshDeserialize;
use observation_roots_core::{
    host::Step,
    primitives::{Count, Hash32, Pubkey, Result, Status},
};
use solana_instruction::Instruction;
use solana_loader_v3_interface::{instruction as loader, state::UpgradeableLoaderState};
use solana_sdk_ids::bpf_loader_upgradeable::ID as LOADER;
use solana_signer::Signer;
use solana_system_interface::instruction as system;

use super::program_file::ProgramFile;
use crate::send::{Connection, Cost, Intent, RetryPolicy, SendOptions, Signed, USUAL_FEE, submit};

/// What fits in a transaction beside its compute budget.
const PIECE_BYTES: usize = 940;
/// This many can be sent within a blockhash's life at a public endpoint's rate.
const PIECES_IN_FLIGHT: usize = 64;

pub(super) struct Upload<'a> {
    pub buffer: Pubkey,
    seed: String,
    connection: &'a Connection,
    program: &'a [u8],
    payer: &'a dyn Signer,
    options: &'a SendOptions,
}

impl<'a> Upload<'a> {
    /// The same payer and program always give the same buffers, which is how an upload resumes. One that has
    /// been handed on is passed over, unless `heir` has it with these very bytes.
    pub fn find(
        connection: &'a Connection,
        file: &'a ProgramFile,
        payer: &'a dyn Signer,
        heir: Option<Pubkey>,
        options: &'a SendOptions,
    ) -> Result<Self> {
        let mut hash = Hash32::sha256(file.bytes().without_contact());
        loop {
            let seed = hash.to_string()[2..34].to_owned();
            let buffer = Pubkey::create_with_seed(&payer.pubkey(), &seed, &LOADER)
                .expect("the seed is 32 bytes");
            let upload = Self {
                buffer,
                seed,
                connection,
                program: &file.0,
                payer,
                options,
            };
            let holder = upload.holder(0)?;
            if holder.is_none_or(|holder| holder == payer.pubkey())
                || holder == heir && upload.missing(0)?.is_empty()
            {
                return Ok(upload);
            }
            hash = Hash32::sha256(hash.0);
        }
    }

    /// What is still to pay. `rent` counts the buffer's, and `signatures`
    /// are those beside the pieces'.
    pub fn cost(&self, rent: u64, signatures: u64) -> Result<Cost> {
        Ok(Cost {
            fee: USUAL_FEE * (self.missing(0)?.len() as u64 + signatures),
            rent: rent.saturating_sub(self.connection.balance(self.buffer, 0)?),
            compute_units: 0,
        })
    }

    /// Who may write to the buffer and deploy it, once it is open.
    pub fn holder(&self, min_slot: u64) -> Result<Option<Pubkey>> {
        let account = self.connection.account(self.buffer, min_slot)?;
        let header = |data: Vec<u8>| <(u32, Option<Pubkey>)>::deserialize(&mut &data[..]).ok();
        Ok(account.and_then(|account| header(account.data)?.1))
    }

    /// Whether the buffer came to hold the whole program in time.
    pub fn finish(&self) -> Result<bool> {
        Ok(self.open_buffer()? && self.fill_buffer()?)
    }

    fn open_buffer(&self) -> Result<bool> {
        let connection = self.connection;
        let buffer = self.buffer;
        let payer = self.payer.pubkey();
        let length = self.program.len();
        let opened = submit(connection, buffer, &[self.payer], self.options, |slot| {
            if connection
                .account(buffer, slot)?
                .is_some_and(|account| account.owner == LOADER)
            {
                return Ok(None);
            }
            let size = UpgradeableLoaderState::size_of_buffer(length);
            let instructions = vec![
                top_up(connection, payer, buffer, size, slot)?,
                system::allocate_with_seed(&buffer, &payer, &self.seed, size as u64, &LOADER),
                last(loader::create_buffer(&payer, &buffer, &payer, 0, length)),
            ];
            Ok(Some(Intent {
                fee_payer: payer,
                instructions,
                creates: Some((payer, size)),
                gives: 0,
            }))
        })?;
        Ok(opened.status == Status::Done)
    }

    fn fill_buffer(&self) -> Result<bool> {
        let mut retries = RetryPolicy::new(self.connection, self.options);
        let mut sent = BTreeMap::new();
        let mut fewest = usize::MAX;
        loop {
            match self.advance(&mut sent) {
                Ok(0) => {
                    self.report_left(0);
                    return Ok(true);
                }
                Ok(left) => {
                    if left < fewest {
                        self.report_left(left);
                        retries = RetryPolicy::new(self.connection, self.options);
                        fewest = left;
                    }
                    if !retries.wait() {
                        return Ok(false);
                    }
                }
                Err(error) => retries.endure(error)?,
            }
        }
    }

    fn report_left(&self, left: usize) {
        let pieces = self.program.len().div_ceil(PIECE_BYTES);
        self.connection
            .reporter
            .count(Step::UploadPieces, pieces - left, pieces);
        if left > 0 {
            self.connection
                .report(format_args!("uploading: {} to go", Count(left, "piece")));
        }
    }

    /// The offset and the bytes of each piece that the buffer lacks.
    fn missing(&self, min_slot: u64) -> Result<Vec<(usize, &[u8])>> {
        let data = self
            .connection
            .account(self.buffer, min_slot)?
            .map(|account| account.data)
            .unwrap_or_default();
        let held = data
            .get(UpgradeableLoaderState::size_of_buffer_metadata()..)
            .unwrap_or_default();
        let pieces = (0..)
            .step_by(PIECE_BYTES)
            .zip(self.program.chunks(PIECE_BYTES));
        Ok(pieces
            .filter(|&(offset, piece)| held.get(offset..offset + piece.len()) != Some(piece))
            .collect())
    }

    /// Sends the next pieces, and returns how many were missing.
    fn advance(&self, sent: &mut BTreeMap<usize, Signed>) -> Result<usize> {
        let payer = self.payer.pubkey();
        let tip = self.connection.tip()?;
        let missing = self.missing(tip.slot)?;
        let next = &missing[..missing.len().min(PIECES_IN_FLIGHT)];
        sent.retain(|_, signed| !tip.is_past(signed.last_valid_height));

        let write = |&(offset, piece): &(usize, &[u8])| {
            (
                offset,
                Intent::plain(
                    payer,
                    loader::write(&self.buffer, &payer, offset as u32, piece.to_vec()),
                ),
            )
        };
        let unsigned: Vec<_> = next
            .iter()
            .filter(|(offset, _)| !sent.contains_key(offset))
            .map(write)
            .collect();
        if let Some((_, first)) = unsigned.first() {
            // Every write costs the same, so one is simulated for all.
            let draft = first.draft(self.connection, self.options.max_fee, tip.slot)?;
            let blockhash = self.connection.blockhash(tip.slot)?;
            for (offset, intent) in &unsigned {
                sent.insert(
                    *offset,
                    draft
                        .for_same_cost(intent)
                        .sign_at(blockhash, &[self.payer])?,
                );
            }
        }
        next.iter()
            .try_for_each(|(offset, _)| self.connection.send(&sent[offset].transaction))?;
        Ok(missing.len())
    }
}

/// Funds an address instead of creating its account outright, which anyone could block by sending
/// it a lamport.
pub(super) fn top_up(
    connection: &Connection,
    payer: Pubkey,
    address: Pubkey,
    size: usize,
    slot: u64,
) -> Result<Instruction> {
    Ok(system::transfer(
        &payer,
        &address,
        connection
            .rent(size)?
            .saturating_sub(connection.balance(address, slot)?),
    ))
}

/// The loader's own instruction, without the creation of the account before it.
pub(super) fn last<E>(instructions: Result<Vec<Instruction>, E>) -> Instruction {
    instructions
        .ok()
        .and_then(|mut all| all.pop())
        .expect("the loader's builders cannot fail")
}
