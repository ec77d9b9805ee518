//! Everything that is printed passes through here, so text from a record can only ever be text.

mod escape;
pub mod hints;
pub mod progress;
mod report;
mod styles;
mod text;

pub use self::{
    escape::plain,
    report::Report,
    styles::Styled,
    text::{note, say, warn},
};
