//! A day's input: which files it is in, and the rows that they hold.

mod cells;
mod columns;

mod files;
mod json_rows;
mod loose;
mod pattern;
mod recording;
mod row;
mod scan;
mod table;
mod text;

pub(crate) use self::{files::*, loose::loosen, pattern::*, row::*};
