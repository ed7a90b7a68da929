//! The simulated clients of the load tests. Some of them misbehave on purpose.
//!
//! Each public function is one step of one client, which `Load` repeats on its own thread. A step
//! writes to the log whatever the server acknowledged. It returns `None` if it stopped early,
//! because a call failed or there was nothing to do.

use std::{thread, time::Duration};

use jiff::{SignedDuration, Timestamp};
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::{
    api_client::ApiClient,
    case_clients::{FIRST_STEP, answer_mail},
    client_log::{ItemAction, RequestCompletion},
};
use crate::server::text;

/// The keys of the users who work on items.
pub const CLERKS: [&str; 4] = ["a", "b", "c", "d"];
pub const EXECUTIONS_PER_GROUP: usize = 4;

/// The least time that a request's second attempt takes. It is just within the queue's check-out
/// limit, so that the attempt is still running when the slow worker of the first one reports.
const SECOND_ATTEMPT_TIME: Duration = Duration::from_millis(1_900);

/// Creates a work item. Completing it makes a release, which needs two signatures.
pub fn create_item(api: &ApiClient) -> Option<()> {
    let body = json!({ "kind": "incoming", "title": "A credit", "action": "credit" });
    let item = api.post("admin", "/items", &body)?;
    api.log().items.insert(text(&item["id"]).to_owned());
    Some(())
}

/// Has a clerk take their next item and finish it.
pub fn work_on_item(api: &ApiClient, clerk: &str) -> Option<()> {
    // The clerk may already hold an item, from a call whose response was lost. That comes first.
    let mut held = api.get(clerk, "/worklist?state=held&limit=1")?;
    if let Some(item) = held["data"].as_array_mut()?.pop() {
        return finish_item(api, clerk, &item);
    }

    let item = api.post(clerk, "/items/next", &json!({}))?;
    api.log()
        .claims
        .push(ItemAction::new(text(&item["id"]), clerk));
    finish_item(api, clerk, &item)
}

/// Has all the clerks try to claim and finish the same item at once, whether or not they may.
pub fn race_for_item(api: &ApiClient) -> Option<()> {
    let page = api.get("admin", "/items?limit=5")?;
    let item = page["data"].as_array()?.choose(&mut rand::rng())?;

    thread::scope(|scope| {
        for clerk in CLERKS {
            scope.spawn(move || claim_and_finish(api, clerk, item));
        }
    });
    Some(())
}

/// Tries to claim an item, and then tries to finish it even if the claim was refused.
fn claim_and_finish(api: &ApiClient, clerk: &str, item: &Value) -> Option<()> {
    let id = text(&item["id"]);
    let claimed = api.post(clerk, &format!("/items/{id}/claim"), &json!({}));
    if claimed.is_some() {
        api.log().claims.push(ItemAction::new(id, clerk));
    }
    finish_item(api, clerk, item)
}

/// Signs a release, or completes any other item.
fn finish_item(api: &ApiClient, clerk: &str, item: &Value) -> Option<()> {
    let id = text(&item["id"]);
    let verb = if item["kind"] == "release" {
        "sign"
    } else {
        "complete"
    };
    let mut body = json!({});
    if item["action"] == FIRST_STEP {
        answer_mail(api, clerk, item);
        body["outcome"] = json!("pass");
    }
    api.post(clerk, &format!("/items/{id}/{verb}"), &body)?;
    api.log().finishes.push(ItemAction::new(id, clerk));
    Some(())
}

/// Enqueues a request with a random payload.
pub fn enqueue_request(api: &ApiClient) -> Option<()> {
    let payload = json!(rand::random::<u64>().to_string());
    let request = api.post(
        "admin",
        "/queues/q/requests",
        &json!({ "payload": payload }),
    )?;
    api.log()
        .enqueued
        .insert(text(&request["id"]).to_owned(), payload);
    Some(())
}

/// Enqueues several requests for a few groups, in a queue whose processor posts to the mock host.
pub fn enqueue_in_groups(api: &ApiClient) -> Option<()> {
    let mut requests = Vec::new();
    for _ in 0..6 {
        let group = ["x", "y", "z"].choose(&mut rand::rng())?;
        let payload = json!({ "of_group": group, "nonce": rand::random::<u64>().to_string() });
        requests.push(json!({ "group": group, "payload": payload }));
    }

    let body = json!({ "requests": requests });
    let created = api.post("admin", "/queues/grouped/requests/bulk", &body)?;
    for (id, request) in created["ids"].as_array()?.iter().zip(requests) {
        let id = text(id).parse().ok()?;
        api.log().grouped.insert(id, request["payload"].clone());
    }
    Some(())
}

/// Reads the next events of the feed.
pub fn follow_feed(api: &ApiClient) -> Option<()> {
    let cursor = api.log().feed_cursor.clone();
    let page = api.get("admin", &format!("/events?after={cursor}"))?;

    let mut log = api.log();
    log.events.extend_from_slice(page["data"].as_array()?);
    log.feed_cursor = text(&page["next"]).to_owned();
    Some(())
}

/// Checks out a request, pretends to work on it for `work_time`, and completes it.
pub fn work_on_request(api: &ApiClient, work_time: Duration) -> Option<()> {
    let mut checkout = api.post("admin", "/queues/q/checkout", &json!({ "wait": "1s" }))?;
    let request = checkout["requests"].as_array_mut()?.pop()?;
    let id = text(&request["id"]).to_owned();
    let lease = text(&request["lease"]).to_owned();
    let attempt = request["attempt"].as_i64()?;

    api.log()
        .delivered
        .insert(id.clone(), request["payload"].clone());
    api.log()
        .leases
        .insert((id.clone(), attempt), lease.clone());

    if attempt == 2 {
        thread::sleep(work_time.max(SECOND_ATTEMPT_TIME));
    } else {
        thread::sleep(work_time);
    }

    let body = json!({ "leases": [lease], "result": lease });
    let response = api.post("admin", "/queues/q/complete", &body)?;
    let accepted = response["stale"] == json!([]);
    api.log().completions.push(RequestCompletion {
        request: id,
        lease,
        accepted,
    });
    Some(())
}

/// Dispatches an event group with one batch. Its executions are listed in reverse, to check that
/// the server runs them in the order of `seq`.
pub fn dispatch_group(api: &ApiClient) -> Option<()> {
    // The marker lets the checker tell which posts to the mock host came from this group.
    let marker = u64::from(rand::random::<u32>());
    let executions: Vec<Value> = (0..EXECUTIONS_PER_GROUP)
        .rev()
        .map(|seq| json!({ "seq": seq, "payload": { "mark": marker, "seq": seq } }))
        .collect();

    let body = json!({
        "batches": [{ "manager": "m", "executions": executions }],
        "dispatch": true,
    });
    let group = api.post("admin", "/event-groups", &body)?;
    api.log()
        .group_markers
        .insert(text(&group["id"]).to_owned(), marker);
    Some(())
}

/// Saves a job that is to post to the mock host once, two seconds from now.
pub fn schedule_job(api: &ApiClient, host_address: &str) -> Option<()> {
    let key = format!("j{}", rand::random::<u32>());
    let at = Timestamp::now() + SignedDuration::from_secs(2);
    let job = json!({
        "schedule": { "every": "once", "at": at.to_string() },
        "step": { "http": format!("http://{host_address}") },
    });
    let saved = api.put("admin", &format!("/jobs/{key}"), &job)?;

    // If a fault delayed the call until after the job's time, the job will never run.
    let will_run = !saved["next_start_at"].is_null();
    let has_run = !saved["last_run"].is_null();
    if will_run || has_run {
        api.log().jobs.insert(key);
    }
    Some(())
}
