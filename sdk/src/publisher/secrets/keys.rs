//! The publisher's own keys, in any usual encoding. A key that we do not hold is known by the
//! address that it gives.

use std::sync::LazyLock;

use alloy_primitives::hex;
use observation_roots_core::{
    deployment::Deployment,
    primitives::{Endpoint, EthAddress, Pubkey, Signature, private_parts},
    record::{ObserverKey, curve},
};
use regex::Regex;
use solana_keypair::Keypair;
use solana_signer::Signer;

use super::{
    decoded::{Decoded, from_base64, pattern},
    plain::PlainTexts,
    runs::{BASE58, BYTE_LIST, HEX, base64_runs},
};

/// A shorter part of an RPC URL is a name, such as `mainnet-beta`.
const SHORTEST_RPC_KEY: usize = 16;
/// The longest that 64 bytes are in base58, which is slow to decode at length.
const LONGEST_BASE58: usize = 88;
/// How many characters 32 bytes take at the least, in each encoding.
const SHORTEST_HEX: usize = 64;
const SHORTEST_BASE58: usize = 42;
const SHORTEST_BASE64: usize = 43;
const SHORTEST_BYTE_LIST: usize = 63;

static BYTE_LISTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[0-9]{1,3}[, \t\r\n]+){31,}[0-9]{1,3}"));

pub(crate) struct OwnKeys {
    observer_key: Option<[u8; 32]>,
    observers: Vec<EthAddress>,
    tempo_sender: Option<EthAddress>,
    wallets: Vec<Pubkey>,
    rpc_keys: Vec<String>,
    pub(super) plain: PlainTexts,
}

impl OwnKeys {
    /// `wallets` are those that sign for the job, beside the deployment's memo signers.
    pub fn new(
        deployment: &Deployment,
        observer: Option<&ObserverKey>,
        wallets: &[Pubkey],
    ) -> Self {
        let rpc_keys = deployment
            .nodes()
            .filter_map(Endpoint::url)
            .flat_map(private_parts)
            .filter(|part| {
                part.len() >= SHORTEST_RPC_KEY && part.contains(|c: char| c.is_ascii_digit())
            });
        Self {
            observer_key: observer.map(ObserverKey::secret_bytes),
            observers: deployment
                .observers
                .iter()
                .map(|observer| observer.address)
                .collect(),
            wallets: [&deployment.memo_signers, wallets].concat(),
            tempo_sender: deployment.tempo_sender,
            rpc_keys: rpc_keys.collect(),
            plain: PlainTexts::new(),
        }
    }

    /// Names the key of ours that `decoded` holds. `payer` is the buyer's address, if there is one.
    pub(super) fn find(&self, decoded: &Decoded, payer: &str) -> Option<&'static str> {
        decoded.texts.iter().find_map(|text| {
            if self.rpc_keys.iter().any(|key| text.contains(key)) {
                return Some("the key in a node's URL");
            }
            byte_strings(text).find_map(|bytes| {
                self.find_as_it_is(&bytes)
                    .or_else(|| self.find_by_address(seed(&bytes)?, payer))
            })
        })
    }

    /// A quicker search, for a field that always looks like a key, such as a transaction's hash.
    pub(super) fn find_in_identifier(&self, text: &str) -> Option<&'static str> {
        byte_strings(text).find_map(|bytes| self.find_as_it_is(&bytes))
    }

    fn find_as_it_is(&self, bytes: &[u8]) -> Option<&'static str> {
        if self.observer_key.is_some_and(|key| {
            bytes
                .array_windows()
                .any(|window: &[u8; 32]| *window == key)
        }) {
            return Some("the observer's key");
        }
        let is_ours = self
            .wallets
            .iter()
            .any(|wallet| bytes.ends_with(wallet.as_ref()));
        (is_ours && is_keypair(bytes)).then_some("the key of a wallet that posts")
    }

    fn find_by_address(&self, seed: [u8; 32], payer: &str) -> Option<&'static str> {
        let wallet = Keypair::new_from_array(seed).pubkey();
        let address = curve::address_of_secret(&seed);
        if address.is_some_and(|address| self.observers.contains(&address)) {
            Some("the observer's key")
        } else if self.wallets.contains(&wallet)
            || (address.is_some() && address == self.tempo_sender)
        {
            Some("the key of a wallet that posts")
        } else {
            let is_payers = payer.parse() == Ok(wallet)
                || address.is_some_and(|address| payer.parse().ok() == Some(address));
            is_payers.then_some("the payer's key")
        }
    }
}

/// Whether `decoded` holds anybody's Solana keypair, which vouches for itself.
pub(super) fn holds_a_keypair(decoded: &Decoded) -> bool {
    decoded
        .texts
        .iter()
        .flat_map(|text| byte_strings(text))
        .any(|bytes| is_keypair(&bytes))
}

fn is_keypair(bytes: &[u8]) -> bool {
    bytes.len() == 64 && Keypair::try_from(bytes).is_ok()
}

/// The secret of a bare key, of a Solana keypair, or of an Ed25519 key in PKCS #8.
fn seed(bytes: &[u8]) -> Option<[u8; 32]> {
    match bytes.len() {
        32 | 64 => bytes.first_chunk().copied(),
        48 => bytes.last_chunk().copied(),
        _ => None,
    }
}

/// What the runs of `text` that are long enough for a key decode to.
fn byte_strings(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let hex = HEX.runs(text, SHORTEST_HEX).flat_map(|run| {
        // A digit that belongs to the text before or after the key would shift every byte.
        let odd = run.len() % 2;
        let readings = [&run[odd..], &run[..run.len() - odd]];
        readings
            .into_iter()
            .take(1 + odd)
            .filter_map(|digits| hex::decode(digits).ok())
    });
    let base58 = BASE58.runs(text, SHORTEST_BASE58).filter_map(from_base58);
    let base64 = base64_runs(text, SHORTEST_BASE64).filter_map(from_base64);
    let lists = BYTE_LIST
        .runs(text, SHORTEST_BYTE_LIST)
        .flat_map(|run| BYTE_LISTS.find_iter(run));
    let lists = lists.filter_map(|list| {
        let numbers = list
            .as_str()
            .split(|c: char| !c.is_ascii_digit())
            .filter(|part| !part.is_empty());
        numbers.map(|number| number.parse().ok()).collect()
    });
    hex.chain(base58).chain(base64).chain(lists)
}

/// The lengths of an address and of a signature have decoders that are many times quicker.
fn from_base58(run: &str) -> Option<Vec<u8>> {
    let usual = match run.len() {
        ..=44 => run
            .parse::<Pubkey>()
            .ok()
            .map(|address| address.as_ref().to_vec()),
        45..=LONGEST_BASE58 => run
            .parse::<Signature>()
            .ok()
            .map(|signature| signature.as_ref().to_vec()),
        _ => return None,
    };
    usual.or_else(|| bs58::decode(run).into_vec().ok())
}

/// Whether `decoded` holds anything as long as a key, which may be one payer's and not another's.
pub(super) fn holds_a_byte_string(decoded: &Decoded) -> bool {
    decoded
        .texts
        .iter()
        .any(|text| byte_strings(text).next().is_some())
}
