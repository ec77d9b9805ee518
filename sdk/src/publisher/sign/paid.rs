//! A row's payment: what the row or its x402 messages state, and what its chain has shown instead.

use jiff::Timestamp;
use observation_roots_core::{
    fail,
    primitives::{Error, Result, iso_time},
    reconcile::{AssetFacts, Settlement},
    record::{
        Payment,
        networks::{first_known_asset, known_asset, network_id},
    },
    x402::{Exchange, MPP_CHARGE, require_own_transaction},
};
use serde::Deserialize;

use super::seal::SellersText;
use crate::publisher::store::Rules;

/// The only x402 scheme that the record format has a word for.
const EXACT: &str = "x402-exact";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(super) struct Paid {
    network: String,
    scheme: Option<String>,
    transaction: Option<String>,
    payer: String,
    pay_to: String,
    asset: String,
    amount: String,
    decimals: Option<u64>,
    asset_symbol: Option<String>,
    settled_at: Option<Timestamp>,
}

/// A payment as its row has it.
pub(super) struct Stated {
    /// It has no decimals and no symbol until its asset is named.
    pub payment: Payment,
    decimals: Option<u64>,
    symbol: Option<String>,
    /// The part of the row that would give those two.
    group: &'static str,
    /// What a record can say of the payment only in words.
    pub remark: Option<String>,
    pub signed: SellersText,
}

/// Who may say what an asset is that we do not know.
#[derive(Clone, Copy)]
pub(super) enum AssetSource<'a> {
    Chain(Option<&'a AssetFacts>),
    Row,
    /// Nobody can add to a recording, so there the asset is counted in its smallest unit.
    Recording,
}

impl Paid {
    pub fn state(self, found: Option<&Settlement>) -> Result<Stated> {
        let is_upto = self.scheme.as_deref() == Some("upto");
        let scheme = match self.scheme.as_deref() {
            None | Some("exact" | "upto") => EXACT,
            Some(later @ ("batch-settlement" | "auth-capture")) => {
                require_own_transaction(later).map(|()| later)?
            }
            Some(other) => other,
        };
        let mut payment = Payment {
            network: network_id(&self.network).to_owned(),
            scheme: scheme.to_owned(),
            transaction: self.transaction.unwrap_or_default(),
            payer: self.payer,
            pay_to: self.pay_to,
            asset: self.asset,
            amount: self.amount,
            decimals: 0,
            asset_symbol: String::new(),
            settled_at: self.settled_at.map(iso_time),
        };
        if let Some(found) = found {
            payment.transaction.clone_from(&found.transaction);
            let collected_at = found
                .collected_at
                .and_then(|time| Timestamp::from_second(time).ok());
            payment.settled_at = collected_at.map(iso_time);
        }
        payment.normalize();
        if is_upto && payment.transaction.is_empty() && payment.amount == "0" {
            let cause = "nothing was charged".to_owned();
            return Err(Error::NoTransaction { cause });
        }
        let remark = "The scheme was upto, and the amount is what was charged.";
        Ok(Stated {
            payment,
            decimals: self.decimals,
            symbol: self.asset_symbol,
            group: "payment",
            remark: is_upto.then(|| remark.to_owned()),
            signed: SellersText::default(),
        })
    }
}

impl Stated {
    pub fn of_exchange(exchange: &mut Exchange, found: Option<&Settlement>) -> Result<Self> {
        if let Some(found) = found {
            exchange.settle(&found.transaction, &found.amount);
        }
        let settled = exchange.settled()?;
        let entry = settled.entry;
        let ceiling =
            Some(&entry.amount).filter(|amount| amount.bytes().all(|byte| byte.is_ascii_digit()));
        let remark = (entry.scheme == "upto").then(|| {
            let ceiling = ceiling
                .map(|amount| format!(" with a ceiling of {amount:.78}"))
                .unwrap_or_default();
            format!("The scheme was upto{ceiling}, and the amount is what was charged.")
        });
        let paid = Paid {
            network: entry.network,
            scheme: Some(entry.scheme).filter(|scheme| scheme == MPP_CHARGE),
            transaction: Some(settled.transaction),
            payer: settled.payer,
            pay_to: entry.pay_to,
            asset: entry.asset,
            amount: settled.charged,
            decimals: exchange.decimals,
            asset_symbol: exchange.asset_symbol.clone(),
            settled_at: None,
        };
        Ok(Self {
            group: "x402",
            remark,
            signed: SellersText {
                offer: settled.offer,
                receipt: settled.receipt,
            },
            ..paid.state(found)?
        })
    }

    /// Gives the payment its decimals and its symbol, and says whether the decimals are known.
    pub fn name_asset(
        &mut self,
        source: AssetSource,
        rules: Rules,
        notes: &mut Vec<String>,
    ) -> Result<bool> {
        let Payment { network, asset, .. } = &self.payment;
        let known = match rules {
            Rules::Third => known_asset(network, asset),
            _ => first_known_asset(network, asset),
        };
        let (decimals, symbol) = match (known, source) {
            (Some((decimals, symbol)), _) if rules == Rules::Third => {
                (Some(decimals), Some(symbol))
            }
            (Some((decimals, symbol)), _) => (
                self.decimals.or(Some(decimals)),
                self.symbol.as_deref().or(Some(symbol)),
            ),
            (None, AssetSource::Chain(facts)) => {
                (facts.map(|it| it.decimals), facts.map(|it| &*it.symbol))
            }
            (None, AssetSource::Recording) => (self.decimals, self.symbol.as_deref()),
            (None, AssetSource::Row) => match (self.decimals, self.symbol.as_deref()) {
                (None, _) => fail!(
                    Input,
                    "{}: this asset is not known, so give its `decimals`, or check its `network`",
                    self.group
                ),
                (_, None) => fail!(
                    Input,
                    "{}: this asset is not known, so give its `assetSymbol`",
                    self.group
                ),
                stated => stated,
            },
        };
        self.payment.decimals = decimals.unwrap_or_default();
        self.payment.asset_symbol = symbol.unwrap_or_default().to_owned();
        if self.decimals.is_some_and(|stated| Some(stated) != decimals) {
            notes.push(format!(
                "{}.decimals gives way to what the asset really has",
                self.group
            ));
        }
        if self
            .symbol
            .as_ref()
            .is_some_and(|stated| *stated != self.payment.asset_symbol)
        {
            notes.push(format!(
                "{}.assetSymbol gives way to what the asset really has",
                self.group
            ));
        }
        if decimals.is_none() {
            notes.push(
                "its asset is not known, so the amount is shown in the smallest unit".to_owned(),
            );
        }
        Ok(decimals.is_some())
    }
}
