//! Spaces calls out so that they stay within a node's rate limits: one for the whole node, and one
//! for each method, which the node states in its replies.

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant},
};

use reqwest::header::HeaderMap;

/// Nodes count calls over this long.
pub(super) const WINDOW: Duration = Duration::from_secs(10);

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

pub(super) struct Pace {
    node: Allowance,
    methods: HashMap<String, Allowance>,
}

impl Pace {
    /// Allows `rate` calls of any method in a window, or any number.
    pub fn new(rate: Option<usize>) -> Self {
        Self {
            node: Allowance {
                limit: rate,
                ..Allowance::default()
            },
            methods: HashMap::new(),
        }
    }

    /// Books a call, and says when to make it. A node cannot hold a call back past `deadline`.
    pub fn book(&mut self, method: &str, now: Instant, deadline: Duration) -> Instant {
        let of_method = self.methods.entry(method.to_owned()).or_default();
        let method_opens = of_method.opens().filter(|&opens| opens < now + deadline);
        let turn = [method_opens, self.node.opens()]
            .into_iter()
            .flatten()
            .fold(now, Instant::max);
        of_method.count(turn);
        self.node.count(turn);
        turn
    }

    pub fn learn(&mut self, method: &str, stated: StatedLimit, now: Instant) {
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
    calls: VecDeque<Instant>,
    spent_until: Option<Instant>,
}

impl Allowance {
    /// When the next call fits, if there is anything to wait for.
    fn opens(&self) -> Option<Instant> {
        let blocking_call = self
            .limit
            .and_then(|limit| self.calls.get(self.calls.len().checked_sub(limit)?));
        blocking_call
            .map(|&call| call + WINDOW)
            .max(self.spent_until)
    }

    fn count(&mut self, call: Instant) {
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
        let now = Instant::now();
        let mut pace = Pace::new(Some(30));
        pace.learn("getTransaction", stated(10, 9), now);
        for _ in 0..10 {
            assert_eq!(pace.book("getTransaction", now, DEADLINE), now);
        }
        assert_eq!(pace.book("getSlot", now, DEADLINE), now);
        assert_eq!(pace.book("getTransaction", now, DEADLINE), now + WINDOW);
    }

    #[test]
    fn all_methods_share_the_nodes_rate() {
        let now = Instant::now();
        let mut pace = Pace::new(Some(2));
        let turns = ["a", "b", "c"].map(|method| pace.book(method, now, DEADLINE));
        assert_eq!(turns, [now, now, now + WINDOW]);
    }

    #[test]
    fn a_spent_allowance_is_waited_out_only_within_the_deadline() {
        let now = Instant::now();
        let mut pace = Pace::new(None);
        pace.learn("a", stated(10, 0), now);
        assert_eq!(pace.book("a", now, Duration::from_secs(1)), now);
        assert_eq!(pace.book("a", now, DEADLINE), now + WINDOW);
    }
}
