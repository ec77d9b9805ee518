use anchor_lang::prelude::*;

/// Numbered from 6000 in this order. Clients match on the numbers, so only ever append.
#[error_code]
pub enum RootsError {
    #[msg("The signer is not this program's upgrade authority")]
    NotUpgradeAuthority,
    #[msg("The signer is not the posting key")]
    NotAuthority,
    #[msg("The day is not a date in the years 2000 to 2999")]
    InvalidDay,
    #[msg("The day has not ended in UTC")]
    DayStillOpen,
    #[msg("The root covers no records")]
    EmptyRoot,
    #[msg("The sequence range does not hold exactly `count` numbers")]
    SequenceRangeMismatch,
    #[msg("The observer is all zero, or is given for documents")]
    InvalidObserver,
    #[msg("The proof has more than 32 steps")]
    ProofTooLong,
    #[msg("The record's sequence number is outside the day's range")]
    SequenceOutsideRoot,
    #[msg("The record and its proof do not lead to the day's root")]
    NotInRoot,
    #[msg("The program to call is not observation-roots")]
    WrongProgram,
    #[msg("observation-roots returned no result")]
    NoReturnData,
    #[msg("The signer is not the proposed key")]
    NotPendingAuthority,
    #[msg("The root is all zero")]
    ZeroRoot,
    #[msg("The proof's length does not fit the record's position in the day")]
    ProofLengthMismatch,
    #[msg("The signer is not the log's owner")]
    NotLogOwner,
    #[msg("The log has already passed this day")]
    DayNotLater,
    #[msg("The sequence does not start where the log's last day ended")]
    SequenceNotNext,
    #[msg("The day belongs to another log")]
    WrongLog,
    #[msg("The log holds another kind of record")]
    WrongKind,
}
