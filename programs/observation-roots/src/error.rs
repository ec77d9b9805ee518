use anchor_lang::prelude::*;

macro_rules! declare_errors {
    ($($name:ident: $message:tt,)*) => {
        /// Why the program refused. The errors are numbered from 6000 in this order.
        #[error_code]
        pub enum RootsError {
            $(#[doc = $message] #[msg($message)] $name,)*
        }
    };
}

observation_roots_interface::with_errors!(declare_errors);
