//! A day's input: which files it is in, and the rows that they hold.

mod attempt;
mod cells;
mod columns;
mod fates;
mod files;
mod json_rows;
mod pattern;
mod recording;
mod row;
mod scan;
mod table;
mod text;

pub(crate) use self::{attempt::Attempt, fates::*, files::*, pattern::*, row::*};
