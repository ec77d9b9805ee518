//! Takes up the retractions that the working folder does not know: those that a multisig has sent,
//! that were interrupted, that are lost, or that somebody else has made with the posting key. It
//! also has the program refuse those that it still passes.

use std::collections::BTreeMap;

use observation_roots_core::primitives::{Remedy, Result, Status};
use pollster::block_on;

use super::job_run::JobRun;
use crate::{
    alerts::{Alert, WithOutbox},
    publisher::{
        apply_retractions::apply_retractions, retract::recover_reason, store::Retractions,
    },
};

impl JobRun<'_> {
    pub fn learn_retractions(&mut self) {
        if let Err(error) = self
            .try_to_learn_retractions()
            .and_then(|()| self.apply_retractions())
        {
            self.has_node &= error.status() != Status::Unknown;
            self.report.errors.push(error);
        }
    }

    fn apply_retractions(&mut self) -> Result<()> {
        let Some(payer) = self.keys.posting.or(self.keys.memo) else {
            return Ok(());
        };
        let folder = &self.job.folder;
        let confirmed = Retractions::of(folder).confirmed()?;
        let retracted = confirmed
            .iter()
            .map(|file| (file.id.day, file.digest))
            .collect();
        let mut options = self.job.anchor.sending.clone();
        options.send = !self.is_dry;
        match apply_retractions(self.connection, retracted, Some(folder), payer, &options) {
            Ok(applied) if applied.status == Status::Done => {}
            Ok(_) => self.note_due(
                None,
                "a retraction is to be applied, so that the program refuses its record",
            ),
            // The program may be somebody else's to upgrade.
            Err(outdated) if outdated.remedy() == Some(Remedy::Upgrade) => {
                self.report.warnings.push(outdated.to_string())
            }
            Err(error) => return Err(error),
        }
        Ok(())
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
