//! The program's errors.

use solana_program_error::ProgramError;

/// The number of the first error. Anchor keeps the lower ones for itself.
const FIRST_CODE: u32 = 6000;

/// Hands every error's name and message to the macro `declare`, which the program does too.
/// They are numbered in this order and clients match on the numbers, so only ever append.
#[doc(hidden)]
#[macro_export]
macro_rules! with_errors {
    ($declare:ident) => {
        $declare! {
            NotUpgradeAuthority: "The signer is not this program's upgrade authority",
            NotAuthority: "The signer is not the posting key",
            InvalidDay: "The day is not a date in the years 2000 to 2999",
            DayStillOpen: "The day has not ended in UTC",
            EmptyRoot: "The root covers no records",
            SequenceRangeMismatch: "The sequence range does not hold exactly `count` numbers",
            InvalidObserver: "The observer is all zero, or is given for documents",
            ProofTooLong: "The proof has more than 32 steps",
            SequenceOutsideRoot: "The record's sequence number is outside the day's range",
            NotInRoot: "The record and its proof do not lead to the day's root",
            WrongProgram: "The program to call is not observation-roots",
            NoReturnData: "observation-roots returned no result",
            NotPendingAuthority: "The signer is not the proposed key",
            ZeroRoot: "The root is all zero",
            ProofLengthMismatch: "The proof's length does not fit the record's position in the day",
            NotLogOwner: "The signer is not the log's owner",
            DayNotLater: "The log has already passed this day",
            SequenceNotNext: "The sequence does not start where the log's last day ended",
            WrongLog: "The day belongs to another log",
            WrongKind: "The log holds another kind of record",
            WrongRetractionAccount: "The account is not where this record's retraction would be",
            Retracted: "The record has been retracted",
            NotSignedByObserver: "The pinned observer did not sign the record",
        }
    };
}

macro_rules! declare_errors {
    ($($name:ident: $message:tt,)*) => {
        /// Why the program, or a CPI helper, refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum RootsError {
            $(#[doc = $message] $name,)*
        }

        impl RootsError {
            /// The error that has this number, if one does.
            pub fn from_code(code: u32) -> Option<Self> {
                [$(Self::$name),*].into_iter().find(|error| error.code() == code)
            }
        }
    };
}

with_errors!(declare_errors);

impl RootsError {
    /// The number that a failed transaction reports.
    pub const fn code(self) -> u32 {
        FIRST_CODE + self as u32
    }
}

impl From<RootsError> for ProgramError {
    fn from(error: RootsError) -> Self {
        Self::Custom(error.code())
    }
}
