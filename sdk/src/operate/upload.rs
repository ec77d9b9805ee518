//! Fills the loader's buffer. What is left to do is read from the buffer, so no state is kept here.

use std::collections::BTreeMap;

use anchor_lang::solana_program::bpf_loader_upgradeable::{self as loader, UpgradeableLoaderState};

use crate::{
    Client, Pubkey, Result, SendOptions, Signer,
    send::{Intent, Patience, Signed},
};

/// What fits in a transaction beside its compute budget.
const PIECE_BYTES: usize = 940;
/// Few enough to be sent within a blockhash's life at a public endpoint's rate.
const PIECES_IN_FLIGHT: usize = 64;

pub(super) struct Upload<'a> {
    pub client: &'a Client,
    pub buffer: Pubkey,
    pub program: &'a [u8],
    pub payer: &'a dyn Signer,
    pub options: &'a SendOptions,
}

impl Upload<'_> {
    /// Whether the buffer came to hold the whole program in time.
    pub fn finish(&self) -> Result<bool> {
        let (mut patience, mut sent, mut fewest) = (
            Patience::new(self.client, self.options),
            BTreeMap::new(),
            usize::MAX,
        );
        loop {
            match self.advance(&mut sent) {
                Ok(0) => return Ok(true),
                Ok(left) => {
                    if left < fewest {
                        self.client
                            .report(format_args!("uploading: {left} pieces to go"));
                        (patience, fewest) = (Patience::new(self.client, self.options), left);
                    }
                    if !patience.wait() {
                        return Ok(false);
                    }
                }
                Err(error) => patience.endure(error)?,
            }
        }
    }

    /// The offset and the bytes of each piece that the buffer lacks.
    pub fn missing(&self, min_slot: u64) -> Result<Vec<(usize, &[u8])>> {
        let data = self
            .client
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
        let (chain, payer) = (self.client.chain()?, self.payer.pubkey());
        let tip = chain.tip()?;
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
            let (draft, blockhash) = (
                first.draft(self.client, self.options.max_fee, tip.slot)?,
                chain.blockhash(tip.slot)?,
            );
            for (offset, intent) in &unsigned {
                sent.insert(
                    *offset,
                    draft
                        .for_its_like(intent)
                        .sign_at(blockhash, &[self.payer])?,
                );
            }
        }
        next.iter()
            .try_for_each(|(offset, _)| chain.send(&sent[offset].transaction))?;
        Ok(missing.len())
    }
}
