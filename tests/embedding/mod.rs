//! The SDK as a service would embed it.

mod asynchronous;
mod errors;
mod in_memory;
mod long_lived;
mod reading;
mod remote_signer;

use observation_roots_sdk::{
    Client, Deployment, Location, Observer, ObserverKey, ReadFile, Subject,
};

use crate::support::publisher::Publisher;

const OBSERVER_ID: &str = "did:web:observer.example#1";

impl Publisher {
    pub fn deployment(&self) -> Deployment {
        Deployment::read(self.path("deployment.json")).unwrap()
    }

    /// While it lives, a sandbox is locked against the command.
    fn client(&self) -> Client {
        let deployment = self.deployment();
        Client::new(&deployment.rpc.clone().unwrap(), deployment).unwrap()
    }

    pub fn location(&self, name: &str) -> Location {
        self.path(name).as_path().into()
    }

    pub fn subject(&self, name: &str) -> Subject {
        Subject::parse(self.read(name).as_bytes()).unwrap()
    }

    fn local_observer(&self) -> Observer {
        Observer::new(
            ObserverKey::read(self.path("observer.key")).unwrap(),
            OBSERVER_ID,
        )
        .unwrap()
    }
}
