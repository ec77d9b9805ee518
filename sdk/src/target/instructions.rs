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
        // Any key gives the same data. The data does not name the log, so the day's account must.
        let post = self.post(&posted.summary, Pubkey::default());
        let message = &landed.transaction.message;
        let key = |index: &u8| message.static_account_keys().get(usize::from(*index));
        landed.succeeded
            && landed.slot == posted.slot
            && message.instructions().iter().any(|found| {
                key(&found.program_id_index) == Some(&self.program)
                    && found.data == post.data
                    && found.accounts.get(1).and_then(key) == Some(&post.accounts[1].pubkey)
            })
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

#[cfg(test)]
mod tests {
    use solana_transaction::Transaction;

    use super::*;
    use crate::{Deployment, Root};

    #[test]
    fn the_same_root_posted_to_another_log_did_not_create_our_day() {
        let [ours, theirs] = [1, 2].map(|n| Target {
            log: Some([n; 32].into()),
            ..Deployment::vet402().target()
        });
        let summary = Summary::new(
            "2026-09-28".parse().unwrap(),
            Root([7; 32]),
            1,
            [1, 1],
            None,
        );
        let (posted, payer) = (
            Posted {
                summary,
                slot: 9,
                time: 0,
            },
            Pubkey::new_unique(),
        );
        for target in [ours, theirs] {
            let mut post = target.post(&summary, payer);
            post.accounts
                .push(ours.post(&summary, payer).accounts.remove(1));
            let landed = Landed {
                transaction: Transaction::new_with_payer(&[post], Some(&payer)).into(),
                slot: 9,
                time: None,
                succeeded: true,
                effects: Default::default(),
            };
            assert_eq!(ours.is_posted_by(&posted, &landed), target == ours);
        }
    }
}
