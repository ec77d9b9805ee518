/// `Send + Sync`, so that a service can share what implements it among its tasks.
#[cfg(not(target_arch = "wasm32"))]
pub trait Shared: Send + Sync {}

#[cfg(not(target_arch = "wasm32"))]
impl<T: Send + Sync> Shared for T {}

/// No bound at all, since a browser's objects stay on their one thread.
#[cfg(target_arch = "wasm32")]
pub trait Shared {}

#[cfg(target_arch = "wasm32")]
impl<T> Shared for T {}
