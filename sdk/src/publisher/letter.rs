//! The words of a letter to a seller.

use std::collections::BTreeMap;

use observation_roots_core::{
    books::{Amount, Books, Currency},
    deployment::{Deployment, cluster_name},
    primitives::{Count, Status, plain},
    record::Record,
};

/// A letter describes this many purchases of each kind, and counts the rest.
const MAX_LISTED: usize = 20;

pub(super) struct Sender<'a> {
    pub deployment: Option<Deployment>,
    /// The address of its public folder.
    pub link: Option<String>,
    pub books: Option<&'a Books>,
}

#[derive(Default)]
pub(super) struct Letter {
    seller: String,
    /// Whether some of its failures are still private.
    has_untold: bool,
    /// The observer and the contact of the newest record.
    signer: [String; 2],
    failures: Listing,
    /// These may be the buyer's own fault, so nothing is asked for them.
    unclear: Listing,
    refunded: usize,
    /// What is owed to each of the buyer's wallets.
    owed: BTreeMap<(Currency, String), Amount>,
}

#[derive(Default)]
struct Listing {
    count: usize,
    text: String,
}

impl Letter {
    pub fn to(seller: &str, has_untold: bool) -> Self {
        Self {
            seller: plain(seller),
            has_untold,
            ..Self::default()
        }
    }

    /// Takes a purchase that was not delivered, and says whether the letter names it.
    pub fn add(&mut self, record: &Record, refund: Amount) -> bool {
        self.signer = [&record.observer.id, &record.contact].map(plain);
        let payment = &record.payment;
        let left = Amount::of(payment) - refund;
        if left.is_zero() && !refund.is_zero() {
            self.refunded += 1;
            return false;
        }
        if !record.verdict.code.blames_seller() {
            self.unclear.add(record, refund);
            return true;
        }
        *self
            .owed
            .entry((Currency::of(payment), payment.payer.clone()))
            .or_default() += left;
        self.failures.add(record, refund);
        true
    }

    pub fn has_news(&self) -> bool {
        self.has_untold || self.failures.count > 0
    }

    /// Its page holds `enclosed` of the disclosures.
    pub fn text(&self, sender: &Sender, enclosed: usize) -> String {
        let [observer, contact] = &self.signer;
        let name = sender
            .deployment
            .as_ref()
            .map_or(String::new(), |deployment| {
                format!("{}, ", plain(&deployment.name))
            });
        let mut paragraphs = vec![format!(
            "To:   {}\nFrom: {name}{observer}\n      {contact}",
            self.seller
        )];
        if self.failures.count > 0 {
            let calls = Count(self.failures.count, "call");
            paragraphs.push(format!("We paid for {calls} to your service that did not end in a delivery, as far as we saw:"));
            paragraphs.extend([
                self.failures.text(),
                self.demand(),
                refunds_known(sender.books),
            ]);
        } else {
            paragraphs.push("You owe us nothing.".to_owned());
        }
        if self.refunded > 0 {
            let calls = Count(self.refunded, "failed call");
            paragraphs.push(format!(
                "Thank you for refunding {calls}, which this letter leaves out."
            ));
        }
        if self.unclear.count > 0 {
            let calls = Count(self.unclear.count, "paid call");
            paragraphs.push(format!("We ask nothing for {calls} that did not end in a delivery either, since our own request\nmay have been at fault:"));
            paragraphs.push(self.unclear.text());
        }
        paragraphs.extend(self.how_to_check(sender, enclosed));
        paragraphs.extend(
            sender
                .link
                .as_ref()
                .map(|link| format!("Our public records are at {link}")),
        );
        if self.has_untold {
            paragraphs.push("Some or all of these records have been private so far. Now that you are told, we will publish\nthem, refunded or not. A later one follows three days after we see it.".to_owned());
        }
        paragraphs.push(format!(
            "If you think that one is wrong, tell us at {contact}\n"
        ));
        paragraphs.join("\n\n")
    }

    fn demand(&self) -> String {
        let mut text = "You owe us:\n".to_owned();
        for ((currency, wallet), &amount) in &self.owed {
            let lines = [
                format!("  {}", currency.written(amount)),
                format!("    Send it to {wallet}"),
                format!("    on the chain {}", currency.network),
                format!("    as {amount} of the smallest unit of {}", currency.asset),
            ];
            text.extend(lines.map(|line| format!("\n{}", plain(line))));
        }
        text + "\n\nPlease send it from the wallet that we paid, since that is how we know it for your refund."
    }

    fn how_to_check(&self, sender: &Sender, enclosed: usize) -> Option<String> {
        let named = Some(self.failures.count + self.unclear.count).filter(|&count| count > 0)?;
        let Some(deployment) = &sender.deployment else {
            return Some("Each .disclosure.json file beside this letter is our signed record of one call. To check it, drop\nit on the page verify.html in our public folder.".to_owned());
        };
        let place = match deployment.sandbox() {
            Some(_) => {
                "in our sandbox alone, so you can check no more than its signature".to_owned()
            }
            None => format!("on Solana, on {}", cluster_name(&deployment.network())),
        };
        let node = match deployment.clone().for_others().rpc {
            Some(_) => "",
            None if deployment.sandbox().is_some() => " --offline",
            None => " --url YOUR_SOLANA_NODE",
        };
        let which = if enclosed == named {
            "them".to_owned()
        } else {
            format!("{enclosed} of them")
        };
        Some(format!(
            "Each .disclosure.json file beside this letter is our signed record of one call.\n\
             It is anchored {place}.\n\
             You need no wallet. Open verify.html, which checks {which}, or run this in the folder:\n\n  \
             observation-roots verify --deployment deployment.json *.disclosure.json{node}\n\n\
             Both should show our short code, {}.",
            deployment.fingerprint()
        ))
    }
}

/// How far the letter knows of refunds.
fn refunds_known(books: Option<&Books>) -> String {
    let read = books.filter(|books| books.status == Status::Verified);
    let times = read
        .into_iter()
        .flat_map(|books| &books.chains)
        .map(|chain| chain.read_until.as_ref());
    match times.min().flatten() {
        Some(time) => format!("This allows for your refunds up to {time}."),
        None => "We could not look for all refunds, so leave out what you have sent back already."
            .to_owned(),
    }
}

impl Listing {
    fn add(&mut self, record: &Record, refund: Amount) {
        self.count += 1;
        if self.count > MAX_LISTED {
            return;
        }
        let payment = &record.payment;
        let time = record
            .request
            .ts
            .as_deref()
            .unwrap_or("a time that is not recorded");
        let mut lines = vec![
            format!("{}: {}", record.id, record.verdict.code),
            format!("  Called at {time}"),
            format!("  {} for {}", payment.written_amount(), record.resource_url),
            format!("  {}", record.verdict.reason),
            format!(
                "  Transaction {} on {}",
                payment.transaction, payment.network
            ),
            format!("  Paid to {}", payment.pay_to),
        ];
        if !refund.is_zero() {
            lines.push(format!(
                "  You have refunded {} of it",
                Currency::of(payment).written(refund)
            ));
        }
        self.text
            .extend(lines.into_iter().map(|line| plain(line) + "\n"));
    }

    fn text(&self) -> String {
        match self.count.saturating_sub(MAX_LISTED) {
            0 => self.text.trim_end().to_owned(),
            more => format!("{}and {more} more", self.text),
        }
    }
}
