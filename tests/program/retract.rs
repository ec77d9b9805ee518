use anchor_lang::system_program;
use borsh::BorshSerialize;
use observation_roots::{ObservationFields, merkle};
use observation_roots_sdk::{PROGRAM_ID, Pubkey};
use solana_program::{clock::Clock, instruction::Instruction};

use super::{bench::*, ceilings::deepest, log::*};

pub const RETRACTED: u32 = 6021;
const REASON_HASH: [u8; 32] = [0xcc; 32];

/// What is to be taken back.
#[derive(Clone, Copy, BorshSerialize)]
pub struct Taken {
    pub digest: [u8; 32],
    pub day: u32,
    pub sequence: u64,
    pub reason_hash: [u8; 32],
}

impl Taken {
    pub fn of(record: &ObservationFields) -> Self {
        Self {
            digest: record.digest(),
            day: DAY,
            sequence: record.sequence,
            reason_hash: REASON_HASH,
        }
    }
}

pub fn retraction(log: Option<Pubkey>, digest: [u8; 32]) -> Pubkey {
    Pubkey::find_program_address(
        &[b"retraction", log.unwrap_or(config()).as_ref(), &digest],
        &PROGRAM_ID,
    )
    .0
}

fn list(log: Option<Pubkey>) -> Pubkey {
    Pubkey::find_program_address(&[b"list", log.unwrap_or(config()).as_ref()], &PROGRAM_ID).0
}

pub fn day_account(log: Option<Pubkey>, day: u32) -> Pubkey {
    log.map_or(day_root(day), |log| log_day(log, day))
}

pub fn retract(log: Option<Pubkey>, record: Taken, proof: &[[u8; 32]]) -> Instruction {
    let accounts = vec![
        readonly(log.unwrap_or(config())),
        writable(day_account(log, record.day)),
        writable(retraction(log, record.digest)),
        writable(list(log)),
        signer(POSTER),
        payer(STRANGER),
        readonly(system_program::ID),
    ];
    instruction("2afcdf2d91b39f9d", (record, proof), accounts)
}

/// Five records, in the original roots and in a log.
struct Posted {
    bench: Bench,
    records: Vec<ObservationFields>,
    log: Option<Pubkey>,
}

impl Posted {
    fn in_both() -> [Self; 2] {
        let mut bench = Bench::initialized();
        let records = first_records(5);
        let log = bench.open_log("purchases", OBSERVATIONS);
        bench.post(DAY, &records);
        bench.post_to(log, DAY, &records);
        [None, Some(log)].map(|log| Self {
            bench: Bench(bench.0.clone()),
            records: records.clone(),
            log,
        })
    }

    fn proof(&self, index: usize) -> Vec<[u8; 32]> {
        proof(&tree_of(&self.records), index)
    }

    fn retract(&self, index: usize) -> Instruction {
        retract(
            self.log,
            Taken::of(&self.records[index]),
            &self.proof(index),
        )
    }

    fn listed(&self) -> Vec<[u8; 32]> {
        let data = self.bench.data(list(self.log));
        assert_eq!(hex::encode(&data[..8]), "5b5a7cff657f5f92");
        borsh::from_slice(&data[8..]).unwrap()
    }
}

#[test]
fn it_stores_the_time_and_the_reasons_hash_and_lists_the_digest() {
    for mut posted in Posted::in_both() {
        let history = posted.log.unwrap_or(config());
        let digests = [3, 0, 4].map(|index| posted.records[index].digest());
        posted.bench.set_time(MIDNIGHT + 77);
        let run = posted.bench.pass(posted.retract(3));
        println!("retract: {} units", run.compute_units_consumed);
        assert_emitted(&run, "Retracted", (history, digests[0]));

        let address = retraction(posted.log, digests[0]);
        let slot = posted.bench.0.get_sysvar::<Clock>().slot;
        let stored = (
            history,
            digests[0],
            DAY,
            4_u64,
            REASON_HASH,
            slot,
            MIDNIGHT + 77,
        );
        let expected = [
            hex::decode("74c1d5c3d2a76c04").unwrap(),
            borsh::to_vec(&stored).unwrap(),
        ];
        assert_eq!(posted.bench.data(address), expected.concat());

        for index in [0, 4] {
            posted.bench.pass(posted.retract(index));
        }
        assert_eq!(posted.listed(), digests);
        let rent = posted
            .bench
            .0
            .minimum_balance_for_rent_exemption(12 + 3 * 32);
        assert_eq!(posted.bench.0.get_balance(&list(posted.log)), Some(rent));
    }
}

#[test]
fn only_the_present_posting_key_may_sign() {
    for mut posted in Posted::in_both() {
        for other in [UPGRADER, OWNER, CREATOR, STRANGER] {
            assert_eq!(posted.bench.refuse(posted.retract(0).with(4, other)), 6001);
        }
        assert_eq!(
            posted.bench.refuse(posted.retract(0).unsigned(4)),
            NOT_A_SIGNER
        );
        assert_eq!(
            posted.bench.refuse(posted.retract(0).unsigned(5)),
            NOT_A_SIGNER
        );

        let ours = observation_roots_interface::client::Program(PROGRAM_ID);
        let role = observation_roots::LogRole::Authority;
        let [offer, acceptance] = match posted.log {
            Some(log) => [
                ours.propose_log_role(log, OWNER, role, Some(FEE_PAYER)),
                ours.accept_log_role(log, FEE_PAYER, role),
            ],
            None => [
                ours.propose_authority(UPGRADER, FEE_PAYER),
                ours.accept_authority(FEE_PAYER),
            ],
        };
        posted.bench.pass(offer);
        assert_eq!(
            posted.bench.refuse(posted.retract(0).with(4, FEE_PAYER)),
            6001
        );
        posted.bench.pass(acceptance);
        assert_eq!(posted.bench.refuse(posted.retract(0)), 6001);
        posted.bench.pass(posted.retract(0).with(4, FEE_PAYER));
    }
}

#[test]
fn no_forged_or_foreign_account_passes() {
    for mut posted in Posted::in_both() {
        let sound = posted.retract(0);
        let digest = posted.records[0].digest();
        let [history, day] = [0, 1].map(|index| sound.accounts[index].pubkey);
        let bench = &mut posted.bench;
        // It holds the very same root, under the same posting key.
        let twin = bench.open_log("twin", OBSERVATIONS);
        bench.post_to(twin, DAY, &posted.records);
        let under = |history: Pubkey| {
            sound
                .clone()
                .with(0, history)
                .with(2, retraction(Some(history), digest))
                .with(3, list(Some(history)))
        };
        let forged_history = bench.forge(history, STRANGER);
        let forged_day = bench.forge(day, STRANGER);
        let other_history = if posted.log.is_some() {
            6018
        } else {
            WRONG_DISCRIMINATOR
        };
        for (case, (instruction, error)) in [
            (under(forged_history), WRONG_OWNER),
            (under(Pubkey::new_unique()), NOT_INITIALIZED),
            (under(day), WRONG_DISCRIMINATOR),
            (under(twin), other_history),
            (sound.clone().with(0, twin), WRONG_SEEDS),
            (sound.clone().with(1, forged_day), WRONG_OWNER),
            (sound.clone().with(1, log_day(twin, DAY)), other_history),
            (sound.clone().with(1, history), WRONG_DISCRIMINATOR),
            (
                sound.clone().with(2, retraction(Some(twin), digest)),
                WRONG_SEEDS,
            ),
            (
                sound.clone().with(2, retraction(posted.log, [1; 32])),
                WRONG_SEEDS,
            ),
            (sound.clone().with(3, list(Some(twin))), WRONG_SEEDS),
            (sound.clone().with(3, day), WRONG_SEEDS),
            (sound.clone().with(6, PROGRAM_ID), WRONG_PROGRAM_ID),
        ]
        .into_iter()
        .enumerate()
        {
            assert_eq!(bench.refuse(instruction), error, "case {case}");
        }
        assert_eq!(
            bench.refuse(under(twin).with(1, day_root(DAY))),
            WRONG_DISCRIMINATOR
        );
        // A retraction in one history is none in another.
        bench.pass(under(twin).with(1, log_day(twin, DAY)));
        assert_eq!(bench.0.get_account(&retraction(posted.log, digest)), None);
        bench.pass(sound);
    }
}

#[test]
fn a_record_that_is_not_in_the_root_is_refused() {
    for mut posted in Posted::in_both() {
        let sound = Taken::of(&posted.records[2]);
        let proof = posted.proof(2);
        let inner_node = merkle::node(&merkle::leaf(&sound.digest), &proof[0]);
        for (record, proof, error) in [
            (
                Taken {
                    digest: [1; 32],
                    ..sound
                },
                &proof[..],
                6009,
            ),
            (
                Taken {
                    digest: posted.records[1].digest(),
                    ..sound
                },
                &proof,
                6009,
            ),
            (
                Taken {
                    digest: merkle::leaf(&sound.digest),
                    ..sound
                },
                &proof,
                6009,
            ),
            (
                Taken {
                    digest: inner_node,
                    ..sound
                },
                &proof[1..],
                6014,
            ),
            (
                Taken {
                    sequence: 6,
                    ..sound
                },
                &proof,
                6008,
            ),
            (sound, &[[7; 32]; 33], 6007),
            (
                Taken {
                    day: DAY - 1,
                    ..sound
                },
                &proof,
                NOT_INITIALIZED,
            ),
        ] {
            assert_eq!(
                posted.bench.refuse(retract(posted.log, record, proof)),
                error
            );
        }
        let day = posted.retract(2).accounts[1].pubkey;
        let misdated = retract(
            posted.log,
            Taken {
                day: DAY - 1,
                ..sound
            },
            &proof,
        )
        .with(1, day);
        assert_eq!(posted.bench.refuse(misdated), WRONG_SEEDS);
        assert_eq!(posted.bench.0.get_account(&list(posted.log)), None);
    }
}

#[test]
fn it_is_written_once() {
    for mut posted in Posted::in_both() {
        let record = Taken::of(&posted.records[1]);
        posted.bench.pass(posted.retract(1));
        let written = posted.bench.data(retraction(posted.log, record.digest));
        posted.bench.set_time(MIDNIGHT + 1);
        let reworded = retract(
            posted.log,
            Taken {
                reason_hash: [1; 32],
                ..record
            },
            &posted.proof(1),
        );
        for replay in [posted.retract(1), reworded] {
            assert_eq!(posted.bench.refuse(replay), ALREADY_IN_USE);
        }
        assert_eq!(
            posted.bench.data(retraction(posted.log, record.digest)),
            written
        );
        assert_eq!(posted.listed(), [record.digest]);
    }
}

#[test]
fn lamports_sent_ahead_block_neither_account() {
    for lamports in [890_880, 1_000_000_000] {
        for mut posted in Posted::in_both() {
            let digests = [0, 1].map(|index| posted.records[index].digest());
            for address in [retraction(posted.log, digests[0]), list(posted.log)] {
                posted.bench.0.airdrop(&address, lamports).unwrap();
            }
            for index in [0, 1] {
                posted.bench.pass(posted.retract(index));
            }
            assert_eq!(posted.listed(), digests);
        }
    }
}

#[test]
fn a_list_may_outgrow_the_heap_and_a_full_one_blocks_nothing() {
    const MOST: usize = 327_679;
    let [mut posted, _] = Posted::in_both();
    posted.bench.pass(posted.retract(0));
    let mut account = posted.bench.0.get_account(&list(None)).unwrap();
    account.data.truncate(8);
    vec![[7_u8; 32]; MOST - 1]
        .serialize(&mut account.data)
        .unwrap();
    account.lamports = posted
        .bench
        .0
        .minimum_balance_for_rent_exemption(account.data.len());
    posted.bench.0.set_account(list(None), account).unwrap();
    for index in [1, 2] {
        posted.bench.pass(posted.retract(index));
    }
    assert_eq!(
        posted.listed()[MOST - 2..],
        [[7; 32], posted.records[1].digest()]
    );
    assert_eq!(posted.bench.refuse(posted.retract(2)), ALREADY_IN_USE);
}

#[test]
fn a_document_is_retracted_under_its_own_number() {
    let mut bench = Bench::deployed();
    let log = bench.open_log("reviews", DOCUMENTS);
    let digest = [9; 32];
    // The poster has put a leaf of the other kind beside the document's.
    let [document, misfit] = [merkle::document_leaf(1, &digest), merkle::leaf(&[8; 32])];
    let root = Root {
        root: merkle::node(&document, &misfit),
        count: 2,
        range: [1, 2],
        observer: [0; 20],
        ..Root::VALID
    };
    bench.pass(post_log_root(log, root));
    let sound = Taken {
        digest,
        day: DAY,
        sequence: 1,
        reason_hash: REASON_HASH,
    };
    assert_eq!(
        bench.refuse(retract(
            Some(log),
            Taken {
                sequence: 2,
                ..sound
            },
            &[misfit]
        )),
        6009
    );
    assert_eq!(
        bench.refuse(retract(
            Some(log),
            Taken {
                digest: [8; 32],
                sequence: 2,
                ..sound
            },
            &[document]
        )),
        6009
    );
    bench.pass(retract(Some(log), sound, &[misfit]));
}

#[test]
fn the_deepest_day_that_can_be_built_fits_in_a_transaction() {
    let record = Taken::of(&records(1)[0]);
    let levels = deepest(|proof| {
        retract(Some(OWNER), record, proof)
            .with(4, FEE_PAYER)
            .with(5, FEE_PAYER)
    });
    println!("retract: {levels} levels");
    // A compute budget takes two more levels' room.
    assert!(1 << (levels - 2) >= 2_000_000, "{levels}");
}
