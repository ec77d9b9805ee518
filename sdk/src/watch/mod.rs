//! Follows a publisher from pass to pass, and tells of what is new.

mod archive;
mod changes;
mod evidence;
mod news;
mod pass;
mod report;
mod state;

pub(crate) use self::pass::run_pass;
pub use self::report::*;
