//! How a paid call went, from its row or from the recorder's events. The job and the guard both go by this.

mod answer;
mod attempt;
mod received;

pub use self::{answer::*, attempt::*, received::*};
