//! Sorts the files that a visitor gives into records, proofs with their documents, and responses.

use observation_roots_core::{
    fail,
    primitives::{PROOF_SUFFIX, RecordId, Result},
    verify::Subject,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::results::check_subjects;
use crate::options::{Context, Source};

/// What lies beside the records in a letter's folder.
const OF_A_LETTER: [&str; 4] = ["letter.txt", "deployment.json", "verify.html", ".gitignore"];

#[derive(Deserialize)]
pub struct GivenFile {
    /// It is empty for what came in a link.
    name: String,
    source: Source,
}

impl GivenFile {
    /// Whether it is meant to be a record, however it turns out.
    fn is_named_a_record(&self) -> bool {
        RecordId::last_in(&self.name).is_some() && self.name.ends_with(".json")
    }

    fn may_be_response(&self) -> bool {
        !self.is_named_a_record() && !OF_A_LETTER.contains(&&*self.name)
    }

    async fn alone(&self, context: &Context) -> Result<Subject> {
        self.as_named(context.subject(&self.source, None).await?)
    }

    async fn as_proof_of(&self, document: &Self, context: &Context) -> Result<Subject> {
        self.as_named(
            context
                .subject(&document.source, Some(&self.source))
                .await?,
        )
    }

    fn as_named(&self, subject: Subject) -> Result<Subject> {
        subject.require_name(&self.name).map(|()| subject)
    }
}

pub async fn check_files(
    context: &Context,
    files: &[GivenFile],
    earlier: Option<&GivenFile>,
) -> Result<Value> {
    let pair = match (files, earlier) {
        ([first, second], _) => pair_up(context, first, second).await,
        ([later], Some(earlier)) if context.subject(&later.source, None).await.is_err() => {
            pair_up(context, earlier, later).await
        }
        _ => None,
    };
    let (response, pair) = pair.unzip();
    let mut ignored = Vec::new();
    let subjects = match (pair, files) {
        (Some(pair), _) => vec![(String::new(), pair)],
        (None, [file]) => vec![(file.name.clone(), file.alone(context).await)],
        (None, _) => sort_out(context, files, &mut ignored).await,
    };
    if subjects.is_empty() {
        fail!(Input, "none of these files is a record or a proof");
    }
    let about_files = json!({ "ignored": ignored, "response": response });
    check_subjects(context, subjects, about_files).await
}

/// Takes a proof with its document, or a record with its response, in either order. It also gives the
/// name of the file that it has taken for the response.
async fn pair_up(
    context: &Context,
    first: &GivenFile,
    second: &GivenFile,
) -> Option<(Option<String>, Result<Subject>)> {
    let alone = [
        context.subject(&first.source, None).await.ok(),
        context.subject(&second.source, None).await.ok(),
    ];
    let with_body = |record: Subject, file: &GivenFile, body: &GivenFile| {
        let subject = file.as_named(record);
        let compared = || subject.and_then(|subject| context.with_body(subject, &body.source));
        body.may_be_response()
            .then(|| (Some(body.name.clone()), compared()))
    };
    match alone {
        [Some(one), Some(other)] if one.lacks_document() && other.lacks_document() => None,
        [_, Some(proof)] if proof.lacks_document() => {
            Some((None, second.as_proof_of(first, context).await))
        }
        [Some(proof), _] if proof.lacks_document() => {
            Some((None, first.as_proof_of(second, context).await))
        }
        [Some(record), None] => with_body(record, first, second),
        [None, Some(record)] => with_body(record, second, first),
        _ => None,
    }
}

/// A folder also holds files that are nothing to check, such as a letter and its page.
async fn sort_out(
    context: &Context,
    files: &[GivenFile],
    ignored: &mut Vec<String>,
) -> Vec<(String, Result<Subject>)> {
    let named = |name: String| files.iter().find(|file| file.name == name);
    let mut subjects = Vec::new();
    for file in files {
        let partner =
            |own: &str, other: &str| named(format!("{}{other}", file.name.strip_suffix(own)?));
        let subject = match partner(PROOF_SUFFIX, ".json") {
            Some(document) => file.as_proof_of(document, context).await,
            None if partner(".json", PROOF_SUFFIX).is_some() => continue,
            None => file.alone(context).await,
        };
        let is_due =
            file.is_named_a_record() && RecordId::from_retraction_name(&file.name).is_none();
        match subject.is_ok() || is_due || file.name.ends_with(PROOF_SUFFIX) {
            true => subjects.push((file.name.clone(), subject)),
            false => ignored.push(file.name.clone()),
        }
    }
    subjects
}
