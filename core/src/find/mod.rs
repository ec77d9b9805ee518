//! Finds records in a public folder by what their buyer or their seller knows of them.

mod hints;
mod history;
mod purchase;
mod query;
mod report;
mod search;
mod wanted;
mod wish;

pub(crate) use self::{history::read_history, purchase::find, query::Criterion};
pub use self::{query::HistoryQuery, report::*, wish::Wish};
