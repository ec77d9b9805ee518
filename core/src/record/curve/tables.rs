//! Checks the signatures of a key that signs many records, with no doubling and no square root.
//!
//! Recovery gives the key `Q` exactly if `(zG + rQ) / s` is the point that `r` and the parity name. With
//! the multiples of `G` and `Q` at hand, that point is a sum of table entries. Libraries do all the arithmetic.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use alloy_primitives::U256;
use k256::{
    ProjectivePoint, Secp256k1,
    ecdsa::{RecoveryId, Signature, VerifyingKey},
    elliptic_curve::{Curve, point::BatchNormalize},
};

#[cfg(not(target_arch = "wasm32"))]
use super::native::{Point, recover};
#[cfg(target_arch = "wasm32")]
use super::portable::{Point, recover};
use super::term::Term;
use crate::primitives::{Digest, EthAddress};

/// By then a key's recoveries have cost about as much as its table will.
const RECOVERIES_BEFORE_TABLE: u32 = 250;
/// A table takes under 0.7 MB.
const MAX_KEYS: usize = 8;
/// A row has an entry for each value of a byte but zero.
const ROW: usize = 255;

static OF_GENERATOR: LazyLock<Multiples<Point>> = LazyLock::new(Multiples::of_generator);
/// The keys that have signed most recently, the latest last.
static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());

struct Seen {
    signer: EthAddress,
    recoveries: u32,
    table: Option<Arc<Multiples<Point>>>,
}

/// Who made a signature that has a low `s`. The answer is always that of recovery, and comes sooner if
/// it is `expected`.
pub fn recover_expecting(
    expected: Option<EthAddress>,
    digest: Digest,
    r_and_s: &[u8; 64],
    is_odd: bool,
) -> Option<EthAddress> {
    if expected
        .and_then(table_of)
        .is_some_and(|table| table.has_signed(&OF_GENERATOR, digest, r_and_s, is_odd))
    {
        return expected;
    }
    let signer = recover(digest, r_and_s, is_odd)?;
    if Some(signer) == expected && count_recovery(signer) == RECOVERIES_BEFORE_TABLE {
        let table = Multiples::of_signer(digest, r_and_s, is_odd).map(Arc::new);
        if let Some(known) = seen().iter_mut().find(|known| known.signer == signer) {
            known.table = table;
        }
    }
    Some(signer)
}

fn seen() -> MutexGuard<'static, Vec<Seen>> {
    SEEN.lock().expect("no panic while it was held")
}

pub(super) fn table_of(signer: EthAddress) -> Option<Arc<Multiples<Point>>> {
    let seen = seen();
    seen.iter()
        .find(|known| known.signer == signer)?
        .table
        .clone()
}

fn count_recovery(signer: EthAddress) -> u32 {
    let mut seen = seen();
    let mut known = match seen.iter().position(|known| known.signer == signer) {
        Some(place) => seen.remove(place),
        None => Seen {
            signer,
            recoveries: 0,
            table: None,
        },
    };
    known.recoveries = known.recoveries.saturating_add(1);
    if seen.len() == MAX_KEYS {
        seen.remove(0);
    }
    let recoveries = known.recoveries;
    seen.push(known);
    recoveries
}

/// A point times each value that each byte of a scalar can stand for, the lowest byte first.
pub(super) struct Multiples<P>(Vec<P>);

impl<P: Term> Multiples<P> {
    fn of(point: ProjectivePoint) -> Self {
        let mut entries = Vec::with_capacity(32 * ROW);
        let mut unit = point;
        for _ in 0..32 {
            let (step, mut sum) = (unit.to_affine(), ProjectivePoint::IDENTITY);
            let row: [_; ROW] = std::array::from_fn(|_| {
                sum += step;
                sum
            });
            entries.extend(ProjectivePoint::batch_normalize(&row).map(P::from_affine));
            unit = sum + step;
        }
        Self(entries)
    }

    pub fn of_generator() -> Self {
        Self::of(ProjectivePoint::GENERATOR)
    }

    pub fn of_signer(digest: Digest, r_and_s: &[u8; 64], is_odd: bool) -> Option<Self> {
        let signature = Signature::from_slice(r_and_s).ok()?;
        let id = RecoveryId::new(is_odd, false);
        let key = VerifyingKey::recover_from_prehash(&digest.0, &signature, id).ok()?;
        Some(Self::of(key.as_affine().into()))
    }

    /// The entries whose sum is the point times `scalar`.
    fn terms(&self, scalar: U256) -> impl Iterator<Item = P> {
        self.0
            .chunks(ROW)
            .zip(scalar.to_le_bytes::<32>())
            .filter_map(|(row, byte)| Some(row[usize::from(byte.checked_sub(1)?)]))
    }

    /// Whether recovery would give this point.
    pub fn has_signed(
        &self,
        generator: &Self,
        digest: Digest,
        r_and_s: &[u8; 64],
        is_odd: bool,
    ) -> bool {
        let order = U256::from_be_slice(&Secp256k1::ORDER.to_be_bytes());
        let [z, r, s] = [&digest.0, &r_and_s[..32], &r_and_s[32..]].map(U256::from_be_slice);
        let is_in_range = [r, s].iter().all(|half| !half.is_zero() && *half < order);
        let Some(over_s) = s.inv_mod(order).filter(|_| is_in_range) else {
            return false;
        };
        // Gathering the entries first lets the processor fetch them all at once.
        let mut terms = Vec::with_capacity(2 * 32);
        terms.extend(generator.terms(z.mul_mod(over_s, order)));
        terms.extend(self.terms(r.mul_mod(over_s, order)));
        P::sum(&terms) == Some((r.to_be_bytes(), is_odd))
    }
}
