mod checking;
mod command;
mod publishing;

use crate::support::publisher::{Publisher, days_ago, id};

const REASON: &str = "Our proxy cut the answer off; the seller did deliver.";

fn published(publisher: Publisher) -> Publisher {
    publisher.publish_day(days_ago(2), 4);
    publisher
}

fn file_of(sequence: u64) -> String {
    format!(
        "public/{}/retraction-{}.json",
        days_ago(2),
        id(days_ago(2), sequence)
    )
}
