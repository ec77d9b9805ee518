//! The program's and the callers' readers against each other, and against the derived writer.

#![no_main]

use borsh::BorshDeserialize;
use observation_roots::{HashedFields, ObservationFields, WholeProof};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The runtime lets no longer instruction through.
    let bytes = &bytes[..bytes.len().min(10_240)];
    let mut in_place = bytes;
    let taken = HashedFields::take(&mut in_place).map(|read| (read.digest, in_place));
    let mut rest = bytes;
    let read = HashedFields::deserialize(&mut rest).map(|read| (read.digest, rest));
    assert_eq!(taken, read.ok());
    let mut rest = bytes;
    let mut callers_rest = bytes;
    match (
        HashedFields::deserialize(&mut rest),
        ObservationFields::deserialize(&mut callers_rest),
    ) {
        (Ok(read), Ok(fields)) => {
            assert_eq!(
                (read.sequence, read.verdict),
                (fields.sequence, fields.verdict)
            );
            assert_eq!((read.digest, rest), (fields.digest(), callers_rest));
            assert_eq!([&borsh::to_vec(&fields).unwrap(), rest].concat(), bytes);
        }
        // A string that is not UTF-8 hashes to a digest that no record has.
        (Ok(_), Err(_)) => assert!(!bytes.is_ascii()),
        (Err(error), Ok(_)) => panic!("{error}"),
        (Err(_), Err(_)) => {}
    }
    let whole = WholeProof::deserialize(&mut &*rest).map(|proof| proof.to_vec());
    assert_eq!(whole.ok(), Vec::<[u8; 32]>::deserialize(&mut rest).ok());
});
