//! A cluster in a folder: the built program in LiteSVM, for rehearsing without a validator.

mod cluster;
mod effects;
mod ledger;
mod rpc;
mod view;
mod vm;

pub use self::cluster::*;
#[cfg(test)]
pub(crate) use self::rpc::transaction_in;
pub(crate) use self::view::SandboxView;
