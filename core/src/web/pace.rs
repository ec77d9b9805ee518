//! Spaces calls out so that they stay within a node's rate limits: one for the whole node, and one
//! for each method, which the node states in its replies.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use http::HeaderMap;
use url::Url;

use crate::primitives::is_loopback;

/// Solana's public endpoints allow 100 calls in a window, and fewer of any one method.
const PUBLIC_RATE: usize = 30;

/// Nodes count calls over this long.
pub(super) const WINDOW: Duration = Duration::from_secs(10);

/// A moment, as the time since the client started.
type Uptime = Duration;

/// What a reply says about the limit on its method.
#[derive(Clone, Copy)]
pub(super) struct StatedLimit {
    limit: Option<usize>,
    remaining: Option<usize>,
}

impl StatedLimit {
    pub fn read(headers: &HeaderMap) -> Self {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.parse().ok();
        Self {
            limit: number("x-ratelimit-method-limit"),
            remaining: number("x-ratelimit-method-remaining"),
        }
    }

    pub fn turns_method_off(self) -> bool {
        self.limit == Some(0)
    }
}

/// The calls that one node has had lately, and how many it takes.
pub struct Pace {
    node: Allowance,
    methods: BTreeMap<String, Allowance>,
}

impl Pace {
    /// Allows `rate` calls in ten seconds. Without it, that is the public endpoints' rate, or any
    /// number on loopback.
    pub fn of_node(url: &Url, rate: Option<usize>) -> Self {
        Self::new(rate.or((!is_loopback(url)).then_some(PUBLIC_RATE)))
    }

    /// Allows `rate` calls of any method in a window, or any number.
    fn new(rate: Option<usize>) -> Self {
        Self {
            node: Allowance {
                limit: rate,
                ..Allowance::default()
            },
            methods: BTreeMap::new(),
        }
    }

    /// Counts a call that may be made `now`, or else says when to ask again. Nothing is booked ahead,
    /// so a caller that gives up holds nobody back. A node cannot hold a call back past `latest`.
    pub(super) fn take_turn(
        &mut self,
        method: &str,
        now: Uptime,
        latest: Uptime,
    ) -> Result<(), Uptime> {
        let of_method = self.methods.entry(method.to_owned()).or_default();
        let method_opens = of_method.opens().filter(|&opens| opens < latest);
        if let Some(opens) = method_opens
            .max(self.node.opens())
            .filter(|&opens| opens > now)
        {
            return Err(opens);
        }
        of_method.count(now);
        self.node.count(now);
        Ok(())
    }

    pub(super) fn learn(&mut self, method: &str, stated: StatedLimit, now: Uptime) {
        if stated.turns_method_off() {
            return;
        }
        let of_method = self.methods.entry(method.to_owned()).or_default();
        of_method.limit = stated.limit.or(of_method.limit);
        // Other programs at our address draw on the same allowance.
        if stated.remaining == Some(0) {
            of_method.spent_until = Some(now + WINDOW);
        }
    }
}

#[derive(Default)]
struct Allowance {
    limit: Option<usize>,
    /// The calls of the last window, oldest first.
    calls: VecDeque<Uptime>,
    spent_until: Option<Uptime>,
}

impl Allowance {
    /// When the next call fits, if there is anything to wait for.
    fn opens(&self) -> Option<Uptime> {
        let blocking_call = self
            .limit
            .and_then(|limit| self.calls.get(self.calls.len().checked_sub(limit)?));
        blocking_call
            .map(|&call| call + WINDOW)
            .max(self.spent_until)
    }

    fn count(&mut self, call: Uptime) {
        while self.calls.front().is_some_and(|&old| old + WINDOW < call) {
            self.calls.pop_front();
        }
        self.calls.push_back(call);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEADLINE: Duration = Duration::from_secs(20);

    fn stated(limit: usize, remaining: usize) -> StatedLimit {
        StatedLimit {
            limit: Some(limit),
            remaining: Some(remaining),
        }
    }

    #[test]
    fn each_method_is_paced_apart() {
        let now = Duration::from_secs(100);
        let mut pace = Pace::new(Some(30));
        pace.learn("getTransaction", stated(10, 9), now);
        for _ in 0..10 {
            assert_eq!(
                pace.take_turn("getTransaction", now, now + DEADLINE),
                Ok(())
            );
        }
        assert_eq!(pace.take_turn("getSlot", now, now + DEADLINE), Ok(()));
        assert_eq!(
            pace.take_turn("getTransaction", now, now + DEADLINE),
            Err(now + WINDOW)
        );
    }

    #[test]
    fn all_methods_share_the_nodes_rate() {
        let now = Duration::from_secs(100);
        let mut pace = Pace::new(Some(2));
        let turns = ["a", "b", "c"].map(|method| pace.take_turn(method, now, now + DEADLINE));
        assert_eq!(turns, [Ok(()), Ok(()), Err(now + WINDOW)]);
    }

    #[test]
    fn calls_that_were_given_up_hold_nobody_back() {
        let now = Duration::from_secs(100);
        let mut pace = Pace::new(Some(2));
        let made = (0..300).filter(|_| pace.take_turn("a", now, now + DEADLINE).is_ok());
        assert_eq!(made.count(), 2);
        assert_eq!(pace.take_turn("a", now + WINDOW, now + DEADLINE), Ok(()));
    }

    #[test]
    fn a_spent_allowance_is_waited_out_only_within_the_deadline() {
        let now = Duration::from_secs(100);
        let mut pace = Pace::new(None);
        pace.learn("a", stated(10, 0), now);
        assert_eq!(
            pace.take_turn("a", now, now + Duration::from_secs(1)),
            Ok(())
        );
        assert_eq!(pace.take_turn("a", now, now + DEADLINE), Err(now + WINDOW));
    }
}
