mod contradictions;
mod news;
mod proof;
mod running;

use serde_json::Value;

use crate::support::{
    publisher::{Publisher, days_ago},
    shell::Ran,
};

/// A publisher of two days, which a watch has seen and found sound.
fn watched() -> Publisher {
    let publisher = Publisher::in_sandbox();
    for ago in [3, 2] {
        publisher.publish_day(days_ago(ago), 3);
    }
    watch(&publisher, "").exits(0).alerts(&[]);
    publisher
}

fn watch(publisher: &Publisher, more: &str) -> Ran {
    publisher.ask(&format!("watch public --state state --once --json {more}"))
}

impl Ran {
    /// Asserts the kinds of a pass's alerts, in their order.
    #[track_caller]
    fn alerts(self, kinds: &[&str]) -> Self {
        let alerts = self.json()["alerts"].take();
        let found = Vec::from_iter(
            alerts
                .as_array()
                .unwrap()
                .iter()
                .map(|alert| &alert["kind"]),
        );
        assert_eq!(found, kinds, "{}", self.stdout);
        self
    }
}

/// Moves the watch's own times back, as if its last pass had been that long ago.
fn let_hours_pass(publisher: &Publisher, hours: i64) {
    publisher.edit("state/watch.json", |state| {
        for field in ["startedAt", "reachedAt", "checkedAt"] {
            state[field] = Value::from(state[field].as_i64().map(|time| time - hours * 3_600));
        }
    });
}
