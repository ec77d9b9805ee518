use super::*;

const FIRST: Root = Root {
    day: DAY - 3,
    ..Root::VALID
};
const NEXT: Root = Root {
    day: DAY - 1,
    count: 2,
    range: [166, 167],
    observer: [0xcc; 20],
    ..Root::VALID
};

#[test]
fn each_day_names_its_log_and_the_day_before() {
    let mut bench = Bench::deployed();
    let log = bench.open_log("purchases", OBSERVATIONS);
    let poster = bench.0.get_balance(&POSTER);
    for (root, previous) in [(FIRST, 0), (NEXT, FIRST.day)] {
        let run = bench.pass(post_log_root(log, root));
        assert_emitted(&run, "LogRootPosted", (log, root));
        let (day, bump) = Pubkey::find_program_address(
            &[b"day", log.as_ref(), &root.day.to_le_bytes()],
            &PROGRAM_ID,
        );
        let slot = bench.0.get_sysvar::<solana_program::clock::Clock>().slot;
        let fields = (log, OBSERVATIONS, previous, root, slot, MIDNIGHT, bump);
        assert_eq!(
            bench.data(day),
            [
                hex::decode("38b2470fe4c89027").unwrap(),
                borsh::to_vec(&fields).unwrap()
            ]
            .concat()
        );
    }
    assert_eq!(bench.0.get_balance(&POSTER), poster, "another key paid");
}

#[test]
fn history_can_only_be_added_to() {
    let mut bench = Bench::deployed();
    let log = bench.open_log("purchases", OBSERVATIONS);
    let post = |root| post_log_root(log, root);
    for range in [[0, 164], [2, 166]] {
        assert_eq!(bench.refuse(post(Root { range, ..FIRST })), 6017);
    }
    bench.pass(post(FIRST));
    assert_eq!(bench.refuse(post(FIRST)), ALREADY_IN_USE);
    assert_eq!(
        bench.refuse(post(Root {
            day: FIRST.day,
            ..NEXT
        })),
        ALREADY_IN_USE
    );
    assert_eq!(
        bench.refuse(post(Root {
            day: FIRST.day - 1,
            ..NEXT
        })),
        6016
    );
    for range in [[1, 2], [165, 166], [167, 168]] {
        assert_eq!(bench.refuse(post(Root { range, ..NEXT })), 6017);
    }
    bench.pass(post(NEXT));
    assert_eq!(
        bench.refuse(post(Root {
            day: DAY - 2,
            range: [168, 169],
            ..NEXT
        })),
        6016
    );
}

#[test]
fn a_day_is_held_to_the_rules_of_the_original_roots() {
    let mut bench = Bench::deployed();
    let log = bench.open_log("purchases", OBSERVATIONS);
    for (root, error) in [
        (
            Root {
                day: 20_260_230,
                ..FIRST
            },
            6002,
        ),
        (
            Root {
                day: DAY + 1,
                ..FIRST
            },
            6003,
        ),
        (Root { count: 0, ..FIRST }, 6004),
        (
            Root {
                range: [1, u64::MAX],
                ..FIRST
            },
            6005,
        ),
        (
            Root {
                observer: [0; 20],
                ..FIRST
            },
            6006,
        ),
        (
            Root {
                root: [0; 32],
                ..FIRST
            },
            6013,
        ),
    ] {
        assert_eq!(bench.refuse(post_log_root(log, root)), error);
    }
    let log = bench.open_log("reviews", DOCUMENTS);
    assert_eq!(bench.refuse(post_log_root(log, FIRST)), 6006);
    bench.pass(post_log_root(
        log,
        Root {
            observer: [0; 20],
            ..FIRST
        },
    ));
}

#[test]
fn only_the_posting_key_posts_and_only_to_its_own_log() {
    let mut bench = Bench::initialized();
    let log = bench.open_log("purchases", OBSERVATIONS);
    let other = bench.open_log("other", OBSERVATIONS);
    let post = || post_log_root(log, FIRST);
    for key in [OWNER, CREATOR, UPGRADER] {
        assert_eq!(bench.refuse(post().with(2, key)), 6001);
    }
    assert_eq!(bench.refuse(post().unsigned(2)), NOT_A_SIGNER);
    assert_eq!(bench.refuse(post().unsigned(3)), NOT_A_SIGNER);
    assert_eq!(bench.refuse(post().with(0, other)), WRONG_SEEDS);
    for day in [
        log_day(other, FIRST.day),
        log_day(log, DAY),
        day_root(FIRST.day),
    ] {
        assert_eq!(bench.refuse(post().with(1, day)), WRONG_SEEDS);
    }
    assert_eq!(
        bench.refuse(post_log_root(config(), FIRST)),
        WRONG_DISCRIMINATOR
    );
    let copy = bench.forge(log, Pubkey::new_unique());
    assert_eq!(bench.refuse(post_log_root(copy, FIRST)), WRONG_OWNER);
    assert_eq!(bench.refuse(post().with(4, PROGRAM_ID)), WRONG_PROGRAM_ID);

    bench
        .0
        .airdrop(&log_day(log, FIRST.day), 1_000_000)
        .unwrap();
    bench.pass(post());
    bench.pass(post_log_root(other, FIRST));
}
