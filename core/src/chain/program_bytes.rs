//! What a program's bytes say: whether they are a release of ours, and who their operator is.
//!
//! A release runs at any address, so all its deployments have the same bytes, apart from the contact in
//! their security.txt. That is text of a fixed length, which no code reads.

use std::ops::Range;

use memchr::memmem;
use observation_roots_interface::ID;
use serde::Serialize;

use crate::primitives::{Pubkey, Result, sha256_hex};

/// The SHA-256 and the length of each release's file, this one's first.
const RELEASES: &str = include_str!("releases.txt");
const BEFORE_CONTACT: &[u8] =
    b"=======BEGIN SECURITY.TXT V1=======\0name\0observation-roots\0project_url\0none\0contacts\0";
const AFTER_CONTACT: &[u8] = b"\0policy\0";
const CONTACT_BYTES: usize = 160;

/// Which of our releases a program is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Release {
    /// The one that this verifier comes with.
    Current,
    /// An earlier one.
    Earlier,
    /// None that this verifier knows. It may be a later one, or another program.
    Unknown,
}

/// A program's file, or a deployed program with the zeros of any room that it has to spare.
#[derive(Clone, Copy)]
pub struct ProgramBytes<'a>(pub &'a [u8]);

impl ProgramBytes<'_> {
    /// Which release it is, if it is deployed at `address`.
    pub fn release(self, address: Pubkey) -> Release {
        let bytes = match self.place_of_contact() {
            Some(_) => self.without_contact(),
            None => self.as_built_for_mainnet(address),
        };
        let is_it = |line: &str| {
            let (hash, length) = line.split_once(' ')?;
            let (file, room) = bytes.split_at_checked(length.parse().ok()?)?;
            Some(room.iter().all(|&byte| byte == 0) && sha256_hex(file) == hash)
        };
        match RELEASES.lines().position(|line| is_it(line) == Some(true)) {
            Some(0) => Release::Current,
            Some(_) => Release::Earlier,
            None => Release::Unknown,
        }
    }

    /// As security.txt writes it, such as `email:security@example.com`.
    pub fn contact(self) -> Option<String> {
        let text = String::from_utf8_lossy(&self.0[self.place_of_contact()?]);
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// A build that has no place for a contact stays as it is.
    pub fn with_contact(self, contact: &str) -> Result<Vec<u8>> {
        ensure!(
            contact.len() <= CONTACT_BYTES && !contact.contains(char::is_control),
            Input,
            "a program's contact is one line of at most {CONTACT_BYTES} bytes"
        );
        let mut bytes = self.without_contact();
        if let Some(place) = self.place_of_contact() {
            bytes[place][..contact.len()].copy_from_slice(contact.as_bytes());
        }
        Ok(bytes)
    }

    /// The bytes as they were built.
    pub fn without_contact(self) -> Vec<u8> {
        let mut bytes = self.0.to_vec();
        if let Some(place) = self.place_of_contact() {
            bytes[place].fill(b' ');
        }
        bytes
    }

    /// The program without the zeros at its end, since anyone can pay for more room.
    pub fn trimmed(&self) -> &[u8] {
        let last = self.0.iter().rposition(|&byte| byte != 0);
        &self.0[..last.map_or(0, |last| last + 1)]
    }

    /// The earlier releases were built for one address, which their code holds in pieces of four bytes.
    fn as_built_for_mainnet(self, address: Pubkey) -> Vec<u8> {
        let mut bytes = self.0.to_vec();
        let pieces = || address.as_array().chunks(4).zip(ID.as_array().chunks(4));
        // A build that mixed the two addresses would take accounts of the program on mainnet.
        if pieces().all(|(_, mainnet)| memmem::find(self.0, mainnet).is_none()) {
            for (own, mainnet) in pieces() {
                for start in memmem::find_iter(self.0, own) {
                    bytes[start..][..4].copy_from_slice(mainnet);
                }
            }
        }
        bytes
    }

    fn place_of_contact(self) -> Option<Range<usize>> {
        let start = memmem::find(self.0, BEFORE_CONTACT)? + BEFORE_CONTACT.len();
        let end = start + CONTACT_BYTES;
        self.0
            .get(end..)?
            .starts_with(AFTER_CONTACT)
            .then_some(start..end)
    }
}
