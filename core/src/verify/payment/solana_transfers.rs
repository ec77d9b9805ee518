//! Reads the transfers out of a Solana transaction: the System program's and both token programs',
//! whether the transaction or another program called them.

use std::collections::HashMap;

use solana_sdk_ids::system_program;

use crate::{
    chain::{Landed, TokenBalance, memo::MEMO_PROGRAMS},
    primitives::{Pubkey, Result},
    record::terms::WRAPPED_SOL,
};

const TOKEN: Pubkey = Pubkey::from_str_const("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
const TOKEN_2022: Pubkey = Pubkey::from_str_const("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb");

// The first bytes of the instructions that move money or say whose an account is.
const SYSTEM_TRANSFER: u8 = 2;
const SYSTEM_TRANSFER_WITH_SEED: u8 = 11;
const INITIALIZE_ACCOUNT: u8 = 1;
const TRANSFER: u8 = 3;
const SET_AUTHORITY: u8 = 6;
const ACCOUNT_OWNER: u8 = 2;
const BURN: u8 = 8;
const TRANSFER_CHECKED: u8 = 12;
const BURN_CHECKED: u8 = 15;
const INITIALIZE_ACCOUNT_2: u8 = 16;
const INITIALIZE_ACCOUNT_3: u8 = 18;
const TRANSFER_FEE_EXTENSION: u8 = 26;
const TRANSFER_CHECKED_WITH_FEE: u8 = 1;
const CONFIDENTIAL_EXTENSION: u8 = 27;
const BATCH: u8 = 255;
const COMPUTE_BUDGET: Pubkey =
    Pubkey::from_str_const("ComputeBudget111111111111111111111111111111");

pub(crate) struct Transfer {
    /// The mint, which is [`WRAPPED_SOL`] for lamports too.
    pub asset: Pubkey,
    pub amount: u64,
    pub source: Pubkey,
    pub destination: Pubkey,
    /// The wallet that owned the source at that moment.
    pub from: Pubkey,
    /// The wallet that owned the destination at that moment.
    pub to: Pubkey,
    /// The owner or its delegate.
    pub authority: Pubkey,
    /// Whether a program made the call, as a smart wallet does.
    pub is_inner: bool,
    /// Token-2022 may withhold a fee from what arrives.
    pub may_bear_fee: bool,
}

#[derive(Clone, Copy)]
struct TokenAccount {
    mint: Pubkey,
    owner: Pubkey,
}

/// Everything that a payment is judged by.
pub(crate) struct Movements<'a> {
    landed: &'a Landed,
    accounts: Vec<Pubkey>,
    /// The token balances before the transaction, and after it.
    token_balances: [&'a [TokenBalance]; 2],
    /// The token accounts as they stand at the instruction that is being read.
    token_accounts: HashMap<Pubkey, TokenAccount>,
    pub transfers: Vec<Transfer>,
    pub programs: Vec<Pubkey>,
    /// The token accounts that tokens were burned from.
    pub burned_from: Vec<Pubkey>,
    /// Why there may be transfers that `transfers` lacks.
    pub blind_spot: Option<&'static str>,
}

struct Call<'a> {
    program: Pubkey,
    accounts: &'a [Pubkey],
    data: &'a [u8],
    is_inner: bool,
}

impl<'a> Movements<'a> {
    pub fn read(landed: &'a Landed) -> Result<Self> {
        let effects = &landed.effects;
        let signature = landed.signature();
        let (Some(before), Some(after)) =
            (&effects.pre_token_balances, &effects.post_token_balances)
        else {
            fail!(
                Unavailable,
                "the node gives no token balances for {signature}"
            );
        };
        let mut movements = Self {
            landed,
            accounts: landed.accounts(),
            token_balances: [before, after],
            token_accounts: HashMap::new(),
            transfers: Vec::new(),
            programs: Vec::new(),
            burned_from: Vec::new(),
            blind_spot: None,
        };
        if movements.walk().is_none() {
            fail!(
                Unavailable,
                "the node does not give every account of {signature}"
            );
        }
        Ok(movements)
    }

    /// Whether `wallet` signed the transaction itself, which a program's address cannot.
    pub fn is_signer(&self, wallet: Pubkey) -> bool {
        let signers = self.landed.transaction.signatures.len();
        self.accounts[..signers].contains(&wallet)
    }

    /// How much more of `asset` the wallet has afterwards, leaving the transaction's fee aside.
    pub fn gain(&self, wallet: Pubkey, asset: Pubkey) -> Option<i128> {
        let [before, after] = self.token_balances.map(|balances| {
            balances
                .iter()
                .filter(move |balance| balance.mint == asset && balance.owner == Some(wallet))
        });
        if asset != WRAPPED_SOL {
            let amount = |balance: &TokenBalance| i128::from(balance.ui_token_amount.amount);
            return Some(after.map(amount).sum::<i128>() - before.map(amount).sum::<i128>());
        }
        // Wrapped SOL lies in its account as lamports, so counting those covers both forms.
        let effects = &self.landed.effects;
        let own_index = self.accounts.iter().position(|account| *account == wallet);
        let held = |lamports: &[u64], wrapped: &mut dyn Iterator<Item = &TokenBalance>| {
            let indexes = wrapped.map(|balance| usize::from(balance.account_index));
            indexes
                .chain(own_index)
                .map(|index| lamports.get(index).copied().map(i128::from))
                .sum::<Option<i128>>()
        };
        let gain = held(&effects.post_balances, &mut { after })?
            - held(&effects.pre_balances, &mut { before })?;
        let fee = if own_index == Some(0) { effects.fee } else { 0 };
        Some(gain + i128::from(fee))
    }

    /// Reads every call in the order in which it ran. `None` if one names an unknown account.
    fn walk(&mut self) -> Option<()> {
        let [before, after] = self.token_balances;
        // What held before wins. The rest serves for an account whose opening is not shown.
        for balance in after.iter().chain(before) {
            let address = self.account(balance.account_index)?;
            let mint = balance.mint;
            match balance.owner {
                Some(owner) => drop(
                    self.token_accounts
                        .insert(address, TokenAccount { mint, owner }),
                ),
                None => self.blind_spot = Some("the node does not say who owns its token accounts"),
            }
        }
        let landed = self.landed;
        let inner = landed.effects.inner_instructions.as_deref();
        for (index, outer) in landed.transaction.message.instructions().iter().enumerate() {
            self.resolve(outer.program_id_index, &outer.accounts, &outer.data, false)?;
            let groups = inner.into_iter().flatten();
            for group in groups.filter(|group| group.index == index) {
                for call in &group.instructions {
                    self.resolve(call.program_id_index, &call.accounts, &call.data, true)?;
                }
            }
        }
        let makes_no_transfers_inside = |program: &Pubkey| {
            [system_program::ID, TOKEN, TOKEN_2022, COMPUTE_BUDGET].contains(program)
                || MEMO_PROGRAMS.contains(program)
        };
        if inner.is_none() && !self.programs.iter().all(makes_no_transfers_inside) {
            self.blind_spot = Some("the node does not show the calls between its programs");
        }
        Some(())
    }

    fn account(&self, index: u8) -> Option<Pubkey> {
        self.accounts.get(usize::from(index)).copied()
    }

    fn resolve(&mut self, program: u8, accounts: &[u8], data: &[u8], is_inner: bool) -> Option<()> {
        let accounts: Option<Vec<_>> = accounts.iter().map(|&index| self.account(index)).collect();
        let call = Call {
            program: self.account(program)?,
            accounts: &accounts?,
            data,
            is_inner,
        };
        self.programs.push(call.program);
        match (call.program, data) {
            (system_program::ID, _) => self.read_system(&call),
            (TOKEN | TOKEN_2022, [BATCH, batch @ ..]) => self.read_batch(&call, batch),
            (TOKEN | TOKEN_2022, _) => self.read_token(&call),
            _ => {}
        }
        Some(())
    }

    fn read_system(&mut self, call: &Call) {
        let (source, authority, destination, amount) = match (call.data, call.accounts) {
            ([SYSTEM_TRANSFER, 0, 0, 0, amount @ ..], &[from, to, ..]) => (from, from, to, amount),
            ([SYSTEM_TRANSFER_WITH_SEED, 0, 0, 0, amount @ ..], &[from, base, to, ..]) => {
                (from, base, to, amount)
            }
            _ => return,
        };
        let wrapped = self.token_accounts.get(&destination);
        let wrapped = wrapped.filter(|account| account.mint == WRAPPED_SOL);
        self.transfers.push(Transfer {
            asset: WRAPPED_SOL,
            amount: leading_number(amount),
            source,
            destination,
            from: source,
            to: wrapped.map_or(destination, |account| account.owner),
            authority,
            is_inner: call.is_inner,
            may_bear_fee: false,
        });
    }

    /// Each part of a batch starts with its number of accounts and the length of its data.
    fn read_batch(&mut self, call: &Call, mut rest: &[u8]) {
        let mut remaining = call.accounts;
        while let [count, length, parts @ ..] = rest
            && let Some((data, later)) = parts.split_at_checked(usize::from(*length))
            && let Some((accounts, others)) = remaining.split_at_checked(usize::from(*count))
        {
            self.read_token(&Call {
                accounts,
                data,
                ..*call
            });
            rest = later;
            remaining = others;
        }
    }

    fn read_token(&mut self, call: &Call) {
        match (call.data, call.accounts) {
            ([TRANSFER, amount @ ..], &[source, destination, authority, ..])
            | (
                [TRANSFER_CHECKED, amount @ ..]
                | [
                    TRANSFER_FEE_EXTENSION,
                    TRANSFER_CHECKED_WITH_FEE,
                    amount @ ..,
                ],
                &[source, _, destination, authority, ..],
            ) => {
                let holder = |address| self.token_accounts.get(&address);
                let (Some(from), Some(to)) = (holder(source), holder(destination)) else {
                    self.blind_spot = Some("the node does not say who owns its token accounts");
                    return;
                };
                self.transfers.push(Transfer {
                    asset: from.mint,
                    amount: leading_number(amount),
                    source,
                    destination,
                    from: from.owner,
                    to: to.owner,
                    authority,
                    is_inner: call.is_inner,
                    may_bear_fee: call.program == TOKEN_2022,
                });
            }
            ([INITIALIZE_ACCOUNT, ..], &[account, mint, owner, ..]) => {
                self.token_accounts
                    .insert(account, TokenAccount { mint, owner });
            }
            ([INITIALIZE_ACCOUNT_2 | INITIALIZE_ACCOUNT_3, owner @ ..], &[account, mint, ..]) => {
                let owner = leading_address(owner);
                self.token_accounts
                    .insert(account, TokenAccount { mint, owner });
            }
            ([SET_AUTHORITY, ACCOUNT_OWNER, 1, owner @ ..], [account, ..]) => {
                if let Some(account) = self.token_accounts.get_mut(account) {
                    account.owner = leading_address(owner);
                }
            }
            ([BURN | BURN_CHECKED, ..], &[account, ..]) => self.burned_from.push(account),
            ([CONFIDENTIAL_EXTENSION, ..], _) => {
                self.blind_spot = Some("it uses confidential transfers, whose amounts are hidden");
            }
            _ => {}
        }
    }
}

// The programs ran these calls, so their data is long enough.
fn leading_number(data: &[u8]) -> u64 {
    u64::from_le_bytes(data.first_chunk().copied().unwrap_or_default())
}

fn leading_address(data: &[u8]) -> Pubkey {
    Pubkey::new_from_array(data.first_chunk().copied().unwrap_or_default())
}
