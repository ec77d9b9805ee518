use k256::AffinePoint;

/// An entry of a table, in the form that a library adds fastest.
pub(super) trait Term: Copy {
    /// The point is not at infinity.
    fn from_affine(point: AffinePoint) -> Self;

    /// The `x` of the sum and whether its `y` is odd, unless it is at infinity.
    fn sum(terms: &[Self]) -> Option<([u8; 32], bool)>;
}
