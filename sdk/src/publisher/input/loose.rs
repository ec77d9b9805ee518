//! Reads a row of JSON as forgivingly as a row of a table.

use observation_roots_core::json;
use serde_json::Value;

use super::{
    cells::{CellKind, CsvDialect},
    columns::fields,
};

/// The keys that no column of a table can hold, each with the object that it is in.
const NESTED: [(&str, &str); 15] = [
    ("", "payment"),
    ("", "x402"),
    ("", "response"),
    ("", "checks"),
    ("", "source"),
    ("", "sellerDidDocument"),
    ("", "recorded"),
    ("x402", "terms"),
    ("x402", "payment"),
    ("x402", "settlement"),
    ("x402", "accepted"),
    ("x402", "payer"),
    ("x402", "transaction"),
    ("x402", "decimals"),
    ("x402", "assetSymbol"),
];

/// Gives each value the type of its field, where that is plain, and takes out the keys that name no
/// field. It returns their names.
pub(crate) fn loosen(row: &mut Value) -> Vec<String> {
    let mut unknown = Vec::new();
    for group in ["", "payment", "x402", "response", "checks"] {
        let object = match group {
            "" => Some(&mut *row),
            _ => row.get_mut(group),
        };
        let Some(Value::Object(members)) = object else {
            continue;
        };
        members.retain(|name, value| {
            let field = fields().find(|field| field.group == group && field.name == name);
            if let Some(typed) = field.and_then(|field| retyped(value, field.kind)) {
                *value = typed;
            }
            let is_known = field.is_some() || NESTED.contains(&(group, name));
            if !is_known {
                let path = format!("{group}.{name:.60}");
                unknown.push(path.trim_start_matches('.').to_owned());
            }
            is_known
        });
    }
    unknown
}

fn retyped(value: &Value, kind: CellKind) -> Option<Value> {
    use CellKind::*;
    let cell = match (value, kind) {
        (Value::String(text), Integer | Status | Decimal | Flag | Time) => text.clone(),
        (Value::Number(number), Amount | Integer | Status | Flag | Time) => number.to_string(),
        _ => return None,
    };
    let typed = kind.read(cell.as_bytes(), CsvDialect::default()).ok()??;
    // That no answer came is too grave to infer from an empty string.
    json::parse(typed.get().as_bytes())
        .ok()
        .filter(|typed: &Value| !typed.is_null())
}
