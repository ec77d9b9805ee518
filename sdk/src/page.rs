//! The page on which anyone can check a record: one file, with a deployment written into it.

use std::{fs, io::ErrorKind, path::Path};

use observation_roots_core::{
    deployment::Deployment,
    ensure,
    primitives::{AtPath, Location, Result},
};
use serde_json::json;

use crate::io::durable;

/// `scripts/generate` builds it from `js/page`.
const TEMPLATE: &str = include_str!("../page/verify.html");
const SETTINGS: &str = "{{settings}}";
/// Every release's page has this, so that a file of the user's is never taken for an old page.
const SIGNATURE: &[u8] = br#"<meta name="generator" content="observation-roots">"#;

/// The name of the page in a public folder.
pub(crate) const PAGE_FILE: &str = "verify.html";

/// A page's HTML.
#[doc(hidden)]
pub struct Page(pub(crate) String);

impl Page {
    /// A page that trusts `deployment`, and searches `folder`, which may be relative to the page.
    /// Sandboxes are left out, and so is each node that is not known or declared to be public.
    pub fn new(deployment: Deployment, folder: Option<&str>) -> Self {
        let mut deployment = deployment.keeping_nodes(Deployment::may_show);
        let without_login = |url: &str| Some(url.parse::<Location>().ok()?.to_string());
        deployment.index = deployment.index.as_deref().and_then(without_login);
        let settings = json!({ "deployment": deployment, "folder": folder }).to_string();
        // JSON has a `<` only inside a string, where it could end the element that holds it.
        Self(TEMPLATE.replacen(SETTINGS, &settings.replace('<', "\\u003c"), 1))
    }

    /// Whether `path` holds this very page.
    pub(crate) fn is_at(&self, path: &Path) -> bool {
        fs::read(path).is_ok_and(|present| present == self.0.as_bytes())
    }

    /// Writes the page, unless it is there. It replaces an earlier page, and no other file.
    pub fn write(&self, path: &Path) -> Result<()> {
        let present = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.at(path)?,
        };
        if present == self.0.as_bytes() {
            return Ok(());
        }
        ensure!(
            TEMPLATE.as_bytes().starts_with(&present)
                || memchr::memmem::find(&present, SIGNATURE).is_some(),
            Input,
            "{} is some other file than the page, and is left as it is; move it away",
            path.display()
        );
        durable::write(path, self.0.as_bytes())
    }
}
