//! One set of cases, run against both libraries.

use alloy_primitives::{U256, hex};
use fastrand::Rng;

use super::{
    native, portable, recover_expecting,
    tables::{self, Multiples},
    term::Term,
};
use crate::primitives::{Digest, EthAddress};

/// The order of the curve, which no `r`, `s` or secret may reach.
const ORDER: [u8; 32] = hex!("fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141");
/// The `x` of the curve's generator, which is the public key of the secret 1.
const GENERATOR_X: [u8; 32] =
    hex!("79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798");
const GENERATOR_Y: [u8; 32] =
    hex!("483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8");
const ADDRESS_OF_ONE: EthAddress = EthAddress(hex!("7e5f4552091a69125d5dfcb7b8c2659029395bdf"));

/// Calls a function of both libraries, requires one answer, and gives it.
macro_rules! both {
    ($function:ident($($argument:expr),*)) => {{
        let answer = native::$function($($argument),*);
        assert_eq!(answer, portable::$function($($argument),*), stringify!($function));
        answer
    }};
}

fn word(number: u64) -> [u8; 32] {
    U256::from(number).to_be_bytes()
}

fn negated(scalar: &[u8]) -> [u8; 32] {
    (U256::from_be_bytes(ORDER) - U256::from_be_slice(scalar)).to_be_bytes()
}

fn joined(r: &[u8], s: &[u8]) -> [u8; 64] {
    [r, s].concat().try_into().unwrap()
}

fn random(rng: &mut Rng) -> [u8; 32] {
    std::array::from_fn(|_| rng.u8(..))
}

#[test]
fn a_secret_must_be_above_zero_and_below_the_order() {
    assert_eq!(both!(address_of_secret(&word(1))), Some(ADDRESS_OF_ONE));
    assert!(both!(address_of_secret(&negated(&word(1)))).is_some());
    for secret in [word(0), ORDER, [0xff; 32]] {
        assert_eq!(both!(address_of_secret(&secret)), None);
    }
}

#[test]
fn a_public_key_is_read_only_compressed_or_whole() {
    let whole = joined(&GENERATOR_X, &GENERATOR_Y);
    for tag in 0..=8 {
        let short = both!(address_of_public_key(&[&[tag], &GENERATOR_X[..]].concat()));
        assert_eq!(short == Some(ADDRESS_OF_ONE), tag == 2);
        assert_eq!(short.is_some(), tag == 2 || tag == 3);
        let long = both!(address_of_public_key(&[&[tag], &whole[..]].concat()));
        assert_eq!(long, (tag == 4).then_some(ADDRESS_OF_ONE));
    }
    let off_the_curve = [&[4], &GENERATOR_X[..], &GENERATOR_X].concat();
    for key in [&[][..], &[0], &whole, &off_the_curve] {
        assert_eq!(both!(address_of_public_key(key)), None);
    }
}

#[test]
fn a_signature_names_its_signer_and_only_for_its_digest() {
    let rng = &mut Rng::with_seed(1);
    let edges = [word(0), word(1), ORDER, [0xff; 32]];
    for round in 0..24 {
        let secret = random(rng);
        let digest = Digest(edges.get(round).copied().unwrap_or_else(|| random(rng)));
        let signer = both!(address_of_secret(&secret));
        let (signature, is_odd) = both!(sign(&secret, digest));

        assert_eq!(both!(recover(digest, &signature, is_odd)), signer);
        assert_ne!(both!(recover(digest, &signature, !is_odd)), signer);
        assert_ne!(both!(recover(Digest([7; 32]), &signature, is_odd)), signer);

        let high = joined(&signature[..32], &negated(&signature[32..]));
        assert_eq!(both!(with_low_s(&high)), Some(signature));
        assert_eq!(both!(with_low_s(&signature)), Some(signature));

        let der = secp256k1::ecdsa::Signature::from_compact(&high)
            .unwrap()
            .serialize_der();
        assert_eq!(both!(from_der(&der)), Some(high));
        assert_eq!(both!(from_der(&der[..der.len() - 1])), None);
        assert_eq!(both!(from_der(&[&der[..], &[0]].concat())), None);
    }
}

#[test]
fn an_r_or_an_s_out_of_range_is_no_signature() {
    for unfit in [word(0), ORDER, [0xff; 32]] {
        for signature in [joined(&unfit, &word(1)), joined(&GENERATOR_X, &unfit)] {
            assert_eq!(both!(with_low_s(&signature)), None);
            assert_eq!(both!(recover(Digest([7; 32]), &signature, false)), None);
        }
    }
}

#[test]
fn made_up_signatures_recover_alike() {
    // With the generator as its point and the digest as its `s`, the key would be at infinity.
    let infinite = joined(&GENERATOR_X, &word(5));
    assert_eq!(both!(recover(Digest(word(5)), &infinite, false)), None);

    let rng = &mut Rng::with_seed(2);
    let mut recovered = 0;
    for _ in 0..40 {
        let made_up = joined(&random(rng), &random(rng));
        let signature = both!(with_low_s(&made_up)).unwrap();
        let digest = Digest(random(rng));
        recovered += usize::from(both!(recover(digest, &signature, true)).is_some());
    }
    // About half of all numbers are the `x` of no point.
    assert!((10..30).contains(&recovered), "{recovered}");
}

#[test]
fn a_keys_table_accepts_exactly_what_recovers_to_that_key() {
    hold_tables_to_recovery::<native::Point>();
    hold_tables_to_recovery::<portable::Point>();
}

fn hold_tables_to_recovery<P: Term>() {
    let generator = Multiples::<P>::of_generator();
    let rng = &mut Rng::with_seed(3);
    let edges = [word(0), word(1), ORDER, [0xff; 32]];
    let mut accepted = 0;
    // With the secrets 1 and -1 the two tables have the same points, which then double or cancel.
    for secret in [word(1), negated(&word(1)), random(rng)] {
        let signer = native::address_of_secret(&secret);
        let (first, is_odd) = native::sign(&secret, Digest([7; 32]));
        let table = Multiples::of_signer(Digest([7; 32]), &first, is_odd).unwrap();
        for round in 0..60 {
            let digest = Digest(edges.get(round).copied().unwrap_or_else(|| random(rng)));
            let (genuine, _) = native::sign(&secret, digest);
            let (r, s) = genuine.split_at(32);
            let mut flipped = genuine;
            flipped[rng.usize(..64)] ^= 1 << rng.u8(..8);
            let edge = &edges[round % 4];
            for (digest, signature) in [
                (digest, genuine),
                (Digest(random(rng)), genuine),
                (digest, flipped),
                (digest, joined(r, &negated(s))),
                (digest, joined(&negated(r), s)),
                (digest, joined(edge, s)),
                (digest, joined(r, edge)),
                (digest, native::sign(&random(rng), digest).0),
                // For those two secrets, one of these sums to the point at infinity.
                (Digest(negated(r)), genuine),
                (Digest(r.try_into().unwrap()), genuine),
            ] {
                for is_odd in [false, true] {
                    let is_its = native::recover(digest, &signature, is_odd) == signer;
                    assert_eq!(
                        table.has_signed(&generator, digest, &signature, is_odd),
                        is_its
                    );
                    accepted += usize::from(is_its);
                }
            }
        }
    }
    assert!(accepted >= 2 * 3 * 60, "{accepted}");
}

#[test]
fn a_key_that_signs_often_gets_a_table_and_others_are_still_recovered() {
    let rng = &mut Rng::with_seed(4);
    let [often, other] = [random(rng), random(rng)];
    let expected = native::address_of_secret(&often);
    for _ in 0..300 {
        for secret in [often, other] {
            let digest = Digest(random(rng));
            let (signature, is_odd) = native::sign(&secret, digest);
            let found = recover_expecting(expected, digest, &signature, is_odd);
            assert_eq!(found, native::address_of_secret(&secret));
        }
    }
    assert!(tables::table_of(expected.unwrap()).is_some());
}
