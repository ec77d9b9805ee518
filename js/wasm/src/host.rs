//! The world as the core sees it from inside a task: each need becomes a message.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use futures_channel::oneshot;
use observation_roots_core::{
    host::{Files, Machine, Work, async_trait},
    primitives::{Digest, Location, Result},
    web::{HttpClient, Interruption, Request, Response, download},
};

use crate::message::{Message, Reply};

/// How many records are checked before the event loop gets a turn, in which it may cancel.
const WORK_BETWEEN_PAUSES: usize = 250;
/// Fewer lines are checked here sooner than a helper can start.
const LEAST_LINES_FOR_HELPERS: usize = 1_000;
const LINES_IN_AN_ERRAND: usize = 100;

#[derive(Default)]
pub struct Host(Mutex<State>);

#[derive(Default)]
pub struct State {
    pub unix_time: i64,
    pub uptime: Duration,
    /// JavaScript draws a new one each time that it moves the task on.
    pub seed: u64,
    pub outbox: Vec<Message>,
    pub waiting: BTreeMap<u32, oneshot::Sender<Reply>>,
    pub has_helpers: bool,
    /// The lines of each errand that JavaScript has yet to take, by its message's id.
    pub errands: BTreeMap<u32, Vec<u8>>,
    last_id: u32,
}

impl Host {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("there is only one thread")
    }

    pub fn tell(&self, message: Message) {
        self.state().outbox.push(message);
    }

    fn ask(&self, message: impl FnOnce(u32) -> Message) -> oneshot::Receiver<Reply> {
        let (sender, reply) = oneshot::channel();
        let state = &mut *self.state();
        state.last_id += 1;
        state.waiting.insert(state.last_id, sender);
        state.outbox.push(message(state.last_id));
        reply
    }
}

#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
impl HttpClient for Host {
    async fn send(&self, request: Request) -> Result<Response, Interruption> {
        let request = request.into();
        let reply = self.ask(|id| Message::Fetch { id, request }).await;
        reply.unwrap_or_default().into_response()
    }

    async fn sleep(&self, duration: Duration) {
        let milliseconds = duration.as_micros().div_ceil(1_000);
        self.ask(|id| Message::Sleep { id, milliseconds })
            .await
            .ok();
    }

    fn uptime(&self) -> Duration {
        self.state().uptime
    }

    fn unix_time(&self) -> i64 {
        self.state().unix_time
    }
}

#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
impl Machine for Host {
    fn now(&self) -> i64 {
        self.unix_time()
    }

    fn random_seed(&self) -> u64 {
        let seed = &mut self.state().seed;
        *seed = seed.wrapping_add(1);
        *seed
    }

    async fn spread(&self, count: usize, work: Work) {
        for number in 0..count {
            work(number);
            if (number + 1) % WORK_BETWEEN_PAUSES == 0 {
                self.sleep(Duration::ZERO).await;
            }
        }
    }

    async fn ask_helpers(&self, lines: &[&[u8]]) -> Vec<Option<Digest>> {
        if !self.state().has_helpers || lines.len() < LEAST_LINES_FOR_HELPERS {
            return Vec::new();
        }
        let send = |lines: &[&[u8]]| {
            let reply = self.ask(|id| Message::Errand { id });
            let state = &mut *self.state();
            state.errands.insert(state.last_id, lines.concat());
            (lines.len(), reply)
        };
        let mut digests = Vec::new();
        for (count, reply) in Vec::from_iter(lines.chunks(LINES_IN_AN_ERRAND).map(send)) {
            // A helper that has failed vouches for nothing.
            let answer = serde_json::from_slice(&reply.await.unwrap_or_default().body).ok();
            let whole = answer.filter(|answer: &Vec<_>| answer.len() == count);
            digests.extend(whole.unwrap_or_else(|| vec![None; count]));
        }
        digests
    }
}

/// Files on the web, and none on disk.
pub struct Web {
    pub host: Arc<Host>,
    pub deadline: Duration,
}

#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
impl Files for Web {
    async fn read(&self, file: &Location, limit: usize) -> Result<Option<Vec<u8>>> {
        download(&*self.host, file, limit, self.deadline, None).await
    }
}
