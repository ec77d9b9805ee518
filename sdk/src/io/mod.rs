//! The disk, HTTP, the clock and threads.

#[cfg(feature = "anchor-client")]
mod anchor_client;
mod disk;
pub(crate) mod durable;
mod files;
mod http;
mod keys;
mod machine;
mod runtime;

#[cfg(feature = "anchor-client")]
pub use self::anchor_client::*;
pub use self::keys::*;
pub(crate) use self::{disk::*, files::*, http::*, machine::*};
