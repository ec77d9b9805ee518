//! A role changes hands in two steps, so that it cannot go to a key that nobody holds.

use observation_roots_core::{
    deployment::Role,
    primitives::{Error, Pubkey, Remedy, Result},
};
use solana_signer::Signer;

use crate::send::{Connection, Intent, SendOptions, Submitted, submit};

pub(crate) fn propose_role(
    connection: &Connection,
    role: Role,
    proposed: Option<Pubkey>,
    signer: &dyn Signer,
    options: &SendOptions,
) -> Result<Submitted> {
    let target = connection.target();
    let key = signer.pubkey();
    submit(
        connection,
        target.head_address(),
        &[signer],
        options,
        |slot| {
            let (holder, offered) = connection.head(slot)?.role(role)?;
            let proposed = proposed.filter(|proposed| *proposed != holder);
            Ok((offered != proposed)
                .then(|| Intent::plain(key, target.propose(role, proposed, holder, key))))
        },
    )
}

pub(crate) fn accept_role(
    connection: &Connection,
    role: Role,
    signer: &dyn Signer,
    options: &SendOptions,
) -> Result<Submitted> {
    let target = connection.target();
    let key = signer.pubkey();
    submit(
        connection,
        target.head_address(),
        &[signer],
        options,
        |slot| match connection.head(slot)?.role(role)? {
            (holder, _) if holder == key => Ok(None),
            (_, offered) if offered == Some(key) => {
                Ok(Some(Intent::plain(key, target.accept(role, key))))
            }
            _ => Err(
                Error::Input(format!("{key} has not been proposed as the {role}"))
                    .with_remedy(Remedy::Propose),
            ),
        },
    )
}
