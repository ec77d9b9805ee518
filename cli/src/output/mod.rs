//! Everything that is printed passes through here, so text from a record can only ever be text.

pub mod hints;
pub mod progress;
mod report;
mod styles;
mod tables;
mod text;
mod trusted;

pub use observation_roots_core::primitives::plain;

pub use self::{
    report::Report,
    styles::Styled,
    text::{note, say, warn},
    trusted::Trusted,
};
