//! Days, hashes, ids, places and errors: the small types that everything else is made of.

mod day;
mod endpoint;
mod error;
mod escape;
mod hash;
mod id;
mod kind;
mod location;
mod opaque;
mod parse;
mod quantity;
mod remedy;
mod solana;
mod status;
mod summary;
mod version;

pub use self::{
    day::*, endpoint::*, error::*, escape::*, hash::*, id::*, kind::*, location::*, opaque::*,
    quantity::*, remedy::*, solana::*, status::*, summary::*, version::*,
};
