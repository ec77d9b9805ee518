//! Typed calls over a transport, and what a failed one means.

use std::sync::{Arc, Mutex, MutexGuard};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    host::{CallError, Machine, Transport},
    primitives::{Error, Result},
};

/// How long a node that gave no answer is left alone, so that an outage costs one deadline.
const SECONDS_OF_REST: i64 = 60;
pub(super) const UNAUTHORIZED: u16 = 401;
/// These statuses also deny access, though perhaps only to one method or one parameter.
const FORBIDDEN: [u16; 2] = [402, 403];

/// One node of any chain.
pub struct Rpc {
    transport: Arc<dyn Transport>,
    /// With a clock, calls fail at once for a while after an outage.
    clock: Option<Arc<dyn Machine>>,
    /// When the node was last found unusable, and why.
    outage: Mutex<Option<(i64, String)>>,
}

impl Rpc {
    /// A node that is asked every time, as a sender that retries needs it to be.
    pub fn new(transport: Arc<dyn Transport>) -> Self {
        Self {
            transport,
            clock: None,
            outage: Mutex::default(),
        }
    }

    /// A node that is left alone for a minute once it has given no answer.
    pub fn resting_after_outage(transport: Arc<dyn Transport>, clock: Arc<dyn Machine>) -> Self {
        Self {
            clock: Some(clock),
            ..Self::new(transport)
        }
    }

    pub fn name(&self) -> String {
        self.transport.name()
    }

    pub async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let result = self.call_expecting(method, params, |_, _| false).await?;
        Ok(result.expect("no refusal was expected"))
    }

    /// Calls as `call` does, but gives `None` for a refusal that the caller has an answer to.
    /// `is_expected` gets the refusal's JSON-RPC code and its HTTP status.
    pub async fn call_expecting<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        is_expected: impl Fn(Option<i64>, Option<u16>) -> bool,
    ) -> Result<Option<T>> {
        if let Some(cause) = self.recent_outage() {
            return Err(self.unusable(method, &cause));
        }
        match self.transport.call(method, params).await {
            Ok(result) => serde_json::from_str(result.get())
                .map(Some)
                .map_err(|error| self.unusable(method, &format!("unexpected reply: {error}"))),
            Err(CallError::Refused {
                code, http_status, ..
            }) if is_expected(code, http_status) => Ok(None),
            Err(failure) => Err(self.explain(method, failure)),
        }
    }

    /// The error for an answer that cannot be used.
    pub fn unusable(&self, method: &str, cause: &str) -> Error {
        Error::Unavailable(self.describe(method, cause))
    }

    fn explain(&self, method: &str, failure: CallError) -> Error {
        let denied = |cause: &str| Error::AccessDenied {
            cause: self.describe(method, cause),
        };
        match failure {
            CallError::Refused {
                http_status: Some(UNAUTHORIZED),
                reason,
                ..
            } => {
                self.note_outage(&reason);
                denied(&reason)
            }
            CallError::Refused {
                http_status: Some(status),
                reason,
                ..
            } if FORBIDDEN.contains(&status) => denied(&reason),
            CallError::Refused { reason, .. } => self.unusable(method, &reason),
            CallError::MethodOff(reason) => {
                denied(&format!("the node has turned this method off ({reason})"))
            }
            CallError::Unanswered(cause) => {
                self.note_outage(&cause);
                self.unusable(method, &cause)
            }
            CallError::Local(error) => error,
        }
    }

    fn describe(&self, method: &str, cause: &str) -> String {
        format!(
            "{method} at {}: {:.300}",
            self.name(),
            self.transport.redact(cause)
        )
    }

    fn note_outage(&self, cause: &str) {
        *self.outage() = self
            .clock
            .as_ref()
            .map(|clock| (clock.now(), cause.to_owned()));
    }

    fn recent_outage(&self) -> Option<String> {
        let (since, cause) = self.outage().clone()?;
        let seconds_ago = self.clock.as_ref()?.now() - since;
        (0..SECONDS_OF_REST).contains(&seconds_ago).then_some(cause)
    }

    fn outage(&self) -> MutexGuard<'_, Option<(i64, String)>> {
        self.outage.lock().expect("no panic while it was held")
    }
}
