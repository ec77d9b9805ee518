//! The day's tree. Pairs are hashed in sorted order, so a proof needs no direction bits, and a
//! node left without a partner moves up unchanged.

use solana_keccak_hasher as keccak;

// Distinct tags keep an inner node from passing as a leaf.
const LEAF_TAG: u8 = 0x00;
const NODE_TAG: u8 = 0x01;
const DOCUMENT_TAG: u8 = 0x02;

/// The most steps that a proof can have, since a day holds at most `u32::MAX` records.
pub const MAX_PROOF_LEN: usize = 32;

/// The leaf of a signed record, from its digest.
pub fn leaf(digest: &[u8; 32]) -> [u8; 32] {
    keccak::hashv(&[&[LEAF_TAG], digest]).to_bytes()
}

/// The leaf of a document. Its digest does not cover its place, so its leaf does.
#[inline(always)]
pub fn document_leaf(sequence: u64, digest: &[u8; 32]) -> [u8; 32] {
    keccak::hashv(&[&[DOCUMENT_TAG], &sequence.to_be_bytes(), digest]).to_bytes()
}

/// The parent of two nodes, in either order.
#[inline(always)]
pub fn node(a: &[u8; 32], b: &[u8; 32]) -> [u8; 32] {
    // The first byte nearly always decides, and comparing all of them is a syscall.
    let pair = |smaller: &[u8], larger| keccak::hashv(&[&[NODE_TAG], smaller, larger]).to_bytes();
    if a[0] < b[0] || (a[0] == b[0] && a <= b) {
        pair(a, b)
    } else {
        pair(b, a)
    }
}

/// The root that `proof` leads to from a leaf.
#[inline(always)]
pub fn climb(mut hash: [u8; 32], proof: &[[u8; 32]]) -> [u8; 32] {
    for step in proof {
        hash = node(&hash, step);
    }
    hash
}

/// How many steps the proof of leaf `index` has among `count` leaves.
#[inline(always)]
pub fn proof_len(index: u64, count: u64) -> usize {
    // Until its path joins the last leaf's, a node always has a partner. From there on, only a
    // right-hand node does.
    let apart = u64::BITS - (index ^ count.saturating_sub(1)).leading_zeros();
    (apart + index.unbounded_shr(apart).count_ones()) as usize
}
