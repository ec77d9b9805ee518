pub mod anvil;
pub mod installed;
pub mod ledger;
pub mod node;
pub mod publisher;
pub mod served;
pub mod shell;
pub mod validator;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use observation_roots_sdk::{
    Deployment, PROGRAM_ID, Pubkey, Subject, Verification, Verifier, VerifyOptions,
};
use serde_json::Value;

/// A record that `demo` made: NOT_DELIVERED, and the third of five.
pub const SAMPLE: &str = include_str!("../fixtures/record.json");

/// The program of the release 43dbda0, which has no retractions. It is never made again.
pub const RELEASED_PROGRAM: &[u8] = include_bytes!("../fixtures/released/43dbda0.so");

/// That of the release 9b64435, which has retractions and passes their records.
pub const PASSING_PROGRAM: &[u8] = include_bytes!("../fixtures/released/9b64435.so");

/// A file of the published data, which is not part of this repository.
pub fn data(path: &str) -> PathBuf {
    let root = std::env::var_os("OBSERVATION_ROOTS_DATA").expect("OBSERVATION_ROOTS_DATA is set");
    Path::new(&root).join(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    let path = path.as_ref();
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap()
}

/// Copies of a record, each with one signed value or one proof step changed, by JSON pointer.
/// `type` and `version` are left alone, since any other value is not this format at all.
pub fn alterations(record: &Value) -> Vec<(String, Value)> {
    let mut pointers = Vec::new();
    leaves(record, String::new(), &mut pointers);
    let is_bound = |pointer: &String| {
        let unbound = ["/type", "/version", "/anchor", "/corrections", "/signature"];
        pointer.starts_with("/anchor/proof/") || !unbound.iter().any(|key| pointer.starts_with(key))
    };
    let alter = |pointer: String| {
        let mut copy = record.clone();
        let value = copy.pointer_mut(&pointer).unwrap();
        *value = another(&pointer, value);
        (pointer, copy)
    };
    pointers.into_iter().filter(is_bound).map(alter).collect()
}

fn leaves(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Object(members) => members
            .iter()
            .for_each(|(key, v)| leaves(v, format!("{pointer}/{key}"), found)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(n, v)| leaves(v, format!("{pointer}/{n}"), found)),
        _ => found.push(pointer),
    }
}

/// A different value of the type that the field takes.
fn another(pointer: &str, value: &Value) -> Value {
    let key = pointer.rsplit('/').next().unwrap();
    match value {
        _ if key == "code" => if value == "DELIVERED" {
            "MISMATCH"
        } else {
            "DELIVERED"
        }
        .into(),
        Value::Bool(flag) => (!flag).into(),
        Value::Number(number) => (number.as_u64().unwrap() + 1).into(),
        Value::String(text) => {
            let (start, last) = text.split_at(text.len() - 1);
            format!("{start}{}", if last == "0" { 1 } else { 0 }).into()
        }
        _ => match key {
            "offer" | "sellerReceipt" => serde_json::json!({"format": "jws", "signature": "x"}),
            "status" | "httpStatus" | "bytes" | "latencyMs" => 1.into(),
            _ if pointer.starts_with("/verdict/checks/") => true.into(),
            _ => format!("0x{}", "1".repeat(64)).into(),
        },
    }
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The command that runs one of the repository's TypeScript files.
pub fn typescript(script: &str) -> Command {
    let mut command = Command::new(repository("node_modules/.bin/tsx"));
    command.arg(repository(script));
    command
}

/// What such a file prints.
pub fn node_script(
    script: &str,
    arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
) -> String {
    let output = typescript(script)
        .args(arguments)
        .output()
        .expect("`npm ci` has been run");
    shell::Ran::from(output).exits(0).stdout
}

/// An earlier release as it would be built for another address, which its code holds in 4-byte pieces.
pub fn readdressed(program: &[u8], address: Pubkey) -> Vec<u8> {
    let mut bytes = program.to_vec();
    for (old, new) in PROGRAM_ID
        .as_ref()
        .chunks(4)
        .zip(address.as_ref().chunks(4))
    {
        for start in 0..bytes.len() - 4 {
            if bytes[start..start + 4] == *old {
                bytes[start..start + 4].copy_from_slice(new);
            }
        }
    }
    bytes
}

/// Checks a record's bytes with no chain.
pub fn verify_offline(
    bytes: &[u8],
    deployment: &Deployment,
) -> observation_roots_sdk::Result<Verification> {
    let mut options = VerifyOptions::default();
    options.offline = true;
    Verifier::new(deployment.clone(), options)?.verify(&Subject::parse(bytes)?)
}
