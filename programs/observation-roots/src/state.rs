//! The accounts, whose layouts and seeds are the interface crate's.

use anchor_lang::prelude::*;
use observation_roots_interface::account::{self as layout, Layout};
pub use observation_roots_interface::{
    account::{LogKind, LogRole},
    address::{
        CONFIG_SEED, LOG_DAY_SEED, LOG_SEED, RETRACTION_LIST_SEED, RETRACTION_SEED, ROOT_SEED,
    },
};

use crate::own_address;

// Naming Anchor's own namespace keeps its discriminators, and leaves `Owner` to us.
observation_roots_interface::declare_accounts!(#[account("account")]);

/// Each copy of the program takes only its own accounts, at whichever address it runs.
macro_rules! owned_by_this_program {
    ($($account:ty),*) => {$(
        impl Owner for $account {
            #[inline(always)]
            fn owner() -> Pubkey {
                own_address()
            }
        }
    )*};
}
owned_by_this_program!(Config, DayRoot, Log, LogDay, Retraction);

/// This program as an account of its own instructions, at whichever address it runs.
#[derive(Clone)]
pub struct ThisProgram;

impl Id for ThisProgram {
    fn id() -> Pubkey {
        own_address()
    }
}

impl Space for Config {
    const INIT_SPACE: usize = layout::Config::SIZE - Self::DISCRIMINATOR.len();
}

impl Space for DayRoot {
    const INIT_SPACE: usize = layout::DayRoot::SIZE - Self::DISCRIMINATOR.len();
}

impl Space for Log {
    const INIT_SPACE: usize = layout::Log::SIZE - Self::DISCRIMINATOR.len();
}

impl Space for LogDay {
    const INIT_SPACE: usize = layout::LogDay::SIZE - Self::DISCRIMINATOR.len();
}

impl Space for Retraction {
    const INIT_SPACE: usize = layout::Retraction::SIZE - Self::DISCRIMINATOR.len();
}

impl DayRoot {
    pub(crate) const SIZE: usize = layout::DayRoot::SIZE;
}

impl LogDay {
    pub(crate) const SIZE: usize = layout::LogDay::SIZE;
}

impl Log {
    /// Who holds a role, and who has been offered it.
    pub fn role(&mut self, role: LogRole) -> (&mut Pubkey, &mut Option<Pubkey>) {
        match role {
            LogRole::Owner => (&mut self.owner, &mut self.pending_owner),
            LogRole::Authority => (&mut self.authority, &mut self.pending_authority),
        }
    }
}
