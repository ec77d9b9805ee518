//! The page on which anyone can check a record: one file, with a deployment written into it.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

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

/// What a host serves for the folder itself.
pub(crate) const FRONT_FILE: &str = "index.html";

/// A page's HTML.
#[doc(hidden)]
pub struct Page(pub(crate) String);

impl Page {
    /// A page that trusts `deployment`, and searches `folder`, which may be relative to the page.
    /// Sandboxes are left out, and so is each node that is not known or declared to be public.
    pub fn new(deployment: Deployment, folder: Option<&str>) -> Self {
        Self::enclosing(deployment, folder, &[])
    }

    /// The same, which checks the `enclosed` records or disclosures as soon as it is opened.
    pub(crate) fn enclosing(
        deployment: Deployment,
        folder: Option<&str>,
        enclosed: &[String],
    ) -> Self {
        let mut deployment = deployment.keeping_nodes(Deployment::may_show);
        let without_login = |url: &str| Some(url.parse::<Location>().ok()?.to_string());
        deployment.index = deployment.index.as_deref().and_then(without_login);
        let mut settings = json!({ "deployment": deployment, "folder": folder });
        if !enclosed.is_empty() {
            settings["enclosed"] = enclosed.into();
        }
        let settings = settings.to_string();
        // JSON has a `<` only inside a string, where it could end the element that holds it.
        Self(TEMPLATE.replacen(SETTINGS, &settings.replace('<', "\\u003c"), 1))
    }

    /// Whether a public folder has this very page, wherever it should.
    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        let is_at =
            |path: &PathBuf| fs::read(path).is_ok_and(|present| present == self.0.as_bytes());
        places_in(folder).iter().all(is_at)
    }

    pub(crate) fn write_into(&self, folder: &Path) -> Result<()> {
        places_in(folder)
            .iter()
            .try_for_each(|path| self.write(path))
    }

    /// Writes the page, unless it is there. It replaces an earlier page, and no other file.
    pub fn write(&self, path: &Path) -> Result<()> {
        ensure!(
            may_replace(path)?,
            Input,
            "{} is some other file than the page, and is left as it is; move it away",
            path.display()
        );
        durable::write_if_changed(path, self.0.as_bytes())
    }
}

/// The folder opens on the page, unless the publisher has a front page of their own.
fn places_in(folder: &Path) -> Vec<PathBuf> {
    let front = Some(folder.join(FRONT_FILE)).filter(|path| may_replace(path).unwrap_or(false));
    front.into_iter().chain([folder.join(PAGE_FILE)]).collect()
}

/// Whether `path` holds nothing, a page of any release, or the start of one.
fn may_replace(path: &Path) -> Result<bool> {
    let present = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.at(path)?,
    };
    Ok(TEMPLATE.as_bytes().starts_with(&present)
        || memchr::memmem::find(&present, SIGNATURE).is_some())
}
