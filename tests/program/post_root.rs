use observation_roots_sdk::PROGRAM_ID;
use solana_program::clock::Clock;

use super::bench::*;

#[test]
fn it_writes_the_published_layout_at_the_published_address() {
    let mut bench = Bench::initialized();
    assert_eq!(post_root(Root::VALID).data.len(), 84);
    let run = bench.pass(post_root(Root::VALID));
    let data = bench.data(
        "ansdE2XrSgMMo3Mb5wwDF2r7xowUU3qTHcv3PShHHfS"
            .parse()
            .unwrap(),
    );
    let slot = bench.0.get_sysvar::<Clock>().slot;
    assert_eq!(hex::encode(&data[..8]), "48c6df464cf6d6ce");
    assert_eq!(
        data[8..],
        borsh::to_vec(&(Root::VALID, slot, MIDNIGHT, 255_u8)).unwrap()
    );
    assert_eq!(data.len(), 101);
    assert_emitted(&run, "RootPosted", Root::VALID);
}

#[test]
fn a_day_is_posted_once() {
    let mut bench = Bench::initialized();
    bench.pass(post_root(Root::VALID));
    assert_eq!(bench.refuse(post_root(Root::VALID)), ALREADY_IN_USE);
    let other = Root {
        root: [0xcc; 32],
        ..Root::VALID
    };
    assert_eq!(bench.refuse(post_root(other)), ALREADY_IN_USE);
    assert_eq!(
        bench.refuse(post_root(other).with(1, day_root(DAY - 1))),
        WRONG_SEEDS
    );
}

#[test]
fn lamports_at_the_address_do_not_block_it() {
    for lamports in [890_880, 5_000_000_000] {
        let mut bench = Bench::initialized();
        bench.0.airdrop(&day_root(DAY), lamports).unwrap();
        bench.pass(post_root(Root::VALID));
        assert_eq!(bench.data(day_root(DAY))[12..44], Root::VALID.root);
    }
}

#[test]
fn only_the_posting_key_may() {
    let mut bench = Bench::initialized();
    let post = || post_root(Root::VALID);
    assert_eq!(bench.refuse(post().with(2, UPGRADER)), 6001);
    assert_eq!(bench.refuse(post().unsigned(2)), NOT_A_SIGNER);
    for (owner, error) in [(STRANGER, WRONG_OWNER), (PROGRAM_ID, WRONG_SEEDS)] {
        let copy = bench.forge(config(), owner);
        assert_eq!(bench.refuse(post().with(0, copy)), error);
    }
    assert_eq!(Bench::deployed().refuse(post()), NOT_INITIALIZED);
}

#[test]
fn a_day_ends_at_midnight_utc() {
    let mut bench = Bench::initialized();
    bench.set_time(MIDNIGHT - 1);
    assert_eq!(bench.refuse(post_root(Root::VALID)), 6003);
    bench.set_time(MIDNIGHT);
    bench.pass(post_root(Root::VALID));
    bench.pass(post_root(Root {
        day: 20_000_229,
        ..Root::VALID
    }));
}

#[test]
fn bad_values_get_their_numbers_in_the_published_order() {
    let mut bench = Bench::initialized();
    let mut root = Root {
        day: 20_260_229,
        root: [0; 32],
        count: 0,
        range: [2, 1],
        observer: [0; 20],
    };
    type Mend = fn(&mut Root);
    let repairs: [(u32, Mend); 6] = [
        (6002, |root| root.day = DAY + 1),
        (6003, |root| root.day = DAY),
        (6004, |root| root.count = 2),
        (6005, |root| root.range = [1, 2]),
        (6006, |root| root.observer = [1; 20]),
        (6013, |root| root.root = [1; 32]),
    ];
    for (error, mend) in repairs {
        assert_eq!(bench.refuse(post_root(root)), error);
        mend(&mut root);
    }
    bench.pass(post_root(root));
}

#[test]
fn no_date_or_range_overflows() {
    let mut bench = Bench::initialized();
    for day in [
        0,
        19_991_231,
        20_261_301,
        20_260_900,
        21_000_229,
        30_000_101,
        u32::MAX,
    ] {
        assert_eq!(
            bench.refuse(post_root(Root { day, ..Root::VALID })),
            6002,
            "{day}"
        );
    }
    for range in [
        [0, u64::MAX],
        [u64::MAX, 163],
        [1, 164],
        [1, 165 + (1 << 32)],
    ] {
        assert_eq!(
            bench.refuse(post_root(Root {
                range,
                ..Root::VALID
            })),
            6005,
            "{range:?}"
        );
    }
}
