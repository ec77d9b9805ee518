//! What a node's `meta` says of a transaction that moves tokens, which is what a payment is checked by.

use litesvm::types::TransactionMetadata;
use observation_roots_core::{deployment::Account, primitives::Pubkey};
use serde_json::{Value, json};

const TOKEN_PROGRAM: Pubkey = Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const TOKEN_ACCOUNT_BYTES: usize = 165;

/// Takes the transaction's accounts from before and after it. A transaction that has no token account
/// gives `None`, so that a sandbox does not grow by what nobody reads.
pub(super) fn effects_of(
    run: &TransactionMetadata,
    before: &[Option<Account>],
    after: &[Option<Account>],
) -> Option<Value> {
    let [pre_tokens, post_tokens] = [before, after].map(token_balances);
    let lamports = |accounts: &[Option<Account>]| {
        Vec::from_iter(
            accounts
                .iter()
                .map(|account| account.as_ref().map_or(0, |account| account.lamports)),
        )
    };
    let inner = run
        .inner_instructions
        .iter()
        .enumerate()
        .map(|(index, calls)| {
            let calls = calls.iter().map(|call| &call.instruction).map(|call| {
                json!({
                    "programIdIndex": call.program_id_index,
                    "accounts": call.accounts,
                    "data": bs58::encode(&call.data).into_string(),
                })
            });
            json!({ "index": index, "instructions": Vec::from_iter(calls) })
        });
    (!post_tokens.is_empty()).then(|| {
        json!({
            "fee": run.fee,
            "innerInstructions": Vec::from_iter(inner),
            "preBalances": lamports(before),
            "postBalances": lamports(after),
            "preTokenBalances": pre_tokens,
            "postTokenBalances": post_tokens,
        })
    })
}

fn token_balances(accounts: &[Option<Account>]) -> Vec<Value> {
    let balance = |(index, account): (usize, &Option<Account>)| {
        let account = account.as_ref().filter(|account| {
            account.owner == TOKEN_PROGRAM && account.data.len() == TOKEN_ACCOUNT_BYTES
        })?;
        let (mint, owner, amount): ([u8; 32], [u8; 32], u64) =
            borsh::from_slice(&account.data[..72]).ok()?;
        Some(json!({
            "accountIndex": index,
            "mint": Pubkey::from(mint).to_string(),
            "owner": Pubkey::from(owner).to_string(),
            "uiTokenAmount": { "amount": amount.to_string() },
        }))
    };
    accounts.iter().enumerate().filter_map(balance).collect()
}
