/// Returns early with a variant of `Error` that holds a message.
#[doc(hidden)]
#[macro_export]
macro_rules! fail {
    ($variant:ident, $($message:tt)+) => {
        return Err($crate::primitives::Error::$variant(format!($($message)+)))
    };
}

/// Returns early as `fail!` does, unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($failure:tt)+) => {
        if !$condition {
            $crate::fail!($($failure)+);
        }
    };
}

/// Gives a plain enum one spelling, in text and in JSON.
#[doc(hidden)]
#[macro_export]
macro_rules! display_as_serialized {
    ($type:ty) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    };
}
