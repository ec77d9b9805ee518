//! What the job gives back to its buyer: the books, and its own word on each seller.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use observation_roots_core::{
    advice::{DAYS_OF_EVIDENCE, Testimony},
    books::{Books, Certainty, OwnPurchase, Vouchers, keep_books},
    ensure, fail,
    primitives::{Count, Day, EthAddress, Pubkey, Result},
    reconcile::{Statement, StatementQuery},
    record::{
        networks::{MADE_UP, network_id},
        terms::Family,
    },
};
use pollster::block_on;

use super::{context::Context, own_purchases::OwnPurchases, settings::Job};
use crate::{
    client::Client,
    io::{durable, require_private_place, utc_today},
    publisher::{anchor::Keys, ledger::lacks_node},
};

const USUAL_DAYS: i32 = 30;
const MAX_DAYS: i32 = 3_660;
/// Purchases are read from this many days before the period, since their payments and refunds may fall into it.
const DAYS_BEFORE: i32 = 30;

/// Which books to keep.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The first day. By default the period has 30 days.
    pub from: Option<Day>,
    /// The last day. The default is today.
    pub until: Option<Day>,
    /// Asks no chain, and so knows of no refund.
    pub offline: bool,
    /// Wallets to read beside those that the purchases name, each after its chain.
    pub wallets: Vec<(String, String)>,
}

/// The buyer's wallets, by network.
type Wallets = BTreeMap<String, BTreeSet<String>>;

impl Job {
    /// The buyer's books, held to its wallets. It writes nothing, and can run beside the job. A node
    /// that is down is a result, [`Status::Unknown`](crate::Status::Unknown).
    pub fn report(&self, client: &Client, options: &ReportOptions) -> Result<Books> {
        let period @ [from, until] = options.period()?;
        let mut wallets = options.named_wallets()?;
        let days = from.offset(-DAYS_BEFORE).unwrap_or(from)..=until.offset(1).unwrap_or(until);
        let mut own = self.own_purchases(client, days)?;
        if !options.offline {
            self.require_payment_nodes()?;
            own.ledger.look_up()?;
        }
        let purchases = own.gather()?;
        let mut problems = own.problems();
        problems.extend(own.lost.range(from..).map(|(day, &lost)| {
            format!(
                "{day}: the folders lack {}; a run of the job restores them",
                Count(lost, "record")
            )
        }));
        let statements = match options.offline {
            true => None,
            false => {
                add_wallets(&mut wallets, &purchases, &own, until)?;
                let read = |(network, wallets): (String, _)| {
                    let statement = statement(&own, client, &network, wallets, period, &purchases);
                    (network, statement)
                };
                Some(wallets.into_iter().map(read).collect())
            }
        };
        Ok(keep_books(Vouchers {
            period,
            purchases,
            statements,
            problems,
        }))
    }

    /// Whether its input could be in `folder`.
    #[doc(hidden)]
    pub fn reads_from(&self, folder: &std::path::Path) -> bool {
        self.input.reaches(folder)
    }

    /// The buyer's own purchases of the last 30 days, for [`advise`](crate::advise). Those that are withheld
    /// or have no record yet are among them. It writes nothing, and can run beside the job.
    pub fn testimony(&self, client: &Client) -> Result<Testimony> {
        let today = utc_today();
        let day = |offset| today.offset(offset).unwrap_or(today);
        // A row may be in the file of the day before its own.
        let mut own = self.own_purchases(client, day(-DAYS_OF_EVIDENCE - 1)..=day(1))?;
        // Without its nodes, a failure whose charge nobody has confirmed stays in doubt.
        if self.require_payment_nodes().is_ok() {
            own.ledger.look_up_failures()?;
        }
        let purchases = own.gather()?;
        Ok(Testimony::own(
            &self.deployment,
            purchases,
            own.lost.clone(),
            own.problems(),
        ))
    }

    fn own_purchases<'a>(
        &'a self,
        client: &'a Client,
        days: std::ops::RangeInclusive<Day>,
    ) -> Result<OwnPurchases<'a>> {
        let name = &self.deployment.name;
        ensure!(
            self.deployment.kind.is_signed(),
            Input,
            "deployment {name} holds documents, which nobody has paid for"
        );
        let context = Context {
            job: self,
            connection: &client.0,
            keys: Keys::default(),
            is_dry: true,
        };
        OwnPurchases::open(context, days)
    }
}

/// Writes the books as one page, which only its owner can read.
#[doc(hidden)]
pub fn write_private_page(path: &Path, page: &str) -> Result<()> {
    require_private_place(path)?;
    durable::write_private(path, page.as_bytes())
}

impl ReportOptions {
    fn period(&self) -> Result<[Day; 2]> {
        let today = utc_today();
        let until = self.until.unwrap_or(today).min(today);
        let from = self.from.or(until.offset(1 - USUAL_DAYS)).unwrap_or(until);
        ensure!(
            from <= until,
            Input,
            "the period would start on {from}, after its end on {until}"
        );
        ensure!(
            until.offset(-MAX_DAYS) < Some(from),
            Input,
            "a period is limited to {MAX_DAYS} days"
        );
        Ok([from, until])
    }

    fn named_wallets(&self) -> Result<Wallets> {
        let mut wallets = Wallets::new();
        for (network, wallet) in &self.wallets {
            let network = network_id(network);
            let spelled = match Family::of(network) {
                Some(Family::Evm) => wallet
                    .parse::<EthAddress>()
                    .ok()
                    .map(|address| address.to_string()),
                Some(_) => wallet
                    .parse::<Pubkey>()
                    .ok()
                    .map(|address| address.to_string()),
                None => fail!(
                    Input,
                    "a wallet's chain is solana:<genesis>, eip155:<chain id>, or a word such as base"
                ),
            };
            // What was given in its place may be its key.
            let Some(wallet) = spelled else {
                fail!(
                    Input,
                    "a wallet that was named for {network} is no address there"
                );
            };
            wallets
                .entry(network.to_owned())
                .or_default()
                .insert(wallet);
        }
        Ok(wallets)
    }
}

/// Adds the wallets that have paid. After a pause in buying, those of the last root before it are still read.
fn add_wallets(
    wallets: &mut Wallets,
    purchases: &[OwnPurchase],
    own: &OwnPurchases,
    until: Day,
) -> Result<()> {
    let has_paid = |purchase: &&OwnPurchase| {
        matches!(purchase.certainty, Certainty::Paid | Certainty::Claimed(_))
    };
    let mut payments = Vec::from_iter(purchases.iter().filter(has_paid).map(|purchase| {
        (
            purchase.payment.network.clone(),
            purchase.payment.payer.clone(),
        )
    }));
    if let Some((_, last)) = own
        .roots
        .range(..=until)
        .next_back()
        .filter(|_| payments.is_empty())
    {
        let payers = own.ledger.history.examine(last, |leaf| {
            let payment = OwnPurchase::of(leaf.record()?).payment;
            Some((payment.network, payment.payer))
        })?;
        payments.extend(payers.into_values().flatten());
    }
    for (network, payer) in payments {
        wallets.entry(network).or_default().insert(payer);
    }
    Ok(())
}

fn statement(
    own: &OwnPurchases,
    client: &Client,
    network: &str,
    wallets: BTreeSet<String>,
    period: [Day; 2],
    purchases: &[OwnPurchase],
) -> Statement {
    let unread = Statement {
        wallets: wallets.clone(),
        ..Statement::default()
    };
    let paid = purchases.iter().filter(|purchase| {
        purchase.certainty == Certainty::Paid && purchase.payment.network == network
    });
    let query = StatementQuery {
        wallets,
        period,
        today: utc_today(),
        known: paid
            .map(|purchase| {
                (
                    &*purchase.payment.transaction,
                    (purchase.paid_at(), &purchase.payment),
                )
            })
            .collect(),
    };
    let nodes = &own.ledger.nodes;
    let read = match nodes.chain(network) {
        Ok(Some(chain)) => block_on(chain.statement(&query, &client.0.reporter)),
        Ok(None) if network == MADE_UP || nodes.believed.contains(network) => {
            let remark = "this chain cannot be read, so its purchases are taken at their word";
            return Statement {
                remark: Some(remark.to_owned()),
                ..unread
            };
        }
        Ok(None) => {
            return Statement {
                gap: Some(lacks_node(network)),
                ..unread
            };
        }
        Err(error) => Err(error),
    };
    read.unwrap_or_else(|error| Statement {
        gap: Some(error.to_string()),
        ..unread
    })
}
