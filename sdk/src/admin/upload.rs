//! Fills the loader's buffer. What is left to do is read from the buffer, so no state is kept here.

use std::collections::BTreeMap;

use observation_roots_core::{
    host::Step,
    primitives::{Count, Pubkey, Result},
};
use solana_loader_v3_interface::{instruction as loader, state::UpgradeableLoaderState};
use solana_signer::Signer;

use crate::send::{Connection, Intent, RetryPolicy, SendOptions, Signed};

/// What fits in a transaction beside its compute budget.
const PIECE_BYTES: usize = 940;
/// This many can be sent within a blockhash's life at a public endpoint's rate.
const PIECES_IN_FLIGHT: usize = 64;

pub(super) struct Upload<'a> {
    pub connection: &'a Connection,
    pub buffer: Pubkey,
    pub program: &'a [u8],
    pub payer: &'a dyn Signer,
    pub options: &'a SendOptions,
}

impl Upload<'_> {
    /// Whether the buffer came to hold the whole program in time.
    pub fn finish(&self) -> Result<bool> {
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
    pub fn missing(&self, min_slot: u64) -> Result<Vec<(usize, &[u8])>> {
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
