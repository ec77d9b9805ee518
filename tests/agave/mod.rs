//! The RPC client against a real node.

mod anchor_client;
mod interruptions;
mod nodes;
