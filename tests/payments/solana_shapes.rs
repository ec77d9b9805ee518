//! Each case claims that the buyer paid the seller 1000, unless it says otherwise.

use anchor_lang::solana_program::system_instruction;
use observation_roots_sdk::Pubkey;
use serde_json::{Value, json};
use solana_program::instruction::Instruction;
use spl_associated_token_account_interface::instruction::recover_nested;
use spl_token_2022_interface::instruction::{self as token, AuthorityType};

use super::{
    Case,
    Due::{self, Fails, Passes, Unknown},
    market::{Market, Mint, TOKEN, TOKEN_2022},
};

struct Shapes<'a> {
    market: Market<'a>,
    buyer: Pubkey,
    seller: Pubkey,
    shop: Pubkey,
    stranger: Pubkey,
    usd: Mint,
    cases: Vec<Case>,
}

pub fn cases(mut market: Market) -> Vec<Case> {
    let wallets = [(); 4].map(|()| market.new_wallet());
    let [buyer, seller, shop, stranger] = wallets;
    let usd = market.new_mint(TOKEN, None, &wallets);
    let mut shapes = Shapes {
        market,
        buyer,
        seller,
        shop,
        stranger,
        usd,
        cases: Vec::new(),
    };
    shapes.honest_transfers();
    shapes.token_2022();
    shapes.lamports();
    shapes.smart_wallets();
    shapes.false_claims();
    shapes.doubtful_claims();
    shapes.cases
}

impl Shapes<'_> {
    fn add(&mut self, name: &'static str, steps: &[Instruction], due: Due) -> &mut Value {
        let signature = self.market.send(steps);
        self.claim(name, signature, due)
    }

    /// Returns the row's payment, for a case that claims something else.
    fn claim(&mut self, name: &'static str, signature: String, due: Due) -> &mut Value {
        let payment = json!({
            "network": self.market.cluster.network(),
            "transaction": signature,
            "payer": self.buyer.to_string(),
            "payTo": self.seller.to_string(),
            "asset": self.usd.address.to_string(),
        });
        self.cases.push(Case { name, payment, due });
        &mut self.cases.last_mut().unwrap().payment
    }

    fn honest_transfers(&mut self) {
        let Self {
            buyer,
            seller,
            shop,
            stranger,
            usd,
            ..
        } = *self;
        let paying = |amount| usd.transfer(buyer, seller, amount);
        self.add("exact", &[paying(1000)], Passes("1000 units"));

        let with_fee = [paying(1000), usd.transfer(buyer, shop, 50)];
        self.add("a fee beside the payment", &with_fee, Passes("1000 units"));

        let busy = [paying(1000), usd.transfer(stranger, seller, 7)];
        self.add("another's payment beside it", &busy, Passes("1000 units"));

        let passed_on = [paying(1000), usd.transfer(seller, shop, 1000)];
        self.add("the seller passes it on", &passed_on, Passes("1000 units"));

        self.add(
            "in two parts",
            &[paying(400), paying(600)],
            Passes("1000 units"),
        );

        let newcomer = Pubkey::new_unique();
        let opening = [
            self.market.open(usd, newcomer),
            usd.transfer(buyer, newcomer, 1000),
        ];
        self.add("to a new account", &opening, Passes("1000 units"))["payTo"] =
            newcomer.to_string().into();

        let to_itself = [usd.transfer(buyer, buyer, 1000)];
        self.add("to itself", &to_itself, Passes("self-payment"))["payTo"] =
            buyer.to_string().into();

        let split = [paying(900), usd.transfer(buyer, shop, 100)];
        self.add("MPP splits", &split, Passes("share was 900"))["scheme"] = "mpp-charge".into();

        let approval = token::approve(&TOKEN, &usd.account_of(shop), &buyer, &shop, &[], 1000);
        let delegated = [
            approval.unwrap(),
            usd.transfer_by(buyer, shop, seller, 1000),
        ];
        self.add("as a delegate", &delegated, Passes("delegate"));
    }

    fn token_2022(&mut self) {
        let Self { buyer, seller, .. } = *self;
        for (name, fee, phrase) in [
            ("Token-2022", None, "1000 units"),
            ("Token-2022 with a fee", Some(100), "transfer fee of 10"),
        ] {
            let mint = self.market.new_mint(TOKEN_2022, fee, &[buyer, seller]);
            let paying = [mint.transfer(buyer, seller, 1000)];
            self.add(name, &paying, Passes(phrase))["asset"] = mint.address.to_string().into();
        }
        let greedy = self
            .market
            .new_mint(TOKEN_2022, Some(10_000), &[buyer, seller]);
        let paying = [greedy.transfer(buyer, seller, 1000)];
        self.add(
            "a mint that keeps it all",
            &paying,
            Unknown("1000 units lower"),
        )["asset"] = greedy.address.to_string().into();
    }

    fn lamports(&mut self) {
        let Self {
            buyer,
            seller,
            shop,
            ..
        } = *self;
        let paying = |to| [system_instruction::transfer(&buyer, &to, 1000)];
        self.add("SOL", &paying(seller), Passes("1000 units of sol"))["asset"] = "SOL".into();

        let unsponsored = self.market.send_as(buyer, &paying(seller), true);
        self.claim("SOL and its own fee", unsponsored, Passes("1000 units"))["asset"] =
            "sol".into();

        self.add(
            "SOL as wallets write it",
            &paying(seller),
            Passes("1000 units"),
        )["asset"] = "11111111111111111111111111111111".into();
        self.add("SOL to another", &paying(shop), Fails("moves 0 units"))["asset"] = "sol".into();
        self.add("SOL for a token", &paying(seller), Fails("moves 0 units"));
    }

    /// `RecoverNested` has a program sign a transfer for an address of its own, as Squads does.
    fn smart_wallets(&mut self) {
        let Self { seller, usd, .. } = *self;
        let other = self.market.new_mint(TOKEN, None, &[seller]);
        let vault = other.account_of(seller);
        for (name, held, due) in [
            ("a smart wallet", 1000, Passes("1000 units")),
            ("a smart wallet that pays more", 1001, Passes("sent 1001")),
            (
                "a smart wallet that pays less",
                999,
                Fails("moves 999 units"),
            ),
        ] {
            let funding = [
                self.market.open(usd, vault),
                self.market.issue(usd, vault, held),
            ];
            self.market.send(&funding);
            let paying = [recover_nested(
                &seller,
                &other.address,
                &usd.address,
                &TOKEN,
            )];
            self.add(name, &paying, due)["payer"] = vault.to_string().into();
        }

        let funding = [
            self.market.open(usd, vault),
            self.market.issue(usd, vault, 1000),
        ];
        self.market.send(&funding);
        let release = [recover_nested(
            &seller,
            &other.address,
            &usd.address,
            &TOKEN,
        )];
        self.add("out of an escrow", &release, Unknown("escrow"));
    }

    fn false_claims(&mut self) {
        let Self {
            buyer,
            seller,
            shop,
            stranger,
            usd,
            ..
        } = *self;
        let crossed = [
            usd.transfer(buyer, shop, 1000),
            usd.transfer(stranger, seller, 1000),
        ];
        self.add("crossed", &crossed, Fails("moves 0 units"));
        self.add(
            "too little",
            &[usd.transfer(buyer, seller, 999)],
            Fails("moves 999 units"),
        );
        self.add(
            "backwards",
            &[usd.transfer(seller, buyer, 1000)],
            Fails("moves 0 units"),
        );

        let worthless = self.market.new_mint(TOKEN, None, &[buyer, seller]);
        let paying = [worthless.transfer(buyer, seller, 1000)];
        self.add("another mint", &paying, Fails("moves 0 units"));

        let undone = [
            usd.transfer(buyer, seller, 1000),
            usd.transfer(shop, seller, u64::MAX),
        ];
        let failed = self
            .market
            .send_as(self.market.facilitator(), &undone, false);
        self.claim("a failed transaction", failed, Fails("failed"));

        // The account is the seller's by its address, and has been given away.
        let former = self.market.new_wallet();
        let giving = token::set_authority(
            &TOKEN,
            &usd.account_of(former),
            Some(&stranger),
            AuthorityType::AccountOwner,
            &former,
            &[],
        );
        let steps = [
            self.market.open(usd, former),
            giving.unwrap(),
            usd.transfer(buyer, former, 1000),
        ];
        self.add(
            "an account that changed hands",
            &steps,
            Fails("moves 0 units"),
        )["payTo"] = former.to_string().into();
    }

    fn doubtful_claims(&mut self) {
        let Self {
            buyer,
            seller,
            shop,
            usd,
            ..
        } = *self;
        let paying = |amount| usd.transfer(buyer, seller, amount);
        let round_trip = [paying(1000), usd.transfer(seller, buyer, 1000)];
        self.add(
            "there and back",
            &round_trip,
            Unknown("back from the payee"),
        );

        let relayed = [
            usd.transfer(buyer, shop, 1000),
            usd.transfer(shop, seller, 1000),
        ];
        self.add("through a go-between", &relayed, Unknown("go-between"));

        let split = [paying(900), usd.transfer(buyer, shop, 100)];
        self.add("a split without MPP", &split, Unknown("the payee gets 900"));
        self.add("too much", &[paying(5000)], Unknown("more than 1000"));

        let minted = [
            usd.transfer(buyer, shop, 1000),
            self.market.issue(usd, seller, 1000),
        ];
        self.add("newly minted", &minted, Unknown("no transfer accounts for"));

        let burnable = self.market.new_mint(TOKEN_2022, None, &[buyer, seller]);
        let burning = token::burn(
            &TOKEN_2022,
            &burnable.account_of(seller),
            &burnable.address,
            &seller,
            &[],
            999,
        );
        let burned = [burnable.transfer(buyer, seller, 1000), burning.unwrap()];
        self.add("burned on arrival", &burned, Unknown("999 units lower"))["asset"] =
            burnable.address.to_string().into();

        // Opening an account that holds some lamports already tops it up, in an inner call.
        let funder = self.market.facilitator();
        let owner = Pubkey::new_unique();
        self.market.send(&[system_instruction::transfer(
            &funder,
            &usd.account_of(owner),
            1_000_000,
        )]);
        let deposit = self.add(
            "into a program",
            &[self.market.open(usd, owner)],
            Unknown("pays into a program"),
        );
        deposit["payer"] = funder.to_string().into();
        deposit["asset"] = "sol".into();

        self.add(
            "a token account as payee",
            &[paying(1000)],
            Unknown("token account"),
        )["payTo"] = usd.account_of(seller).to_string().into();
    }
}
