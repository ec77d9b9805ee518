use std::time::{Duration, Instant};

use observation_roots_core::{
    ensure,
    primitives::{Error, Result},
};

use super::{connection::Connection, options::SendOptions};

const POLL_INTERVAL: Duration = Duration::from_millis(1_500);
/// A transaction that lands and fails still costs its fee.
const MAX_FAILURES: u32 = 3;

/// Decides how long a loop that sends goes on.
pub(crate) struct RetryPolicy<'a> {
    connection: &'a Connection,
    limit: Duration,
    started: Instant,
    /// This is counted apart from the clock, because a sandbox waits in no time.
    waited: Duration,
    refusals: u32,
    failures: u32,
}

impl<'a> RetryPolicy<'a> {
    pub fn new(connection: &'a Connection, options: &SendOptions) -> Self {
        Self {
            connection,
            limit: if options.send {
                options.timeout
            } else {
                Duration::ZERO
            },
            started: Instant::now(),
            waited: Duration::ZERO,
            refusals: 0,
            failures: 0,
        }
    }

    /// Waits before the next look at the chain, or says that time is up.
    pub fn wait(&mut self) -> bool {
        let in_time = self.waited.max(self.started.elapsed()) < self.limit;
        if in_time {
            self.connection.pause(POLL_INTERVAL);
            self.waited += POLL_INTERVAL;
        }
        in_time
    }

    /// Waits out an error that may pass, and returns one that will not.
    pub fn endure(&mut self, error: Error) -> Result<(), Error> {
        let is_transient = match error {
            Error::Unavailable(_) => true,
            // This is tried once more, because a rival may have done the work since we last looked.
            Error::Refused(_) => {
                self.refusals += 1;
                self.refusals == 1
            }
            _ => false,
        };
        if !(is_transient && self.wait()) {
            return Err(error);
        }
        self.connection
            .report(format_args!("trying again: {error}"));
        Ok(())
    }

    /// Notes a transaction that landed and failed.
    pub fn count_failure(&mut self) -> Result<(), Error> {
        self.failures += 1;
        ensure!(
            self.failures < MAX_FAILURES,
            Input,
            "{MAX_FAILURES} transactions passed simulation and then failed on chain; \
             look them up in an explorer before paying for more"
        );
        Ok(())
    }
}
