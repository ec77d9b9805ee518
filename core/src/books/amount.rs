//! Sums of money, which are exact.

use std::{
    fmt,
    iter::Sum,
    ops::{AddAssign, Sub},
};

use alloy_primitives::U256;
use serde_with::SerializeDisplay;

use crate::{
    primitives::with_point,
    record::{Payment, networks::known_asset},
};

/// An amount in an asset's smallest unit. In JSON it is a string of digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay)]
pub struct Amount(pub(crate) U256);

impl Amount {
    /// A record's amount is digits, so only one that no chain could hold is cut short.
    #[doc(hidden)]
    pub fn of(payment: &Payment) -> Self {
        Self(payment.amount.parse().unwrap_or(U256::MAX))
    }

    /// Whether it is nothing.
    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// Takes as much of `wanted` as there is, and returns that.
    pub(crate) fn take(&mut self, wanted: Self) -> Self {
        let taken = wanted.min(*self);
        *self = *self - taken;
        taken
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, more: Self) {
        self.0 = self.0.saturating_add(more.0);
    }
}

/// It stops at zero.
impl Sub for Amount {
    type Output = Self;

    fn sub(self, less: Self) -> Self {
        Self(self.0.saturating_sub(less.0))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.fold(U256::ZERO, |sum, amount| sum.saturating_add(amount.0)))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One token on one chain. Amounts of two are never added up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[non_exhaustive]
pub struct Currency {
    /// The chain's CAIP-2 id.
    pub network: String,
    /// The token's mint or contract.
    pub asset: String,
}

impl Currency {
    #[doc(hidden)]
    pub fn of(payment: &Payment) -> Self {
        Self {
            network: payment.network.clone(),
            asset: payment.chain_asset().to_owned(),
        }
    }

    /// The amount as a bare number of [`Currency::unit`].
    pub fn number(&self, amount: Amount) -> String {
        let decimals = known_asset(&self.network, &self.asset).map_or(0, |(decimals, _)| decimals);
        with_point(&amount.to_string(), decimals as usize)
    }

    /// Its symbol. Anyone can give a token any name, so one that we do not know goes by its address.
    pub fn unit(&self) -> String {
        match known_asset(&self.network, &self.asset) {
            Some((_, symbol)) => symbol.to_owned(),
            None => format!("units of {}", self.asset),
        }
    }

    /// The amount as people write it, such as `0.001 USDC`.
    pub fn written(&self, amount: Amount) -> String {
        format!("{} {}", self.number(amount), self.unit())
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.unit(), self.network)
    }
}
