use super::parts::Payment;
use crate::primitives::{Count, with_point};

/// No amount below 2^256 has more digits.
const MAX_DECIMALS: u64 = 78;

impl Payment {
    /// The amount as people write it, such as `0.001 USDC`.
    ///
    /// The decimals and the symbol are the observer's word. The chain is asked only about `amount`
    /// and `asset`.
    pub fn written_amount(&self) -> String {
        let name = if self.asset_symbol.is_empty() {
            &self.asset
        } else {
            &self.asset_symbol
        };
        let is_number =
            !self.amount.is_empty() && self.amount.bytes().all(|byte| byte.is_ascii_digit());
        if is_number && self.decimals <= MAX_DECIMALS {
            format!(
                "{} {name}",
                with_point(&self.amount, self.decimals as usize)
            )
        } else {
            format!("{} of {name}", Count(&self.amount, "unit"))
        }
    }
}
