//! Keeps several downloads under way, since most of a download's time is spent waiting.

use futures_util::{Stream, StreamExt, stream};

const FILES_AT_ONCE: usize = 16;

/// Gives each result in the order of the downloads.
pub fn few_at_a_time<Download: Future>(
    downloads: Vec<Download>,
) -> impl Stream<Item = Download::Output> + Unpin {
    stream::iter(downloads).buffered(FILES_AT_ONCE)
}
