//! What anchoring is told, and what it keeps while a day is on its way.

use std::path::PathBuf;

use observation_roots_core::primitives::{Day, Pubkey, Signature};
use solana_signer::Signer;

use crate::{
    publisher::store::{Contents, DayFolder},
    send::{Connection, Cost, SendOptions},
};

/// Which days to anchor, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnchorOptions {
    /// Whether to send, and within which limits.
    pub sending: SendOptions,
    /// Anchors this one day, rather than every unfinished day in order.
    pub day: Option<Day>,
    /// Sends the memo without the account. "Once" then rests on the node's history.
    pub memo_only: bool,
    /// The day's memo, for when a search cannot find it. It is checked like any other.
    pub memo_tx: Option<Signature>,
    /// Where the days' inputs are, if not where they were at the build.
    pub sources_dir: Option<PathBuf>,
    /// Has a status check the files of every finished day, instead of a few.
    pub checks_every_day: bool,
    /// The job builds a day again itself if its input has changed.
    pub(crate) has_seen_to_sources: bool,
}

/// The keys that anchor. Only a step that signs needs them.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Keys<'a> {
    /// Signs `post_root` and pays the rent.
    pub posting: Option<&'a dyn Signer>,
    /// Signs the memo and pays the fee. The posting key does, if this is `None`.
    pub memo: Option<&'a dyn Signer>,
}

impl<'a> Keys<'a> {
    /// Takes the posting key and the memo signer.
    pub fn new(posting: Option<&'a dyn Signer>, memo: Option<&'a dyn Signer>) -> Self {
        Self { posting, memo }
    }

    pub(crate) fn wallets(&self) -> Vec<Pubkey> {
        self.posting
            .iter()
            .chain(&self.memo)
            .map(|key| key.pubkey())
            .collect()
    }
}

/// The commands differ only in how far they go without `send`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Simulates the next transaction.
    Anchor,
    /// Brings the folder up to date with the chain.
    Resume,
    /// Changes nothing at all.
    Status,
}

/// One day on its way.
pub(super) struct Anchoring<'a> {
    pub connection: &'a Connection,
    pub options: &'a AnchorOptions,
    pub keys: Keys<'a>,
    pub mode: Mode,
    pub folder: &'a DayFolder,
    pub contents: Contents,
    /// No node may take us back before this slot.
    pub seen_slot: u64,
    pub cost: Option<Cost>,
    pub sent: Vec<Signature>,
}
