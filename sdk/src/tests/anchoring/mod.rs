mod existing_folders;
mod field_cases;
mod guards;
mod schedules;

use std::time::Duration;

use super::{
    faults::{Fault, Faulty, Plan},
    world::{World, days_ago, sending},
};
use crate::{AnchorOptions, Day, DayReport, Root, Signature, Summary};

/// One day anchored, and the next built.
fn with_a_day() -> (World, Summary) {
    let world = World::new();
    world.build(days_ago(3), 1);
    world
        .client()
        .anchor(&world.work(), world.keys(), &sending())
        .unwrap();
    let summary = world.build(day(), 2);
    (world, summary)
}

fn day() -> Day {
    days_ago(2)
}

impl World {
    fn resume(&self, plan: Plan, options: &AnchorOptions) -> DayReport {
        let client = self.client_with(Faulty::new(self.sandbox.clone(), plan));
        let options = AnchorOptions {
            day: Some(day()),
            ..options.clone()
        };
        client
            .resume(&self.work(), self.keys(), &options)
            .unwrap()
            .days
            .remove(0)
    }

    fn anchor(&self, plan: Plan, options: &AnchorOptions) -> DayReport {
        let client = self.client_with(Faulty::new(self.sandbox.clone(), plan));
        client
            .anchor(&self.work(), self.keys(), options)
            .unwrap()
            .days
            .remove(0)
    }

    fn let_attempts_expire(&self) {
        self.sandbox.pause(Duration::from_secs(90));
    }

    fn transactions(&self) -> usize {
        self.sandbox
            .history(&crate::Signer::pubkey(&self.payer), None)
            .len()
    }

    fn named_memos(&self) -> Vec<Option<Signature>> {
        let named = |record: crate::Record| Some(record.anchor?.tx?.parse().unwrap());
        self.records(day()).into_iter().map(named).collect()
    }

    #[track_caller]
    fn assert_anchored_once(&self) -> Signature {
        let memos = self.memos(day());
        assert_eq!(memos.len(), 1);
        assert_eq!(self.named_memos(), [Some(memos[0]); 2]);
        assert!(self.client().day_root(day()).unwrap().is_some());
        memos[0]
    }
}

fn without_waiting() -> AnchorOptions {
    let mut options = sending();
    options.sending.timeout = Duration::ZERO;
    options
}

#[track_caller]
fn assert_stopped(report: &DayReport, status: crate::Status, cause: &str) {
    let error = report
        .error
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    assert!(
        report.status == status && error.contains(cause),
        "{report:?}"
    );
}

fn with_root(mut summary: Summary, root: Root) -> Summary {
    summary.root = root;
    summary
}
