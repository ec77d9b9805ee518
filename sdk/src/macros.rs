/// Returns early with a variant of `Error` that holds a message.
macro_rules! fail {
    ($variant:ident, $($message:tt)+) => {
        return Err($crate::Error::$variant(format!($($message)+)))
    };
}

/// Like `fail!`, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($failure:tt)+) => {
        if !$condition {
            fail!($($failure)+);
        }
    };
}

/// Gives a plain enum one spelling, in text and in JSON.
macro_rules! display_as_serialized {
    ($type:ty) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    };
}
