//! A role changes hands in two steps, so that it cannot go to a key that nobody holds.

use observation_roots::LogRole;
use serde::Serialize;

use crate::{Client, Pubkey, Result, SendOptions, Signer, Submitted, send::Intent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Role {
    /// Posts roots.
    #[serde(rename = "posting key")]
    Posting,
    /// Offers either of a log's roles to another key.
    #[serde(rename = "owner")]
    Owner,
}

display_as_serialized!(Role);

impl From<Role> for LogRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Posting => Self::Authority,
            Role::Owner => Self::Owner,
        }
    }
}

impl Client {
    /// Offers a role to a key or, with `None`, withdraws the offer. The signer is the log's owner,
    /// or the upgrade authority for the original roots.
    pub fn propose(
        &self,
        role: Role,
        proposed: Option<Pubkey>,
        signer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        let (target, key) = (self.target(), signer.pubkey());
        self.submit(target.head_address(), &[signer], options, |slot| {
            let (holder, offered) = self.head(slot)?.role(role)?;
            let proposed = proposed.filter(|proposed| *proposed != holder);
            Ok((offered != proposed)
                .then(|| Intent::plain(key, target.propose(role, proposed, holder, key))))
        })
    }

    /// Takes up a role that has been offered to the signer.
    pub fn accept(
        &self,
        role: Role,
        signer: &dyn Signer,
        options: &SendOptions,
    ) -> Result<Submitted> {
        let (target, key) = (self.target(), signer.pubkey());
        self.submit(target.head_address(), &[signer], options, |slot| {
            let (holder, offered) = self.head(slot)?.role(role)?;
            ensure!(
                holder == key || offered == Some(key),
                Input,
                "{key} has not been proposed as the {role}; see `authority propose`"
            );
            Ok((holder != key).then(|| Intent::plain(key, target.accept(role, key))))
        })
    }
}
