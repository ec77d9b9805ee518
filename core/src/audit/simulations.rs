//! Asks the program about a day's drawn records, several to a simulation.

use super::{auditor::DayAudit, report::Issue};
use crate::{
    deployment::VerifyCall,
    leaf::Leaf,
    primitives::Digest,
    verify::{Outcome, anchored::check_program},
};

impl DayAudit<'_> {
    /// A record that fails in company is asked about alone, which names it and gives the cause.
    pub async fn ask_program(&mut self, drawn: Vec<(Leaf, Digest)>) {
        let deployment = self.auditor.session.deployment;
        let calls = Vec::from_iter(
            drawn
                .iter()
                .map_while(|(leaf, digest)| deployment.verify_call(leaf, *digest)),
        );
        let mut done = 0;
        while let Some((leaf, digest)) = drawn.get(done) {
            let confirmed = self
                .confirm_together(calls.get(done..).unwrap_or_default())
                .await;
            if confirmed == 0 {
                self.ask_alone(leaf, *digest).await;
            }
            self.result.simulated += confirmed as u32;
            done += confirmed.max(1);
        }
    }

    /// How many of the first `calls` every node confirms.
    async fn confirm_together(&self, calls: &[VerifyCall]) -> usize {
        let nodes = &self.auditor.session.nodes;
        let slot = self.account().map_or(0, |posted| posted.slot);
        let mut confirmed = calls.len();
        for node in nodes {
            if !node.takes_version_1().await {
                return 0;
            }
        }
        for node in nodes {
            confirmed = node
                .confirm_together(&calls[..confirmed], slot)
                .await
                .unwrap_or(0);
        }
        confirmed
    }

    async fn ask_alone(&mut self, leaf: &Leaf, digest: Digest) {
        let session = self.auditor.session;
        let answer = session
            .conclude_on_all(|node| check_program(node, leaf, digest))
            .await;
        match self.findings.check(Issue::RecordAltered, leaf.id(), answer) {
            Some(answer) if answer.outcome == Outcome::Passed => self.result.simulated += 1,
            Some(answer) => self
                .findings
                .add(Issue::Unchecked, leaf.id(), answer.detail),
            None => {}
        }
    }
}
