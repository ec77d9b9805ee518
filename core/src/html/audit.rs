//! The report's order: the result, the findings, the days, and then what it all rests on.

use jiff::Timestamp;
use maud::{Markup, PreEscaped, html};

use super::{
    calendar::calendar, document::document, findings::findings, marks::Tone, records::records,
};
use crate::{
    audit::{Audit, Severity},
    deployment::{Deployment, cluster_name},
    primitives::{Count, Endpoint, Status, plain},
};

/// An audit, with whom it trusted, whom it asked and when.
pub struct AuditReport<'a> {
    pub audit: &'a Audit,
    pub deployment: &'a Deployment,
    /// It is empty if the audit was offline.
    pub nodes: &'a [Endpoint],
    pub time: Timestamp,
}

impl AuditReport<'_> {
    /// A whole page that fetches nothing.
    pub fn document(&self) -> String {
        let name = plain(self.deployment.title());
        let content = html! {
            h1.report-title { "Audit of " bdi { (name) } }
            (PreEscaped(self.sections()))
        };
        document(
            &format!("Audit of {name}: {}", self.audit.status),
            include_str!("audit.css"),
            content,
        )
    }

    /// The same without its frame, for a page that has the styles already.
    pub fn sections(&self) -> String {
        let audit = self.audit;
        let sections = html! {
            div.audit {
                (self.result())
                (findings(audit))
                @if !audit.days.is_empty() {
                    (calendar(&audit.days))
                    (records(audit))
                }
                section {
                    h2 { "What was audited" }
                    (self.facts())
                }
                section {
                    h2 { "What this does not cover" }
                    ul.caveats { @for caveat in &audit.caveats { li { (plain(caveat)) } } }
                }
            }
        };
        sections.into_string()
    }

    fn result(&self) -> Markup {
        let audit = self.audit;
        let faults = audit
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Fault)
            .count();
        let totals = audit.totals;
        let (tone, headline, meaning) = match audit.status {
            Status::Verified if totals.only_confirmed().is_some() => (
                Tone::Open,
                "No fault was found, but not every payment is confirmed".to_owned(),
                "The published records hold, and Solana has the same history.",
            ),
            Status::Verified => (
                Tone::Good,
                "No fault was found".to_owned(),
                "The published records hold, and Solana has the same history.",
            ),
            Status::Consistent => (
                Tone::Open,
                "No fault in the files, but Solana was not asked".to_owned(),
                "The published records hold together. Only Solana can show that they are the anchored ones.",
            ),
            Status::Pending => (
                Tone::Waiting,
                "No fault so far".to_owned(),
                "Some of this history is not final on chain yet, or not published yet.",
            ),
            Status::Invalid => (
                Tone::Bad,
                format!("This history has {}", Count(faults, "fault")),
                "A fault is proof that something is wrong with what was published.",
            ),
            _ => (
                Tone::Open,
                "The audit could not check everything".to_owned(),
                "That is no evidence for the publisher, and none against.",
            ),
        };
        html! {
            section class={ "answer " (tone.class()) } data-status=(audit.status) {
                (tone.mark())
                div {
                    h2 { (headline) }
                    p { (meaning) }
                    p.quiet {
                        "This is about " bdi { (plain(self.deployment.title())) } ", " code { (self.deployment.fingerprint()) } ". "
                        "It has " (Count(totals.records, "record")) " on " (Count(audit.days.len(), "day"))
                        @if totals.withheld > 0 { ", and withholds " (totals.withheld) }
                        ". " (totals.checked) " of the " (totals.published) " published were read intact."
                        @if let Some(confirmed) = totals.payments_confirmed {
                            " " (confirmed) " of " (Count(totals.published, "payment")) " confirmed."
                        }
                    }
                }
            }
        }
    }

    fn facts(&self) -> Markup {
        let deployment = self.deployment;
        html! {
            dl.facts {
                dt { "Folder" } dd { code { (plain(&self.audit.source)) } }
                dt { "Trusting" } dd { bdi { (plain(&deployment.name)) } " " code { (deployment.fingerprint()) } }
                dt { "Chain" } dd { (cluster_name(&deployment.network())) }
                dt { "Program" } dd { code { (deployment.program) } }
                dt { "Log" }
                dd {
                    @match deployment.log {
                        Some(log) => code { (log) },
                        None => "none; it uses the program's original roots",
                    }
                }
                dt { "Nodes" }
                dd {
                    @if self.nodes.is_empty() { "none were asked" }
                    @for node in self.nodes { div { code { (plain(node)) } } }
                }
                dt { "Time" } dd { (self.time.strftime("%F %R UTC")) }
            }
        }
    }
}
