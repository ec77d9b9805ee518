//! What an audit's result does not cover.

use super::auditor::Auditor;
use crate::{
    primitives::{Count, Day},
    verify::CheckName,
};

impl Auditor<'_> {
    /// Names the fields of the index that neither a record nor a chain was held to.
    fn unchecked_fields(&self) -> String {
        let days = || self.listing.days.values();
        let checks_tempo =
            self.asks(CheckName::Tempo) && self.session.deployment.tempo_sender.is_some();
        let names_service = days()
            .flat_map(|listed| listed.records.values())
            .any(|record| {
                record
                    .seller
                    .as_ref()
                    .is_some_and(|seller| seller.contains('#'))
            });
        let may_name_service = self.session.deployment.kind.is_signed()
            && days().any(|listed| listed.day.listing.is_some());
        let fields = [
            ("policy", true),
            ("notifiedSellers", true),
            ("a seller's #service", names_service || may_name_service),
            (
                "setAside",
                days().any(|listed| listed.day.set_aside.is_some()),
            ),
            (
                "anchoredAt",
                days().any(|listed| listed.day.packed.is_some()),
            ),
            ("anchor.tx", !self.asks(CheckName::Memo)),
            ("programRoot's tx and slot", !self.asks(CheckName::Program)),
            (
                "tempoAnchor",
                !checks_tempo && days().any(|listed| listed.day.tempo_anchor.is_some()),
            ),
        ];
        let unchecked: Vec<_> = fields
            .iter()
            .filter(|(_, applies)| *applies)
            .map(|(name, _)| *name)
            .collect();
        format!(
            "These fields of the index are unchecked: {}.",
            unchecked.join(", ")
        )
    }

    fn describe_end(&self, newest_day: Option<Day>) -> String {
        let Some(day) = newest_day else {
            return "The folder has no anchored day.".to_owned();
        };
        let age = match day.age_in_days(self.machine.now()) {
            0 => "less than a day".to_owned(),
            days => Count(days, "day").to_string(),
        };
        format!("The newest day is {day}, which ended {age} ago.")
    }

    pub(super) fn caveats(&self, newest_day: Option<Day>) -> Vec<String> {
        let end = self.describe_end(newest_day);
        let has_read_retractions = self
            .chain
            .as_ref()
            .is_some_and(|chain| chain.retractions.is_some());
        let unchecked_fields = self.unchecked_fields();
        let options = self.session.options;
        let is_signed = self.session.deployment.kind.is_signed();
        let standing = [
            (
                options.offline,
                "No chain was asked, so nothing shows that these roots are the anchored ones.",
            ),
            (!has_read_retractions, "No retraction was looked for."),
            (
                is_signed && !self.asks(CheckName::Payment),
                "Payments were not looked up on their chains.",
            ),
            (
                self.folder.path().is_none(),
                "Files that the index does not list cannot be seen over HTTP.",
            ),
            (
                options.did.is_some() || !options.signers.is_empty(),
                "The keys that you named were trusted instead of the deployment's observers.",
            ),
            (true, &unchecked_fields),
            (true, "No root shows a record that was never made."),
            (true, &end),
        ];
        let skipped = options
            .skip
            .iter()
            .map(|name| format!("The {name} check was skipped on request."));
        skipped
            .chain(
                standing
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, text)| text.to_owned()),
            )
            .collect()
    }
}
