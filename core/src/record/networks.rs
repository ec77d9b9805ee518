//! The protocol's words for networks, and the assets that its packages pay in by default.

pub const MAINNET: &str = "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp";
pub(crate) const DEVNET: &str = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1";
pub(crate) const TESTNET: &str = "solana:4uhcVJyU9pJkvQyS88uRDiswHXSCkY3z";

/// The network of the demo and of samples, on which no money moves.
pub const MADE_UP: &str = "demo:made-up";

/// Version 1 has words where version 2 has CAIP-2 ids.
const WORDS: [(&str, &str); 27] = [
    ("solana", MAINNET),
    ("solana-devnet", DEVNET),
    ("solana-testnet", TESTNET),
    ("ethereum", "eip155:1"),
    ("flare", "eip155:14"),
    ("polygon", "eip155:137"),
    ("monad", "eip155:143"),
    ("stable", "eip155:988"),
    ("sei-testnet", "eip155:1328"),
    ("sei", "eip155:1329"),
    ("story", "eip155:1514"),
    ("stable-testnet", "eip155:2201"),
    ("abstract", "eip155:2741"),
    ("peaq", "eip155:3338"),
    ("megaeth", "eip155:4326"),
    ("iotex", "eip155:4689"),
    ("base", "eip155:8453"),
    ("monad-testnet", "eip155:10143"),
    ("abstract-testnet", "eip155:11124"),
    ("educhain", "eip155:41923"),
    ("celo", "eip155:42220"),
    ("avalanche-fuji", "eip155:43113"),
    ("avalanche", "eip155:43114"),
    ("polygon-amoy", "eip155:80002"),
    ("base-sepolia", "eip155:84532"),
    ("sepolia", "eip155:11155111"),
    ("skale-base-sepolia", "eip155:324705682"),
];

/// The network, the address, the decimals and the symbol.
type Asset = (&'static str, &'static str, u64, &'static str);

/// These go into signed records, so an entry that was changed would keep a day from being rebuilt.
#[rustfmt::skip]
const FIRST_ASSETS: [Asset; 39] = [
    ("eip155:1", "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", 6, "USDC"),
    ("eip155:14", "0xe7cd86e13AC4309349F30B3435a9d337750fC82D", 6, "USDT0"),
    ("eip155:50", "0xfA2958CB79b0491CC627c1557F441eF849Ca8eb1", 6, "USDC"),
    ("eip155:51", "0xb5AB69F7bBada22B28e79C8FFAECe55eF1c771D4", 6, "USDC"),
    ("eip155:137", "0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359", 6, "USDC"),
    ("eip155:143", "0x754704Bc059F8C67012fEd69BC8A327a5aafb603", 6, "USDC"),
    ("eip155:988", "0x779Ded0c9e1022225f8E0630b35a9b54bE713736", 6, "USDT0"),
    ("eip155:1328", "0x4fCF1784B31630811181f670Aea7A7bEF803eaED", 6, "USDC"),
    ("eip155:1329", "0xe15fC38F6D8c56aF07bbCBe3BAf5708A2Bf42392", 6, "USDC"),
    ("eip155:2201", "0x78Cf24370174180738C5B8E352B6D14c83a6c9A9", 6, "USDT0"),
    ("eip155:4326", "0xFAfDdbb3FC7688494971a79cc65DCa3EF82079E7", 18, "MegaUSD"),
    ("eip155:8453", "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", 6, "USDC"),
    ("eip155:31611", "0x118917a40FAF1CD7a13dB0Ef56C86De7973Ac503", 18, "mUSD"),
    ("eip155:31612", "0xdD468A1DDc392dcdbEf6db6e34E89AA338F9F186", 18, "mUSD"),
    ("eip155:36900", "0x9cb8142aEBBcdc60AF7c97Af897A67A8f3CA71C2", 6, "USDC.e"),
    ("eip155:38833", "0xA5b8BF902b2844dA17d4506cc827F7F1681735E7", 6, "USDC"),
    ("eip155:42161", "0xaf88d065e77c8cC2239327C5EDb3A432268e5831", 6, "USDC"),
    ("eip155:42220", "0xcebA9300f2b948710d2653dD7B07f33A8B32118C", 6, "USDC"),
    ("eip155:42220", "0x48065fbBE25f71C9282ddf5e1cD6D6A887483D5e", 6, "USDT"),
    ("eip155:42220", "0xD2ab3C9A02DBBAB236BfEC45D1d755DF4267F771", 6, "USAT"),
    ("eip155:43114", "0xB97EF9Ef8734C71904D8002F8b6Bc66Dd9c48a6E", 6, "USDC"),
    ("eip155:72344", "0x33ad9e4BD16B69B5BFdED37D8B5D9fF9aba014Fb", 6, "SBC"),
    ("eip155:84532", "0x036CbD53842c5426634e7929541eC2318f3dCF7e", 6, "USDC"),
    ("eip155:181228", "0x401eCb1D350407f13ba348573E5630B83638E30D", 6, "USDC.e"),
    ("eip155:190415", "0x401eCb1D350407f13ba348573E5630B83638E30D", 6, "USDC.e"),
    ("eip155:421614", "0x75faf114eafb1BDbe2F0316DF893fd58CE46AA4d", 6, "USDC"),
    ("eip155:723487", "0x33ad9e4BD16B69B5BFdED37D8B5D9fF9aba014Fb", 6, "SBC"),
    ("eip155:11142220", "0x01C5C0122039549AD1493B8220cABEdD739BC44E", 6, "USDC"),
    (MAINNET, "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6, "USDC"),
    (MAINNET, "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB", 6, "USDT"),
    (MAINNET, "2u1tszSeqZ3qBWF3uNGPFc8TzMk2tdiwknnRMWGWjGWH", 6, "USDG"),
    (MAINNET, "2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo", 6, "PYUSD"),
    (MAINNET, "CASHx9KJUStyftLFWGvEVf59SGeG9sh5FfcnZMVPCASH", 6, "CASH"),
    (DEVNET, "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU", 6, "USDC"),
    (DEVNET, "4F6PM96JJxngmHnZLBh9n58RH4aTVNWvDs2nuwrT5BP7", 6, "USDG"),
    (DEVNET, "CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM", 6, "PYUSD"),
    (TESTNET, "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU", 6, "USDC"),
    (TESTNET, "4F6PM96JJxngmHnZLBh9n58RH4aTVNWvDs2nuwrT5BP7", 6, "USDG"),
    (TESTNET, "CXk2AMBfi3TwaEL2468s6zP8xq9NxTXjp9gjMgzeUynM", 6, "PYUSD"),
];

/// Records that were signed under the first rules do not know these.
#[rustfmt::skip]
const ADDED_ASSETS: [Asset; 6] = [
    ("eip155:4217", "0x20c000000000000000000000b9537d11c60e8b50", 6, "USDC.e"),
    ("eip155:5042", "0x3600000000000000000000000000000000000000", 6, "USDC"),
    ("eip155:10143", "0x534b2f3A21130d7a60830c2Df862319e593943A3", 6, "USDC"),
    ("eip155:5042002", "0x3600000000000000000000000000000000000000", 6, "USDC"),
    (MAINNET, "sol", 9, "SOL"),
    (DEVNET, "sol", 9, "SOL"),
];

/// The CAIP-2 id for one of the protocol's words. Any other text comes back as it is.
pub fn network_id(network: &str) -> &str {
    let network = network.trim();
    let known = WORDS
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(network));
    known.map_or(network, |(_, id)| id)
}

/// The protocol's word for a chain, or else its CAIP-2 id.
pub fn network_word(network: &str) -> &str {
    let known = WORDS.iter().find(|(_, id)| *id == network);
    known.map_or(network, |(word, _)| word)
}

/// The decimals and the symbol of an asset.
pub fn known_asset(network: &str, asset: &str) -> Option<(u64, &'static str)> {
    first_known_asset(network, asset).or_else(|| find_asset(&ADDED_ASSETS, network, asset))
}

/// The addresses of the assets that we know on a network.
pub(crate) fn known_assets<'a>(network: &str) -> impl Iterator<Item = &'a str> {
    let all = FIRST_ASSETS.iter().chain(&ADDED_ASSETS);
    all.filter(move |(on, ..)| *on == network)
        .map(|&(_, address, ..)| address)
}

/// An asset as the first rules knew it, by which their days are rebuilt.
pub fn first_known_asset(network: &str, asset: &str) -> Option<(u64, &'static str)> {
    find_asset(&FIRST_ASSETS, network, asset)
}

fn find_asset(assets: &[Asset], network: &str, asset: &str) -> Option<(u64, &'static str)> {
    let is_it = |(on, address, ..): &&Asset| *on == network && is_same_id(address, asset);
    assets
        .iter()
        .find(is_it)
        .map(|&(.., decimals, symbol)| (decimals, symbol))
}

/// Whether two addresses or transactions are the same. Case counts in base58, and not in hex.
pub(crate) fn is_same_id(one: &str, other: &str) -> bool {
    one == other || (one.starts_with("0x") && one.eq_ignore_ascii_case(other))
}
