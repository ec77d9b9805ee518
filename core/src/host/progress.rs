use std::{fmt, sync::Arc};

/// How far one step of a long operation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, which also says what is counted.
    pub step: Step,
    /// How many are done. A step starts at 0, and stops short of `total` only if some could not be done.
    pub done: u64,
    /// How many there are.
    pub total: u64,
}

/// The steps that can take long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// A build checks a day's rows.
    ReadRows,
    /// A build signs a day's records.
    SignRecords,
    /// A build gives each record of a small day its file.
    WriteRecords,
    /// A built day's records are checked again, before they are anchored or published.
    CheckRecords,
    /// A day's records take the name of its memo.
    MarkRecords,
    /// The unfinished days of a working folder are anchored.
    AnchorDays,
    /// Files are written into the public folder.
    PublishFiles,
    /// An audit checks the published records of every day.
    AuditRecords,
    /// The pieces of a program are uploaded.
    UploadPieces,
    /// A wallet's blocks or transactions are read for its transfers.
    ReadWallets,
}

/// Where a long operation says how far it is. The default tells nobody.
#[derive(Clone, Default)]
pub struct Reporter {
    counts: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    lines: Option<Arc<LineSink>>,
}

type LineSink = dyn Fn(&str) + Send + Sync;

impl Reporter {
    /// Has `listener` told of each step's count. It is called often, so it must be quick.
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.counts = Some(Arc::new(listener));
        self
    }

    /// Has `listener` told in words of what cannot be counted, such as a transaction being sent.
    pub fn on_line(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.lines = Some(Arc::new(listener));
        self
    }

    #[doc(hidden)]
    pub fn count(&self, step: Step, done: usize, total: usize) {
        if let Some(listener) = &self.counts {
            listener(Progress {
                step,
                done: done as u64,
                total: total as u64,
            });
        }
    }

    #[doc(hidden)]
    pub fn line(&self, text: impl fmt::Display) {
        if let Some(listener) = &self.lines {
            listener(&text.to_string());
        }
    }
}

impl fmt::Debug for Reporter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reporter").finish_non_exhaustive()
    }
}
