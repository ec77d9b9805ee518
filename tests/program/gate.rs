use std::cell::RefCell;

use observation_roots::{ObservationFields, Verdict};
use observation_roots_sdk::{PROGRAM_ID, Pubkey};
use solana_program::instruction::{Instruction, InstructionError};
use solana_program_runtime::{
    declare_process_instruction, solana_sbpf::program::BuiltinFunctionDefinition,
};

use super::bench::*;

pub const GATE: Pubkey = Pubkey::from_str_const("BTVeASLyz5HvRz1eKChUgBj6hFbn89orEyGuTUW2yrUH");
const PURCHASE: [&str; 3] = ["demo:made-up", "demo-seller-2", "payment-2026-12-24-2"];

pub fn add_gate(bench: &mut Bench) {
    let bytes = include_bytes!("../programs/delivery_gate.so");
    bench.0.add_program(GATE, bytes).unwrap();
}

pub fn require_delivered(
    purchase: [&str; 3],
    fields: &ObservationFields,
    proof: &[[u8; 32]],
) -> Instruction {
    let accounts = vec![readonly(day_root(DAY)), readonly(PROGRAM_ID)];
    Instruction {
        program_id: GATE,
        ..instruction("15f7bb2562d8bdc6", (purchase, DAY, fields, proof), accounts)
    }
}

#[test]
fn it_passes_only_a_delivered_record_of_that_purchase() {
    let (mut bench, mut records) = (Bench::initialized(), records(2));
    add_gate(&mut bench);
    records[0].verdict = Verdict::Delivered;
    let tree = bench.post(DAY, &records);
    let (delivered, failed) = (proof(&tree, 0), proof(&tree, 1));
    bench.pass(require_delivered(PURCHASE, &records[0], &delivered));

    for index in 0..3 {
        let mut other = PURCHASE;
        other[index] = "other";
        assert_eq!(
            bench.refuse(require_delivered(other, &records[0], &delivered)),
            6000
        );
    }
    assert_eq!(
        bench.refuse(require_delivered(PURCHASE, &records[1], &failed)),
        6001
    );
    records[1].verdict = Verdict::Delivered;
    assert_eq!(
        bench.refuse(require_delivered(PURCHASE, &records[1], &failed)),
        6009
    );
    assert_eq!(
        bench.refuse(require_delivered(PURCHASE, &records[0], &delivered).with(1, GATE)),
        6010
    );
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
    add_gate(&mut bench);

    let whole = borsh::to_vec(&(DAY, 0_u8, 101_u64, [0_u8; 32])).unwrap();
    for (fault, expected) in [
        ((PROGRAM_ID, whole.clone(), false), None),
        ((PROGRAM_ID, Vec::new(), false), Some(6011)),
        ((PROGRAM_ID, whole[..44].to_vec(), false), Some(6011)),
        ((PROGRAM_ID, [&whole[..], &[0]].concat(), false), Some(6011)),
        ((STRANGER, whole.clone(), false), Some(6011)),
        ((PROGRAM_ID, whole.clone(), true), Some(1)),
    ] {
        FAULT.set(fault);
        assert_eq!(
            bench
                .run(require_delivered(PURCHASE, &records(1)[0], &[]))
                .err(),
            expected
        );
    }
}
