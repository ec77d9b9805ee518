//! Whom to trust, and where their roots are on chain.

mod accounts;
mod caller;
mod cluster;
mod file;
mod instructions;
mod logs;
mod membership;
mod payment_nodes;
mod public_nodes;
mod retraction;
mod target;

pub use self::{accounts::*, caller::*, cluster::*, file::*, logs::*, retraction::*, target::*};
