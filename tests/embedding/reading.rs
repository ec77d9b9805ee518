use observation_roots_sdk::{AsyncVerifier, Error, VerifyOptions};

use crate::support::publisher::{Publisher, days_ago};

#[tokio::test]
async fn a_logs_days_are_read_across_gaps_of_any_length() {
    let publisher = Publisher::in_sandbox().into_log("observations");
    assert_eq!(publisher.client().log_days().unwrap(), []);
    let days = [400, 102, 101, 2, 1].map(days_ago);
    days.iter().for_each(|&day| publisher.publish_day(day, 2));

    let client = publisher.client();
    let posted = client.log_days().unwrap();
    assert_eq!(
        Vec::from_iter(posted.iter().map(|day| day.summary.day)),
        days
    );
    let index = publisher.json("public/index.json");
    for (posted, listed) in posted.iter().zip(index["days"].as_array().unwrap()) {
        assert_eq!(listed["root"], posted.summary.root.to_string());
        assert_eq!(listed["programRoot"]["slot"], posted.slot);
        assert_eq!(client.day_root(posted.summary.day).unwrap(), Some(*posted));
    }
    assert_eq!(client.day_root(days_ago(3)).unwrap(), None);

    let verifier = AsyncVerifier::new(publisher.deployment(), VerifyOptions::default()).unwrap();
    assert_eq!(verifier.log_days().await.unwrap(), posted);
    assert_eq!(verifier.day_root(days[1]).await.unwrap(), Some(posted[1]));
}

#[test]
fn the_original_roots_are_read_a_day_at_a_time() {
    let publisher = Publisher::in_sandbox();
    publisher.publish_day(days_ago(1), 3);
    let client = publisher.client();
    let posted = client.day_root(days_ago(1)).unwrap().unwrap();
    assert_eq!(posted.summary.sequence_range, [1, 3]);
    assert!(matches!(client.log_days(), Err(Error::Input(_))));
}
