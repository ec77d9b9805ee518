//! A day's Merkle tree, from which each record gets its proof.

use observation_roots_interface::merkle;

use crate::primitives::{Digest, Hash32, Kind, Root};

/// One day's Merkle tree.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The levels run from the leaves up to the root.
    levels: Vec<Vec<[u8; 32]>>,
}

impl Tree {
    /// Takes the records' digests in sequence order. An empty day has no tree.
    pub fn new(digests: impl IntoIterator<Item = Digest>) -> Option<Self> {
        Self::from_leaves(digests.into_iter().map(|d| merkle::leaf(&d.0)).collect())
    }

    /// The tree of a day of either kind. `first` is the first digest's sequence number.
    #[doc(hidden)]
    pub fn of(kind: Kind, first: u64, digests: &[Digest]) -> Option<Self> {
        let leaf =
            |(index, digest): (u64, &Digest)| kind.leaf_hash(first.wrapping_add(index), *digest);
        Self::from_leaves((0..).zip(digests).map(leaf).collect())
    }

    fn from_leaves(leaves: Vec<[u8; 32]>) -> Option<Self> {
        let parent = |pair: &[[u8; 32]]| match pair {
            [left, right] => merkle::node(left, right),
            alone => alone[0],
        };
        let bottom = (!leaves.is_empty()).then_some(leaves)?;
        let levels = std::iter::successors(Some(bottom), |level| {
            (level.len() > 1).then(|| level.chunks(2).map(parent).collect())
        });
        Some(Self {
            levels: levels.collect(),
        })
    }

    /// The hash at the top, which is what goes on chain.
    pub fn root(&self) -> Root {
        Root(self.levels[self.levels.len() - 1][0])
    }

    /// The siblings of leaf `index` from the bottom up, if there is such a leaf.
    pub fn proof(&self, index: usize) -> Option<Vec<Hash32>> {
        let siblings = self
            .levels
            .iter()
            .enumerate()
            .filter_map(|(height, level)| level.get((index >> height) ^ 1))
            .map(|&hash| Hash32(hash));
        (index < self.levels[0].len()).then(|| siblings.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digests(count: usize) -> Vec<Digest> {
        (0..count).map(|n| Digest([n as u8; 32])).collect()
    }

    #[test]
    fn every_leaf_of_every_size_reaches_the_root_in_the_expected_steps() {
        for count in 1..=130 {
            let tree = Tree::new(digests(count)).unwrap();
            for (index, digest) in digests(count).iter().enumerate() {
                let proof: Vec<_> = tree.proof(index).unwrap().iter().map(|s| s.0).collect();
                assert_eq!(
                    merkle::climb(merkle::leaf(&digest.0), &proof),
                    tree.root().0
                );
                assert_eq!(proof.len(), merkle::proof_len(index as u64, count as u64));
            }
            assert_eq!(tree.proof(count), None);
        }
    }

    #[test]
    fn an_unpaired_node_moves_up_without_a_step() {
        assert!(Tree::new([]).is_none());
        let single = Tree::new(digests(1)).unwrap();
        assert_eq!(single.root().0, merkle::leaf(&[0; 32]));
        let uneven = Tree::new(digests(193)).unwrap();
        assert_eq!(uneven.proof(0).unwrap().len(), 8);
        assert_eq!(uneven.proof(192).unwrap().len(), 2);
    }
}
