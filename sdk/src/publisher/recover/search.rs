//! Finds the rows that fill the places for which no record is left. The input may hold more, such
//! as rows that came late.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use observation_roots_core::{
    primitives::{Digest, Result, Summary},
    record::claims::PaymentId,
    tree::Tree,
};

use super::survivors::Survivors;
use crate::publisher::{
    input::Place,
    sign::{SigningParams, Stage, identity_of},
};

/// How many records are hashed on a guess, beyond a few times the day's own.
const MAX_GUESSED_DIGESTS: usize = 200_000;
const MAX_GUESSED_DAYS: usize = 8;
const MAX_GUESSES: usize = 1_000;
/// An older release signed with the time of day, at most this long before the root was posted.
const MAX_SECONDS_TO_POST: i64 = 86_400;
/// How many seconds a cluster's clock may be behind that of the machine which signed.
const MAX_CLOCK_LAG: i64 = 10;

/// Which row of the stage stands at each position that has one, and what they were signed with.
pub(super) struct Placement {
    pub rows: BTreeMap<u32, usize>,
    pub params: SigningParams,
}

pub(super) struct Search<'a> {
    stage: &'a mut Stage,
    survivors: &'a Survivors,
    due: &'a Summary,
    /// The rows that a survivor came from, by its position.
    matched: BTreeMap<u32, usize>,
    /// The other rows, in the day's order.
    spare: Vec<(usize, Place)>,
    gaps: Vec<u32>,
    digests_left: usize,
}

impl<'a> Search<'a> {
    pub fn new(stage: &'a mut Stage, survivors: &'a Survivors, due: &'a Summary) -> Result<Self> {
        let by_identity = survivors
            .records
            .iter()
            .map(|(&position, survivor)| (survivor.identity, position));
        let by_identity = BTreeMap::<PaymentId, _>::from_iter(by_identity);
        let any_imprint = SigningParams::issued_at(Some(0))?;
        let mut matched = BTreeMap::new();
        let mut spare = Vec::new();
        for row in 0..stage.len() {
            let numbered = stage.number(row, 1, &any_imprint, None)?;
            match by_identity.get(&identity_of(&numbered.item.leaf)) {
                Some(&position) => {
                    matched.insert(position, row);
                }
                None => spare.push((row, numbered.place)),
            }
        }
        let gaps = (0..due.count).filter(|position| !survivors.records.contains_key(position));
        Ok(Self {
            gaps: gaps.collect(),
            digests_left: MAX_GUESSED_DIGESTS + MAX_GUESSED_DAYS * due.count as usize,
            stage,
            survivors,
            due,
            matched,
            spare,
        })
    }

    /// `posted_at` is when the root reached the chain.
    pub fn run(mut self, posted_at: Option<i64>) -> Result<Option<Placement>> {
        if self.spare.len() < self.gaps.len() {
            return Ok(None);
        }
        let surpluses = self.likely_surpluses();
        for params in self.imprints(posted_at)? {
            let filling = match &self.survivors.digests {
                Some(digests) => self.follow(digests, &params)?,
                None => self.guess(&surpluses, &params)?,
            };
            if let Some(filling) = filling {
                let mut rows = self.matched;
                rows.extend(self.gaps.into_iter().zip(filling));
                return Ok(Some(Placement { rows, params }));
            }
            if self.digests_left == 0 {
                break;
            }
        }
        Ok(None)
    }

    /// A record that is left says when the day was signed. Otherwise it was at the day's end, or
    /// shortly before the root was posted.
    fn imprints(&self, posted_at: Option<i64>) -> Result<Vec<SigningParams>> {
        if let Some(known) = &self.survivors.params {
            return Ok(vec![known.clone()]);
        }
        let end = self.due.day.end();
        let posted_at = posted_at.filter(|_| self.due.kind().is_signed());
        let by_hand = posted_at.into_iter().flat_map(|time| {
            let earliest = (time - MAX_SECONDS_TO_POST).max(end + 1);
            (earliest..=time + MAX_CLOCK_LAG).rev()
        });
        std::iter::once(end)
            .chain(by_hand)
            .map(|time| SigningParams::issued_at(Some(time as u64)))
            .collect()
    }

    /// Takes for each gap the next row that has the listed digest.
    fn follow(&mut self, digests: &[Digest], params: &SigningParams) -> Result<Option<Vec<usize>>> {
        let mut filling = Vec::new();
        for next in 0..self.spare.len() {
            let rows_left = self.spare.len() - next;
            let gaps_left = &self.gaps[filling.len()..];
            let Some(&gap) = gaps_left.first().filter(|_| gaps_left.len() <= rows_left) else {
                break;
            };
            let row = self.spare[next].0;
            if self.digest(row, gap, params)? == digests[gap as usize] {
                filling.push(row);
            }
        }
        Ok((filling.len() == self.gaps.len()).then_some(filling))
    }

    /// Tries the likely ways of leaving the surplus out, until one gives the root.
    fn guess(
        &mut self,
        surpluses: &[BTreeSet<usize>],
        params: &SigningParams,
    ) -> Result<Option<Vec<usize>>> {
        for left_out in surpluses {
            let rows = self.spare.iter().map(|&(row, _)| row);
            let filling = Vec::from_iter(rows.filter(|row| !left_out.contains(row)));
            if self.gives_root(&filling, params)? {
                return Ok(Some(filling));
            }
            if self.digests_left == 0 {
                break;
            }
        }
        Ok(None)
    }

    /// Late rows are usually the last of their files, or the latest, or just one.
    fn likely_surpluses(&self) -> Vec<BTreeSet<usize>> {
        let surplus = self.spare.len() - self.gaps.len();
        let mut as_given = self.spare.clone();
        as_given.sort_unstable_by_key(|&(_, place)| place);
        let files = Vec::from_iter(as_given.chunk_by(|a, b| a.1.file == b.1.file));
        let mut likely = vec![rows_of(&as_given[self.gaps.len()..])];
        if surplus > 0 {
            likely.push(rows_of(&self.spare[self.gaps.len()..]));
            likely.extend(tails(&files, surplus));
        }
        if surplus == 1 {
            likely.extend(as_given.chunks(1).take(MAX_GUESSES).map(rows_of));
        }
        likely
    }

    fn gives_root(&mut self, filling: &[usize], params: &SigningParams) -> Result<bool> {
        let mut filling = filling.iter();
        let mut digests = Vec::new();
        for position in 0..self.due.count {
            digests.push(match self.survivors.records.get(&position) {
                Some(survivor) => survivor.digest,
                None => self.digest(
                    *filling.next().expect("each gap has a row"),
                    position,
                    params,
                )?,
            });
        }
        self.digests_left = self
            .digests_left
            .saturating_sub(self.survivors.records.len());
        let tree = Tree::of(self.due.kind(), self.due.first(), &digests);
        Ok(tree.is_some_and(|tree| tree.root() == self.due.root))
    }

    fn digest(&mut self, row: usize, position: u32, params: &SigningParams) -> Result<Digest> {
        self.digests_left = self.digests_left.saturating_sub(1);
        let sequence = self.due.first() + u64::from(position);
        Ok(self.stage.number(row, sequence, params, None)?.digest)
    }
}

fn rows_of(spare: &[(usize, Place)]) -> BTreeSet<usize> {
    spare.iter().map(|&(row, _)| row).collect()
}

/// The ways of taking `count` rows from the ends of these files, those from the fewest files first.
fn tails(files: &[&[(usize, Place)]], count: usize) -> Vec<BTreeSet<usize>> {
    let mut complete = Vec::new();
    // Each partial way has the rows that it has taken, and the first file that it may still take from.
    let mut partial = VecDeque::from([(BTreeSet::new(), 0)]);
    for _ in 0..MAX_GUESSES {
        let Some((taken, next)) = partial.pop_front().filter(|_| complete.len() < MAX_GUESSES)
        else {
            break;
        };
        let wanted = count - taken.len();
        for (number, file) in files.iter().enumerate().skip(next) {
            let with_last = |length| &taken | &rows_of(&file[file.len() - length..]);
            if wanted <= file.len() {
                complete.push(with_last(wanted));
            }
            let room = MAX_GUESSES.saturating_sub(partial.len() + complete.len());
            let lengths = (1..wanted.min(file.len() + 1))
                .take(room)
                .filter(|_| number + 1 < files.len());
            partial.extend(lengths.map(|length| (with_last(length), number + 1)));
        }
    }
    complete
}
