//! HTTP needs tokio, and our callers need not. So it runs on a small runtime of our own, and any
//! executor can await the result, as can a plain thread that blocks.

use std::{panic, sync::LazyLock};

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

/// Runs a future on our runtime. If the caller stops waiting, it is cancelled.
pub(super) async fn in_background<T: Send + 'static>(
    task: impl Future<Output = T> + Send + 'static,
) -> T {
    joined(RUNTIME.spawn(task)).await
}

/// Runs a function that blocks, on a thread that is allowed to.
pub(super) async fn off_thread<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> T {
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
