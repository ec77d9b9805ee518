use std::time::Duration;

/// Whether to send, and within which limits. The default only simulates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SendOptions {
    /// Signs and sends. Without this, a transaction is only simulated.
    pub send: bool,
    /// Has an operator's step return its transaction for someone else to sign. Only the signers'
    /// addresses are used, so a `NullSigner` will do.
    pub unsigned: bool,
    /// The most to pay for one transaction, in lamports. Rent comes on top.
    pub max_fee: u64,
    /// How long to keep trying. With zero, one transaction is sent and not waited for.
    pub timeout: Duration,
}

impl Default for SendOptions {
    fn default() -> Self {
        Self {
            send: false,
            unsigned: false,
            max_fee: 50_000,
            timeout: Duration::from_secs(300),
        }
    }
}

impl SendOptions {
    /// The default limits, with sending turned on.
    pub fn sending() -> Self {
        Self {
            send: true,
            ..Self::default()
        }
    }
}
