//! The bytecode in LiteSVM. Instructions are put together here from the published bytes, and not
//! by the program's own types, so a change to the wire fails these tests.

mod authority;
mod bench;
mod gate;
mod initialize;
mod post_root;
mod verify;
