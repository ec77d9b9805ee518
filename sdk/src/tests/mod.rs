//! A publisher in a sandbox, under faults that only code inside the crate can inject.

mod anchoring;
mod faults;
mod job;
mod record;
mod retract;
mod simulate;
mod watch;
mod world;
