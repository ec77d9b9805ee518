//! Where roots go: a program's original roots, or one of its logs.

use observation_roots_interface::{
    account::{DayRoot, Layout, LogDay},
    address,
};

use crate::primitives::{Day, Kind, Pubkey};

/// A program's original roots or one of its logs, and what their leaves stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Target {
    pub program: Pubkey,
    pub log: Option<Pubkey>,
    pub kind: Kind,
}

impl Target {
    /// The account that says who may post: the log's own, or the program's `Config`.
    pub fn head_address(&self) -> Pubkey {
        address::history(&self.program, self.log.as_ref())
    }

    pub fn day_address(&self, day: Day) -> Pubkey {
        match &self.log {
            Some(log) => address::log_day(&self.program, log, day.yyyymmdd()),
            None => address::day_root(&self.program, day.yyyymmdd()),
        }
    }

    /// The size of a day's account, on which its rent depends.
    pub fn day_size(&self) -> usize {
        if self.log.is_some() {
            LogDay::SIZE
        } else {
            DayRoot::SIZE
        }
    }

    pub fn memo_prefix(&self) -> String {
        match self.log {
            Some(log) => format!("observation-roots/v1 log={log} "),
            None => "x402-observation/v0 ".to_owned(),
        }
    }
}
