//! HTTP needs tokio, and our callers need not. So it runs on a small runtime of our own, and any
//! executor can await the result, as can a plain thread that blocks.

use std::{cell::Cell, panic, sync::LazyLock};

use tokio::{
    runtime::{Builder, Runtime},
    task::{AbortHandle, JoinHandle},
};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("observation-roots-io")
        .enable_all()
        .build()
        .expect("the system lets a thread start")
});

thread_local!(static MAY_BLOCK: Cell<bool> = const { Cell::new(false) });

/// Blocks on a future that reads one file after another. Handing each read to another thread would
/// take longer than the read.
pub(crate) fn block_on_reads<T>(task: impl Future<Output = T>) -> T {
    let before = MAY_BLOCK.replace(true);
    let result = pollster::block_on(task);
    MAY_BLOCK.set(before);
    result
}

/// Runs a future on our runtime. If the caller stops waiting, it is cancelled.
pub(super) async fn in_background<T: Send + 'static>(
    task: impl Future<Output = T> + Send + 'static,
) -> T {
    joined(RUNTIME.spawn(task)).await
}

/// Runs a function that blocks, on a thread that is allowed to.
pub(super) async fn off_thread<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> T {
    if MAY_BLOCK.get() {
        return task();
    }
    joined(RUNTIME.spawn_blocking(task)).await
}

async fn joined<T>(task: JoinHandle<T>) -> T {
    let _cancel = CancelOnDrop(task.abort_handle());
    // Inside a tokio task that has used up its turn, a caller that blocks would never be woken.
    let ended = tokio::task::coop::unconstrained(task).await;
    ended.unwrap_or_else(|failed| panic::resume_unwind(failed.into_panic()))
}

struct CancelOnDrop(AbortHandle);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
