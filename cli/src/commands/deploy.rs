use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use observation_roots_sdk::{
    ProgramFile, ProgramRoles, ProgramStatus, Pubkey, Release, Signer, UpgradeAuthority,
    read_keypair,
};
use solana_keypair::Keypair;

use super::{
    deployment_file::{self, Trusting},
    signing::submitted,
    upgrade_keys::{KEY_FILE, Named, Signers, describe_role, handed_on, kept_keypair},
};
use crate::{
    context::{Context, Sending},
    output::Report,
};

/// Put the program on a cluster and initialize it, or upgrade it. Run it again to resume
#[derive(Args)]
#[command(after_help = "\
Examples:
  observation-roots deploy -u devnet -k payer.json --contact security@example.com --out deployment.json --send
  observation-roots deploy --upgrade --deployment deployment.json -k payer.json --send")]
pub struct Deploy {
    /// A .so of your own [default: this release's, which runs at any address]
    file: Option<PathBuf>,
    /// Where faults of this deployment are to be reported, for its security.txt [default: what it has, or else the payer's address]
    #[arg(long, value_name = "URL|E-MAIL")]
    contact: Option<String>,
    /// Who can replace the program: a keypair file, an address or none. [default: upgrade-authority.json beside the deployment file]
    #[arg(long, value_name = "KEY")]
    upgrade_authority: Option<Named>,
    /// Prepare the upgrade, and print it for this address to sign. A multisig's vault needs no naming
    #[arg(long, value_name = "PUBKEY", requires = "upgrade", conflicts_with_all = ["upgrade_authority", "out"])]
    unsigned: Option<Pubkey>,
    /// The keypair of the program's address [default: one that is made beside --out]
    #[arg(long, value_name = "FILE")]
    program_keypair: Option<PathBuf>,
    /// Replace the program of --deployment instead. --keypair pays
    #[arg(long, conflicts_with_all = ["program_keypair", "authority", "out", "Trusting"])]
    upgrade: bool,
    /// The posting key of the original roots [default: the keypair]
    #[arg(long, value_name = "PUBKEY")]
    authority: Option<Pubkey>,
    /// The deployment file to write
    #[arg(long, value_name = "FILE", required_unless_present = "upgrade")]
    out: Option<PathBuf>,
    #[command(flatten)]
    trusting: Trusting,
    #[command(flatten)]
    sending: Sending,
}

impl Deploy {
    pub fn run(self, context: &Context) -> Result<Report> {
        let mut file = self
            .file
            .as_ref()
            .map_or(Ok(ProgramFile::embedded()), ProgramFile::read)?;
        if let Some(contact) = &self.contact {
            file = file.with_contact(contact)?;
        }
        match self.out.clone() {
            Some(out) => self.deploy(&file, &out, context),
            None => self.upgrade(&file, context),
        }
    }

    fn deploy(self, file: &ProgramFile, out: &Path, context: &Context) -> Result<Report> {
        let payer = context.operator()?;
        let options = self.sending.options();
        // A dry run leaves no file.
        let key_in = |path: &Path| match options.send || path.exists() {
            true => kept_keypair(path),
            false => Ok(Keypair::new()),
        };
        let program = match &self.program_keypair {
            Some(path) => read_keypair(path)?,
            None => key_in(&out.with_extension("program.json"))?,
        };
        let address = program.pubkey();
        let posting_key = self.authority.unwrap_or(payer.pubkey());
        let deployment =
            self.trusting
                .roots(out, address, [payer.pubkey(), posting_key], context)?;
        let is_payer_hot = deployment.is_hot_key(payer.pubkey(), Some(posting_key));
        let made = (self.upgrade_authority.is_none() && is_payer_hot)
            .then(|| out.with_file_name(KEY_FILE));
        let client = context.client(deployment)?;
        let heir = handed_on(&client, payer.pubkey())?;
        let (upgrade_authority, made) = match (&self.upgrade_authority, made, heir) {
            (Some(named), ..) => (named.role()?, None),
            (None, _, Some(heir)) => (heir, None),
            (None, Some(path), _) => (UpgradeAuthority::Key(key_in(&path)?.pubkey()), Some(path)),
            (None, None, _) => (UpgradeAuthority::Payer, None),
        };
        let roles = ProgramRoles {
            posting_key: Some(posting_key),
            upgrade_authority,
        };
        let result = client.deploy(file, &program, &payer, roles, &options)?;

        let effect = format!("the program is at {address}, with posting key {posting_key}");
        let mut report = submitted(&result, &effect, options.send);
        let upgrader = match &made {
            Some(path) if !path.exists() => format!("a new key, in {}", path.display()),
            _ => describe_role(upgrade_authority, made.as_deref()),
        };
        report.field("upgrades by", upgrader);
        if let Some(contact) = client.program()?.and_then(|program| program.contact) {
            report.field(
                "contact",
                format_args!("{contact}, which `deploy --upgrade --contact` changes"),
            );
        }
        deployment_file::save(client.deployment(), out, &result, &mut report)?;
        Ok(report)
    }

    fn upgrade(&self, file: &ProgramFile, context: &Context) -> Result<Report> {
        let client = context.client(context.named_deployment()?)?;
        // Only this release and later ones have a contact.
        let may_be_later = |program: ProgramStatus| {
            program.release == Release::Unknown && program.contact.is_some()
        };
        ensure!(
            self.file.is_some() || !client.program()?.is_some_and(may_be_later),
            "the deployed program is a later release or another build; use a newer command, or name the .so that is to replace it"
        );
        let named = self
            .unsigned
            .map(Named::Address)
            .or(self.upgrade_authority.clone());
        let signers = Signers::find(named.as_ref(), &client, context)?;
        let upgraded = client.upgrade(
            file,
            signers.keys(),
            &signers.options(self.sending.options()),
        )?;
        let result = &upgraded.submitted;
        let source = if self.file.is_some() {
            "the file"
        } else {
            "this release"
        };
        let effect = format!(
            "the program at {} has the bytes of {source}",
            result.account
        );
        let mut report = submitted(result, &effect, self.sending.send);
        if result.unsigned.is_some() {
            report.field("buffer", upgraded.buffer);
            report.field("refund to", signers.keys().payer.pubkey());
        }
        if result.cost.is_some() {
            report.line("Most of that rent is the upload's, and comes back with the upgrade.");
        }
        Ok(report.with_result(result.status, &upgraded))
    }
}
