//! Whom a verdict has trusted. A config in the current folder can choose that, so it is always shown.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Trusted {
    /// Its name, which anyone could copy.
    pub deployment: String,
    pub fingerprint: String,
    pub from: String,
    /// The flag whose keys stood in for the deployment's observers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keys: Option<&'static str>,
}

impl fmt::Display for Trusted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "trusted: {} ({}), from {}",
            self.deployment, self.fingerprint, self.from
        )?;
        self.keys
            .iter()
            .try_for_each(|flag| write!(f, "; the keys of {flag} in place of its own"))
    }
}
