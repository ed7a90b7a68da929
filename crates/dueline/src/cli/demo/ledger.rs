//! Stands in for the bank's own application. Its ledger is closed the first time that entries are posted.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use serde_json::{Value, json};

/// Answers its address.
pub(super) async fn start() -> anyhow::Result<String> {
    let (listener, is_open) = (
        crate::cli::serve::listen("127.0.0.1:0").await?,
        Arc::new(AtomicBool::new(false)),
    );
    let book = move |headers: HeaderMap, Json(event): Json<Value>| async move {
        match headers
            .get("dueline-step-transaction")
            .and_then(|step| step.to_str().ok())
        {
            Some("book") => Ok(Json(plan(&event["data"]["reference"]))),
            Some("post-entries") if !is_open.swap(true, Ordering::Relaxed) => Err((
                StatusCode::SERVICE_UNAVAILABLE,
                "The ledger is closed for its morning run.",
            )),
            step => Ok(Json(json!({ "done": step }))),
        }
    };
    let address = listener.local_addr()?.to_string();
    tokio::spawn(
        axum::serve(
            listener,
            Router::new()
                .route("/book", post(book))
                .route("/news", post(async || ())),
        )
        .into_future(),
    );
    Ok(address)
}

fn plan(reference: &Value) -> Value {
    let source = reference
        .as_str()
        .map(|id| json!({ "type": "trade", "id": id }));
    let executions = ["reserve-limit", "post-entries", "send-advice"]
        .map(|step| json!({ "step_transaction": step, "source": source }));
    json!({ "batches": [{ "manager": "booking", "executions": executions }] })
}
