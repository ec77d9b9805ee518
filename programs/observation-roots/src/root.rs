//! The rules for storing a day's root and for proving a leaf of it, wherever the day is kept.

use anchor_lang::prelude::*;

use crate::{error::ensure, merkle, Day, DayRoot, LogDay, LogKind, PostRootArgs, RootsError};

impl DayRoot {
    /// A wrong root is permanent, so everything that can be checked is. The order of the checks
    /// decides the error number, and is part of the interface.
    pub(crate) fn new(args: &PostRootArgs, kind: LogKind, bump: u8) -> Result<Self> {
        let clock = Clock::get()?;
        let day = Day::new(args.day).ok_or(RootsError::InvalidDay)?;
        ensure!(clock.unix_timestamp >= day.end(), RootsError::DayStillOpen);
        ensure!(args.count > 0, RootsError::EmptyRoot);
        ensure!(
            args.seq_end.checked_sub(args.seq_start) == Some(u64::from(args.count - 1)),
            RootsError::SequenceRangeMismatch
        );
        ensure!(
            (args.observer == [0; 20]) == (kind == LogKind::Documents),
            RootsError::InvalidObserver
        );
        ensure!(args.root != [0; 32], RootsError::ZeroRoot);
        Ok(Self {
            day: args.day,
            root: args.root,
            count: args.count,
            seq_start: args.seq_start,
            seq_end: args.seq_end,
            observer: args.observer,
            posted_slot: clock.slot,
            posted_at: clock.unix_timestamp,
            bump,
        })
    }

    pub(crate) fn prove(
        &self,
        day: u32,
        sequence: u64,
        leaf: [u8; 32],
        proof: &[[u8; 32]],
    ) -> Result<()> {
        // The number that a check of the seeds would give.
        ensure!(self.day == day, ErrorCode::ConstraintSeeds);
        let leaves = Leaves {
            root: &self.root,
            count: self.count,
            first: self.seq_start,
            last: self.seq_end,
        };
        Ok(leaves.prove(sequence, leaf, proof)?)
    }
}

/// As much of a day as a proof is held to.
pub(crate) struct Leaves<'a> {
    pub root: &'a [u8; 32],
    pub count: u32,
    pub first: u64,
    pub last: u64,
}

impl Leaves<'_> {
    pub fn prove(
        &self,
        sequence: u64,
        leaf: [u8; 32],
        proof: &[[u8; 32]],
    ) -> core::result::Result<(), RootsError> {
        if proof.len() > merkle::MAX_PROOF_LEN {
            Err(RootsError::ProofTooLong)
        } else if sequence < self.first || sequence > self.last {
            Err(RootsError::SequenceOutsideRoot)
        } else if proof.len() != merkle::proof_len(sequence - self.first, self.count.into()) {
            Err(RootsError::ProofLengthMismatch)
        } else if merkle::climb(leaf, proof) != *self.root {
            Err(RootsError::NotInRoot)
        } else {
            Ok(())
        }
    }
}

impl LogDay {
    /// Anyone can open a log, so a root means nothing until the caller has said whose it must be.
    pub(crate) fn root_in(&self, log: &Pubkey, kind: LogKind) -> Result<&DayRoot> {
        ensure!(self.log == *log, RootsError::WrongLog);
        ensure!(self.kind == kind, RootsError::WrongKind);
        Ok(&self.day_root)
    }
}
