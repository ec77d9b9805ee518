//! Finds what must not become public. `build` asks while a row can still be mended, and `publish`
//! asks once more. An answer names the kind of secret, and never quotes it.
//!
//! Who wrote the text decides what follows. A secret in the publisher's own text is an error. One
//! in a seller's text is only a reason to keep that text back, or any seller could stop the job.

mod check;
mod decoded;
mod formats;
mod keys;
mod plain;
mod request;
mod runs;
mod shown_url;

pub(crate) use self::{check::secret_in_request, keys::*, request::*, shown_url::ShownUrl};

#[cfg(test)]
mod tests;
