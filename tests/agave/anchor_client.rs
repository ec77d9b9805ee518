//! A client that knows nothing of our SDK: plain `anchor-client` and the program's own types.

use std::rc::Rc;

use anchor_client::{Client, Cluster, CommitmentConfig, Signer};
use anchor_lang::{prelude::Pubkey, system_program};
use base64::{Engine, prelude::BASE64_STANDARD};
use observation_roots::{DayRoot, ID, PostRootArgs, VerifyResult, accounts, instruction};
use observation_roots_sdk::{Encoding, Record};

use crate::support::{SAMPLE, validator::Validator};

#[test]
#[ignore = "needs a validator"]
fn it_posts_a_root_and_verifies_a_record() {
    let validator = Validator::with_program();
    validator.publisher();
    let cluster: Cluster = validator.url.parse().unwrap();
    let payer = Rc::new(validator.payer.insecure_clone());
    let program = Client::new_with_options(cluster, payer.clone(), CommitmentConfig::confirmed())
        .program(ID)
        .unwrap();

    let record = Record::parse(SAMPLE.as_bytes()).unwrap();
    let anchor = record.anchor.as_ref().unwrap();
    let day = 20_261_224_u32;
    let derive = |seeds: &[&[u8]]| Pubkey::find_program_address(seeds, &ID).0;
    let config = derive(&[b"config"]);
    let day_root = derive(&[b"root", &day.to_le_bytes()]);
    let args = PostRootArgs {
        day,
        root: anchor.root.0,
        count: 5,
        seq_start: 11,
        seq_end: 15,
        observer: [1; 20],
    };
    program
        .request()
        .accounts(accounts::PostRoot {
            config,
            day_root,
            authority: payer.pubkey(),
            system_program: system_program::ID,
        })
        .args(instruction::PostRoot { args })
        .send()
        .unwrap();
    assert_eq!(
        program.account::<DayRoot>(day_root).unwrap().root,
        anchor.root.0
    );

    let proof = anchor.proof.iter().map(|step| step.0).collect();
    let transaction = program
        .request()
        .accounts(accounts::Verify { day_root })
        .args(instruction::Verify {
            day,
            fields: record.fields(Encoding::Readable),
            proof,
        })
        .signed_transaction()
        .unwrap();
    let run = program
        .rpc()
        .simulate_transaction(&transaction)
        .unwrap()
        .value;
    assert_eq!(run.err, None);
    let returned = BASE64_STANDARD
        .decode(run.return_data.unwrap().data.0)
        .unwrap();
    let result: VerifyResult = borsh::from_slice(&returned).unwrap();
    assert_eq!(
        (result.day, result.sequence, result.digest),
        (day, 13, record.digest().0)
    );
}
