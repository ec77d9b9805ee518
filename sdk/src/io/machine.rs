use observation_roots_core::{
    host::{Machine, Work, async_trait},
    primitives::Day,
};
use rayon::prelude::*;

use super::runtime::off_thread;

/// The system's clock and randomness, and rayon's threads.
pub(crate) struct ThisMachine;

#[async_trait]
impl Machine for ThisMachine {
    fn now(&self) -> i64 {
        jiff::Timestamp::now().as_second()
    }

    fn random_seed(&self) -> u64 {
        u64::from_le_bytes(*random_bytes().first_chunk().expect("there are 32"))
    }

    async fn spread(&self, count: usize, work: Work) {
        let run_all = move || (0..count).into_par_iter().for_each(|number| work(number));
        // A caller on one of rayon's own threads must lend it, or they could all end up waiting.
        match rayon::current_thread_index() {
            Some(_) => run_all(),
            None => off_thread(run_all).await,
        }
    }
}

/// The UTC day that it is, by the system's clock.
pub fn utc_today() -> Day {
    Day::containing(jiff::Timestamp::now()).expect("the clock is set to this millennium")
}

pub(crate) fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system supplies randomness");
    bytes
}
