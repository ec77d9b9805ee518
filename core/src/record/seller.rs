//! A seller key is `host`, or `host#service` where one host carries several sellers.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::primitives::Result;

static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[a-z0-9.-]+(?:#[A-Za-z0-9._:-]+)?$").expect("the pattern is valid")
});

pub fn host(resource_url: &str) -> Option<String> {
    Some(Url::parse(resource_url).ok()?.host_str()?.to_owned())
}

pub fn check_form(key: &str) -> Result<()> {
    ensure!(
        KEY.is_match(key),
        Input,
        "{key:?} is not `host` or `host#service` with a lower-case host"
    );
    Ok(())
}

/// Checks that `key` can be the seller of `resource_url`.
pub fn check(key: &str, resource_url: &str) -> Result<()> {
    check_form(key)?;
    ensure!(
        key.split('#').next() == host(resource_url).as_deref(),
        Input,
        "{key:?} is not on the host of {resource_url}"
    );
    Ok(())
}
