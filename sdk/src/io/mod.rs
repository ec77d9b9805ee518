//! The disk, HTTP, the clock and threads.

#[cfg(feature = "anchor-client")]
mod anchor_client;
mod disk;
pub(crate) mod durable;
mod files;
mod http;
mod keys;
mod machine;
mod private_place;
mod runtime;

#[cfg(feature = "anchor-client")]
pub use self::anchor_client::*;
pub(crate) use self::{disk::*, files::*, http::*, machine::*};
pub use self::{keys::*, private_place::*};
