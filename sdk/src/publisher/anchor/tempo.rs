//! Puts a day's root on Tempo, and keeps `anchor-tempo-sent.json`. That file only says where to look: it is
//! the chain that refuses a second copy.

use std::time::{Duration, Instant};

use observation_roots_core::{
    chain::TempoCopy,
    ensure, fail, json,
    primitives::{Hash32, Result, Root, Version},
};
use pollster::block_on;
use serde::{Deserialize, Serialize};

use crate::{
    io::{durable, load_json},
    publisher::store::DayFolder,
};

pub(crate) const TEMPO_JOURNAL: &str = "anchor-tempo-sent.json";
const PAUSE: Duration = Duration::from_millis(250);
const MAX_ATTEMPTS_KEPT: usize = 10;

/// vet402's scripts write `status`, `tx`, `memo` and `block` too, and nothing else of this.
#[derive(Serialize, Deserialize)]
struct Journal {
    version: Option<Version<1>>,
    status: String,
    memo: Root,
    tx: Option<Hash32>,
    block: Option<u64>,
    /// Each transaction with a lower one has been seen to fail.
    #[serde(default)]
    nonce: u64,
    /// The newest transactions that were signed with it.
    #[serde(default)]
    attempts: Vec<Hash32>,
}

/// Returns once the copy is final and the day's folder names it, or fails when `patience` is used up.
pub(crate) fn copy_to_tempo(
    folder: &DayFolder,
    copy: &TempoCopy,
    patience: Duration,
) -> Result<()> {
    let started = Instant::now();
    let has_time = || started.elapsed() < patience;
    let kept = load_json(&folder.file(TEMPO_JOURNAL), json::MAX_BYTES).ok();
    let journal = kept
        .filter(|kept: &Journal| kept.memo == copy.root)
        .unwrap_or(Journal {
            version: Some(Version),
            status: "sending".to_owned(),
            memo: copy.root,
            tx: None,
            block: None,
            nonce: 0,
            attempts: Vec::new(),
        });
    if journal.status == "sent" {
        return Ok(());
    }
    let mut copying = Copying {
        folder,
        copy,
        journal,
    };
    let day_end = folder.day.end();
    ensure!(
        block_on(copy.node.final_block())?.time >= day_end,
        Unavailable,
        "the node shows no block after the day's end"
    );

    // The count is read first, so that what it has counted has a receipt by the time that is asked for.
    let used = block_on(copy.nonces_used())?;
    if copying.has_landed()? {
        return Ok(());
    }
    let is_another_tools = copying.journal.version.is_none();
    if used > copying.journal.nonce || is_another_tools {
        let found = block_on(copy.find(day_end, &has_time))?;
        copying.journal.attempts = Vec::from_iter(found);
        if let Some(transfer) = found {
            ensure!(
                copying.has_landed()?,
                Unavailable,
                "the node has no final receipt for {transfer}, which holds it"
            );
            return Ok(());
        }
        if used > copying.journal.nonce {
            copying.save()?;
            fail!(
                Unavailable,
                "a transaction for it has landed, and the node shows no transfer; if an explorer shows that it failed, set nonce to {used} in {}",
                folder.file(TEMPO_JOURNAL).display()
            );
        }
    }
    copying.send(&has_time)
}

struct Copying<'a> {
    folder: &'a DayFolder,
    copy: &'a TempoCopy<'a>,
    journal: Journal,
}

impl Copying<'_> {
    fn save(&mut self) -> Result<()> {
        self.journal.version = Some(Version);
        durable::write(
            &self.folder.file(TEMPO_JOURNAL),
            &json::pretty(&self.journal),
        )
    }

    /// Notes an attempt that is final. One that has failed frees the next nonce.
    fn has_landed(&mut self) -> Result<bool> {
        let node = self.copy.node;
        for transaction in self.journal.attempts.clone() {
            let Some(receipt) = block_on(node.find_receipt(transaction))? else {
                continue;
            };
            if block_on(node.final_time(&receipt))?.is_none() {
                return Ok(false);
            }
            let has_succeeded = receipt.require_success().is_ok();
            self.journal.attempts.clear();
            if has_succeeded {
                self.journal.status = "sent".to_owned();
                (self.journal.tx, self.journal.block) =
                    (Some(transaction), Some(receipt.block_number.0));
            } else {
                self.journal.nonce += 1;
            }
            return self.save().map(|()| has_succeeded);
        }
        Ok(false)
    }

    fn send(&mut self, has_time: &dyn Fn() -> bool) -> Result<()> {
        let nonce = self.journal.nonce;
        let (wire, transaction) = block_on(self.copy.sign(nonce))?;
        let attempts = &mut self.journal.attempts;
        attempts.retain(|earlier| *earlier != transaction);
        attempts.insert(0, transaction);
        attempts.truncate(MAX_ATTEMPTS_KEPT);
        self.save()?;
        // A node that has an earlier attempt refuses this one, and that attempt may yet land.
        let refusal = block_on(self.copy.send(&wire)).err();
        while !self.has_landed()? {
            ensure!(
                self.journal.nonce == nonce,
                Unavailable,
                "its transaction has failed, and the next run sends another"
            );
            if !has_time() {
                refusal.map_or(Ok(()), Err)?;
                fail!(Unavailable, "{transaction} is not final yet");
            }
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }
}
