//! A URL as a record may show it. Whatever in it may be a key or a person's address gives way to a
//! placeholder, so that a secret costs neither itself nor the purchase.

use observation_roots_core::primitives::{REDACTED, looks_random, public_host};
use percent_encoding::percent_decode_str;
use url::Url;

use super::keys::OwnKeys;

pub(crate) struct ShownUrl {
    pub url: String,
    /// The parts that it lacks, as they were written.
    pub concealed: Vec<String>,
}

impl ShownUrl {
    /// Conceals what is private by its looks alone. `called` has no query.
    pub fn of(called: &str) -> Self {
        let mut concealed = Vec::new();
        let Ok(mut url) = Url::parse(called) else {
            return Self {
                url: called.to_owned(),
                concealed,
            };
        };
        let login = [url.username(), url.password().unwrap_or_default()];
        concealed.extend(
            login
                .into_iter()
                .filter(|part| !part.is_empty())
                .map(str::to_owned),
        );
        if !concealed.is_empty() {
            // These fail only on a URL that has no host.
            url.set_username("").and(url.set_password(None)).ok();
        }
        let host = url.domain().unwrap_or_default().to_owned();
        let shown = public_host(&host);
        if shown != host {
            let labels = host.split('.').zip(shown.split('.'));
            concealed.extend(
                labels
                    .filter(|(label, shown)| label != shown)
                    .map(|(label, _)| label.to_owned()),
            );
            url.set_host(Some(&shown)).ok();
        }
        let mut show = |segment: &str| {
            // Servers that do without cookies put a session after a semicolon.
            let (name, parameters) = segment.split_once(';').unwrap_or((segment, ""));
            if may_be_private(&percent_decode_str(name).decode_utf8_lossy()) {
                concealed.push(segment.to_owned());
                REDACTED.to_owned()
            } else if parameters.contains('=') || may_be_private(parameters) {
                concealed.push(parameters.to_owned());
                format!("{name};{REDACTED}")
            } else {
                segment.to_owned()
            }
        };
        let path = Vec::from_iter(url.path().split('/').map(&mut show)).join("/");
        if path != url.path() {
            url.set_path(&path);
        }
        Self {
            url: url.into(),
            concealed,
        }
    }
}

fn may_be_private(text: &str) -> bool {
    let is_domain = |text: &str| {
        text.rsplit_once('.')
            .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
    };
    let is_mail = text
        .split_once('@')
        .is_some_and(|(name, domain)| !name.is_empty() && is_domain(domain));
    let is_phone = text
        .strip_prefix('+')
        .is_some_and(|number| number.matches(char::is_numeric).count() >= 8);
    is_mail || is_phone || looks_random(text)
}

impl OwnKeys {
    /// Also conceals what only the secret check finds, such as a key after a telling name.
    pub fn show_url(&self, called: &str, payer: &str) -> ShownUrl {
        let mut shown = ShownUrl::of(called);
        if self.is_fit_to_show(&shown.url, payer) {
            return shown;
        }
        let Ok(mut url) = Url::parse(&shown.url) else {
            return shown;
        };
        // Each segment is added in turn, and stays if the URL up to there still passes.
        let (mut path, segments) = (String::new(), url.path().to_owned());
        for segment in segments.split('/').skip(1) {
            url.set_path(&format!("{path}/{segment}/"));
            match self.is_fit_to_show(url.as_str(), payer) {
                true => path += &format!("/{segment}"),
                false => {
                    path += &format!("/{REDACTED}");
                    shown.concealed.push(segment.to_owned());
                }
            }
        }
        url.set_path(&path);
        shown.url = url.into();
        shown
    }
}
