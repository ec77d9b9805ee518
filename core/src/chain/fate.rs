/// What became of a payment that a buyer signed and handed over.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// It is final, in this transaction.
    Paid(String),
    /// It has not been made, and no longer can be.
    Unpaid,
    /// The chain will tell in time.
    Undecided,
    /// The chain cannot tell, for this reason.
    Unknowable(&'static str),
}
