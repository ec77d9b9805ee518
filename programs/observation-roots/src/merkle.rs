//! The day's tree. Pairs are hashed in sorted order, so a proof needs no direction bits, and a
//! node left without a partner moves up unchanged.

use solana_program::keccak;

// Distinct tags keep an inner node from passing as a leaf.
const LEAF_TAG: u8 = 0x00;
const NODE_TAG: u8 = 0x01;
const DOCUMENT_TAG: u8 = 0x02;

/// A day holds at most `u32::MAX` records.
pub const MAX_PROOF_LEN: usize = 32;

pub fn leaf(digest: &[u8; 32]) -> [u8; 32] {
    keccak::hashv(&[&[LEAF_TAG], digest]).to_bytes()
}

/// A document's digest does not cover its place, so its leaf does.
pub fn document_leaf(sequence: u64, digest: &[u8; 32]) -> [u8; 32] {
    keccak::hashv(&[&[DOCUMENT_TAG], &sequence.to_be_bytes(), digest]).to_bytes()
}

pub fn node(a: &[u8; 32], b: &[u8; 32]) -> [u8; 32] {
    let (smaller, larger) = if a <= b { (a, b) } else { (b, a) };
    keccak::hashv(&[&[NODE_TAG], smaller, larger]).to_bytes()
}

/// The root that `proof` leads to from `leaf`.
pub fn climb(leaf: [u8; 32], proof: &[[u8; 32]]) -> [u8; 32] {
    proof.iter().fold(leaf, |hash, step| node(&hash, step))
}

/// How many steps the proof of leaf `index` has among `count` leaves.
pub fn proof_len(mut index: u64, count: u64) -> usize {
    let mut last = count.saturating_sub(1);
    let mut steps = 0;
    while last > 0 {
        steps += usize::from(index ^ 1 <= last);
        index /= 2;
        last /= 2;
    }
    steps
}
