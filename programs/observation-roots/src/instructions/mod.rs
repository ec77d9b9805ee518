mod accept_authority;
mod initialize;
mod post_root;
mod propose_authority;
mod upgrade_authority;
mod verify;

pub use {accept_authority::*, initialize::*, post_root::*, propose_authority::*, verify::*};
