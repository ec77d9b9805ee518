use jiff::Timestamp;
use observation_roots_core::{
    deployment::{cluster_name, public_cluster},
    fail,
    html::AuditReport,
    primitives::{RecordId, Result, Status},
    verify::{Subject, Verification},
    web::HttpClient,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    answer::Answer,
    card::{as_plain_text, card},
};
use crate::{
    call::{AuditCall, HistoryCall, failure, with_whole_urls},
    message::Message,
    options::{Context, Source},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PageCall {
    /// Describes whom the deployment trusts.
    Trust {},
    /// Checks a record or a proof, alone or with its response or its document.
    Check {
        first: Source,
        second: Option<Source>,
    },
    /// Checks several records at once, as those of a letter.
    CheckAll {
        files: Vec<Source>,
    },
    Find {
        query: String,
        folder: Option<String>,
    },
    History(HistoryCall),
    Audit(AuditCall),
}

impl PageCall {
    pub async fn run(self, context: &Context) -> Value {
        let result = match self {
            Self::Trust {} => trust(context),
            Self::Check { first, second } => check(context, &first, second.as_ref()).await,
            Self::CheckAll { files } => check_all(context, &files).await,
            Self::Find { query, folder } => find(context, &query, folder.as_deref()).await,
            Self::History(call) => history(context, call).await,
            Self::Audit(call) => audit(context, call).await,
        };
        result.unwrap_or_else(|error| as_plain_text(failure(&error)))
    }
}

fn trust(context: &Context) -> Result<Value> {
    let deployment = &context.deployment;
    let network = deployment.network();
    let mut trust = json!(deployment);
    trust["cluster"] = cluster_name(&network).into();
    trust["fingerprint"] = deployment.fingerprint().into();
    trust["publicCluster"] = public_cluster(&network).into();
    trust = as_plain_text(trust);
    // This is handed back with each call and never drawn, so it stays exact.
    trust["file"] = with_whole_urls(deployment);
    Ok(trust)
}

async fn check(context: &Context, first: &Source, second: Option<&Source>) -> Result<Value> {
    let subject = match second {
        None => context.subject(first, None).await?,
        Some(second) => pair_up(context, first, second).await?,
    };
    let offline = context.offline_verifier()?.verify(&subject).await?;
    Ok(ask_nodes(context, vec![offline], json!({})).await)
}

async fn check_all(context: &Context, files: &[Source]) -> Result<Value> {
    let mut subjects = Vec::new();
    for file in files {
        subjects.push(context.subject(file, None).await);
    }
    let offline = context.offline_verifier()?.verify_all(subjects).await;
    Ok(ask_nodes(
        context,
        offline.into_iter().collect::<Result<_>>()?,
        json!({}),
    )
    .await)
}

/// Takes a proof with its document, or a record with its response, in either order.
async fn pair_up(context: &Context, first: &Source, second: &Source) -> Result<Subject> {
    let alone = [
        context.subject(first, None).await.ok(),
        context.subject(second, None).await.ok(),
    ];
    match alone {
        [_, Some(proof)] if proof.lacks_document() => context.subject(first, Some(second)).await,
        [Some(proof), _] if proof.lacks_document() => context.subject(second, Some(first)).await,
        [Some(record), None] => context.with_body(record, second),
        [None, Some(record)] => context.with_body(record, first),
        _ => fail!(
            Input,
            "expected one record or one proof among the two files"
        ),
    }
}

async fn find(context: &Context, query: &str, folder: Option<&str>) -> Result<Value> {
    let folder = context.folder(folder)?;
    let found = context.offline_verifier()?.find(&folder, query).await?;
    let mut search = json!(found.coverage);
    search["isTampered"] = (found.results.is_empty() && found.status == Status::Invalid).into();
    // A search for an id counts what is withheld only if the id is one of its day's.
    search["isWithheld"] = (query.trim().parse::<RecordId>().is_ok()
        && found.results.is_empty()
        && found.coverage.problems.is_empty()
        && found.coverage.withheld > 0)
        .into();
    Ok(ask_nodes(context, found.results, as_plain_text(search)).await)
}

/// Sends the `offline` results ahead, since a node may take long or refuse, and then asks the nodes.
/// Each time the cards are added to `result`.
async fn ask_nodes(context: &Context, offline: Vec<Verification>, mut result: Value) -> Value {
    let cards = |results: &[Verification], answer: fn(&Verification) -> Answer| {
        let card = |found| card(found, answer(found), &context.deployment);
        results.iter().map(card).collect()
    };
    result["cards"] = cards(&offline, Answer::of);
    let subjects = offline.iter().map(|found| found.subject.clone().map(Ok));
    let subjects: Option<Vec<_>> = subjects.collect();
    let Some(subjects) = subjects.filter(|_| !context.options.offline) else {
        return result;
    };
    context.host.tell(Message::Preview {
        result: result.clone(),
    });

    let online = async {
        let results = context.verifier()?.verify_all(subjects).await;
        results.into_iter().collect::<Result<Vec<_>>>()
    };
    match online.await {
        Ok(online) => result["cards"] = cards(&online, Answer::of),
        // The node is of no use, as on another cluster. What was found without it stands.
        Err(error) => {
            result["trouble"] = as_plain_text(error.to_string().into());
            result["cards"] = cards(&offline, |found| match found.status {
                Status::Consistent => Answer::Unchecked,
                _ => Answer::of(found),
            });
        }
    }
    result
}

async fn history(context: &Context, call: HistoryCall) -> Result<Value> {
    let history = call.run(context).await?;
    let mut result = json!(history);
    for (row, purchase) in history.purchases.iter().enumerate() {
        result["purchases"][row]["paid"] = purchase.payment.written_amount().into();
    }
    Ok(as_plain_text(result))
}

async fn audit(context: &Context, call: AuditCall) -> Result<Value> {
    let audit = call.run(context).await?;
    let nodes = match context.options.offline {
        true => Vec::new(),
        false => context.options.nodes_of(&context.deployment)?,
    };
    let report = AuditReport {
        audit: &audit,
        deployment: &context.deployment,
        nodes: &nodes,
        time: Timestamp::from_second(context.host.unix_time()).unwrap_or_default(),
    };
    Ok(json!({ "sections": report.sections(), "document": report.document() }))
}
