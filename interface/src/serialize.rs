//! Anchor's derive writes the same Borsh as Borsh's own, and also describes the type to the IDL.

#[cfg(feature = "idl-build")]
pub(crate) use anchor_lang::AnchorSerialize as Serialize;
pub(crate) use borsh::BorshDeserialize as Deserialize;
#[cfg(not(feature = "idl-build"))]
pub(crate) use borsh::BorshSerialize as Serialize;
