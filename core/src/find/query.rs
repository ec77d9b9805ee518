use url::Url;

use crate::{
    leaf::Leaf,
    primitives::{Day, Digest, Result, public_host},
    public::{Key, folded},
    record::seller,
};

/// Whose purchases to list. With both a seller and a payer, it is those between the two.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HistoryQuery {
    /// The seller's host, or any URL on it.
    pub seller: Option<String>,
    /// The buyer's address.
    pub payer: Option<String>,
    /// The first day, if it is not the publisher's first.
    pub from: Option<Day>,
    /// The last day, if it is not the newest.
    pub until: Option<Day>,
}

/// One thing that a record must have, in the spelling that records give it.
pub(crate) enum Criterion {
    Transaction(String),
    Digest(Digest),
    /// Each spelling that a record may have for the host.
    Seller(Vec<String>),
    Payer(String),
}

impl HistoryQuery {
    pub(super) fn criteria(&self) -> Result<Vec<Criterion>> {
        let [seller, payer] = [&self.seller, &self.payer]
            .map(|text| text.as_deref().filter(|text| !text.trim().is_empty()));
        let seller = seller.map(Criterion::seller).transpose()?;
        let payer = payer.map(Criterion::payer);
        let criteria = Vec::from_iter(seller.into_iter().chain(payer));
        ensure!(
            !criteria.is_empty(),
            Input,
            "a history needs a seller or a payer"
        );
        if let Some((from, until)) = self.from.zip(self.until) {
            ensure!(
                from <= until,
                Input,
                "the period ends on {until}, before it starts on {from}"
            );
        }
        Ok(criteria)
    }

    pub(super) fn covers(&self, day: Day) -> bool {
        self.from.is_none_or(|from| from <= day) && self.until.is_none_or(|until| day <= until)
    }
}

fn host_of(typed: &str) -> Result<String> {
    let typed = typed.trim();
    let url = match typed.contains("://") {
        true => Url::parse(typed),
        false => Url::parse(&format!("https://{typed}")),
    };
    let Some(url) = url.ok().filter(Url::has_host) else {
        fail!(Input, "a seller is a host, such as news.example, or a URL");
    };
    ensure!(
        url.fragment().is_none(),
        Input,
        "a record names only its seller's host, so leave out the part from #"
    );
    Ok(url.host_str().unwrap_or_default().to_owned())
}

impl Criterion {
    pub fn seller(typed: &str) -> Result<Self> {
        let host = host_of(typed)?;
        let host = host.trim_end_matches('.');
        Ok(Self::Seller(vec![
            host.to_owned(),
            format!("{host}."),
            public_host(host),
        ]))
    }

    pub fn payer(typed: &str) -> Self {
        Self::Payer(folded(typed))
    }

    pub fn is_seller(&self) -> bool {
        matches!(self, Self::Seller(_))
    }

    pub fn keys(&self) -> Vec<Key> {
        match self {
            Self::Transaction(id) => vec![Key::transaction(id)],
            Self::Digest(digest) => vec![Key::digest(*digest)],
            Self::Seller(hosts) => hosts.iter().map(|host| Key::seller(host)).collect(),
            Self::Payer(address) => vec![Key::payer(address)],
        }
    }

    pub fn holds_for(&self, leaf: &Leaf) -> bool {
        match (self, leaf.record()) {
            (Self::Digest(digest), _) => leaf.digest() == *digest,
            (_, None) => false,
            (Self::Transaction(id), Some(record)) => folded(&record.payment.transaction) == *id,
            (Self::Seller(hosts), Some(record)) => {
                seller::host(&record.resource_url).is_some_and(|host| hosts.contains(&host))
            }
            (Self::Payer(address), Some(record)) => folded(&record.payment.payer) == *address,
        }
    }
}
