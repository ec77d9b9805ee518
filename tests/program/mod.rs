//! The bytecode in LiteSVM. Instructions are put together here from the published bytes, and not
//! by the program's own types, so a change to the wire fails these tests.

mod addresses;
mod agreement;
mod authority;
pub mod bench;
mod bond;
pub mod ceilings;
mod cpi_data;
pub mod gate;
mod initialize;
pub mod log;
mod marks;
mod post_root;
mod released;
mod retract;
mod routes;
mod shortcut;
mod verify;
