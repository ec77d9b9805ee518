use anchor_lang::{
    InstructionData, ToAccountMetas,
    solana_program::bpf_loader_upgradeable::get_program_data_address, system_program,
};
use observation_roots::{ObservationFields, PostRootArgs, accounts, instruction};
use solana_program::instruction::Instruction;

use super::{Posted, Target};
use crate::{Day, Digest, NewLog, Pubkey, Role, Summary, chain::Landed};

impl Target {
    pub fn initialize(&self, upgrade_authority: Pubkey, authority: Pubkey) -> Instruction {
        let accounts = accounts::Initialize {
            config: self.head_address(),
            payer: upgrade_authority,
            program: self.program,
            program_data: get_program_data_address(&self.program),
            system_program: system_program::ID,
        };
        self.instruction(accounts, instruction::Initialize { authority })
    }

    pub fn create_log(&self, new: &NewLog, creator: Pubkey, payer: Pubkey) -> Instruction {
        let accounts = accounts::CreateLog {
            log: self.log_address(creator, &new.name),
            creator,
            payer,
            system_program: system_program::ID,
        };
        self.instruction(
            accounts,
            instruction::CreateLog {
                name: new.name.clone(),
                kind: new.kind.into(),
                owner: new.owner,
                authority: new.posting_key,
            },
        )
    }

    /// The original roots cannot withdraw an offer, so theirs goes to the `holder` instead.
    pub fn propose(
        &self,
        role: Role,
        proposed: Option<Pubkey>,
        holder: Pubkey,
        signer: Pubkey,
    ) -> Instruction {
        if let Some(log) = self.log {
            return self.instruction(
                accounts::ChangeLogRole { log, signer },
                instruction::ProposeLogRole {
                    role: role.into(),
                    proposed,
                },
            );
        }
        let accounts = accounts::ProposeAuthority {
            config: self.head_address(),
            upgrade_authority: signer,
            program: self.program,
            program_data: get_program_data_address(&self.program),
        };
        self.instruction(
            accounts,
            instruction::ProposeAuthority {
                new_authority: proposed.unwrap_or(holder),
            },
        )
    }

    pub fn accept(&self, role: Role, signer: Pubkey) -> Instruction {
        match self.log {
            Some(log) => self.instruction(
                accounts::ChangeLogRole { log, signer },
                instruction::AcceptLogRole { role: role.into() },
            ),
            None => self.instruction(
                accounts::AcceptAuthority {
                    config: self.head_address(),
                    new_authority: signer,
                },
                instruction::AcceptAuthority {},
            ),
        }
    }

    pub fn post(&self, summary: &Summary, authority: Pubkey) -> Instruction {
        let (account, system_program) = (self.day_address(summary.day), system_program::ID);
        let args = PostRootArgs {
            day: summary.day.yyyymmdd(),
            root: summary.root.0,
            count: summary.count,
            seq_start: summary.first(),
            seq_end: summary.last(),
            observer: summary.observer.map_or([0; 20], |observer| observer.0),
        };
        match self.log {
            Some(log) => self.instruction(
                accounts::PostLogRoot {
                    log,
                    log_day: account,
                    authority,
                    payer: authority,
                    system_program,
                },
                instruction::PostLogRoot { args },
            ),
            None => self.instruction(
                accounts::PostRoot {
                    config: self.head_address(),
                    day_root: account,
                    authority,
                    system_program,
                },
                instruction::PostRoot { args },
            ),
        }
    }

    /// Whether `landed` is the transaction that created the account.
    pub fn is_posted_by(&self, posted: &Posted, landed: &Landed) -> bool {
        // The key is among the accounts, so any gives the same data.
        let data = self.post(&posted.summary, Pubkey::default()).data;
        landed.succeeded
            && landed.slot == posted.slot
            && landed
                .instructions()
                .any(|found| found == (&self.program, &data[..]))
    }

    pub fn verify(&self, day: Day, fields: ObservationFields, proof: Vec<[u8; 32]>) -> Instruction {
        let (account, day) = (self.day_address(day), day.yyyymmdd());
        match self.log {
            Some(log) => self.instruction(
                accounts::VerifyInLog { log_day: account },
                instruction::VerifyInLog {
                    log,
                    day,
                    fields,
                    proof,
                },
            ),
            None => self.instruction(
                accounts::Verify { day_root: account },
                instruction::Verify { day, fields, proof },
            ),
        }
    }

    pub fn verify_document(
        &self,
        day: Day,
        sequence: u64,
        digest: Digest,
        proof: Vec<[u8; 32]>,
    ) -> Instruction {
        let args = instruction::VerifyDocument {
            log: self.head_address(),
            day: day.yyyymmdd(),
            sequence,
            digest: digest.0,
            proof,
        };
        self.instruction(
            accounts::VerifyInLog {
                log_day: self.day_address(day),
            },
            args,
        )
    }

    fn instruction(
        &self,
        accounts: impl ToAccountMetas,
        args: impl InstructionData,
    ) -> Instruction {
        Instruction {
            program_id: self.program,
            accounts: accounts.to_account_metas(None),
            data: args.data(),
        }
    }
}
