use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
    time::Duration,
};

use observation_roots_core::public::{Lines, vouch_for};
use serde_json::Value;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    call::run,
    host::Host,
    message::{Message, Reply},
};

/// One call of the package, from its arguments to its result.
#[wasm_bindgen]
#[derive(Default)]
pub struct Task {
    host: Arc<Host>,
    attachments: Vec<Vec<u8>>,
    running: Option<Pin<Box<dyn Future<Output = Value>>>>,
}

#[wasm_bindgen]
impl Task {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Hands over a file's bytes, and returns the number by which the call refers to them.
    pub fn attach(&mut self, bytes: Vec<u8>) -> usize {
        self.attachments.push(bytes);
        self.attachments.len() - 1
    }

    /// Takes the call, as JSON.
    pub fn start(&mut self, call: String, has_helpers: bool) {
        self.host.state().has_helpers = has_helpers;
        let attachments = std::mem::take(&mut self.attachments);
        self.running = Some(Box::pin(run(call, attachments, self.host.clone())));
    }

    /// Runs until it has to wait, and returns its messages as a JSON array.
    pub fn advance(&mut self, unix_ms: f64, uptime_ms: f64, seed: u64) -> String {
        let mut state = self.host.state();
        state.unix_time = (unix_ms / 1_000.0) as i64;
        state.uptime = Duration::from_secs_f64(uptime_ms / 1_000.0);
        state.seed = seed;
        drop(state);

        let woken = Arc::new(Woken(AtomicBool::new(true)));
        let waker = Waker::from(woken.clone());
        while let Some(running) = &mut self.running
            && woken.0.swap(false, Ordering::Relaxed)
        {
            if let Poll::Ready(result) = running.as_mut().poll(&mut Context::from_waker(&waker)) {
                self.running = None;
                self.host.tell(Message::Done { result });
            }
        }
        let messages = std::mem::take(&mut self.host.state().outbox);
        serde_json::to_string(&messages).expect("they are plain JSON")
    }

    /// Hands over the lines of the errand `id`.
    pub fn errand(&mut self, id: u32) -> Vec<u8> {
        self.host.state().errands.remove(&id).unwrap_or_default()
    }

    /// Answers the message `id`. The task goes on at the next `advance`.
    pub fn reply(&mut self, id: u32, reply: &str, body: Vec<u8>) {
        let mut reply: Reply = serde_json::from_str(reply).unwrap_or_default();
        reply.body = body;
        if let Some(waiting) = self.host.state().waiting.remove(&id) {
            waiting.send(reply).ok();
        }
    }
}

/// Runs another task's errand, and gives the body of the reply.
#[wasm_bindgen]
pub fn vouch(lines: Vec<u8>) -> Vec<u8> {
    serde_json::to_vec(&vouch_for(&Lines::of(lines))).expect("it is plain JSON")
}

/// A future may give up its turn and ask for another, with no message to wait for.
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}
