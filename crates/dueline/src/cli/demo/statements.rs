//! Fills the demo's queue of statements, which has a group for each customer and waits for a worker.

use dueline_domain::Key;
use dueline_engine::{Engine, Result};
use serde_json::json;

use super::actions::{caller, from_json};

pub(super) async fn enqueue(engine: &Engine) -> Result<()> {
    let mut requests = Vec::new();
    for (customer, months) in [("corvid", 6), ("alder", 2), ("elmwood", 1)] {
        for month in 1..=months {
            let payload = json!({ "customer": customer, "month": month });
            requests.push(json!({ "payload": payload, "group": customer }));
        }
    }

    let gateway = caller(engine, "gateway").await?;
    let queue = Key::fixed("statements");
    engine
        .enqueue_all(gateway, queue, from_json(json!(requests)))
        .await?;
    Ok(())
}
