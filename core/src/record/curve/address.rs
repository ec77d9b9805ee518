use crate::primitives::EthAddress;

/// The address of a public key's two coordinates, which are its SEC 1 form without the first byte.
pub(super) fn address_of_point(coordinates: &[u8]) -> EthAddress {
    EthAddress(alloy_primitives::Address::from_raw_public_key(coordinates).into_array())
}
