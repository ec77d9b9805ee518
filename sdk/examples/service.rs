//! A web service that verifies the records which are posted to it.
//!
//! ```sh
//! cargo run -p observation-roots-sdk --example service -- deployment.json
//! curl --data-binary @record.json http://127.0.0.1:8402/verify
//! ```

use std::sync::Arc;

use axum::{Json, Router, body::Bytes, extract::State, http::StatusCode, routing::post};
use observation_roots_sdk::{
    AsyncVerifier, Deployment, ReadFile, Subject, Verification, VerifyOptions,
};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: service DEPLOYMENT")?;
    let verifier = AsyncVerifier::new(Deployment::read(path)?, VerifyOptions::default())?;
    let listener = TcpListener::bind("127.0.0.1:8402").await?;
    Ok(axum::serve(listener, routes(verifier)).await?)
}

/// All requests share one verifier, and with it one rate limit for each node.
pub fn routes(verifier: AsyncVerifier) -> Router {
    Router::new()
        .route("/verify", post(verify))
        .with_state(Arc::new(verifier))
}

/// A forged record and a node that is down are both results, which the answer's `status` tells apart.
async fn verify(
    State(verifier): State<Arc<AsyncVerifier>>,
    record: Bytes,
) -> Result<Json<Verification>, (StatusCode, String)> {
    let subject =
        Subject::parse(&record).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    match verifier.verify(&subject).await {
        Ok(verification) => Ok(Json(verification)),
        Err(misconfigured) => Err((StatusCode::INTERNAL_SERVER_ERROR, misconfigured.to_string())),
    }
}
