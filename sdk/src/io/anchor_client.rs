//! A transport over the connection that an application has already.

use std::{sync::Arc, time::Duration};

use anchor_client::{SolanaClientError, SolanaClientErrorKind};
use observation_roots_core::{
    host::{CallError, Transport, async_trait},
    primitives::{Error, Result, redact},
    verify::DEFAULT_DEADLINE,
    web::is_transient,
};
use serde_json::{Value, value::RawValue};
use solana_rpc_client::{nonblocking, rpc_client};
use solana_rpc_client_api::request::{RpcError, RpcRequest};
use url::Url;

use super::runtime::in_background;

/// Every call that the SDK makes. Solana's client takes only names that live for ever.
const METHODS: [&str; 13] = [
    "getBlockTime",
    "getEpochInfo",
    "getFirstAvailableBlock",
    "getGenesisHash",
    "getLatestBlockhash",
    "getMinimumBalanceForRentExemption",
    "getMultipleAccounts",
    "getRecentPrioritizationFees",
    "getSignaturesForAddress",
    "getSlotLeaders",
    "getTransaction",
    "sendTransaction",
    "simulateTransaction",
];

const MAY_BE_NULL: [&str; 2] = ["getBlockTime", "getTransaction"];

/// A [`Transport`] over an application's own `anchor-client` connection.
///
/// It takes what `Program::rpc` returns, with or without that crate's `async` feature. The
/// connection's headers and retries apply. Its commitment does not, since every read here is at
/// `finalized`. Solana's client cannot tell a missing result from a null one, so a gateway's own
/// reply to `getTransaction` looks like a node that does not have the transaction.
///
/// ```no_run
/// use std::sync::Arc;
///
/// use anchor_client::Cluster;
/// use observation_roots_sdk::{AnchorTransport, Client, Deployment, PROGRAM_ID, ReadFile, read_keypair};
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let payer = Arc::new(read_keypair("payer.json")?);
/// let program = anchor_client::Client::new(Cluster::Localnet, payer).program(PROGRAM_ID)?;
///
/// let transport = AnchorTransport::from(program.rpc());
/// let client = Client::with_transport(transport, Deployment::read("deployment.json")?);
/// println!("the posting key is {}", client.posting_key()?);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct AnchorTransport {
    client: Arc<nonblocking::rpc_client::RpcClient>,
    deadline: Duration,
}

impl AnchorTransport {
    /// Gives up on a call after `deadline`, instead of 20 seconds.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    fn url(&self) -> Option<Url> {
        self.client.url().parse().ok()
    }
}

impl From<Arc<nonblocking::rpc_client::RpcClient>> for AnchorTransport {
    fn from(client: Arc<nonblocking::rpc_client::RpcClient>) -> Self {
        Self {
            client,
            deadline: DEFAULT_DEADLINE,
        }
    }
}

impl From<nonblocking::rpc_client::RpcClient> for AnchorTransport {
    fn from(client: nonblocking::rpc_client::RpcClient) -> Self {
        Arc::new(client).into()
    }
}

impl From<rpc_client::RpcClient> for AnchorTransport {
    fn from(client: rpc_client::RpcClient) -> Self {
        client.get_inner_client().clone().into()
    }
}

#[async_trait]
impl Transport for AnchorTransport {
    fn name(&self) -> String {
        let origin = self.url().map(|url| url.origin().ascii_serialization());
        origin.unwrap_or_else(|| "the application's node".to_owned())
    }

    async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>, CallError> {
        let Some(method) = METHODS.into_iter().find(|known| *known == method) else {
            let mistake = Error::Input(format!(
                "{method} is not a call that the SDK makes to Solana"
            ));
            return Err(CallError::Local(mistake));
        };
        let Self { client, deadline } = self.clone();
        let called = in_background(async move {
            let call = client.send::<Box<RawValue>>(RpcRequest::Custom { method }, params);
            tokio::time::timeout(deadline, call).await
        });
        match called.await {
            // Solana's client also gives null for a reply that has no result at all.
            Ok(Ok(result)) if result.get() == "null" && !MAY_BE_NULL.contains(&method) => Err(
                CallError::Unanswered("the reply is not JSON-RPC".to_owned()),
            ),
            Ok(answered) => answered.map_err(explain),
            Err(_) => Err(CallError::Unanswered("no answer in time".to_owned())),
        }
    }

    fn redact(&self, text: &str) -> String {
        self.url()
            .map_or_else(|| text.to_owned(), |url| redact(text, &url))
    }
}

fn explain(error: SolanaClientError) -> CallError {
    match *error.kind {
        SolanaClientErrorKind::RpcError(RpcError::RpcResponseError { code, message, .. }) => {
            CallError::Refused {
                code: Some(code),
                http_status: None,
                reason: format!("error {code}: {message:?}"),
            }
        }
        SolanaClientErrorKind::Reqwest(error) => match error.status() {
            Some(status) if !is_transient(status) => CallError::Refused {
                code: None,
                http_status: Some(status.as_u16()),
                reason: format!("HTTP {status}"),
            },
            _ => CallError::Unanswered(error.without_url().to_string()),
        },
        other => CallError::Unanswered(other.to_string()),
    }
}
