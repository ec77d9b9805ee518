use std::time::Duration;

use observation_roots_core::{
    deployment::Deployment,
    primitives::{Location, Result},
};
use pollster::block_on;

use crate::io::DiskAndWeb;

/// Reads a deployment file from a path or a URL. It decides whom you trust, so take the location
/// from the user, and never from a record or an index.
///
/// A file from the web cannot name a sandbox or a node on this machine, and those are left out.
pub fn load_deployment(location: &Location, deadline: Duration) -> Result<Deployment> {
    if let Some(path) = location.path() {
        return Deployment::read(path);
    }
    block_on(Deployment::fetch(location, &DiskAndWeb { deadline }))
}
