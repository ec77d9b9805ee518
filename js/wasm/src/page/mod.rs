//! What the page asks for. It gets all that it draws from here, and so decides nothing itself.

mod answer;
mod call;
mod card;
mod files;
mod party;
mod results;

pub use self::call::PageCall;
