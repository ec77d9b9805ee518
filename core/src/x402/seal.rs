//! The salted hash that a record holds in place of an offer or a receipt that cannot be public.

use serde_json::{Value, json};

use crate::{json, primitives::Hash32, record::Artifact};

/// The key that marks a sealed offer or receipt.
pub const SEALED: &str = "sealed";

/// Has the keys that any reader of the format requires, and says nothing else of the original.
pub fn seal(original: &Value, salt: Hash32) -> Artifact {
    let hash = Hash32::sha256([&salt.0[..], &json::canonical(original)].concat());
    in_canonical_order(&json!({
        "format": if original["format"] == "jws" { "jws" } else { "eip712" },
        "signature": "",
        SEALED: { "version": 1, "alg": "sha256", "hash": hash },
    }))
}

pub fn in_canonical_order(artifact: &Value) -> Artifact {
    serde_json::from_slice(&json::canonical(artifact)).expect("an object stays an object")
}

pub fn is_sealed(artifact: &Artifact) -> bool {
    artifact.contains_key(SEALED)
        && artifact
            .get("signature")
            .is_some_and(|signature| signature == "")
}
