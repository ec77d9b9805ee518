//! One paid call, in each of the ways in which a buyer may write it down.

use jiff::Timestamp;
use observation_roots_sdk::Day;
use serde_json::{Value, json};

use super::Signed;

pub const CSV_HEADER: &str =
    "time,url,network,transaction,payer,payTo,asset,amount,decimals,assetSymbol,status";

#[derive(Clone)]
pub struct Call {
    pub time: i64,
    pub url: String,
    pub payment: Signed,
    pub status: Option<u16>,
    /// The transaction that the seller's settlement names.
    pub named: Option<String>,
    /// The recorder's word for how it ended, and the code of the error.
    pub ending: (&'static str, Option<&'static str>),
    pub seconds: i64,
}

impl Call {
    /// A delivery without a settlement.
    pub(super) fn new(payment: Signed, seller: usize, time: i64) -> Self {
        Self {
            time,
            url: format!("https://seller-{seller}.example/data"),
            payment,
            status: Some(200),
            named: None,
            ending: ("complete", None),
            seconds: 2,
        }
    }

    pub fn naming(self, transaction: &str) -> Self {
        Self {
            named: Some(transaction.to_owned()),
            ..self
        }
    }

    pub fn answered(self, status: u16) -> Self {
        Self {
            status: Some(status),
            ..self
        }
    }

    pub fn cut_by(self, cause: &'static str) -> Self {
        Self {
            status: None,
            named: None,
            ending: ("cut", Some(cause)),
            ..self
        }
    }

    pub fn cut(self) -> Self {
        self.cut_by("UND_ERR_SOCKET")
    }

    pub fn day(&self) -> Day {
        Day::containing(at(self.time)).unwrap()
    }

    fn settlement(&self) -> Option<Value> {
        let network = &self.payment.accepted["network"];
        Some(
            json!({"success": true, "network": network, "payer": self.payment.payer, "transaction": self.named.as_ref()?}),
        )
    }

    pub fn events(&self) -> Vec<Value> {
        let id = format!("{}-{}", self.time, self.url.replace(['/', ':'], ""));
        let (start, end) = (at(self.time), at(self.time + self.seconds));
        let x402 = json!({"accepted": self.payment.accepted, "payment": {"payload": self.payment.payload}});
        let mut events = vec![
            json!({"type": "x402-attempt", "id": id, "time": start, "version": 1, "url": self.url, "method": "GET", "x402": x402}),
        ];
        let mut last = json!({"type": "x402-end", "id": id, "time": end, "ending": self.ending.0, "cause": self.ending.1});
        if let Some(status) = self.status {
            events.push(json!({"type": "x402-answer", "id": id, "time": end, "status": status, "settlement": self.settlement()}));
            last["bytes"] = 5.into();
            last["bodySha256"] = "ab".repeat(32).into();
        }
        events.push(last);
        events
    }

    /// As the manual's Python writes it, without what the buyer signed.
    pub fn row_of_messages(&self) -> Value {
        json!({
            "time": at(self.time),
            "url": self.url,
            "x402": {"accepted": self.payment.accepted, "payer": self.payment.payer, "settlement": self.settlement()},
            "response": {"status": self.status},
        })
    }

    pub fn row(&self) -> Value {
        let mut payment = self.payment.accepted.clone();
        payment["payer"] = self.payment.payer.clone().into();
        payment["transaction"] = json!(self.named);
        json!({"time": at(self.time), "url": self.url, "payment": payment, "response": {"status": self.status}})
    }

    pub fn csv(&self) -> String {
        let payment = &self.row()["payment"];
        let cells = [
            "network",
            "transaction",
            "payer",
            "payTo",
            "asset",
            "amount",
        ]
        .map(|key| payment[key].as_str().unwrap_or_default());
        let status = self
            .status
            .map(|status| status.to_string())
            .unwrap_or_default();
        format!(
            "{},{},{},6,USDC,{status}",
            at(self.time),
            self.url,
            cells.join(",")
        )
    }
}

pub fn at(time: i64) -> Timestamp {
    Timestamp::from_second(time).unwrap()
}
