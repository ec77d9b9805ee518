//! Which field of an observation each column of a table holds.

use super::cells::CellKind::{self, *};

/// A field of an observation.
pub(super) struct Field {
    /// The object that holds it, which is empty at the top.
    pub group: &'static str,
    pub name: &'static str,
    pub kind: CellKind,
}

const fn field(group: &'static str, name: &'static str, kind: CellKind) -> Field {
    Field { group, name, kind }
}

/// Every table has a column for each of these.
pub(super) static REQUIRED: [Field; 11] = [
    field("", "time", Time),
    field("", "url", Text),
    field("payment", "network", Text),
    field("payment", "transaction", Text),
    field("payment", "payer", Text),
    field("payment", "payTo", Text),
    field("payment", "asset", Text),
    field("payment", "amount", Amount),
    field("payment", "decimals", Integer),
    field("payment", "assetSymbol", Text),
    field("response", "status", Status),
];

static OPTIONAL: [Field; 24] = [
    field("", "method", Text),
    field("", "requestBody", Body),
    field("", "seller", Text),
    field("", "offer", Json),
    field("", "sellerReceipt", Json),
    field("payment", "scheme", Text),
    field("payment", "settledAt", Time),
    field("response", "body", Body),
    field("response", "bodyBase64", Text),
    field("response", "bodySha256", Text),
    field("response", "bytes", Integer),
    field("response", "contentType", Text),
    field("response", "receivedAt", Time),
    field("response", "latencyMs", Decimal),
    field("response", "waitedMs", Decimal),
    field("response", "ending", Text),
    field("response", "redirected", Flag),
    field("response", "junk", Flag),
    field("checks", "bodyNonEmpty", Flag),
    field("checks", "declaredFormatMatched", Flag),
    field("checks", "sellerReceiptValid", Flag),
    field("checks", "responseHashMatchesSeller", Flag),
    field("source", "dataset", Text),
    field("source", "row", Text),
];

pub(super) fn fields() -> impl Iterator<Item = &'static Field> {
    REQUIRED.iter().chain(&OPTIONAL)
}

impl Field {
    /// Its name as the schema has it, such as `payment.payTo`.
    pub fn path(&self) -> String {
        match self.group {
            "" => self.name.to_owned(),
            group => format!("{group}.{}", self.name),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub field: &'static Field,
    /// Whether the header says that its times are in UTC.
    pub is_utc: bool,
}

impl Column {
    /// Only a header's letters and digits count, so `payment.payTo`, `pay_to` and `Pay To` agree.
    pub fn named(header: &[u8]) -> Option<Self> {
        let plain = |text: &[u8]| -> Vec<u8> {
            let kept = text.iter().filter(|byte| byte.is_ascii_alphanumeric());
            kept.map(u8::to_ascii_lowercase).collect()
        };
        let header = plain(header);
        let without_zone = header.strip_suffix(b"utc");
        fields().find_map(|field| {
            let name = without_zone
                .filter(|_| field.kind == Time)
                .unwrap_or(&header);
            // A column with one of these names is usually the spreadsheet's own.
            let is_vague = ["dataset", "row", "ending", "redirected", "junk"].contains(&field.name);
            let is_short_name = !is_vague && name == plain(field.name.as_bytes());
            (is_short_name || name == plain(field.path().as_bytes())).then_some(Self {
                field,
                is_utc: without_zone.is_some(),
            })
        })
    }
}
