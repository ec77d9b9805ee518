//! Works a purchase out from the messages of one exchange, in version 1 or 2.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{artifact::stated_payload, mpp::Credential, payload::Payload};
use crate::{
    json,
    primitives::{Error, Result},
    record::networks::{is_same_id, network_id},
};

const EXTENSION: &str = "/extensions/offer-receipt/info";
/// Circle's Gateway looks like EIP-3009, and only this name in the terms tells it apart.
const GATEWAY: &str = "GatewayWalletBatched";

/// Each of the three messages is its JSON, or the text of its header or body.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Exchange {
    #[serde(default)]
    terms: Value,
    #[serde(default)]
    payment: Value,
    #[serde(default)]
    settlement: Value,
    /// The chosen entry of the terms, or its index.
    #[serde(default)]
    accepted: Value,
    /// It takes the place of the terms and the payment, and `settlement` is then its receipt.
    mpp: Option<Credential>,
    /// These two are for what the messages do not say, and win over them.
    payer: Option<String>,
    transaction: Option<String>,
    pub decimals: Option<u64>,
    pub asset_symbol: Option<String>,
    /// What the chain shows to have been charged.
    #[serde(skip)]
    charged: Option<String>,
    #[serde(flatten)]
    pub unknown: BTreeMap<String, IgnoredAny>,
}

/// One way to pay, as the seller offers it.
#[derive(Clone, Deserialize)]
#[serde(
    rename_all = "camelCase",
    expecting = "an entry of the terms, as an object"
)]
pub struct Entry {
    pub scheme: String,
    pub network: String,
    pub asset: String,
    pub pay_to: String,
    pub amount: String,
    #[serde(default)]
    extra: Value,
}

/// A purchase that has a transaction of its own.
pub struct Settled {
    /// Under `upto`, its amount is the ceiling.
    pub entry: Entry,
    pub charged: String,
    pub payer: String,
    pub transaction: String,
    pub offer: Option<Value>,
    pub receipt: Option<Value>,
}

impl Entry {
    fn read(entry: &Value) -> Result<Self> {
        let mut entry = entry.clone();
        if let Some(amount) = entry
            .get("maxAmountRequired")
            .filter(|_| entry["amount"].is_null())
        {
            entry["amount"] = amount.clone();
        }
        let mut entry: Self = json::typed(&entry)?;
        entry.network = network_id(&entry.network).to_owned();
        Ok(entry)
    }

    /// Whether the seller is paid later, for many purchases at once, though the scheme is `exact`.
    pub fn is_batched(&self) -> bool {
        self.extra["name"] == GATEWAY
    }

    fn is_offered_by(&self, offer: &Value) -> bool {
        let offered = stated_payload(offer).and_then(|payload| Self::read(&payload).ok());
        offered.is_some_and(|offered| self.is_same_as(&offered))
    }

    fn is_same_as(&self, other: &Self) -> bool {
        (&other.scheme, &other.network, &other.amount)
            == (&self.scheme, &self.network, &self.amount)
            && is_same_id(&other.asset, &self.asset)
            && is_same_id(&other.pay_to, &self.pay_to)
    }
}

impl Exchange {
    pub fn payload(&self) -> Payload {
        match &self.mpp {
            Some(credential) => credential.payload(),
            None => Payload::read(&decoded(&self.payment).unwrap_or_default()["payload"]),
        }
    }

    fn settlement(&self) -> Result<Value> {
        match &self.mpp {
            Some(credential) => Ok(credential.settlement(&self.settlement)),
            None => decoded(&self.settlement),
        }
    }

    /// The entry that was paid. A version 1 payment does not name it, so it is told by what is paid.
    pub fn entry(&self) -> Result<Entry> {
        if let Some(credential) = &self.mpp {
            return Entry::read(&credential.entry()?).map_err(|error| error.within("x402.mpp"));
        }
        let payment = decoded(&self.payment).map_err(|error| error.within("x402.payment"))?;
        let named = match &self.accepted {
            Value::Null => payment.get("accepted").cloned(),
            Value::Number(index) => {
                let entry = self.accepts()?.pointer(&format!("/{index}")).cloned();
                Some(entry.ok_or_else(|| {
                    Error::Input(format!("x402.accepted: the terms have no entry {index}"))
                })?)
            }
            entry => Some(entry.clone()),
        };
        if let Some(named) = named {
            let named = Entry::read(&named).map_err(|error| error.within("x402.accepted"))?;
            let accepts = self.accepts().unwrap_or_default();
            let is_among = |accepts: &Vec<Value>| {
                accepts
                    .iter()
                    .flat_map(Entry::read)
                    .any(|entry| entry.is_same_as(&named))
            };
            ensure!(
                accepts.as_array().is_none_or(is_among),
                Input,
                "x402.accepted: it is not an entry of the terms"
            );
            return Ok(named);
        }

        let payload = self.payload();
        let is_paid = |entry: &Entry| {
            payment["scheme"]
                .as_str()
                .is_none_or(|scheme| scheme == entry.scheme)
                && payment["network"]
                    .as_str()
                    .is_none_or(|network| network_id(network) == entry.network)
                && payload.may_pay(&entry.pay_to, &entry.asset, &entry.amount)
        };
        let accepts = self.accepts()?;
        let mut paid = accepts
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(Entry::read)
            .filter(is_paid);
        match paid.next() {
            Some(first) if paid.all(|other| other.is_same_as(&first)) => Ok(first),
            Some(_) => fail!(
                Input,
                "x402: several entries of the terms fit, so give `accepted`"
            ),
            None => fail!(
                Input,
                "x402: no entry of the terms fits, so give `accepted`"
            ),
        }
    }

    fn accepts(&self) -> Result<Value> {
        let terms = decoded(&self.terms).map_err(|error| error.within("x402.terms"))?;
        Ok(terms["accepts"].clone())
    }

    /// Whether the buyer has said who pays. If not, only the seller's settlement does.
    pub fn names_own_payer(&self) -> bool {
        self.payer.is_some() || self.payload().payer().is_some()
    }

    /// Whatever the row or the seller gives as the transaction, even beside a failure.
    pub fn named_transaction(&self) -> String {
        let settlement = self.settlement().unwrap_or_default();
        let named = self
            .transaction
            .as_deref()
            .or(settlement["transaction"].as_str());
        named.unwrap_or_default().trim().to_owned()
    }

    /// Has `transaction` and `charged` count, whatever the messages say.
    pub fn settle(&mut self, transaction: &str, charged: &str) {
        self.transaction = Some(transaction.to_owned());
        self.charged = Some(charged.to_owned());
    }

    /// A purchase that has no transaction of its own is [`Error::NoTransaction`].
    pub fn settled(&self) -> Result<Settled> {
        let entry = self.entry()?;
        if self.mpp.is_none() {
            require_own_transaction(&entry.scheme)?;
        }
        let settlement = match self.settlement() {
            Err(unreadable) if self.transaction.is_none() => {
                return Err(unreadable.within("x402.settlement"));
            }
            settlement => settlement.unwrap_or_default(),
        };
        let stated = |field: &str| settlement[field].as_str().map(str::to_owned);
        let transaction = match &self.transaction {
            Some(known) => known.clone(),
            None => transaction_in(&settlement, &entry)?,
        };
        // On Solana a settlement's `payer` may be the fee payer, so it comes last.
        let Some(payer) = self
            .payer
            .clone()
            .or(self.payload().payer())
            .or(stated("payer"))
        else {
            fail!(Input, "x402: nothing names the payer, so give `payer`");
        };
        let charged = match (&*entry.scheme, self.charged.clone().or(stated("amount"))) {
            ("upto", Some(charged)) => charged,
            ("upto", None) => fail!(
                Input,
                "x402.settlement: it does not say what this `upto` purchase was charged"
            ),
            _ => entry.amount.clone(),
        };
        Ok(Settled {
            offer: self.offer_for(&entry),
            receipt: settlement
                .pointer(&format!("{EXTENSION}/receipt"))
                .filter(|receipt| !receipt.is_null())
                .cloned(),
            entry,
            charged,
            payer,
            transaction,
        })
    }

    /// A version 2 payment echoes the offers of the terms.
    fn offer_for(&self, entry: &Entry) -> Option<Value> {
        [&self.terms, &self.payment]
            .into_iter()
            .find_map(|message| {
                let message = decoded(message).ok()?;
                match &message
                    .pointer(&format!("{EXTENSION}/offers"))?
                    .as_array()?[..]
                {
                    [only] => Some(only.clone()),
                    offers => offers
                        .iter()
                        .find(|offer| entry.is_offered_by(offer))
                        .cloned(),
                }
            })
    }
}

/// Refuses the schemes under which a seller is paid later, for many purchases at once.
pub fn require_own_transaction(scheme: &str) -> Result<()> {
    match scheme {
        "exact" | "upto" => Ok(()),
        "batch-settlement" | "auth-capture" => Err(Error::NoTransaction {
            cause: format!("its scheme is {scheme}"),
        }),
        _ => Err(Error::NoTransaction {
            cause: "its scheme is not one that a record can name".to_owned(),
        }),
    }
}

fn transaction_in(settlement: &Value, entry: &Entry) -> Result<String> {
    let transaction = settlement["transaction"]
        .as_str()
        .unwrap_or_default()
        .trim();
    let cause = if settlement.is_null() {
        "no settlement came back"
    } else if settlement["success"] != true {
        "its settlement does not say that it succeeded"
    } else if transaction.is_empty() {
        "its settlement names none, as when nothing is charged"
    } else if settlement["network"]
        .as_str()
        .is_some_and(|network| network_id(network) != entry.network)
    {
        "its settlement is on another network than its terms"
    } else {
        return Ok(transaction.to_owned());
    };
    Err(Error::NoTransaction {
        cause: cause.to_owned(),
    })
}

/// A header holds JSON in base64, and a body holds it as it is.
fn decoded(message: &Value) -> Result<Value> {
    match message.as_str().map(str::trim) {
        None => Ok(message.clone()),
        Some("") => Ok(Value::Null),
        Some(body) if body.starts_with('{') => json::parse(body.as_bytes()),
        Some(header) => match BASE64_STANDARD_NO_PAD.decode(header.trim_end_matches('=')) {
            Ok(bytes) => json::parse(&bytes),
            Err(_) => fail!(Input, "expected JSON, or JSON in base64"),
        },
    }
}
