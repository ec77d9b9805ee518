//! What the page asks for. It gets all that it draws from here, and so decides nothing itself.

mod answer;
mod call;
mod card;

pub use self::call::PageCall;
