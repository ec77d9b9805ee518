//! What an operator does. Each step looks at the chain first, and so can be repeated.

#[cfg(feature = "sandbox")]
mod deploy;
mod logs;
mod program_file;
mod roles;
mod roots;
#[cfg(feature = "sandbox")]
mod upgrade;
#[cfg(feature = "sandbox")]
mod upload;

pub use self::program_file::ProgramFile;
#[cfg(feature = "sandbox")]
pub(crate) use self::{deploy::deploy, upgrade::*};
pub(crate) use self::{logs::*, roles::*, roots::*};
