//! An audit as HTML, for `audit`'s report and for the page. The templates escape all text, and use
//! no script and no inline style.

mod audit;
mod calendar;
mod findings;
mod marks;
mod records;

pub use self::audit::AuditReport;
