//! A buyer lives through a month, in which all that can go wrong does.

use std::{collections::BTreeMap, process::Stdio, thread, time::Duration};

use fastrand::Rng;
use observation_roots_sdk::Signer;
use solana_keypair::Keypair;

use super::{calls::*, providers::*, solana::Solana, *};
use crate::{
    payments::{market::Market, replay::Replay},
    support::{shell::Ran, validator::Validator},
};

const SELLERS: usize = 5;
const PURCHASES_A_DAY: i64 = 14;

/// What is added to the input on a later day.
enum Chore {
    Append(String, String),
    Mend {
        file: String,
        broken: String,
        sound: String,
    },
}

struct Buyer<'a> {
    rng: Rng,
    job: &'a Publisher,
    chains: [&'a mut dyn Chain; 2],
    chores: BTreeMap<Day, Vec<Chore>>,
    last_day: Day,
    /// The verdict and the time that each payment's record must have.
    due: BTreeMap<String, (&'static str, i64)>,
    /// The two payments of each request that was paid for twice.
    double_charges: Vec<[String; 2]>,
}

impl Buyer<'_> {
    fn live_through(&mut self, day: Day) {
        for chore in self.chores.remove(&day).unwrap_or_default() {
            match chore {
                Chore::Append(file, line) => self.add_line(&file, &line),
                Chore::Mend {
                    file,
                    broken,
                    sound,
                } => self
                    .job
                    .write(&file, self.job.read(&file).replace(&broken, &sound)),
            }
        }
        for slot in 1..PURCHASES_A_DAY {
            let time = day.start() + slot * 86_400 / PURCHASES_A_DAY + self.rng.i64(0..1_800);
            match self.rng.u8(..16) {
                _ if slot == PURCHASES_A_DAY / 2 => self.pay_twice(time),
                0 => self.lose_the_network(time),
                1 => self.buy_with_a_retry(time),
                _ => self.buy(time),
            }
        }
        if day < self.last_day {
            self.buy_with_a_retry(day.end() - 5);
        }
    }

    fn buy(&mut self, time: i64) {
        let (rng, seller) = (&mut self.rng, self.due.len() % SELLERS);
        let chain = &mut self.chains[rng.usize(..2)];
        let lie = match rng.u8(..10) {
            0 => Some(chain.invented_transaction(rng)),
            1 => Some(chain.payment_of_a_stranger(seller, time - 10)),
            2 => rng.choice(chain.payments()),
            _ => None,
        };
        let mut call = Call::new(chain.sign(seller, time), seller, time);
        let paid = (rng.u8(..4) > 0).then(|| chain.collect(&call.payment, time));
        call.named = lie.or(paid.clone().filter(|_| rng.u8(..5) > 0));
        let (call, verdict) = match rng.u8(..6) {
            0 => (call.answered(500), "NOT_DELIVERED"),
            1 => (call.cut(), "NOT_DELIVERED"),
            _ => (call, "DELIVERED"),
        };
        self.due.extend(paid.map(|paid| (paid, (verdict, time))));
        self.write_down(&call);
    }

    /// The seller takes the money, the connection is cut, and another process is served for it.
    fn buy_with_a_retry(&mut self, time: i64) {
        let (call, paid) = self.pay(0, time);
        record(self.job, "first", &call.clone().cut());
        record(
            self.job,
            "again",
            &Call {
                time: time + 20,
                ..call
            }
            .naming(&paid),
        );
        self.due.insert(paid, ("DELIVERED", time + 20));
    }

    /// The seller takes the money and fails, and the client pays anew for its retry.
    fn pay_twice(&mut self, time: i64) {
        let seller = self.rng.usize(..SELLERS);
        let payments = [(time, 503, "NOT_DELIVERED"), (time + 30, 200, "DELIVERED")].map(
            |(time, status, verdict)| {
                let (call, paid) = self.pay(seller, time);
                self.write_down(&call.answered(status).naming(&paid));
                self.due.insert(paid.clone(), (verdict, time));
                paid
            },
        );
        self.double_charges.push(payments);
    }

    /// On each chain, a seller who has failed sends a price back, and the wallet pays for something that has no row.
    fn holds_its_books_to_its_wallets(&mut self, first_day: Day) {
        let time = days_ago(0).start();
        let failures = Vec::from_iter(
            records(self.job)
                .into_iter()
                .filter(|record| record["verdict"]["code"] == "NOT_DELIVERED"),
        );
        let mut planted = Vec::new();
        for chain in &mut self.chains {
            let own = Vec::from_iter(
                failures
                    .iter()
                    .filter(|record| record["payment"]["network"] == chain.network()),
            );
            let seller = (0..SELLERS).find(|seller| {
                own[0]["resourceUrl"] == format!("https://seller-{seller}.example/data")
            });
            let (refund, payment) = (
                chain.refund(seller.unwrap(), time + 10),
                chain.sign(0, time + 20),
            );
            planted.push((refund, chain.collect(&payment, time + 20), own.len() as u64));
            chain.pass_time_until(time + 60);
        }

        let books = self
            .job
            .run(&format!("report --from {first_day} --json"))
            .exits(0)
            .json();
        for (chain, (refund, unrecorded, failures)) in self.chains.iter().zip(planted) {
            let on_chain = |list: &str| {
                Vec::from_iter(
                    books[list]
                        .as_array()
                        .unwrap()
                        .iter()
                        .filter(|entry| entry["network"] == chain.network()),
                )
            };
            let sum = |list: &str, field: &str| -> u64 {
                on_chain(list)
                    .iter()
                    .map(|entry| entry[field].as_str().unwrap().parse::<u64>().unwrap())
                    .sum()
            };
            let named = |list: &str| {
                Vec::from_iter(
                    on_chain(list)
                        .iter()
                        .map(|entry| entry["transaction"].clone()),
                )
            };
            assert_eq!(
                sum("sellers", "spent") + sum("unrecorded", "amount") - sum("sellers", "refunded"),
                chain.outflow()
            );
            assert_eq!(sum("sellers", "owed"), (failures - 1) * 1_000);
            assert_eq!(
                [named("refunds"), named("unrecorded")],
                [[refund], [unrecorded]]
            );
        }
        let pair = |double: &Value| {
            ["first", "retry"].map(|call| double[call]["transaction"].as_str().unwrap().to_owned())
        };
        assert_eq!(
            Vec::from_iter(books["doubleCharges"].as_array().unwrap().iter().map(pair)),
            self.double_charges
        );
    }

    fn lose_the_network(&mut self, time: i64) {
        let (sellers, cause) = [(1, "ENETDOWN"), (SELLERS, "ECONNRESET")][self.rng.usize(..2)];
        for seller in 0..sellers {
            let (call, paid) = self.pay(seller, time);
            record(
                self.job,
                ["first", "again"][seller % 2],
                &call.cut_by(cause),
            );
            self.due.insert(paid, ("UNCLEAR", time));
        }
    }

    fn pay(&mut self, seller: usize, time: i64) -> (Call, String) {
        let chain = &mut self.chains[self.rng.usize(..2)];
        let call = Call::new(chain.sign(seller, time), seller, time);
        let paid = chain.collect(&call.payment, time);
        (call, paid)
    }

    fn write_down(&mut self, call: &Call) {
        let (ending, sound) = match self.rng.u8(..5) {
            0 => ("jsonl", call.row_of_messages().to_string()),
            1 => ("jsonl", call.row().to_string()),
            2 => ("csv", call.csv()),
            _ => return record(self.job, "first", call),
        };
        let file = format!("input/{}.rows.{ending}", call.day());
        let later = call
            .day()
            .offset(self.rng.i32(1..=3))
            .filter(|day| *day <= self.last_day);
        let chore = match (self.rng.u8(..6), later) {
            (0, Some(_)) => Chore::Append(file, sound),
            (1, Some(_)) => {
                let broken = sound.replace("https://", "");
                self.add_line(&file, &broken);
                Chore::Mend {
                    file,
                    broken,
                    sound,
                }
            }
            _ => return self.add_line(&file, &sound),
        };
        self.chores.entry(later.unwrap()).or_default().push(chore);
    }

    fn add_line(&self, file: &str, line: &str) {
        let needs_header = file.ends_with("csv") && !self.job.path(file).exists();
        append(
            self.job,
            file,
            needs_header.then_some(CSV_HEADER).into_iter().chain([line]),
        );
    }
}

/// What befalls the job in one night.
#[derive(Clone, Copy)]
struct Night {
    nodes: Fault,
    loses_folders: bool,
}

fn live(seed: u64, job: &Publisher, market: Market, cluster: &str, nights: &[Night]) {
    let first_day = days_ago(nights.len() as i32 + 1);
    let mut base = Base::since(first_day.start() - 2 * 86_400);
    let mut solana = Solana::open(market, cluster, SELLERS, first_day.start() - 2 * 86_400);
    let chains: [&mut dyn Chain; 2] = [&mut base, &mut solana];
    let providers = chains
        .each_ref()
        .map(|chain| (chain.network(), Provider::of(chain.url(), Fault::None)));
    let nodes = providers
        .each_ref()
        .map(|(network, provider)| format!("'{network}' = '{}'", provider.node.url));
    job.configure(
        first_day,
        &format!("{FORGIVING}\n[payment_rpcs]\n{}", nodes.join("\n")),
    );
    job.write(
        "observation-roots.toml",
        job.read("observation-roots.toml")
            .replace("{day}.jsonl", "{day}*"),
    );

    let mut buyer = Buyer {
        rng: Rng::with_seed(seed),
        job,
        chains,
        chores: BTreeMap::new(),
        last_day: days_ago(2),
        due: BTreeMap::new(),
        double_charges: Vec::new(),
    };
    for (day, night) in (0..).map(|n| first_day.offset(n).unwrap()).zip(nights) {
        buyer.live_through(day);
        let time = day.end() + 1_800;
        buyer
            .chains
            .iter_mut()
            .for_each(|chain| chain.pass_time_until(time));
        providers
            .iter()
            .for_each(|(_, provider)| provider.set(night.nodes));
        run_through(job, time, *night, &mut buyer.rng);
    }
    buyer
        .chains
        .iter_mut()
        .for_each(|chain| chain.pass_time_until(days_ago(0).start()));
    let ledger = run(job);
    println!(
        "seed {seed}: {:?} anchored, waiting, unpaid and unrecordable",
        counts(&ledger)
    );

    let mut payments = Vec::from_iter(buyer.chains.iter().flat_map(|chain| chain.payments()));
    let mut recorded = transactions(job);
    payments.sort();
    recorded.sort();
    let lost = Vec::from_iter(
        payments
            .iter()
            .filter(|paid| !recorded.contains(paid))
            .map(|paid| at(buyer.due[paid].1)),
    );
    assert!(
        recorded == payments,
        "{} records, {} payments, and none for {lost:?}: {ledger:#}",
        recorded.len(),
        payments.len()
    );
    assert_eq!(
        [counts(&ledger)[1], counts(&ledger)[3]],
        [0, 0],
        "{ledger:#}"
    );
    for record in records(job) {
        let (verdict, time) = buyer.due[record["payment"]["transaction"].as_str().unwrap()];
        assert_eq!(record["verdict"]["code"], verdict, "{record:#}");
        assert_eq!(
            record["request"]["ts"],
            format!("{:.3}", at(time)),
            "{record:#}"
        );
    }
    assert!(
        each(job, "/scope/text")
            .iter()
            .any(|text| text.contains("This record is late"))
    );

    let told =
        String::from_iter((0..SELLERS).map(|seller| format!(" --told seller-{seller}.example")));
    job.run(&format!("notify{told}")).exits(0);
    run(job);
    let nodes = buyer
        .chains
        .each_ref()
        .map(|chain| format!("--payment-rpc {}={}", chain.network(), chain.url()));
    job.ask(&format!("audit public --payments {}", nodes.join(" ")))
        .exits(0);
    comes_back(job);
    providers
        .iter()
        .for_each(|(_, provider)| provider.set(Fault::None));
    buyer.holds_its_books_to_its_wallets(first_day);
}

/// One night in two, the first run is killed.
fn run_through(job: &Shell, time: i64, night: Night, rng: &mut Rng) {
    let before = records(job);
    if night.loses_folders {
        job.remove("work");
        job.remove("public");
    }
    let timeout = if night.nodes == Fault::Down { 2 } else { 60 };
    let command = || job.command_at(time, &format!("run --send --rpc-timeout {timeout}"));
    if rng.bool() {
        let mut doomed = command()
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(Duration::from_millis(rng.u64(..600)));
        doomed.kill().unwrap();
        doomed.wait().unwrap();
    }
    Ran::from(command().output().unwrap()).exits(0);
    assert!(records(job).starts_with(&before), "a record has changed");
}

#[test]
#[ignore = "needs anvil and libfaketime"]
fn after_a_month_the_records_are_the_payments() {
    let night = |number| Night {
        nodes: match number {
            6..=8 | 25 => Fault::Down,
            12..=19 => Fault::Narrow(10),
            _ => Fault::None,
        },
        loses_folders: [7, 15, 22].contains(&number),
    };
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let facilitator = Keypair::new();
    let mut replay = Replay::funding(facilitator.pubkey());
    let url = replay.node.url.clone();
    let nights = Vec::from_iter((0..30).map(night));
    live(
        seed,
        &Publisher::in_sandbox(),
        Market::new(&mut replay, facilitator),
        &url,
        &nights,
    );
}

#[test]
#[ignore = "needs a validator, anvil and libfaketime"]
fn after_four_days_the_records_are_the_payments_on_agave() {
    let nights = [
        (Fault::None, false),
        (Fault::Down, false),
        (Fault::Narrow(10), true),
        (Fault::None, false),
    ]
    .map(|(nodes, loses_folders)| Night {
        nodes,
        loses_folders,
    });
    let mut validator = Validator::with_program();
    let (job, url, facilitator) = (
        validator.publisher(),
        validator.url.clone(),
        validator.payer.insecure_clone(),
    );
    live(
        2,
        &job,
        Market::new(&mut validator, facilitator),
        &url,
        &nights,
    );
}
