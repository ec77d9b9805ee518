//! Takes instructions to a finalized transaction.

mod budget;
mod caller;
mod connection;
mod draft;
mod options;
mod retry_policy;
mod submit;
mod unsigned;

pub(crate) use self::{caller::*, connection::*, retry_policy::*};
pub use self::{draft::*, options::*, submit::*, unsigned::*};
