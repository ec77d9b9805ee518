//! An x402-observation/v0 record: one paid call, as its buyer saw it.

mod amount;
mod anchor;
#[doc(hidden)]
pub mod checks;
#[doc(hidden)]
pub mod claims;
#[doc(hidden)]
pub mod curve;
mod fields;
mod key;
mod observation;
mod parse;
mod parts;
#[doc(hidden)]
pub mod seller;
mod signing;
#[doc(hidden)]
pub mod terms;
#[doc(hidden)]
pub mod url;
mod verdict;

pub use self::{anchor::*, fields::*, key::*, observation::*, parts::*, verdict::*};
