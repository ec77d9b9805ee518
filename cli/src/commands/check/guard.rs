//! The guard's memory for the Python package, which starts this and asks with a line of JSON for each 402.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::{Mutex, MutexGuard, mpsc},
    thread,
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use observation_roots_core::advice::Guard;
use observation_roots_sdk::{Location, Testimony};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    recordings::Recordings,
    witnesses::{Witnesses, stray_recordings},
};
use crate::{context::Context, output::Report};

const LONGEST_FIRST_WAIT: Duration = Duration::from_secs(10);
const SOURCE: &str = "the job or the publisher";

/// Answer the Python guard of the same release, on standard input and output
#[derive(Args)]
pub struct ServeGuard {
    #[arg(long)]
    recordings: Option<PathBuf>,
    #[arg(long)]
    config: Option<PathBuf>,
    #[arg(long = "in")]
    folder: Option<String>,
    /// Whether a job or a publisher is named, since no default may stand in for one
    #[arg(long)]
    asks: bool,
    #[arg(long)]
    refresh_ms: u64,
}

#[derive(Deserialize)]
struct Question {
    url: String,
    accepts: Vec<Value>,
}

#[derive(Default)]
struct Memory {
    guard: Guard,
    /// They go out with the next answer.
    problems: Vec<String>,
    has_evidence: bool,
}

impl Memory {
    /// After an error, what was heard before stands.
    fn take_in(&mut self, witnesses: Result<Witnesses>, asked_at: i64) {
        match witnesses {
            Ok(Witnesses { testimonies, .. }) => {
                self.problems = testimonies
                    .iter()
                    .filter_map(|heard| heard.problems().first().cloned())
                    .collect();
                self.guard.hear(testimonies, asked_at);
                self.has_evidence = true;
            }
            Err(error) => {
                self.problems = vec![format!("{error:#}")];
                if !self.has_evidence {
                    self.guard.hear(
                        vec![Testimony::unheard(SOURCE, &self.problems[0])],
                        asked_at,
                    );
                }
            }
        }
    }
}

impl ServeGuard {
    pub fn run(self, context: &Context) -> Result<Report> {
        let folder = self.folder.as_deref().map(str::parse).transpose()?;
        let memory = Mutex::new(Memory::default());
        let (heard, has_heard) = mpsc::channel();
        thread::scope(|scope| {
            if self.asks {
                lock(&memory).guard.hear(
                    vec![Testimony::unheard(SOURCE, "it has not answered yet")],
                    now(),
                );
                scope.spawn(|| self.refresh(context, folder, &memory, heard));
                has_heard.recv_timeout(LONGEST_FIRST_WAIT).ok();
            }
            // The buyer has gone once its pipe is closed, and the other thread would never end.
            std::process::exit(self.answer(&memory).map_or(2, |()| 0))
        })
    }

    fn refresh(
        &self,
        context: &Context,
        folder: Option<Location>,
        memory: &Mutex<Memory>,
        heard: mpsc::Sender<()>,
    ) {
        loop {
            let asked_at = now();
            let witnesses =
                Witnesses::hear(context, self.config.as_deref(), folder.clone(), None, true);
            let stray = stray_recordings(self.config.as_deref(), self.recordings.as_deref());
            lock(memory).take_in(witnesses, asked_at);
            lock(memory).problems.extend(stray);
            heard.send(()).ok();
            thread::sleep(Duration::from_millis(self.refresh_ms));
        }
    }

    fn answer(&self, memory: &Mutex<Memory>) -> Result<()> {
        let mut recordings = self
            .recordings
            .as_ref()
            .map(|folder| Recordings::new(folder, self.config.is_some()));
        for line in io::stdin().lines() {
            let Question { url, accepts } = serde_json::from_str(&line?)?;
            let Memory {
                guard, problems, ..
            } = &mut *lock(memory);
            let unread = recordings
                .as_mut()
                .and_then(|recordings| recordings.read_news(|lines| guard.read(lines)).err());
            problems
                .extend(unread.map(|error| format!("the recordings could not be read: {error}")));
            let advice = guard
                .advise_on_terms(&url, &accepts, now())
                .unwrap_or_else(|error| {
                    problems.push(error.to_string());
                    Vec::new()
                });
            writeln!(
                io::stdout(),
                "{}",
                json!({ "advice": advice, "problems": std::mem::take(problems) })
            )?;
        }
        Ok(())
    }
}

fn lock(memory: &Mutex<Memory>) -> MutexGuard<'_, Memory> {
    memory.lock().expect("no thread has panicked")
}

fn now() -> i64 {
    Timestamp::now().as_second()
}
