//! What an amount means. A record's own decimals and symbol are only its observer's word.

use super::{
    networks::{MADE_UP, known_asset},
    observation::Record,
    parts::Payment,
};
use crate::primitives::{Count, Result, with_point};

/// In `notRecorded`, this says that the observer did not know the asset.
pub const UNKNOWN_DECIMALS: &str = "payment.decimals";

impl Payment {
    /// The amount as people write it, such as `0.001 USDC`.
    ///
    /// Anyone can give a token any name, so an asset that we do not know is shown by its address, in
    /// its smallest unit.
    pub fn written_amount(&self) -> String {
        let is_number =
            !self.amount.is_empty() && self.amount.bytes().all(|byte| byte.is_ascii_digit());
        match known_asset(&self.network, &self.asset).filter(|_| is_number) {
            Some((decimals, symbol)) => {
                format!("{} {symbol}", with_point(&self.amount, decimals as usize))
            }
            None if self.network == MADE_UP => {
                format!("{} of made-up {}", Count(&self.amount, "unit"), self.asset)
            }
            None => format!("{} of {}", Count(&self.amount, "unit"), self.asset),
        }
    }
}

impl Record {
    /// Fails if the record gives a known asset other decimals, or the symbol of another.
    #[doc(hidden)]
    pub fn check_asset(&self) -> Result<()> {
        let payment = &self.payment;
        let Some((decimals, symbol)) = known_asset(&payment.network, &payment.asset) else {
            return Ok(());
        };
        let states_decimals = !self
            .not_recorded
            .iter()
            .any(|name| name == UNKNOWN_DECIMALS);
        ensure!(
            payment.decimals == decimals || !states_decimals,
            Invalid,
            "{} is {symbol} with {decimals} decimals, and the record says {}",
            payment.asset,
            payment.decimals
        );
        ensure!(
            payment.asset_symbol.is_empty()
                || family_of(&payment.asset_symbol) == family_of(symbol),
            Invalid,
            "{} is {symbol}, and the record calls it {:.40}",
            payment.asset,
            payment.asset_symbol
        );
        Ok(())
    }
}

/// One token goes by several spellings, such as `USDC.e` and `USD Coin`, or `USD₮0` and `USDT`.
fn family_of(symbol: &str) -> String {
    let plain = symbol
        .trim()
        .to_uppercase()
        .replace('₮', "T")
        .replace(" COIN", "C");
    plain
        .trim_end_matches(".E")
        .trim_end_matches('0')
        .to_owned()
}
