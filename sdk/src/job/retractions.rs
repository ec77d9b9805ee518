//! Takes up the retractions that the working folder does not know: those that a multisig has sent,
//! that were interrupted, that are lost, or that somebody else has made with the posting key.

use std::collections::BTreeMap;

use observation_roots_core::primitives::{Result, Status};
use pollster::block_on;

use super::night::Night;
use crate::{
    alerts::{Alert, WithOutbox},
    publisher::{retract::recover_reason, store::Retractions},
};

impl Night<'_> {
    pub fn learn_retractions(&mut self) {
        if let Err(error) = self.try_to_learn_retractions() {
            self.has_node &= error.status() != Status::Unknown;
            self.report.errors.push(error);
        }
    }

    fn try_to_learn_retractions(&mut self) -> Result<()> {
        let folder = &self.job.folder;
        let store = Retractions::of(folder);
        let confirmed = store.confirmed()?;
        let has_reason = BTreeMap::from_iter(
            confirmed
                .iter()
                .map(|file| (file.digest, file.reason.is_some())),
        );
        // A reason that was not found is looked for again, since the node may only have been busy.
        let wanted = self
            .connection
            .reader
            .retractions(|digest| has_reason.get(digest) != Some(&true));
        for retraction in block_on(wanted)? {
            let id = retraction.id;
            let retraction =
                recover_reason(self.connection, &store, Some(&self.job.out), retraction);
            let is_news = !has_reason.contains_key(&retraction.digest);
            if !is_news && retraction.reason.is_none() {
                continue;
            }
            if self.is_dry {
                self.note_due(
                    id.day,
                    format_args!("the retraction of {id} is to be published"),
                );
                continue;
            }
            if is_news {
                let alert = Alert::of_retraction(&retraction);
                self.report.warnings.push(alert.message.clone());
                // Once it is in the folder it is no news, so the alert is saved first.
                self.state.outbox.add(alert);
                self.state.save(folder)?;
            }
            store.confirm(&retraction)?;
        }
        Ok(())
    }
}
