//! OpenZeppelin's token and payment splitter on anvil. Each case claims that the buyer paid the
//! seller 1000, unless it says otherwise.

use serde_json::{Value, json};

use super::{
    Case,
    Due::{self, Fails, Passes, Unknown},
    publish, verify_each,
};
use crate::support::{
    anvil::{Anvil, calldata, seconds_ago, word},
    node::{Node, Reply, forward},
    publisher::{Publisher, days_ago, record},
};

const BASE: u64 = 8453;
const BUYER: &str = "0xaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa1";
const SELLER: &str = "0xbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb2";
const SHOP: &str = "0xccccccccccccccccccccccccccccccccccccccc3";
const STRANGER: &str = "0xddddddddddddddddddddddddddddddddddddddd4";
const FACILITATOR: &str = "0xeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee5";
const UPTO_PROXY: &str = "0x4020a4f3b7b90cca423b9fabcc0ce57c6c240002";
const BATCH_ESCROW: &str = "0x4020074e9df2ce1dee5a9c1b5c3f541d02a10003";
const ROUTER: &str = "TimelockController";
/// No delay, and the facilitator may both schedule and execute.
const ROUTER_ARGUMENTS: [&str; 6] = ["0", "80", "80", "0", "1", FACILITATOR];

struct Shapes {
    chain: Anvil,
    usd: String,
    /// Makes several calls in one transaction, as a router or a smart wallet does.
    router: String,
    cases: Vec<Case>,
}

impl Shapes {
    fn new(time: i64, finality: &str) -> Self {
        let chain = Anvil::with(BASE, time, finality);
        let usd = new_token(&chain);
        let router = chain.deploy(FACILITATOR, ROUTER, &ROUTER_ARGUMENTS);
        for owner in [BUYER, SELLER, SHOP, STRANGER] {
            for spender in [FACILITATOR, &router, UPTO_PROXY] {
                let approval = calldata("approve(address,uint256)", &[spender, "ffffff"]);
                chain.send(owner, Some(&usd), &approval);
            }
        }
        Self {
            chain,
            usd,
            router,
            cases: Vec::new(),
        }
    }

    /// The facilitator moves the tokens, as it does on the payer's signature.
    fn settle(&self, from: &str, to: &str, amount: u64) -> Value {
        self.chain.send(
            FACILITATOR,
            Some(&self.usd),
            &transfer_from(from, to, amount),
        )
    }

    fn settle_together(&self, router: &str, transfers: &[(&str, &str, u64)]) -> Value {
        let calls: Vec<_> = transfers
            .iter()
            .map(|&(from, to, amount)| transfer_from(from, to, amount))
            .collect();
        self.chain
            .call_through(FACILITATOR, router, &self.usd, &calls)
    }

    /// Returns the row's payment, for a case that claims something else.
    fn claim(&mut self, name: &'static str, receipt: &Value, due: Due) -> &mut Value {
        let payment = json!({
            "network": format!("eip155:{BASE}"),
            "transaction": receipt["transactionHash"],
            "payer": BUYER,
            "payTo": SELLER,
            "asset": self.usd,
        });
        self.cases.push(Case { name, payment, due });
        &mut self.cases.last_mut().unwrap().payment
    }

    fn add(&mut self, name: &'static str, transfers: &[(&str, &str, u64)], due: Due) -> &mut Value {
        let receipt = match *transfers {
            [(from, to, amount)] => self.settle(from, to, amount),
            _ => self.settle_together(&self.router, transfers),
        };
        self.claim(name, &receipt, due)
    }

    fn node(&self) -> String {
        format!("--payment-rpc eip155:{BASE}={}", self.chain.url)
    }
}

fn transfer_from(from: &str, to: &str, amount: u64) -> String {
    let arguments = [from, to, &format!("{amount:x}")];
    calldata("transferFrom(address,address,uint256)", &arguments)
}

fn new_token(chain: &Anvil) -> String {
    // Two empty strings, for its name and its symbol.
    let token = chain.deploy(FACILITATOR, "ERC20PresetMinterPauser", &["40", "40", "0"]);
    for holder in [BUYER, SELLER, SHOP, STRANGER] {
        let minting = calldata("mint(address,uint256)", &[holder, "ffffff"]);
        chain.send(FACILITATOR, Some(&token), &minting);
    }
    token
}

#[test]
#[ignore = "needs `npm ci`"]
fn each_shape_is_judged_by_the_tokens_events() {
    let mut shapes = Shapes::new(seconds_ago(5 * 86_400), "0");
    let paying = (BUYER, SELLER, 1000);
    shapes.add("another week", &[paying], Fails("over a day away"));
    shapes
        .chain
        .call("evm_setNextBlockTimestamp", json!([seconds_ago(86_400)]));

    shapes.add("exact", &[paying], Passes("1000 units"));
    shapes.add(
        "a fee beside it",
        &[paying, (BUYER, SHOP, 50)],
        Passes("1000 units"),
    );
    shapes.add("to itself", &[(BUYER, BUYER, 1000)], Passes("self-payment"))["payTo"] =
        BUYER.into();
    let split = [(BUYER, SELLER, 900), (BUYER, SHOP, 100)];
    shapes.add("MPP splits", &split, Passes("share was 900"))["scheme"] = "mpp-charge".into();

    let both = shapes.settle_together(&shapes.router, &[paying, (STRANGER, SHOP, 1000)]);
    shapes.claim("the first of two purchases", &both, Passes("1000 units"));
    let second = shapes.claim("the second of two purchases", &both, Passes("1000 units"));
    second["payer"] = STRANGER.into();
    second["payTo"] = SHOP.into();

    let wallet = shapes.router.clone();
    shapes.settle(BUYER, &wallet, 1000);
    let spending = [calldata(
        "transfer(address,uint256)",
        &[SELLER, &word(1000)],
    )];
    let receipt = shapes
        .chain
        .call_through(FACILITATOR, &wallet, &shapes.usd, &spending);
    shapes.claim("a smart wallet", &receipt, Passes("1000 units"))["payer"] = wallet.into();

    let none = Fails("holds no transfer");
    shapes.add(
        "crossed",
        &[(BUYER, SHOP, 1000), (STRANGER, SELLER, 1000)],
        none,
    );
    shapes.add("too little", &[(BUYER, SELLER, 999)], none);
    shapes.add("another payer", &[(STRANGER, SELLER, 1000)], none);
    shapes.add("another payee", &[(BUYER, SHOP, 1000)], none);
    shapes.add("reverted", &[(BUYER, SELLER, u64::MAX)], Fails("failed"));
    let worthless = new_token(&shapes.chain);
    shapes.add("another token", &[paying], none)["asset"] = worthless.into();

    let round_trip = [paying, (SELLER, BUYER, 1000)];
    shapes.add(
        "there and back",
        &round_trip,
        Unknown("back from the payee"),
    );
    shapes.add(
        "a unit back",
        &[paying, (SELLER, BUYER, 1)],
        Passes("gets 1 unit back"),
    );
    let relayed = [(BUYER, SHOP, 1000), (SHOP, SELLER, 1000)];
    shapes.add("through a go-between", &relayed, Unknown("go-between"));
    shapes.add("a split without MPP", &split, Unknown("the payee gets 900"));

    let collected = [(BUYER, SHOP, 1000), (SHOP, BATCH_ESCROW, 1000)];
    shapes.add(
        "into an escrow, through a collector",
        &collected,
        Unknown("may hold it"),
    );

    let arguments = ["40", "80", "1", SELLER, "1", "1"];
    let escrow = shapes
        .chain
        .deploy(FACILITATOR, "PaymentSplitter", &arguments);
    shapes.settle(BUYER, &escrow, 1000);
    let release = calldata("release(address,address)", &[&shapes.usd, SELLER]);
    let receipt = shapes.chain.send(FACILITATOR, Some(&escrow), &release);
    shapes.claim("out of an escrow", &receipt, Unknown("escrow"));

    // x402's proxy is not published as bytecode, so a router stands at its address.
    shapes
        .chain
        .deploy_at(UPTO_PROXY, FACILITATOR, ROUTER, &ROUTER_ARGUMENTS);
    let receipt = shapes.settle_together(UPTO_PROXY, &[(BUYER, SELLER, 400)]);
    shapes.claim(
        "upto, at its ceiling",
        &receipt,
        Unknown("`upto` purchase, for 400"),
    );
    let receipt = shapes.settle_together(UPTO_PROXY, &[(BUYER, SELLER, 300)]);
    shapes.claim("upto, at its charge", &receipt, Passes("300 units"))["amount"] = "300".into();

    let unseen = json!({ "transactionHash": format!("0x{}", word(7)) });
    shapes.claim("never made", &unseen, Unknown("does not show"));

    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publish(&publisher, day, &shapes.cases);
    verify_each(&publisher, day, &shapes.cases, &shapes.node());

    let verify = |node: &str| publisher.ask(&format!("verify public/{} {node}", record(day, 2)));
    verify("").exits(4).says("--payment-rpc");
    let other_chain = Anvil::start(4217, 0);
    verify(&format!("--payment-rpc eip155:{BASE}={}", other_chain.url))
        .exits(4)
        .says("it is on chain");
    let audit =
        |more: &str| publisher.ask(&format!("audit public --json {} {more}", shapes.node()));
    audit("").exits(0);
    audit("--payments")
        .exits(1)
        .reports("payment-invalid", format!("obs_{day}_000001"));
}

#[test]
#[ignore = "needs `npm ci`"]
fn a_payment_counts_once_its_block_is_final() {
    let mut shapes = Shapes::new(seconds_ago(86_400), "32");
    shapes.add("exact", &[(BUYER, SELLER, 1000)], Passes("1000 units"));
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publish(&publisher, day, &shapes.cases);
    let node = shapes.node();
    let verify = || publisher.ask(&format!("verify public/{} --json {node}", record(day, 1)));
    let audit = || {
        publisher.ask(&format!(
            "audit public --payments --cache seen --json {node}"
        ))
    };
    verify().exits(3).finds("payment", "pending");
    audit().exits(3).reports("not-final", day);

    shapes.chain.call("anvil_mine", json!([64]));
    verify().exits(0).finds("payment", "passed");
    audit().exits(0);
}

#[test]
#[ignore = "needs `npm ci`"]
fn all_the_nodes_of_a_payment_chain_must_agree() {
    let mut shapes = Shapes::new(seconds_ago(86_400), "0");
    shapes.add("exact", &[(BUYER, SELLER, 1000)], Passes("1000 units"));
    let publisher = Publisher::in_sandbox();
    let day = days_ago(1);
    publish(&publisher, day, &shapes.cases);
    for (status, code) in [("0x1", 0), ("0x0", 4)] {
        let chain = shapes.chain.url.clone();
        let second = Node::start(move |call| {
            let mut answer = forward(&chain, &call.body).unwrap();
            if call.method() == "eth_getTransactionReceipt" {
                answer["result"]["status"] = status.into();
            }
            Reply::body(answer.to_string())
        });
        let nodes = format!(
            "{} --payment-rpc eip155:{BASE}={}",
            shapes.node(),
            second.url
        );
        for command in [
            format!("verify public/{}", record(day, 1)),
            "audit public --payments".to_owned(),
        ] {
            let ran = publisher.ask(&format!("{command} {nodes}")).exits(code);
            assert_eq!(ran.stdout.contains("the nodes disagree"), code == 4);
        }
    }
}
