//! A row's payment, as it is stated or as it follows from the x402 messages.

use jiff::Timestamp;
use observation_roots_core::{
    ensure, fail,
    primitives::{Error, Result, iso_time},
    record::Payment,
    x402::{Exchange, known_asset, network_id, require_own_transaction},
};
use serde::Deserialize;

use super::seal::SellersText;

/// The only x402 scheme that the record format has a word for.
const EXACT: &str = "x402-exact";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object")]
pub(super) struct Paid {
    network: String,
    scheme: Option<String>,
    transaction: String,
    payer: String,
    pay_to: String,
    asset: String,
    amount: String,
    decimals: Option<u64>,
    asset_symbol: Option<String>,
    settled_at: Option<Timestamp>,
}

/// A payment, with what a record can say of it only in words.
pub(super) struct Derived {
    pub payment: Payment,
    pub remark: Option<String>,
    pub lacks_decimals: bool,
    pub signed: SellersText,
}

impl Paid {
    pub fn derive(self) -> Result<Derived> {
        let is_upto = self.scheme.as_deref() == Some("upto");
        let remark = "The scheme was upto, and the amount is what was charged.";
        Ok(Derived {
            payment: self.into_payment("payment")?,
            remark: is_upto.then(|| remark.to_owned()),
            lacks_decimals: false,
            signed: SellersText::default(),
        })
    }

    /// `group` is the part of the row that would name the decimals.
    fn into_payment(self, group: &str) -> Result<Payment> {
        let scheme = match self.scheme.as_deref() {
            None | Some("exact" | "upto") => EXACT,
            Some(later @ ("batch-settlement" | "auth-capture")) => {
                require_own_transaction(later).map(|()| later)?
            }
            Some(other) => other,
        };
        if self.scheme.as_deref() == Some("upto") && self.transaction.trim().is_empty() {
            let cause = "nothing was charged".to_owned();
            return Err(Error::NoTransaction { cause });
        }
        let network = network_id(&self.network);
        let known = known_asset(network, self.asset.trim());
        let symbol = self
            .asset_symbol
            .or(known.map(|(_, symbol)| symbol.to_owned()));
        let Some(decimals) = self.decimals.or(known.map(|(decimals, _)| decimals)) else {
            fail!(
                Input,
                "{group}: this asset is not known, so give its `decimals`"
            );
        };
        ensure!(
            symbol.is_some(),
            Input,
            "{group}: this asset is not known, so give its `assetSymbol`"
        );
        Ok(Payment {
            network: network.to_owned(),
            scheme: scheme.to_owned(),
            transaction: self.transaction,
            payer: self.payer,
            pay_to: self.pay_to,
            asset: self.asset,
            amount: self.amount,
            decimals,
            asset_symbol: symbol.unwrap_or_default(),
            settled_at: self.settled_at.map(iso_time),
        })
    }
}

/// Nobody can add to a row that `is_recorded`, so there an unknown asset is counted in its smallest
/// unit, and the record says that its decimals are not known.
pub(super) fn derive_from(exchange: &Exchange, is_recorded: bool) -> Result<Derived> {
    let settled = exchange.settled()?;
    let entry = settled.entry;
    let is_unknown = is_recorded && known_asset(&entry.network, &entry.asset).is_none();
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
        scheme: None,
        transaction: settled.transaction,
        payer: settled.payer,
        pay_to: entry.pay_to,
        asset: entry.asset,
        amount: settled.charged,
        decimals: exchange.decimals.or(is_unknown.then_some(0)),
        asset_symbol: exchange
            .asset_symbol
            .clone()
            .or(is_unknown.then(String::new)),
        settled_at: None,
    };
    Ok(Derived {
        payment: paid.into_payment("x402")?,
        remark,
        lacks_decimals: is_unknown && exchange.decimals.is_none(),
        signed: SellersText {
            offer: settled.offer,
            receipt: settled.receipt,
        },
    })
}
