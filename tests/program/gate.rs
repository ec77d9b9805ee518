use std::cell::RefCell;

use observation_roots::{ObservationFields, StrField, Verdict};
use observation_roots_sdk::{PROGRAM_ID, Pubkey};
use solana_program::instruction::{Instruction, InstructionError};
use solana_program_runtime::{
    declare_process_instruction, solana_sbpf::program::BuiltinFunctionDefinition,
};

use super::bench::*;

/// The two example gates, which take the same arguments.
#[derive(Clone, Copy, Debug)]
pub enum Gate {
    Anchor,
    Pinocchio,
}

const GATES: [Gate; 2] = [Gate::Anchor, Gate::Pinocchio];
const PURCHASE: [&str; 3] = ["demo:made-up", "demo-seller-2", "payment-2026-12-24-2"];

impl Gate {
    pub fn address(self) -> Pubkey {
        match self {
            Self::Anchor => Pubkey::from_str_const("BTVeASLyz5HvRz1eKChUgBj6hFbn89orEyGuTUW2yrUH"),
            Self::Pinocchio => Pubkey::new_from_array([9; 32]),
        }
    }

    pub fn require_delivered(
        self,
        purchase: [&str; 3],
        fields: &ObservationFields,
        proof: &[[u8; 32]],
    ) -> Instruction {
        let discriminator = match self {
            Self::Anchor => "15f7bb2562d8bdc6",
            Self::Pinocchio => "",
        };
        let accounts = vec![readonly(day_root(DAY)), readonly(PROGRAM_ID)];
        Instruction {
            program_id: self.address(),
            ..instruction(discriminator, (purchase, DAY, fields, proof), accounts)
        }
    }
}

pub fn add_gates(bench: &mut Bench) {
    let with_anchor = include_bytes!("../programs/delivery_gate.so");
    let with_pinocchio = include_bytes!("../programs/pinocchio_gate.so");
    bench
        .0
        .add_program(Gate::Anchor.address(), with_anchor)
        .unwrap();
    bench
        .0
        .add_program(Gate::Pinocchio.address(), with_pinocchio)
        .unwrap();
}

#[test]
fn it_passes_only_a_delivered_record_of_that_purchase() {
    let mut bench = Bench::initialized();
    add_gates(&mut bench);
    let mut records = records(2);
    records[0].verdict = Verdict::Delivered;
    let tree = bench.post(DAY, &records);
    let forged = ObservationFields {
        verdict: Verdict::Delivered,
        ..records[1].clone()
    };
    let mut hashed = records[0].clone();
    hashed.transaction = StrField::Hashed(hashed.transaction.word());

    for gate in GATES {
        let ask = |purchase, fields, index| {
            gate.require_delivered(purchase, fields, &proof(&tree, index))
        };
        for delivered in [&records[0], &hashed] {
            bench.pass(ask(PURCHASE, delivered, 0));
            for index in 0..3 {
                let mut other = PURCHASE;
                other[index] = "other";
                assert_eq!(bench.refuse(ask(other, delivered, 0)), 6000, "{gate:?}");
            }
        }
        assert_eq!(
            bench.refuse(ask(PURCHASE, &records[1], 1)),
            6001,
            "{gate:?}"
        );
        assert_eq!(bench.refuse(ask(PURCHASE, &forged, 1)), 6009, "{gate:?}");
        let counterfeit = bench.forge(day_root(DAY), STRANGER);
        assert_eq!(
            bench.refuse(ask(PURCHASE, &records[0], 0).with(0, counterfeit)),
            WRONG_OWNER,
            "{gate:?}"
        );
    }
    let other_program = Gate::Anchor.require_delivered(PURCHASE, &records[0], &proof(&tree, 0));
    assert_eq!(
        bench.refuse(other_program.with(1, Gate::Anchor.address())),
        6010
    );
}

#[test]
fn without_anchor_it_refuses_data_that_is_cut_short_and_another_program() {
    let mut bench = Bench::initialized();
    add_gates(&mut bench);
    let mut records = records(2);
    records[0].verdict = Verdict::Delivered;
    let tree = bench.post(DAY, &records);
    let sound = Gate::Pinocchio.require_delivered(PURCHASE, &records[0], &proof(&tree, 0));
    let mut passes = |instruction| {
        bench
            .0
            .send_transaction(bench.transaction(instruction))
            .is_ok()
    };

    assert!(passes(sound.clone()));
    assert!(!passes(sound.clone().with(1, Gate::Anchor.address())));
    for length in 0..sound.data.len() {
        let mut cut = sound.clone();
        cut.data.truncate(length);
        assert!(!passes(cut), "{length} bytes");
    }
}

thread_local! {
    /// Whose return data the stand-in leaves, that data, and whether it then fails.
    static FAULT: RefCell<(Pubkey, Vec<u8>, bool)> = RefCell::default();
}

declare_process_instruction!(StandIn, 1, |context| {
    let (program, data, fails) = FAULT.with_borrow(Clone::clone);
    context.transaction_context.set_return_data(program, data)?;
    if fails {
        Err(InstructionError::Custom(1))
    } else {
        Ok(())
    }
});

#[test]
fn faulty_return_data_never_passes_a_caller() {
    let mut bench = Bench(
        litesvm::LiteSVM::new()
            .with_sigverify(false)
            .with_transaction_history(0),
    );
    bench.0.airdrop(&FEE_PAYER, 1_000_000_000).unwrap();
    bench.0.add_builtin(PROGRAM_ID, StandIn::register);
    let stand_in = bench.0.get_account(&PROGRAM_ID).unwrap();
    let owner = Pubkey::from_str_const("NativeLoader1111111111111111111111111111111");
    bench
        .0
        .set_account(PROGRAM_ID, solana_account::Account { owner, ..stand_in })
        .unwrap();
    add_gates(&mut bench);

    let whole = borsh::to_vec(&(DAY, 0_u8, 101_u64, [0_u8; 32])).unwrap();
    for (fault, expected) in [
        ((PROGRAM_ID, whole.clone(), false), None),
        ((PROGRAM_ID, Vec::new(), false), Some(6011)),
        ((PROGRAM_ID, whole[..44].to_vec(), false), Some(6011)),
        ((PROGRAM_ID, [&whole[..], &[0]].concat(), false), Some(6011)),
        (
            (PROGRAM_ID, [&whole[..4], &[4], &whole[5..]].concat(), false),
            Some(6011),
        ),
        ((STRANGER, whole.clone(), false), Some(6011)),
        ((PROGRAM_ID, whole.clone(), true), Some(1)),
    ] {
        FAULT.set(fault.clone());
        for gate in GATES {
            let run = bench.run(gate.require_delivered(PURCHASE, &records(1)[0], &[]));
            assert_eq!(run.err(), expected, "{gate:?} after {fault:?}");
        }
    }
}
