//! What the job and a watch tell their operator, and how.

mod alert;
mod notify;
mod outbox;

pub use self::alert::*;
pub(crate) use self::{notify::*, outbox::*};
