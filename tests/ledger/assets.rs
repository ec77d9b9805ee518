//! A record names its asset as it really is.

use observation_roots_sdk::{ObserverKey, ReadFile, Record};
use serde_json::json;

use super::{answers::made_up, base::*, *};
use crate::support::{
    anvil::{calldata, word},
    publisher::record as path,
};

fn row_in(network: &str, asset: &str, n: usize) -> Value {
    let mut row = Call::new(made_up(0), 0, noon() + n as i64)
        .naming(&format!("0x{}", word(n + 1)))
        .row();
    row["payment"]["network"] = network.into();
    row["payment"]["asset"] = asset.into();
    row
}

#[test]
fn a_known_asset_keeps_its_own_decimals_and_symbol() {
    let publisher = Publisher::in_sandbox();
    let mut rows = [0, 1].map(|n| row_in("base", USDC, n));
    rows[0]["payment"]["decimals"] = 0.into();
    rows[1]["payment"]["assetSymbol"] = "WBTC".into();
    publisher
        .build_rows(day(), rows)
        .exits(0)
        .says("gives way to what the asset really has");
    for record in records(&publisher) {
        assert_eq!(record["payment"]["decimals"], 6);
        assert_eq!(record["payment"]["assetSymbol"], "USDC");
    }
}

#[test]
fn the_assets_of_the_x402_packages_are_known() {
    let publisher = Publisher::in_sandbox();
    let (arc, monad) = (
        "0x3600000000000000000000000000000000000000",
        "0x534b2f3A21130d7a60830c2Df862319e593943A3",
    );
    let places = [
        ("eip155:5042", arc),
        ("eip155:5042002", arc),
        ("eip155:10143", monad),
        ("monad-testnet", monad),
    ];
    let rows = places
        .iter()
        .enumerate()
        .map(|(n, (network, asset))| row_in(network, asset, n));
    publisher.build_rows(day(), rows).exits(0);
    assert_eq!(each(&publisher, "/payment/assetSymbol"), ["USDC"; 4]);
    assert_eq!(each(&publisher, "/payment/network")[3], "eip155:10143");
}

#[test]
#[ignore = "needs anvil"]
fn another_asset_is_named_by_its_chain_and_shown_by_its_address() {
    let mut base = Base::start();
    let text = |text: &str| word(text.len()) + &format!("{:0<64}", hex::encode(text));
    let (name, symbol) = (text("Gold"), text("GLD"));
    let arguments = [
        "80",
        "c0",
        "ffffff",
        &buyer(),
        &name[..64],
        &name[64..],
        &symbol[..64],
        &symbol[64..],
    ];
    let token = base
        .anvil
        .deploy(FACILITATOR, "ERC20PresetFixedSupply", &arguments);
    base.come_to(noon());
    let paying = calldata("transfer(address,uint256)", &[&payee(0), &word(PRICE)]);
    let mut row = row_in("base", &token, 0);
    row["payment"]["transaction"] =
        transaction_of(base.anvil.send(&buyer(), Some(&token), &paying)).into();
    row["payment"]["decimals"] = 0.into();
    row["payment"]["assetSymbol"] = "WBTC".into();

    let job = job_with(base.url());
    job.write_input(day(), [row]);
    run(&job);
    let payment = &records(&job)[0]["payment"];
    assert_eq!(
        [&payment["decimals"], &payment["assetSymbol"]],
        [&json!(18), &json!("GLD")]
    );
    job.ask(&format!(
        "verify public/{} --payment-rpc eip155:8453={}",
        path(day(), 1),
        base.url()
    ))
    .exits(0)
    .says("1000 units of 0x")
    .omits("GLD");
    comes_back(&job);
}

#[test]
fn a_record_that_misnames_a_known_asset_fails_without_any_node() {
    for (decimals, symbol) in [(0, "USDC"), (6, "WBTC")] {
        let publisher = Publisher::in_sandbox();
        publisher
            .build_rows(day(), [row_in("base", USDC, 0)])
            .exits(0);
        let mut record = Record::read(publisher.path(format!("work/{}", path(day(), 1)))).unwrap();
        (record.payment.decimals, record.payment.asset_symbol) = (decimals, symbol.to_owned());
        record.anchor = None;
        record.sign(&ObserverKey::read(publisher.path("observer.key")).unwrap());
        publisher.write("record.json", json!(record).to_string());
        publisher
            .ask("verify record.json --offline --json")
            .exits(1)
            .finds("payment", "failed");
    }
}
