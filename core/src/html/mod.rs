//! An audit and a buyer's books as HTML. The templates escape all text, and use no script and no inline style.

mod audit;
mod books;
mod calendar;
mod charts;
mod document;
mod findings;
mod marks;
mod records;

pub use self::{audit::AuditReport, books::books_page};
