//! Whether a record is genuine.

pub(crate) mod anchored;
mod disclosed;
mod links;
mod offline;
mod options;
pub(crate) mod payment;
mod record;
mod report;
mod retraction;
mod seller;
mod session;
mod simulate;
mod subject;
mod tempo;
mod trust;

pub use self::{options::*, report::*, simulate::*, subject::*};
pub(crate) use self::{session::*, trust::*};
