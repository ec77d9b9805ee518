//! What an operator does. Each step looks at the chain first, and so can be repeated.

#[cfg(feature = "sandbox")]
mod deploy;
#[cfg(feature = "sandbox")]
mod funding;
mod logs;
mod program_file;
mod roles;
mod roots;
#[cfg(feature = "sandbox")]
mod upgrade;
#[cfg(feature = "sandbox")]
mod upgrade_authority;
#[cfg(feature = "sandbox")]
mod upload;

#[cfg(feature = "sandbox")]
pub(crate) use self::funding::*;
pub use self::program_file::ProgramFile;
#[cfg(feature = "sandbox")]
pub use self::{deploy::*, upgrade::*, upgrade_authority::*};
pub(crate) use self::{logs::*, roles::*, roots::*};
