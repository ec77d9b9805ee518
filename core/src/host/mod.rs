//! What the core needs from the world: nodes to call, files to read, the time and some threads.
//!
//! The SDK implements all of it with HTTP, the disk and the system's clock. The traits are
//! asynchronous and need no particular runtime. Implement them under [`macro@async_trait`].

mod files;
mod machine;
mod progress;
mod shared;
mod transport;

pub use self::{files::*, machine::*, progress::*, shared::*, transport::*};
pub use async_trait::async_trait;
