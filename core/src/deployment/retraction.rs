//! A record that its publisher has taken back.

use observation_roots_interface::{
    account::{self, DayRoot, Layout, LogDay, RetractionList},
    address,
    client::Program,
    instruction::RetractArgs,
};
use serde::{Serialize, Serializer};
use serde_with::{DisplayFromStr, serde_as};
use solana_instruction::Instruction;

use super::{accounts::Account, target::Target};
use crate::primitives::{Day, Digest, Hash32, Pubkey, RecordId, Result, written_time};

/// What the chain holds of a retraction, with its reason if that has been found.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Retraction {
    /// The record that the posting key named.
    pub id: RecordId,
    /// Its digest. Documents of one log that share a digest are retracted together.
    pub digest: Digest,
    /// The address of the retraction's account.
    #[serde_as(as = "DisplayFromStr")]
    #[cfg_attr(test, ts(type = "string"))]
    pub account: Pubkey,
    /// The slot in which it was retracted.
    pub slot: u64,
    /// The Unix time at which it was retracted. In JSON it is written as in RFC 3339.
    #[serde(serialize_with = "as_written")]
    #[cfg_attr(test, ts(type = "string"))]
    pub time: i64,
    /// The SHA-256 of the reason.
    pub reason_hash: Hash32,
    /// The publisher's words, which have that hash.
    pub reason: Option<String>,
}

fn as_written<S: Serializer>(time: &i64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&written_time(*time))
}

impl Retraction {
    /// Whether `text` is the reason that was given.
    #[doc(hidden)]
    pub fn has_reason(&self, text: &str) -> bool {
        Hash32::sha256(text) == self.reason_hash
    }

    /// When and why, as the rest of a sentence that starts with the record.
    #[doc(hidden)]
    pub fn describe(&self) -> String {
        let time = written_time(self.time);
        match &self.reason {
            Some(reason) => format!("was retracted at {time}, with the reason: {reason}"),
            None => format!(
                "was retracted at {time}; the reason was not found, and its SHA-256 is {}",
                self.reason_hash
            ),
        }
    }
}

impl Target {
    pub fn retraction_address(&self, digest: Digest) -> Pubkey {
        address::retraction(&self.program, &self.head_address(), &digest.0)
    }

    pub fn retraction_list_address(&self) -> Pubkey {
        address::retraction_list(&self.program, &self.head_address())
    }

    /// Reads the account at `retraction_address(digest)`. It is `None` if the record stands.
    pub fn read_retraction(
        &self,
        digest: Digest,
        account: Option<&Account>,
    ) -> Result<Option<Retraction>> {
        let Some(stored) = self.decode::<account::Retraction>(account)? else {
            return Ok(None);
        };
        let is_asked_for = stored.digest == digest.0 && stored.history == self.head_address();
        let Some(day) = Day::from_yyyymmdd(stored.day).filter(|_| is_asked_for) else {
            fail!(
                Unavailable,
                "asked for the retraction of {digest}, the node returned another"
            );
        };
        Ok(Some(Retraction {
            id: RecordId {
                kind: self.kind,
                day,
                sequence: stored.sequence,
            },
            digest,
            account: self.retraction_address(digest),
            slot: stored.retracted_slot,
            time: stored.retracted_at,
            reason_hash: Hash32(stored.reason_hash),
            reason: None,
        }))
    }

    /// Reads the account at `retraction_list_address`, which is not there before the first.
    pub fn read_retraction_list(&self, account: Option<&Account>) -> Result<Vec<Digest>> {
        let list = self.decode::<RetractionList>(account)?;
        ensure!(
            list.is_none()
                || account
                    .is_some_and(|account| account.data.len() + size_of::<Digest>()
                        <= RetractionList::MAX_SIZE),
            Unavailable,
            "the list of retractions is full, so it may lack some"
        );
        Ok(list
            .into_iter()
            .flat_map(|list| list.digests)
            .map(Digest)
            .collect())
    }

    /// Whether the account of a day has the program refuse this digest.
    pub fn refuses(&self, day_account: &Account, digest: Digest) -> bool {
        let size = match self.log {
            Some(_) => LogDay::SIZE,
            None => DayRoot::SIZE,
        };
        account::retracted_digests(&day_account.data, size)
            .binary_search(&digest.0)
            .is_ok()
    }

    pub fn apply_retraction(&self, day: Day, digest: Digest, payer: Pubkey) -> Instruction {
        Program(self.program).apply_retraction(self.log, payer, day.yyyymmdd(), &digest.0)
    }

    /// Retracts a record, with the posting key paying the rent.
    pub fn retract(
        &self,
        id: RecordId,
        digest: Digest,
        proof: &[[u8; 32]],
        reason: &str,
        posting_key: Pubkey,
    ) -> Instruction {
        let record = RetractArgs {
            digest: digest.0,
            day: id.day.yyyymmdd(),
            sequence: id.sequence,
            reason_hash: Hash32::sha256(reason).0,
        };
        Program(self.program).retract(self.log, posting_key, posting_key, &record, proof)
    }
}
