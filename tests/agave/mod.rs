//! The RPC client against a real node.

mod anchor_client;
mod anchor_transport;
mod deploying;
mod installed;
mod interruptions;
mod job;
mod long_proofs;
mod nodes;
mod typescript;
mod upgrading;
