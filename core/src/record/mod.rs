//! An x402-observation/v0 record: one paid call, as its buyer saw it.

#[doc(hidden)]
pub mod amount;
mod anchor;
#[doc(hidden)]
pub mod checks;
#[doc(hidden)]
pub mod claims;
#[doc(hidden)]
pub mod curve;
mod fields;
mod key;
mod late;
#[doc(hidden)]
pub mod networks;
mod observation;
mod own_failure;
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

#[doc(hidden)]
pub use self::{amount::UNKNOWN_DECIMALS, own_failure::UNRECEIVED_STATUS};
pub use self::{anchor::*, fields::*, key::*, observation::*, parts::*, verdict::*};
