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
mod state;
mod stored;

#[cfg(feature = "anchor-client")]
pub use self::anchor_client::*;
pub(crate) use self::runtime::block_on_reads;
pub(crate) use self::{disk::*, files::*, http::*, state::*};
pub use self::{keys::*, machine::*, private_place::*, stored::*};
