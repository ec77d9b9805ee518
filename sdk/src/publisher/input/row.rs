use observation_roots_core::primitives::Result;

/// Where a row is in a day's input. Places sort in the order of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Which of the input's files it is in.
    pub file: u32,
    /// The line that it starts on, from 1. It is 0 if the row is the whole file.
    pub line: u32,
}

/// A row as its file has it, unchecked.
pub(crate) struct RawRow {
    pub place: Place,
    /// How many rows of its file come before it.
    pub index: usize,
    pub content: Content,
}

pub(crate) enum Content {
    Json(Vec<u8>),
    /// It cannot be made into JSON.
    Unreadable {
        text: Vec<u8>,
        reason: String,
    },
    /// The file is to be hashed as it is.
    File,
}

impl Content {
    pub fn text(&self) -> &[u8] {
        match self {
            Self::Json(text) | Self::Unreadable { text, .. } => text,
            Self::File => &[],
        }
    }
}

/// Takes each row of one file, with the line that it starts on.
pub(super) type Visit<'a> = &'a mut dyn FnMut(usize, Content) -> Result<()>;
