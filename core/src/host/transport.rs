use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, value::RawValue};

use super::shared::Shared;
use crate::primitives::{Error, Result};

/// A way to make JSON-RPC calls to one node, of Solana or of a payment's chain.
///
/// Deadlines, retries and rate limits are the transport's business. What an answer means is not.
#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
pub trait Transport: Shared {
    /// What to call the node in messages, such as its URL's origin. It must hold no credential.
    fn name(&self) -> String;

    /// Makes one call, and returns the `result` of the reply. `params` is an array.
    async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>, CallError>;

    /// Takes credentials out of text that came from the node, before it goes into a message.
    /// Override it if the node's URL holds a key, since servers quote the request in their errors.
    fn redact(&self, text: &str) -> String {
        text.to_owned()
    }
}

#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
impl<T: Transport + ?Sized> Transport for Arc<T> {
    fn name(&self) -> String {
        T::name(self)
    }

    async fn call(&self, method: &str, params: Value) -> Result<Box<RawValue>, CallError> {
        T::call(self, method, params).await
    }

    fn redact(&self, text: &str) -> String {
        T::redact(self, text)
    }
}

/// Why a call has no result.
#[derive(Debug)]
#[non_exhaustive]
pub enum CallError {
    /// The node answered, and turned the call down.
    Refused {
        /// The `code` of the reply's JSON-RPC error, if it has one.
        code: Option<i64>,
        /// The reply's HTTP status, if that is known.
        http_status: Option<u16>,
        /// The node's own reason.
        reason: String,
    },
    /// The node has said that it does not serve this method to us at all.
    MethodOff(String),
    /// No usable answer came in time, whatever was tried.
    Unanswered(String),
    /// The fault is on our own side, such as a full disk under a sandbox.
    Local(Error),
}
