//! Stops asking a host that has stopped answering, since each question costs a whole deadline.

use std::sync::{Mutex, MutexGuard};

use crate::primitives::{Error, Result};

/// Each failure has had its retries, so a few are enough to tell.
const MAX_FAILURES_IN_A_ROW: u32 = 3;
const MAX_FAILURES: u32 = 10;

#[derive(Default)]
pub(super) struct Outages(Mutex<Failures>);

#[derive(Default)]
struct Failures {
    successes: u64,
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
        let successes_before = self.failures().successes;
        let read = download.await;
        let mut failures = self.failures();
        match &read {
            Ok(_) => {
                failures.successes += 1;
                failures.in_a_row = 0;
            }
            Err(error) => {
                // Retries make failures end last, and so in a row, even on a host that serves all else.
                failures.in_a_row += u32::from(failures.successes == successes_before);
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
        self.failures().why_given_up.clone()
    }

    fn failures(&self) -> MutexGuard<'_, Failures> {
        self.0.lock().expect("no panic while it was held")
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use pollster::block_on;

    use super::*;

    /// Whether the host is given up on once three downloads, which begin together, have failed.
    fn gives_up(serves_another_meanwhile: bool) -> bool {
        let outages = Outages::default();
        let download = |is_served: bool| async move {
            if is_served {
                return Ok(());
            }
            let mut has_retried = false;
            std::future::poll_fn(|context| {
                context.waker().wake_by_ref();
                match std::mem::replace(&mut has_retried, true) {
                    true => std::task::Poll::Ready(Err(Error::Unavailable("HTTP 503".to_owned()))),
                    false => std::task::Poll::Pending,
                }
            })
            .await
        };
        let downloads = [false, false, false, serves_another_meanwhile].map(download);
        block_on(join_all(
            downloads.map(|download| outages.unless_given_up(download)),
        ));
        outages.why_given_up().is_some()
    }

    #[test]
    fn failures_that_only_end_in_a_row_are_no_outage() {
        assert!(gives_up(false));
        assert!(!gives_up(true));
    }
}
