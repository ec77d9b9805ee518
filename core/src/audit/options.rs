//! How deep an audit goes.

use std::path::PathBuf;

use crate::primitives::Location;

/// How deep an audit goes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AuditOptions {
    /// How many of each day's records, drawn at random, the program is asked about.
    pub simulate: usize,
    /// Looks up every record's payment, which takes a call or two each.
    pub payments: bool,
    /// Where the lists of digests are, if not in the public folder.
    pub digests: Option<Location>,
    /// A folder in which to remember sound days, so that a later audit can skip them.
    pub cache: Option<PathBuf>,
}

impl Default for AuditOptions {
    fn default() -> Self {
        Self {
            simulate: 1,
            payments: false,
            digests: None,
            cache: None,
        }
    }
}
