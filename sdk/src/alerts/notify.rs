//! Hands alerts to the operator's command.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use observation_roots_core::primitives::Result;
use serde_json::json;

use super::{alert::Alert, outbox::Outbox};

const TIME_ALLOWED: Duration = Duration::from_secs(60);

pub(crate) struct NotifyCommand {
    pub line: String,
    /// It runs in this folder.
    pub folder: PathBuf,
    /// The variables that hold keys, which it has no need of.
    pub hidden_variables: Vec<String>,
}

/// The command may hold a webhook's secret.
impl std::fmt::Debug for NotifyCommand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("NotifyCommand").finish_non_exhaustive()
    }
}

/// A state that is saved in one file together with its alerts, so that they never get out of step.
pub(crate) trait WithOutbox<const MAX_UNSENT: usize> {
    fn outbox(&mut self) -> &mut Outbox<MAX_UNSENT>;

    fn save(&self, folder: &Path) -> Result<()>;

    /// Saves the state, sends what is unsent, and saves that. Alerts go out even when the disk is
    /// full. Returns a warning if they did not.
    fn save_and_send(
        &mut self,
        folder: &Path,
        command: Option<&NotifyCommand>,
    ) -> Result<Option<String>> {
        let Some(command) = command.filter(|_| !self.outbox().unsent.is_empty()) else {
            let count = self.outbox().unsent.len();
            self.outbox().mark_sent(count);
            return self.save(folder).map(|()| None);
        };
        // If the disk is full, the second saving says so.
        self.save(folder).ok();
        let failure = command.send_all(self.outbox()).err();
        self.save(folder)?;
        Ok(failure.map(|failure| {
            format!("the notify command failed, so the next run sends its alerts again: {failure}")
        }))
    }
}

impl NotifyCommand {
    fn send_all<const MAX_UNSENT: usize>(&self, outbox: &mut Outbox<MAX_UNSENT>) -> io::Result<()> {
        while !outbox.unsent.is_empty() {
            let dropped = outbox.dropped;
            let batch = outbox.next_batch();
            self.run(batch, dropped)?;
            let count = batch.len();
            outbox.mark_sent(count);
        }
        Ok(())
    }

    fn run(&self, alerts: &[Alert], dropped: u64) -> io::Result<()> {
        let lines = Vec::from_iter(alerts.iter().map(|alert| &*alert.message));
        let payload =
            json!({ "version": 1, "text": lines.join("\n"), "alerts": alerts, "dropped": dropped });
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(&self.line).current_dir(&self.folder);
        for variable in &self.hidden_variables {
            shell.env_remove(variable);
        }
        // Our own standard output may be JSON that a program reads.
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        let mut stdin = child.stdin.take().expect("it is piped");
        // A command that reads nothing must not block us.
        thread::spawn(move || writeln!(stdin, "{payload}"));
        let started = Instant::now();
        while started.elapsed() < TIME_ALLOWED {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(io::Error::other(status.to_string())),
                None => thread::sleep(Duration::from_millis(10)),
            }
        }
        child.kill()?;
        child.wait()?;
        Err(io::Error::other("it did not end within a minute"))
    }
}
