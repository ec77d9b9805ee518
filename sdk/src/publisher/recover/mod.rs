//! Puts an anchored day's working folder together again, from whatever is left of it and from its
//! input. Nothing is written unless the result has the root that the chain has.

mod journals;
mod rebuild;
mod search;
mod survivors;

pub(crate) use self::rebuild::*;
