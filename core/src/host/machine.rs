use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::shared::Shared;
use crate::primitives::{Day, Digest, Error, Result};

/// A piece of work that is to be run once for each number below some count.
pub type Work = Arc<dyn Fn(usize) + Send + Sync>;

/// The clock, the randomness and the threads of whatever runs the core.
#[cfg_attr(not(target_arch = "wasm32"), async_trait)]
#[cfg_attr(target_arch = "wasm32", async_trait(?Send))]
pub trait Machine: Shared {
    /// The Unix time, in seconds.
    fn now(&self) -> i64;

    /// A number that a publisher cannot guess, from which an audit draws its samples.
    fn random_seed(&self) -> u64;

    /// Runs `work` for each number below `count`, in any order and on any threads, and ends when
    /// all have ended. Unless this is overridden, they run one after another on the caller's.
    async fn spread(&self, count: usize, work: Work) {
        (0..count).for_each(|number| work(number));
    }

    /// Has helpers that share no memory with this machine, such as a page's workers, run `vouch_for` on
    /// a chunk's lines. A line that gets no digest is checked here.
    #[doc(hidden)]
    async fn ask_helpers(&self, _lines: &[&[u8]]) -> Vec<Option<Digest>> {
        Vec::new()
    }
}

impl dyn Machine + '_ {
    /// The UTC day that it is.
    pub(crate) fn today(&self) -> Result<Day> {
        let now = jiff::Timestamp::from_second(self.now()).ok();
        now.and_then(Day::containing)
            .ok_or_else(|| Error::Input("the clock is not set to this millennium".to_owned()))
    }

    pub(crate) fn rng(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.random_seed())
    }

    /// Applies a pure function to each input on the machine's threads, and keeps their order.
    pub(crate) async fn map<I: Send + 'static, O: Send + 'static>(
        &self,
        inputs: Vec<I>,
        function: impl Fn(I) -> O + Send + Sync + 'static,
    ) -> Vec<O> {
        const HELD: &str = "no panic while a slot was held";
        let slot = |input| Mutex::new((Some(input), None));
        let slots: Arc<[_]> = inputs.into_iter().map(slot).collect();
        let shared = slots.clone();
        let work = move |number: usize| {
            let (input, output) = &mut *shared[number].lock().expect(HELD);
            *output = input.take().map(&function);
        };
        self.spread(slots.len(), Arc::new(work)).await;
        let output = |slot: &Mutex<(_, Option<O>)>| slot.lock().expect(HELD).1.take();
        slots
            .iter()
            .map(|slot| output(slot).expect("`spread` runs all of the work"))
            .collect()
    }
}
