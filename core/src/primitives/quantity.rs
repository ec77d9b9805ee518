//! Numbers as people read them.

use std::fmt;

const SOL_DECIMALS: usize = 9;

/// Lamports, written as SOL.
#[doc(hidden)]
pub struct Sol(pub u64);

impl fmt::Display for Sol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} SOL", with_point(&self.0.to_string(), SOL_DECIMALS))
    }
}

/// A number with its noun, which takes an `s` unless there is just one.
#[doc(hidden)]
pub struct Count<N>(pub N, pub &'static str);

impl<N: fmt::Display> fmt::Display for Count<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(number, noun) = self;
        let ending = if number.to_string() == "1" { "" } else { "s" };
        write!(f, "{number} {noun}{ending}")
    }
}

/// Moves the point `decimals` places into ASCII digits. It works on text, so nothing is rounded.
pub(crate) fn with_point(digits: &str, decimals: usize) -> String {
    let padded = format!(
        "{:0>width$}",
        digits.trim_start_matches('0'),
        width = decimals + 1
    );
    let (whole, fraction) = padded.split_at(padded.len() - decimals);
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_keeps_every_digit_that_counts() {
        for (digits, decimals, written) in [
            ("1000", 6, "0.001"),
            ("0", 6, "0"),
            ("007000000", 6, "7"),
            ("1500", 0, "1500"),
            ("10000000", 6, "10"),
            (
                "123456789012345678901234567891",
                18,
                "123456789012.345678901234567891",
            ),
        ] {
            assert_eq!(with_point(digits, decimals), written);
        }
        assert_eq!(Sol(5_000).to_string(), "0.000005 SOL");
    }

    #[test]
    fn only_one_is_singular() {
        let counted = [0, 1, 2, 11].map(|number| Count(number, "day").to_string());
        assert_eq!(counted, ["0 days", "1 day", "2 days", "11 days"]);
    }
}
