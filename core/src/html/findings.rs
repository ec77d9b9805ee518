//! The findings, gravest first, and grouped by their kind.

use std::{cmp::Reverse, collections::BTreeMap};

use maud::{Markup, html};

use super::marks::{Tone, links};
use crate::{
    audit::{Audit, Finding, Issue, Severity},
    primitives::{Count, plain},
};

const MOST_UNFOLDED: usize = 10;

pub(super) fn findings(audit: &Audit) -> Markup {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for finding in &audit.findings {
        let key = (Reverse(finding.severity), finding.issue);
        groups.entry(key).or_default().push(finding);
    }
    html! {
        section #findings {
            h2 { "Findings" }
            @if groups.is_empty() { p { "There are none." } }
            @for ((Reverse(severity), issue), alike) in groups { (group(severity, issue, &alike, audit.totals.withheld)) }
        }
    }
}

fn group(severity: Severity, issue: Issue, alike: &[&Finding], withheld: u64) -> Markup {
    let count = match issue {
        // There is one such finding for each day.
        Issue::Withheld => Count(withheld, "record").to_string(),
        _ => {
            let each = alike.iter().map(|finding| 1 + finding.others.unwrap_or(0));
            each.sum::<u64>().to_string()
        }
    };
    let (tone, weight) = match severity {
        Severity::Fault => (Tone::Bad, "Fault"),
        Severity::Unknown => (Tone::Open, "Not checked"),
        Severity::Pending => (Tone::Waiting, "Pending"),
        Severity::Note => (Tone::Note, "Note"),
    };
    html! {
        details class={ "finding " (tone.class()) } open[severity != Severity::Note && alike.len() <= MOST_UNFOLDED] {
            summary {
                (tone.mark())
                span { strong { (weight) ": " } (title(issue)) " " code.quiet { (issue) } }
                span.count { (count) }
            }
            ul {
                @for finding in alike {
                    li {
                        code.subject { (finding.subject()) }
                        span { (plain(&finding.detail)) (links(&finding.links)) }
                    }
                }
            }
        }
    }
}

fn title(issue: Issue) -> &'static str {
    use Issue::*;
    match issue {
        RecordAltered => "a record has been altered",
        RecordMissing => "a record is missing",
        RecordUnlisted => "a file is not in the index",
        RecordDoubled => "a record is listed twice",
        SequenceGap => "some record numbers are in no day",
        SequenceOverlap => "some record numbers are in two days",
        DayDropped => "a day was anchored, and has been dropped from the index",
        DayPassed => "a day is listed, and can never be anchored",
        RootMismatch => "the files and the chain disagree about a day",
        SecondMemo => "a day was anchored twice, with different contents",
        PaymentReused => "two records claim one payment",
        IndexInvalid => "the index is wrong",
        DigestsInvalid => "a day's list of fingerprints does not make its root",
        KeyInvalid => "a day was signed with a key that does not count for it",
        MemoInvalid => "what is named as a day's memo is none",
        PaymentInvalid => "a payment was not made as its record says",
        TempoInvalid => "what is named as a day's copy on Tempo is none",
        ReceiptInvalid => "a record calls a wrong receipt valid",
        LookupInvalid => "a search would miss a public record",
        Unchecked => "something could not be read",
        NotAnchored => "a day is not on chain yet",
        NotFinal => "a transaction is not final yet",
        EmptyDay => "a day has no records",
        MemoWithoutAccount => "a day has a memo, and no account for programs to read",
        AccountWithoutMemo => "a day has an account and no memo",
        PostedLate => "a day was anchored late",
        OutOfOrder => "a day was anchored after a later one",
        NoTempoAnchor => "a day has no second copy on Tempo",
        Withheld => "some records are anchored and not published",
        NoDigestList => "a day has no list of fingerprints",
        NewObserver => "a new key took over",
        SearchIncomplete => "the node's history is too short to rule out a second memo",
        NotYetPublished => "a recent day is not published yet",
        PaymentNotChecked => "a payment is on a chain that cannot be asked",
        CreatorNotChecked => "the node has forgotten what made a day's account",
        RetractedFault => "a record that was wrong has been retracted",
        SetAside => "the publisher left some rows out of a day",
        Retracted => "the publisher has taken a record back",
        RetractionUnpublished => "a recent retraction is not published yet",
        RetractionOmitted => "a retraction is on chain, and the folder leaves it out",
        RetractionInvalid => "a retraction is not on chain, or names the wrong record",
        LookupIncomplete => "a search has to do without a look-up file",
    }
}
