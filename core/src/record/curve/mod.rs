//! ECDSA on secp256k1. libsecp256k1 is the faster, and `k256` needs no C compiler for wasm.
//!
//! Both modules have the same functions. They must give the same answer to every input, or a
//! record could be genuine in a browser and invalid on the command line.

mod address;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(any(target_arch = "wasm32", test))]
mod portable;
mod tables;
mod term;

#[cfg(not(target_arch = "wasm32"))]
pub use self::native::*;
#[cfg(target_arch = "wasm32")]
pub use self::portable::*;
pub use self::tables::recover_expecting;

#[cfg(test)]
mod tests;
