use jiff::Timestamp;
use observation_roots_core::{
    deployment::{cluster_name, public_cluster},
    find::{HistoryQuery, Wish},
    html::AuditReport,
    primitives::{Day, Error, RecordId, Result},
    verify::Subject,
    web::HttpClient,
};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{
    card::as_plain_text,
    files::{GivenFile, check_files},
    party::describe_party,
    results::{ask_nodes, check_subjects},
};
use crate::{
    call::{AuditCall, failure, with_whole_urls},
    options::{Context, Source},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PageCall {
    /// Describes whom the deployment trusts.
    Trust {},
    /// Checks files. The `earlier` one is the record that was on the screen when they came.
    Check {
        files: Vec<GivenFile>,
        earlier: Option<GivenFile>,
    },
    Ask(Question),
    Audit(AuditCall),
}

/// What is in the page's box.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    text: String,
    folder: Option<String>,
    from: Option<Day>,
    until: Option<Day>,
    /// It is false if the text came in a link.
    is_typed: bool,
}

impl PageCall {
    pub async fn run(self, context: &Context) -> Value {
        let result = match self {
            Self::Trust {} => trust(context),
            Self::Check { files, earlier } => check_files(context, &files, earlier.as_ref()).await,
            Self::Ask(question) => question.answer(context).await,
            Self::Audit(call) => audit(context, call).await,
        };
        result.unwrap_or_else(|error| as_plain_text(failure(&error)))
    }
}

fn trust(context: &Context) -> Result<Value> {
    let deployment = &context.deployment;
    let network = deployment.network();
    let mut trust = json!(deployment);
    trust["title"] = deployment.title().into();
    trust["cluster"] = cluster_name(&network).into();
    trust["fingerprint"] = deployment.fingerprint().into();
    trust["publicCluster"] = public_cluster(&network).into();
    trust = as_plain_text(trust);
    // This is handed back with each call and never drawn, so it stays exact.
    trust["file"] = with_whole_urls(deployment);
    Ok(trust)
}

impl Question {
    fn wish(&self) -> Wish {
        let bare = |url: &str| {
            url.trim()
                .trim_end_matches("index.html")
                .trim_end_matches(['/', '.'])
                .to_owned()
        };
        match self.folder.as_deref().map(bare) == Some(bare(&self.text)) {
            true => Wish::Unclear(
                "that is the publisher's own folder, all of which an audit checks".to_owned(),
            ),
            false => Wish::of(&self.text),
        }
    }

    /// A failure says what was `asked` for, so that the page can word it.
    async fn answer(self, context: &Context) -> Result<Value> {
        let mut query = HistoryQuery::default();
        (query.from, query.until) = (self.from, self.until);
        let folder = self.folder.as_deref();
        let (asked, result) = match self.wish() {
            Wish::Unclear(why) => ("search", Err(Error::Input(why))),
            Wish::Records(texts) => {
                let subjects = texts.iter().map(|text| Subject::parse(text.as_bytes()));
                let numbered = subjects
                    .zip(1..)
                    .map(|(subject, number)| (format!("record {number}"), subject));
                (
                    "files",
                    check_subjects(context, numbered.collect(), json!({})).await,
                )
            }
            // A link alone must not make the browser call a stranger.
            Wish::RecordAt(url) if !self.is_typed && origin(&url) != folder.and_then(origin) => {
                let host = origin(&url).unwrap_or_default();
                return Ok(json!({ "strangersHost": host }));
            }
            Wish::RecordAt(url) => {
                let subject = context.subject(&Source::Url(url.clone()), None).await;
                let may_be_sellers =
                    subject.is_err() && folder.is_some() && RecordId::last_in(&url).is_none();
                match origin(&url).map(|origin| Wish::of(&origin)) {
                    // A seller's own URL may end in `.json` too.
                    Some(Wish::Seller(seller))
                        if may_be_sellers && origin(&url) != folder.and_then(origin) =>
                    {
                        query.seller = Some(seller);
                        ("search", describe_party(context, folder, &query).await)
                    }
                    _ => (
                        "url",
                        check_subjects(context, vec![(String::new(), subject)], json!({})).await,
                    ),
                }
            }
            _ if folder.is_none() => return Ok(json!({ "needsFolder": true })),
            Wish::Purchase(purchase) => ("search", find(context, &purchase, folder).await),
            Wish::Seller(seller) => {
                query.seller = Some(seller);
                ("search", describe_party(context, folder, &query).await)
            }
            Wish::Payer(payer) => {
                query.payer = Some(payer);
                ("search", describe_party(context, folder, &query).await)
            }
        };
        let mut result = result.unwrap_or_else(|error| as_plain_text(failure(&error)));
        result["asked"] = asked.into();
        Ok(result)
    }
}

fn origin(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

async fn find(context: &Context, query: &str, folder: Option<&str>) -> Result<Value> {
    let folder = context.folder(folder)?;
    let found = context.offline_verifier()?.find(&folder, query).await?;
    let mut search = json!(found.coverage);
    search["absence"] = json!(found.absence);
    Ok(ask_nodes(context, found.results, as_plain_text(search)).await)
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
