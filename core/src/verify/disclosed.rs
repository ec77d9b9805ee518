//! The `disclosure` check: what is shown beside a record is what that record has the hashes of.

use super::{
    report::{Conclusion, inapplicable, passed},
    subject::Subject,
};
use crate::leaf::Leaf;

pub(super) fn check_disclosure(subject: &Subject, leaf: &Leaf) -> Conclusion {
    let Some(record) = leaf.record() else {
        fail!(Input, "a document has no response");
    };
    let disclosed = subject.disclosed.as_ref().map(|parts| parts.check(record));
    let mut parts = disclosed.transpose()?.unwrap_or_default();
    if let Some(body) = subject.body {
        body.check(record)?;
        parts.push("the body that you gave");
    }
    match parts.is_empty() {
        true => inapplicable("nothing is disclosed but the record"),
        false => passed(format_args!(
            "these match the record's hashes: {}",
            parts.join(", ")
        )),
    }
}
