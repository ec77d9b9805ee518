use super::*;

const OWNERSHIP: u8 = 0;
const POSTING: u8 = 1;
const HEIR: Pubkey = Pubkey::new_from_array([7; 32]);

fn propose(log: Pubkey, role: u8, proposed: Option<Pubkey>, by: Pubkey) -> Instruction {
    instruction(
        "4c47f31243d5558d",
        (role, proposed),
        vec![writable(log), signer(by)],
    )
}

fn accept(log: Pubkey, role: u8, by: Pubkey) -> Instruction {
    instruction("862dfb63e9898287", role, vec![writable(log), signer(by)])
}

#[test]
fn each_role_changes_hands_in_two_steps() {
    let mut bench = Bench::deployed();
    // The longest name, and both offers at once, fill the account.
    let log = bench.open_log(&"n".repeat(32), OBSERVATIONS);
    for role in [OWNERSHIP, POSTING] {
        let run = bench.pass(propose(log, role, Some(HEIR), OWNER));
        assert_emitted(&run, "LogRoleProposed", (log, role, Some(HEIR)));
    }
    let post = || post_log_root(log, Root::VALID);
    assert_eq!(bench.refuse(post().with(2, HEIR)), 6001);
    assert_eq!(bench.refuse(propose(log, POSTING, None, HEIR)), 6015);

    for role in [POSTING, OWNERSHIP] {
        let run = bench.pass(accept(log, role, HEIR));
        assert_emitted(&run, "LogRoleChanged", (log, role, HEIR));
        assert_eq!(bench.refuse(accept(log, role, HEIR)), 6012);
    }
    assert_eq!(bench.refuse(post()), 6001);
    assert_eq!(
        bench.refuse(propose(log, POSTING, Some(OWNER), OWNER)),
        6015
    );
    bench.pass(post().with(2, HEIR));
    bench.pass(propose(log, POSTING, Some(POSTER), HEIR));
}

#[test]
fn an_offer_is_for_one_role_of_one_log_and_can_be_withdrawn() {
    let mut bench = Bench::deployed();
    let log = bench.open_log("purchases", OBSERVATIONS);
    let other = bench.open_log("other", OBSERVATIONS);
    for role in [OWNERSHIP, POSTING] {
        bench.pass(propose(log, role, Some(HEIR), OWNER));
        assert_eq!(bench.refuse(accept(log, 1 - role, HEIR)), 6012);
        assert_eq!(bench.refuse(accept(other, role, HEIR)), 6012);
        assert_eq!(bench.refuse(accept(log, role, STRANGER)), 6012);
        assert_eq!(
            bench.refuse(accept(log, role, HEIR).unsigned(1)),
            NOT_A_SIGNER
        );
        bench.pass(propose(log, role, None, OWNER));
        assert_eq!(bench.refuse(accept(log, role, HEIR)), 6012);
    }
}

#[test]
fn an_offer_does_not_outlive_the_owner_who_made_it() {
    let mut bench = Bench::deployed();
    let log = bench.open_log("purchases", OBSERVATIONS);
    bench.pass(propose(log, POSTING, Some(OWNER), OWNER));
    bench.pass(propose(log, OWNERSHIP, Some(HEIR), OWNER));
    bench.pass(accept(log, OWNERSHIP, HEIR));
    assert_eq!(bench.refuse(accept(log, POSTING, OWNER)), 6012);
}

#[test]
fn only_the_owner_proposes_and_only_on_a_real_log() {
    let mut bench = Bench::initialized();
    let log = bench.open_log("purchases", OBSERVATIONS);
    let offer = |log, by| propose(log, POSTING, Some(HEIR), by);
    for key in [POSTER, CREATOR, UPGRADER] {
        assert_eq!(bench.refuse(offer(log, key)), 6015);
    }
    assert_eq!(bench.refuse(offer(log, OWNER).unsigned(1)), NOT_A_SIGNER);
    bench.pass(offer(log, OWNER));
    let copy = bench.forge(log, Pubkey::new_unique());
    for (account, error) in [(copy, WRONG_OWNER), (config(), WRONG_DISCRIMINATOR)] {
        assert_eq!(bench.refuse(offer(account, OWNER)), error);
        assert_eq!(bench.refuse(accept(account, POSTING, HEIR)), error);
    }
}
