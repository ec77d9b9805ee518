//! How nodes and hosts are asked over HTTP: deadlines, retries, rate limits and redirects.
//!
//! The SDK sends the requests with reqwest and the npm package with `fetch`, under these same rules.

mod client;
mod download;
mod json_rpc;
mod pace;
mod retry;

pub use self::{client::*, download::*, json_rpc::*, pace::Pace, retry::is_transient};

#[cfg(test)]
mod tests;
