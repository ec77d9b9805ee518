//! Goes from times to the final blocks of an EVM chain, and back, with few requests.

use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
};

use crate::{
    chain::{EvmBlock, EvmNode},
    primitives::Result,
};

const FIRST_STEP_BACK: u64 = 1_000;

pub(super) struct Blocks<'a> {
    node: &'a EvmNode,
    /// The newest block that is final.
    pub head: EvmBlock,
    /// The time of each block that has been read.
    times: BTreeMap<u64, i64>,
}

impl<'a> Blocks<'a> {
    pub async fn start(node: &'a EvmNode) -> Result<Self> {
        let head = node.final_block().await?;
        Ok(Self {
            node,
            head,
            times: [(head.number, head.time)].into(),
        })
    }

    pub fn learn(&mut self, number: u64, time: i64) {
        self.times.insert(number, time);
    }

    pub async fn time_of(&mut self, number: u64) -> Result<i64> {
        if !self.times.contains_key(&number) {
            let block = self.node.block(number).await?;
            self.learn(number, block.time);
        }
        Ok(self.times[&number])
    }

    /// Whether a block is within `times`, which the blocks around it often show.
    pub async fn is_within(&mut self, number: u64, times: Range<i64>) -> Result<bool> {
        let around = [
            self.times.range(..=number).next_back(),
            self.times.range(number..).next(),
        ];
        if around
            .iter()
            .all(|block| block.is_some_and(|(_, time)| times.contains(time)))
        {
            return Ok(true);
        }
        Ok(times.contains(&self.time_of(number).await?))
    }

    /// Blocks that include all final ones of `times`, as far as that is known without a request.
    pub fn roughly(&self, times: &RangeInclusive<i64>) -> RangeInclusive<u64> {
        let first = self
            .last_before(*times.start())
            .map_or(0, |block| block.number);
        first..=self.first_from(times.end().saturating_add(1)).number
    }

    /// The same, with at most `slack` blocks too many at each end.
    pub async fn during(
        &mut self,
        times: &RangeInclusive<i64>,
        slack: u64,
    ) -> Result<RangeInclusive<u64>> {
        for time in [*times.start(), times.end().saturating_add(1)] {
            self.close_in_on(time, slack).await?;
        }
        Ok(self.roughly(times))
    }

    /// Reads blocks until one before `time` and one from it on are at most `slack` apart.
    async fn close_in_on(&mut self, time: i64, slack: u64) -> Result<()> {
        let mut step = FIRST_STEP_BACK;
        for round in 0.. {
            let late = self.first_from(time);
            let next = match self.last_before(time) {
                // It steps back from the head, since a node may have dropped its oldest blocks.
                None if late.number == 0 => break,
                None => {
                    step = step.saturating_mul(2);
                    late.number.saturating_sub(step)
                }
                Some(early) if late.number.saturating_sub(early.number) <= slack.max(1) => break,
                // Most chains keep an even pace, and halving finds its way on the others.
                Some(early) if round % 3 == 2 => early.number.midpoint(late.number),
                Some(early) => estimate(early, late, time, slack),
            };
            self.time_of(next).await?;
        }
        Ok(())
    }

    fn known(&self) -> impl DoubleEndedIterator<Item = EvmBlock> {
        self.times
            .range(..=self.head.number)
            .map(|(&number, &time)| EvmBlock { number, time })
    }

    fn last_before(&self, time: i64) -> Option<EvmBlock> {
        self.known().take_while(|block| block.time < time).last()
    }

    fn first_from(&self, time: i64) -> EvmBlock {
        self.known()
            .find(|block| block.time >= time)
            .unwrap_or(self.head)
    }
}

/// A block between two, a little to the side of `time` on which the known block is further away.
fn estimate(early: EvmBlock, late: EvmBlock, time: i64, slack: u64) -> u64 {
    let share = (time as f64 - early.time as f64) / (late.time as f64 - early.time as f64);
    let guess = early
        .number
        .saturating_add((share * (late.number - early.number) as f64) as u64);
    let aside = match share > 0.5 {
        true => guess.saturating_sub(slack / 3),
        false => guess.saturating_add(slack / 3),
    };
    aside.clamp(early.number + 1, late.number - 1)
}
