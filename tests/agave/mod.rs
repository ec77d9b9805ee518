//! The RPC client against a real node.

mod anchor_client;
mod deploying;
mod interruptions;
mod nodes;
mod typescript;
