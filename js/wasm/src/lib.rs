//! The core as WebAssembly, for the npm package and the page.
//!
//! It holds no JavaScript object and does no I/O. A [`Task`] says what it wants fetched, and
//! JavaScript brings the answer. So to cancel a task is to drop it.

mod adviser;
mod call;
mod caller;
mod host;
mod message;
mod options;
mod page;
mod task;

pub use crate::{
    adviser::*,
    task::{Task, vouch},
};
