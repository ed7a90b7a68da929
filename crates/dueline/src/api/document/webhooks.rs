//! Describes what Dueline sends by itself: events, as the feed and the triggers have them, and the
//! calls of `http` steps. The engine builds those bodies as JSON, so they have no type to derive from.

use dueline_domain::trigger::TriggerEventType;
use serde_json::{Value, json};
use strum::VariantArray;

pub(super) fn describe(document: &mut Value) {
    let schemas = &mut document["components"]["schemas"];
    let id = json!({ "type": "string", "description": "It never changes, and is also a cursor." });
    add_events(schemas, "FeedEvent", "id", &id);
    add_events(schemas, "WebhookEvent", "trigger", &named("Key"));
    schemas["JobCall"] = job_call();

    document["webhooks"] = json!({
        "event": webhook("event", "An event that a trigger passes on", named("WebhookEvent")),
        "job": webhook("job", "A run of a job", named("JobCall")),
        "work": webhook("work", "The payload of a request or an execution", named("Data")),
    });
}

/// Adds a schema for the events about each sort of record, and one called `name` for any of them.
/// Each has `own_field` beside the fields that all events have.
fn add_events(schemas: &mut Value, name: &str, own_field: &str, own_schema: &Value) {
    let mut choices = Vec::new();
    for (record, data) in event_data() {
        let prefix = format!("{}-", record.to_lowercase());
        let types: Vec<_> = TriggerEventType::VARIANTS
            .iter()
            .map(TriggerEventType::to_string)
            .filter(|event_type| event_type.starts_with(&prefix))
            .collect();

        let choice = format!("{record}{name}");
        schemas[&choice] = json!({
            "type": "object",
            "required": [own_field, "type", "timestamp", "entity", "data"],
            "properties": {
                own_field: own_schema,
                "type": { "type": "string", "enum": types },
                "timestamp": { "type": "string", "format": "date-time" },
                "entity": named("Key"),
                "data": data,
            },
        });
        choices.push(named(&choice));
    }
    schemas[name] = json!({
        "description": "Something that has happened. Its `type` decides what its `data` is.",
        "oneOf": choices,
    });
}

/// Returns the sorts of record that events are about, each with the schema of such an event's data.
fn event_data() -> [(&'static str, Value); 5] {
    let text = json!({ "type": "string" });
    let of_release = json!({
        "reference": or_null(text.clone()),
        "contract": or_null(named("Contract")),
        "customer": or_null(text),
        "fields": { "type": "object" },
    });
    let of_group = json!({
        "source": or_null(named("Source")),
        "failure": or_null(named("Execution")),
    });
    [
        ("Item", named("Item")),
        ("Release", extended("Release", &of_release)),
        ("Job", named("JobRun")),
        (
            "Request",
            extended("Request", &json!({ "queue": named("Key") })),
        ),
        ("Group", extended("Group", &of_group)),
    ]
}

fn job_call() -> Value {
    json!({
        "type": "object",
        "description": "What a job posts to its host.",
        "required": ["job", "run", "slot", "entity"],
        "properties": {
            "job": named("Key"),
            "run": named("Id"),
            "slot": { "type": ["string", "null"], "format": "date-time" },
            "entity": named("Key"),
        },
    })
}

fn webhook(name: &str, summary: &str, body: Value) -> Value {
    let header = |name: &str, description: &str| {
        json!({
            "name": name,
            "in": "header",
            "required": true,
            "description": description,
            "schema": { "type": "string" },
        })
    };
    json!({ "post": {
        "operationId": format!("webhook_{name}"),
        "summary": summary,
        "description": "It is signed as Standard Webhooks describes, and may arrive more than once.",
        "security": [],
        "parameters": [
            header("webhook-id", "It is the same for each attempt at the same work."),
            header("webhook-timestamp", "When it was sent, in seconds since 1970."),
            header("webhook-signature", "The signature, by the key from `GET /webhook-secret`."),
            header("dueline-entity", "The entity that the work belongs to."),
        ],
        "requestBody": { "required": true, "content": { "application/json": { "schema": body } } },
        "responses": {
            "2XX": { "description": "The work is done. The body is kept as its result." },
            "default": { "description": "It failed. A queue tries again, and honours `Retry-After`." },
        },
    }})
}

fn named(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn or_null(schema: Value) -> Value {
    json!({ "anyOf": [schema, { "type": "null" }] })
}

/// Returns the schema of a record with some more fields, all of which are there.
fn extended(record: &str, fields: &Value) -> Value {
    let names: Vec<_> = fields
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys())
        .collect();
    json!({ "allOf": [named(record), { "type": "object", "required": names, "properties": fields }] })
}
