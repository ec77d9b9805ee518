//! Puts a program file on a cluster through the upgradeable loader, and initializes it.

use anchor_lang::{
    error::ErrorCode,
    solana_program::{
        bpf_loader_upgradeable::{self as loader, UpgradeableLoaderState as State},
        system_instruction as system,
    },
};
use observation_roots::Config;
use solana_program::instruction::Instruction;

use super::{ProgramFile, upload::Upload};
use crate::{
    Client, Cost, Error, Hash32, Pubkey, Result, SendOptions, Signer, Status, Submitted,
    chain::sandbox,
    send::{Intent, USUAL_FEE},
    target::account_size,
};

impl Client {
    /// Deploys `file` at the deployment's address, which is that of the key `program`. The payer
    /// becomes the upgrade authority. It goes on from wherever an earlier call was interrupted,
    /// and never replaces a program.
    pub fn deploy(
        &self,
        file: &ProgramFile,
        program: &dyn Signer,
        payer: &dyn Signer,
        posting_key: Pubkey,
        options: &SendOptions,
    ) -> Result<Submitted> {
        let (address, owner) = (self.target().program, payer.pubkey());
        ensure!(
            program.pubkey() == address,
            Input,
            "the program's keypair is for {}, not {address}",
            program.pubkey()
        );
        ensure!(
            address != owner,
            Input,
            "the program needs a keypair of its own, not the payer's"
        );
        ensure!(
            !options.unsigned,
            Input,
            "an upload takes hundreds of transactions, so it needs a key"
        );
        self.rehearse(file, owner)?;
        if self.is_deployed(file, 0)? {
            return self.initialize(payer, posting_key, options);
        }

        // The same payer and file always give the same buffer, which is how an upload resumes.
        let seed = Hash32::sha256(&file.0).to_string()[2..34].to_owned();
        let buffer =
            Pubkey::create_with_seed(&owner, &seed, &loader::ID).expect("the seed is 32 bytes");
        let upload = Upload {
            client: self,
            buffer,
            program: &file.0,
            payer,
            options,
        };
        let cost = Some(self.cost_of(&upload)?);
        let pending = Submitted {
            status: Status::Pending,
            account: address,
            signature: None,
            cost,
            unsigned: None,
        };
        if !options.send || !self.open_buffer(&upload, &seed)? || !upload.finish()? {
            return Ok(pending);
        }

        self.report("deploying");
        let deployed = self.submit(address, &[payer, program], options, |slot| {
            if self.is_deployed(file, slot)? {
                return Ok(None);
            }
            let size = State::size_of_program();

            let deploy = loader::deploy_with_max_program_len(
                &owner,
                &address,
                &buffer,
                &owner,
                0,
                file.0.len(),
            );
            let instructions = vec![
                self.top_up(owner, address, size, slot)?,
                system::allocate(&address, size as u64),
                system::assign(&address, &loader::ID),
                last(deploy),
            ];
            // The buffer's rent comes back, and pays for all of the program's data but its longer header.
            let header = State::size_of_programdata_metadata() - State::size_of_buffer_metadata();
            Ok(Some(Intent {
                fee_payer: owner,
                instructions,
                creates: Some((owner, size + header)),
                gives: 0,
            }))
        })?;
        if deployed.status != Status::Done {
            return Ok(pending);
        }
        self.report("the bytes on chain are those of the file; initializing");
        Ok(Submitted {
            account: address,
            cost,
            ..self.initialize(payer, posting_key, options)?
        })
    }

    /// Runs `initialize` on the file in process. Anchor refuses to run at any address but its own.
    fn rehearse(&self, file: &ProgramFile, payer: Pubkey) -> Result<()> {
        let (target, address) = (self.target(), self.target().program);
        let run = sandbox::rehearse(
            address,
            &file.0,
            &Intent::plain(payer, target.initialize(payer, payer)).bare(),
        )?;
        let code = run
            .failure
            .as_ref()
            .and_then(|failure| failure.program_code());
        ensure!(
            code != Some(ErrorCode::DeclaredProgramIdMismatch.into()),
            Input,
            "the file was built for another address; build it with OBSERVATION_ROOTS_ID={address}"
        );
        run.refusal().map_or(Ok(()), |reason| {
            fail!(Input, "the file is not observation-roots: {reason}")
        })
    }

    fn is_deployed(&self, file: &ProgramFile, min_slot: u64) -> Result<bool> {
        let same = self.runs(file, min_slot)?;
        ensure!(
            same != Some(false),
            Conflict,
            "{} holds another program than this file, and `deploy` never upgrades one",
            self.target().program
        );
        Ok(same.is_some())
    }

    /// What is still to pay, which the payer must hold.
    fn cost_of(&self, upload: &Upload) -> Result<Cost> {
        let (chain, payer) = (self.chain()?, upload.payer.pubkey());
        let sizes = [
            State::size_of_programdata(upload.program.len()),
            State::size_of_program(),
            account_size::<Config>(),
        ];
        let rent = sizes.into_iter().try_fold(0_u64, |sum, size| {
            chain.rent(size).map(|rent| sum.saturating_add(rent))
        })?;
        let rent = rent.saturating_sub(self.balance(upload.buffer, 0)?);
        // Beside the pieces: the buffer, the deployment with its two signatures, and `initialize`.
        let fee = USUAL_FEE * (upload.missing(0)?.len() as u64 + 4);
        let (balance, needed) = (
            self.balance(payer, 0)?,
            rent.saturating_add(fee).saturating_add(chain.rent(0)?),
        );
        if balance < needed {
            return Err(Error::Funds {
                payer,
                balance,
                needed,
            });
        }
        Ok(Cost {
            fee,
            rent,
            compute_units: 0,
        })
    }

    fn open_buffer(&self, upload: &Upload, seed: &str) -> Result<bool> {
        let (buffer, payer, length) = (upload.buffer, upload.payer.pubkey(), upload.program.len());
        let opened = self.submit(buffer, &[upload.payer], upload.options, |slot| {
            if self
                .account(buffer, slot)?
                .is_some_and(|account| account.owner == loader::ID)
            {
                return Ok(None);
            }
            let size = State::size_of_buffer(length);
            let allocate =
                system::allocate_with_seed(&buffer, &payer, seed, size as u64, &loader::ID);
            let instructions = vec![
                self.top_up(payer, buffer, size, slot)?,
                allocate,
                last(loader::create_buffer(&payer, &buffer, &payer, 0, length)),
            ];
            Ok(Some(Intent {
                fee_payer: payer,
                instructions,
                creates: Some((payer, size)),
                gives: 0,
            }))
        })?;
        Ok(opened.status == Status::Done)
    }

    /// Instead of creating the account outright, which anyone could block by sending it a lamport.
    fn top_up(
        &self,
        payer: Pubkey,
        address: Pubkey,
        size: usize,
        slot: u64,
    ) -> Result<Instruction> {
        Ok(system::transfer(
            &payer,
            &address,
            self.chain()?
                .rent(size)?
                .saturating_sub(self.balance(address, slot)?),
        ))
    }
}

/// The loader's own instruction, without the creation of the account before it.
fn last<E>(instructions: Result<Vec<Instruction>, E>) -> Instruction {
    instructions
        .ok()
        .and_then(|mut all| all.pop())
        .expect("the loader's builders cannot fail")
}
