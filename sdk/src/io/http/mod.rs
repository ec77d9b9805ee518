//! HTTP with a deadline and bounded retries, for nodes and for downloads.

mod download;
mod json_rpc;
mod pace;
mod retry;

#[cfg(feature = "anchor-client")]
pub(crate) use self::retry::may_pass;
pub(crate) use self::{download::*, json_rpc::*};
