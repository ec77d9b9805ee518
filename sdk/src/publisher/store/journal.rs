//! What has been sent for a day. The files are those of vet402's scripts, so either side sees the
//! other's attempt in flight.

use jiff::Timestamp;
use observation_roots_core::{
    chain::encode_transaction,
    json,
    primitives::{Day, Pubkey, Result, Root, Signature, Summary, Version, iso_time},
};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, base64::Base64, serde_as, skip_serializing_none};

use super::day::DayFolder;
use crate::{
    io::{durable, load_json, load_json_if_present, sorted_names},
    send::Signed,
};

const RECEIPT: &str = "anchor-program-sent.json";

/// A day has at most one open attempt in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Journal {
    /// It keeps a transaction with the memo, alone or with the account.
    Memo,
    /// It keeps one with the account alone.
    Account,
}

impl Journal {
    fn stem(self) -> &'static str {
        match self {
            Self::Memo => "anchor-sent",
            Self::Account => "anchor-program-sending",
        }
    }

    pub fn file_name(self) -> String {
        format!("{}.json", self.stem())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AttemptStatus {
    Sending,
    /// The memo is confirmed and every record names it.
    Sent,
}

#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SentTransaction {
    pub day: Day,
    pub root: Root,
    pub memo: Option<String>,
    #[serde_as(as = "DisplayFromStr")]
    pub signature: Signature,
    pub status: AttemptStatus,
    pub last_valid_block_height: u64,
    #[serde_as(as = "Base64")]
    pub wire: Vec<u8>,
    at: String,
    pub anchored_at: Option<String>,
    /// The files of vet402's scripts have none.
    version: Option<Version<1>>,
}

impl SentTransaction {
    pub fn sending(summary: &Summary, memo: Option<String>, signed: &Signed) -> Self {
        Self {
            last_valid_block_height: signed.last_valid_height,
            wire: encode_transaction(&signed.transaction),
            ..Self::of_another(summary, memo, signed.signature())
        }
    }

    /// Records a transaction that this folder did not send.
    pub fn of_another(summary: &Summary, memo: Option<String>, signature: Signature) -> Self {
        Self {
            day: summary.day,
            root: summary.root,
            memo,
            signature,
            status: AttemptStatus::Sending,
            last_valid_block_height: 0,
            wire: Vec::new(),
            at: iso_time(Timestamp::now()),
            anchored_at: None,
            version: Some(Version),
        }
    }
}

/// The transaction that created a day's account.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub status: String,
    pub day: Day,
    pub root: Root,
    pub network: String,
    #[serde_as(as = "DisplayFromStr")]
    pub program: Pubkey,
    #[serde_as(as = "DisplayFromStr")]
    pub account: Pubkey,
    #[serde_as(as = "DisplayFromStr")]
    pub tx: Signature,
    pub slot: u64,
}

impl DayFolder {
    pub fn attempt(&self, journal: Journal) -> Result<Option<SentTransaction>> {
        load_json_if_present(&self.file(&journal.file_name()), json::MAX_BYTES)
    }

    /// It never replaces another attempt, since vet402's scripts take no lock, and may just have
    /// made one.
    pub fn open_attempt(&self, journal: Journal, attempt: &SentTransaction) -> Result<()> {
        durable::create(&self.file(&journal.file_name()), &json::pretty(attempt))
    }

    pub fn settle(&self, attempt: SentTransaction, time: Timestamp) -> Result<()> {
        let sent = SentTransaction {
            status: AttemptStatus::Sent,
            anchored_at: Some(iso_time(time)),
            ..attempt
        };
        durable::write(&self.file(&Journal::Memo.file_name()), &json::pretty(&sent))
    }

    /// Keeps an attempt that can no longer succeed under another name. `fate` says why.
    pub fn set_aside(&self, journal: Journal, fate: &str) -> Result<()> {
        let name = |time| {
            let time = iso_time(time).replace([':', '.'], "-");
            self.file(&format!("{}.{fate}-{time}.json", journal.stem()))
        };
        let mut time = Timestamp::now();
        while name(time).exists() {
            time += std::time::Duration::from_millis(1);
        }
        durable::rename(&self.file(&journal.file_name()), &name(time))
    }

    /// The attempts with a memo that were set aside, with `None` for one that cannot be read.
    pub fn abandoned_attempts(&self) -> Result<Vec<Option<SentTransaction>>> {
        let prefix = format!("{}.", Journal::Memo.stem());
        let names = sorted_names(&self.path, |name| {
            (name.starts_with(&prefix) && name != Journal::Memo.file_name())
                .then(|| name.to_owned())
        })?;
        let read = |name: &String| load_json(&self.file(name), json::MAX_BYTES).ok();
        Ok(names.iter().map(read).collect())
    }

    /// Whether anything has ever been sent for the day.
    pub fn has_journals(&self) -> bool {
        !self.journal_names().is_empty()
    }

    /// The journals, open or set aside, and the receipts of this day's anchors.
    pub fn journal_names(&self) -> Vec<String> {
        let journal = |name: &str| name.starts_with("anchor-").then(|| name.to_owned());
        sorted_names(&self.path, journal).unwrap_or_default()
    }

    /// The memo that every record names, once they all do.
    pub fn settled_memo(&self) -> Result<Option<Signature>> {
        Ok(self.settled()?.map(|sent| sent.signature))
    }

    pub fn settled(&self) -> Result<Option<SentTransaction>> {
        Ok(self
            .attempt(Journal::Memo)?
            .filter(|a| a.status == AttemptStatus::Sent && a.day == self.day))
    }

    pub fn receipt(&self) -> Result<Option<Receipt>> {
        load_json_if_present(&self.file(RECEIPT), json::MAX_BYTES)
    }

    pub fn save_receipt(&self, receipt: &Receipt) -> Result<()> {
        let attempt = self.file(&Journal::Account.file_name());
        if attempt.exists() {
            durable::remove(&attempt)?;
        }
        durable::write(&self.file(RECEIPT), &json::pretty(receipt))
    }
}
