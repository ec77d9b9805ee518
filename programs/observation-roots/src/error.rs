use anchor_lang::prelude::*;

macro_rules! declare_errors {
    ($($name:ident: $message:tt,)*) => {
        /// Why the program refused. The errors are numbered from 6000 in this order.
        #[error_code]
        pub enum RootsError {
            $(#[doc = $message] #[msg($message)] $name,)*
        }

        #[cfg(feature = "cpi")]
        impl From<observation_roots_interface::RootsError> for RootsError {
            fn from(error: observation_roots_interface::RootsError) -> Self {
                match error {
                    $(observation_roots_interface::RootsError::$name => Self::$name,)*
                    _ => unreachable!("both are declared from one list"),
                }
            }
        }
    };
}

observation_roots_interface::with_errors!(declare_errors);

/// Anchor's `require!`, without the file and the line. Those take some 250 bytes of bytecode at each
/// use, and the deployer pays rent for every byte.
macro_rules! ensure {
    ($condition:expr, $error:expr) => {
        if !$condition {
            return Err($error.into());
        }
    };
}

pub(crate) use ensure;
