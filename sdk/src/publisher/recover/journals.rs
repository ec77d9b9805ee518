//! Gives a rebuilt day its journals back, so that it needs no node that remembers its memo.

use jiff::Timestamp;
use observation_roots_core::{
    chain::memo,
    deployment::Deployment,
    host::Reporter,
    json,
    primitives::{Result, Signature, Summary},
    public::{ListedDay, ProgramRoot},
};

use super::survivors::memo_of;
use crate::{
    io::{durable, read_file},
    publisher::store::{DayFolder, Journal, Receipt, SentTransaction},
};

/// What is left to say how a day was anchored.
pub(super) struct Traces<'a> {
    pub former_folders: &'a [DayFolder],
    pub entry: Option<&'a ListedDay>,
    /// The memo that the surviving records name.
    pub named_memo: Option<(Signature, Timestamp)>,
}

impl Traces<'_> {
    pub fn restore(
        &self,
        folder: &DayFolder,
        due: &Summary,
        deployment: &Deployment,
        reporter: &Reporter,
    ) -> Result<()> {
        self.copy_journals(folder, due)?;
        let settled = folder.settled()?;
        let journalled = settled
            .as_ref()
            .and_then(|sent| Some((sent.signature, sent.anchored_at.as_ref()?.parse().ok()?)));
        let listed = self.entry.and_then(|entry| memo_of(&entry.anchor_block()));
        match self.named_memo.or(journalled).or(listed) {
            Some((signature, time)) => {
                let text = memo::text(&deployment.target(), due);
                let own = folder
                    .attempt(Journal::Memo)?
                    .filter(|own| own.signature == signature);
                folder.mark(signature, time, reporter)?;
                folder.settle(
                    own.unwrap_or(SentTransaction::of_another(due, Some(text), signature)),
                    time,
                )?;
            }
            // Such a journal would promise that the records are marked.
            None if settled.is_some() => durable::remove(&folder.file(&Journal::Memo.file_name()))?,
            None => {}
        }
        let listed_account = self.entry.and_then(|entry| entry.program_root.as_ref());
        match listed_account.and_then(|account| receipt_of(account, due)) {
            Some(receipt) => folder.save_receipt(&receipt),
            None => Ok(()),
        }
    }

    /// Copies the journals that can be read and are about this root.
    fn copy_journals(&self, folder: &DayFolder, due: &Summary) -> Result<()> {
        for former in self.former_folders {
            for name in former.journal_names() {
                let bytes = read_file(&former.file(&name), json::MAX_BYTES).unwrap_or_default();
                let value = json::parse(&bytes).unwrap_or_default();
                let root = due.root.to_string();
                let is_sound = json::typed::<SentTransaction>(&value).is_ok()
                    || json::typed::<Receipt>(&value).is_ok();
                // A Tempo anchor's journal has the root as its memo.
                let is_ours = (is_sound && value["root"] == root) || value["memo"] == root;
                if is_ours && !folder.file(&name).exists() {
                    durable::replace(&folder.file(&name), &bytes)?;
                }
            }
        }
        Ok(())
    }
}

fn receipt_of(account: &ProgramRoot, due: &Summary) -> Option<Receipt> {
    Some(Receipt {
        status: "posted".to_owned(),
        day: due.day,
        root: due.root,
        network: account.network.clone(),
        program: account.program.parse().ok()?,
        account: account.account.parse().ok()?,
        tx: account.tx.parse().ok()?,
        slot: account.slot,
    })
}
