//! Keeps several downloads under way, since most of a download's time is spent waiting.

use futures_util::{Stream, StreamExt, stream};

use super::chunk::MAX_RECORDS_AS_FILES;

/// A folder's host never has more requests than this to answer, however many days are being read.
pub(super) const FILES_AT_ONCE: usize = 16;
const DAYS_AT_ONCE: usize = 8;

/// Gives each result in the order of the downloads.
pub fn few_at_a_time<Download: Future>(
    downloads: Vec<Download>,
) -> impl Stream<Item = Download::Output> + Unpin {
    stream::iter(downloads).buffered(FILES_AT_ONCE)
}

/// Groups the days that are to be read together. Large ones go alone, since they take much memory and
/// little of their time is spent waiting.
pub fn days_at_a_time<Day>(mut days: &[Day], records: impl Fn(&Day) -> u32) -> Vec<&[Day]> {
    let mut groups = Vec::new();
    while !days.is_empty() {
        let mut room = MAX_RECORDS_AS_FILES as i64;
        let fitting = days.iter().take(DAYS_AT_ONCE).take_while(|day| {
            room -= i64::from(records(day));
            room >= 0
        });
        let (group, rest) = days.split_at(fitting.count().max(1));
        groups.push(group);
        days = rest;
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_go_together_only_while_they_are_few_and_small() {
        let sizes = |days: &[u32]| {
            Vec::from_iter(days_at_a_time(days, |&day| day).into_iter().map(<[_]>::len))
        };
        assert_eq!(sizes(&[]), [0; 0]);
        assert_eq!(sizes(&[200; 17]), [8, 8, 1]);
        assert_eq!(sizes(&[1, u32::MAX, 1, 19_999, 1, 0]), [1, 1, 2, 2]);
    }
}
