//! Stops asking a host that has stopped answering, since each question costs a whole deadline.

use std::sync::Mutex;

use crate::primitives::{Error, Result};

/// Each failure has had its retries, so a few are enough to tell.
const MAX_FAILURES_IN_A_ROW: u32 = 3;
const MAX_FAILURES: u32 = 10;

#[derive(Default)]
pub(super) struct Outages(Mutex<Failures>);

#[derive(Default)]
struct Failures {
    in_a_row: u32,
    in_all: u32,
    /// It stays as it is when requests that were under way fail too, so that all name one cause.
    why_given_up: Option<String>,
}

impl Outages {
    /// Awaits a download, unless the host has been given up on.
    pub async fn unless_given_up<T>(&self, download: impl Future<Output = Result<T>>) -> Result<T> {
        if let Some(why) = self.why_given_up() {
            return Err(Error::Unavailable(why));
        }
        let read = download.await;
        let mut failures = self.0.lock().expect("no panic while it was held");
        match &read {
            Ok(_) => failures.in_a_row = 0,
            Err(error) => {
                failures.in_a_row += 1;
                failures.in_all += 1;
                if failures.in_a_row >= MAX_FAILURES_IN_A_ROW || failures.in_all >= MAX_FAILURES {
                    let why = format!(
                        "the host is not asked again after {} failures, the last being {error}",
                        failures.in_all
                    );
                    failures.why_given_up.get_or_insert(why);
                }
            }
        }
        read
    }

    pub fn why_given_up(&self) -> Option<String> {
        let failures = self.0.lock().expect("no panic while it was held");
        failures.why_given_up.clone()
    }
}
