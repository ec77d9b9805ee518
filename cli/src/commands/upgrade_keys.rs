//! The keys with which the program is upgraded or handed on. The one that pays is seldom the one that may.

use std::{
    convert::Infallible,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context as _, Result, bail};
use observation_roots_sdk::{
    Client, NullSigner, Pubkey, SendOptions, Signer, UpgradeAuthority, UpgradeKeys, read_keypair,
    write_keypair,
};
use solana_keypair::Keypair;

use crate::context::Context;

/// The key that `new` and `deploy` make for a program, beside its deployment file.
pub const KEY_FILE: &str = "upgrade-authority.json";

/// What the user gives for an upgrade authority.
#[derive(Clone)]
pub enum Named {
    Address(Pubkey),
    Nobody,
    File(PathBuf),
}

impl FromStr for Named {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text.parse() {
            Ok(address) => Self::Address(address),
            Err(_) if text == "none" => Self::Nobody,
            Err(_) => Self::File(text.into()),
        })
    }
}

impl Named {
    pub fn address(&self) -> Result<Option<Pubkey>> {
        Ok(match self {
            Self::Address(address) => Some(*address),
            Self::Nobody => None,
            Self::File(path) => Some(read_keypair(path)?.pubkey()),
        })
    }

    pub fn role(&self) -> Result<UpgradeAuthority> {
        Ok(self
            .address()?
            .map_or(UpgradeAuthority::Nobody, UpgradeAuthority::Key))
    }
}

/// Reads a keypair, which it first makes if there is none.
pub fn kept_keypair(path: &Path) -> Result<Keypair> {
    if !path.exists() {
        write_keypair(path, &Keypair::new())?;
    }
    Ok(read_keypair(path)?)
}

/// Whom an earlier run has handed the role to, if it has. That key may have been moved away since.
pub fn handed_on(client: &Client, payer: Pubkey) -> Result<Option<UpgradeAuthority>> {
    let holder = client.program()?.map(|program| program.upgrade_authority);
    let heir = holder.filter(|holder| *holder != Some(payer));
    Ok(heir.map(|heir| heir.map_or(UpgradeAuthority::Nobody, UpgradeAuthority::Key)))
}

/// Says who can replace a new program. `made` is the file of a key that was made for that.
pub fn describe_role(role: UpgradeAuthority, made: Option<&Path>) -> String {
    match (role, made) {
        (UpgradeAuthority::Nobody, _) => "nobody, so the program can never be replaced".to_owned(),
        (UpgradeAuthority::Payer, _) => "the keypair".to_owned(),
        (UpgradeAuthority::Key(key), None) => key.to_string(),
        (UpgradeAuthority::Key(key), Some(file)) => format!(
            "{key}; move {} off this machine, since it can rewrite the history",
            file.display()
        ),
    }
}

pub struct Signers {
    payer: Keypair,
    authority: Box<dyn Signer>,
    /// Whether somebody else has to sign as the authority.
    is_unsigned: bool,
}

impl Signers {
    /// Unless it is `named`, the authority is a multisig if the chain says so, or else whichever key at hand holds the role.
    pub fn find(named: Option<&Named>, client: &Client, context: &Context) -> Result<Self> {
        let payer = context.signer()?;
        let program = client.program()?.with_context(|| {
            format!(
                "there is no program at {} to upgrade",
                client.deployment().program
            )
        })?;
        let holder = program.upgrade_authority;
        let kept = || {
            let key = read_keypair(context.beside_deployment(KEY_FILE).ok()?).ok()?;
            (Some(key.pubkey()) == holder).then_some(key)
        };
        let (authority, is_unsigned): (Box<dyn Signer>, _) = match (named, holder) {
            (Some(Named::Nobody), _) => bail!("name who holds the upgrade authority now"),
            (Some(Named::File(path)), _) => (Box::new(read_keypair(path)?), false),
            (Some(Named::Address(address)), _) => (Box::new(NullSigner::new(address)), true),
            // No key exists for such an address, so it is a program's.
            (None, Some(vault)) if !vault.is_on_curve() => {
                (Box::new(NullSigner::new(&vault)), true)
            }
            (None, _) if let Some(key) = kept() => (Box::new(key), false),
            (None, Some(other)) if other != payer.pubkey() => bail!(
                "the upgrade authority is {other}, not {}; give its keypair with --upgrade-authority FILE, or its address to get what it has to sign",
                payer.pubkey()
            ),
            (None, _) => (Box::new(payer.insecure_clone()), false),
        };
        Ok(Self {
            payer,
            authority,
            is_unsigned,
        })
    }

    pub fn keys(&self) -> UpgradeKeys<'_> {
        UpgradeKeys {
            authority: &*self.authority,
            payer: &self.payer,
        }
    }

    pub fn options(&self, mut options: SendOptions) -> SendOptions {
        options.unsigned = self.is_unsigned;
        options
    }
}
