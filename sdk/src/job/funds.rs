//! Warns before a wallet runs dry.

use std::collections::BTreeMap;

use observation_roots_core::primitives::{Count, Hash32, Result, Sol};

use super::night::Night;
use crate::alerts::{Alert, AlertKind, Problem};

/// This is twice the week that an operator should be left to top up in.
const WARN_BELOW_DAYS: u64 = 14;

impl Night<'_> {
    pub fn low_balances(&self) -> Result<Vec<Problem>> {
        let connection = self.connection;
        let fee_payer = self.keys.memo.or(self.keys.posting).map(|key| key.pubkey());
        let mut daily = BTreeMap::new();
        daily.extend(fee_payer.map(|payer| (payer, self.job.anchor.sending.max_fee)));
        if !self.job.anchor.memo_only {
            let cost = daily.entry(connection.posting_key()?).or_default();
            *cost = connection
                .rent(connection.target().day_size())?
                .saturating_add(*cost);
        }
        let minimum = connection.rent(0)?;
        let mut problems = Vec::new();
        for (payer, cost) in daily {
            let days = connection.balance(payer, 0)?.saturating_sub(minimum) / cost.max(1);
            if days < WARN_BELOW_DAYS {
                let message = format!(
                    "{payer} can pay for {} at {} a day; top it up",
                    Count(days, "more day"),
                    Sol(cost)
                );
                problems.push(Problem {
                    key: Hash32::sha256(format!("balance of {payer}")),
                    alert: Alert::new(AlertKind::LowFunds, None, message),
                });
            }
        }
        Ok(problems)
    }
}
