//! The interface's CPI helpers send what Anchor's own builders would.

use std::cell::RefCell;

use anchor_lang::{
    InstructionData,
    solana_program::{entrypoint::ProgramResult, program_error::ProgramError},
};
use observation_roots::{DocumentResult, ID, instruction};
use observation_roots_interface::{
    Evidence, RootsError,
    cpi::{self, DayAccount},
};
use observation_roots_sdk::{Encoding, Pubkey, Record};

use crate::support::SAMPLE;

/// It keeps the data of a call, and runs nothing.
#[derive(Default)]
struct Listener(RefCell<Vec<u8>>);

impl DayAccount for Listener {
    fn invoke(&self, _: &Pubkey, data: &[u8]) -> ProgramResult {
        self.0.replace(data.to_vec());
        Ok(())
    }
}

#[test]
fn a_log_is_asked_with_anchors_bytes_and_silence_is_no_answer() {
    let no_answer = Some(ProgramError::from(RootsError::NoReturnData));
    let listener = Listener::default();
    let log = Pubkey::from([3; 32]);
    let day = 20_261_224;
    let proof = vec![[4; 32], [5; 32]];

    let fields = Record::parse(SAMPLE.as_bytes())
        .unwrap()
        .fields(Encoding::Readable);
    let arguments = borsh::to_vec(&(day, &fields, &proof)).unwrap();
    let evidence = Evidence::read(&arguments).unwrap();
    assert_eq!(
        cpi::verify_in_log(&ID, &log, &listener, &evidence).err(),
        no_answer
    );
    let due = instruction::VerifyInLog {
        log,
        day,
        fields,
        proof: proof.clone(),
    };
    assert_eq!(listener.0.take(), due.data());

    let claim = DocumentResult {
        day,
        sequence: 9,
        digest: [6; 32],
    };
    assert_eq!(
        cpi::verify_document(&ID, &log, &listener, &claim, &proof).err(),
        no_answer
    );
    let due = instruction::VerifyDocument {
        log,
        day,
        sequence: 9,
        digest: [6; 32],
        proof,
    };
    assert_eq!(listener.0.take(), due.data());
}
