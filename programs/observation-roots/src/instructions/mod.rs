mod accept_authority;
mod apply_retraction;
mod create_log;
mod initialize;
mod log_roles;
mod post_log_root;
mod post_root;
mod propose_authority;
mod retract;
mod upgrade_authority;
mod verify;
mod verify_in_log;

pub use {
    accept_authority::*, apply_retraction::*, create_log::*, initialize::*, log_roles::*,
    post_log_root::*, post_root::*, propose_authority::*, retract::*, verify::*, verify_in_log::*,
};
