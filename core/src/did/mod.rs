//! Decentralized identifiers, by which observers and sellers name their keys.

mod document;
mod key;

pub(crate) use self::{document::*, key::*};
