//! A seller key is `host`, or `host#service` where one host carries several sellers.

use url::Url;

use crate::primitives::{Result, public_host};

pub fn host(resource_url: &str) -> Option<String> {
    Some(Url::parse(resource_url).ok()?.host_str()?.to_owned())
}

/// A seller key with its host as a record shows that.
pub fn shown(key: &str) -> String {
    let (host, service) = key.split_at(key.find('#').unwrap_or(key.len()));
    public_host(host) + service
}

pub fn check_form(key: &str) -> Result<()> {
    let is_made_of = |text: &str, marks: &str| {
        !text.is_empty()
            && text
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let (host, service) = key
        .split_once('#')
        .map_or((key, None), |(host, service)| (host, Some(service)));
    ensure!(
        is_made_of(host, ".-")
            && host == host.to_ascii_lowercase()
            && service.is_none_or(|service| is_made_of(service, "._:-")),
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
