//! A publisher's way from rows to a public folder. Each step imports only from those above it.

pub(crate) mod secrets;

pub(crate) mod input;

pub(crate) mod store;

pub(crate) mod sign;

pub(crate) mod ledger;

pub(crate) mod by_hand;

pub(crate) mod anchor;

pub(crate) mod recover;

pub(crate) mod publish;

pub(crate) mod export;

pub(crate) mod apply_retractions;

pub(crate) mod retract;

pub(crate) mod disclose;

mod letter;

pub(crate) mod notices;
