//! Renders the OpenAPI document as one page for people. It has no script, and loads nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::schemas::referred_name;
use crate::web::STYLE;

pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// One method of one path.
struct Route<'a> {
    method: &'a str,
    path: &'a str,
    operation: &'a Value,
}

/// `tags` are the headings of the routes, in order.
pub fn render(document: &Value, tags: &[&str]) -> String {
    let routes = routes_in(&document["paths"]);
    let schemas = &document["components"]["schemas"];
    let introduction = document["info"]["description"].as_str().unwrap_or_default();

    let content = html! {
        h1 { "Dueline's API" }
        @for paragraph in introduction.split("\n\n") { p { (prose(paragraph)) } }
        p {
            "All paths are under " code { "/api/v1" } ". This page is made from "
            a href="openapi.json" { "the OpenAPI document" } "."
        }
        nav.contents aria-label="Contents" {
            @for tag in tags.iter().chain(&["Webhooks", "Types"]) {
                a href={ "#" (anchor(tag)) } { (tag) }
            }
        }
        @for tag in tags {
            h2 #(anchor(tag)) { (tag) }
            @for route in routes.iter().filter(|route| route.operation["tags"][0] == *tag) {
                (route_card(route, schemas))
            }
        }
        h2 #(anchor("Webhooks")) { "Webhooks" }
        @for webhook in &routes_in(&document["webhooks"]) { (route_card(webhook, schemas)) }
        h2 #(anchor("Types")) { "Types" }
        @for (name, schema) in entries(schemas) { (type_card(name, schema)) }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Dueline's API" }
                style { (PreEscaped(STYLE)) (PreEscaped(include_str!("reference.css"))) }
            }
            body { main { (content) } }
        }
    };
    page.into_string()
}

fn routes_in(paths: &Value) -> Vec<Route<'_>> {
    let mut routes = Vec::new();
    for (path, methods) in entries(paths) {
        for (method, operation) in entries(methods) {
            routes.push(Route {
                method,
                path,
                operation,
            });
        }
    }
    routes
}

fn route_card(route: &Route, schemas: &Value) -> Markup {
    let operation = route.operation;
    html! {
        details.card #(text(&operation["operationId"])) {
            summary {
                code { (route.method.to_uppercase()) " " (route.path) }
                (prose(text(&operation["summary"])))
            }
            p { (description(operation)) }
            @if let Some(parameters) = operation["parameters"].as_array() {
                h3 { "Parameters" }
                table { @for parameter in parameters { (parameter_row(parameter)) } }
            }
            @for (media_type, body) in entries(&operation["requestBody"]["content"]) {
                h3 { "Body" }
                p { (type_name(&body["schema"])) ", as " code { (media_type) } }
                (fields_and_example(resolved(&body["schema"], schemas)))
            }
            h3 { "Responses" }
            table {
                @for (status, response) in entries(&operation["responses"]) {
                    (response_row(status, response))
                }
            }
        }
    }
}

fn parameter_row(parameter: &Value) -> Markup {
    html! {
        tr {
            td { code { (text(&parameter["name"])) } (required_mark(parameter["required"] == true)) }
            td { (type_name(&parameter["schema"])) ", in the " (text(&parameter["in"])) }
            td { (description(parameter)) }
        }
    }
}

fn response_row(status: &str, response: &Value) -> Markup {
    let body = entries(&response["content"]).next();
    html! {
        tr {
            td { @if status == "default" { "Other" } @else { (status) } }
            td { @if let Some((_, body)) = body { (type_name(&body["schema"])) } }
            td { (description(response)) }
        }
    }
}

fn type_card(name: &str, schema: &Value) -> Markup {
    html! {
        section.card #(name) {
            h3 { (name) }
            p { (description(schema)) }
            @if schema.get("properties").is_none() { p { (type_name(schema)) } }
            (fields_and_example(schema))
        }
    }
}

fn fields_and_example(schema: &Value) -> Markup {
    let rows = field_rows(schema);
    html! {
        @if !rows.0.is_empty() { table { (rows) } }
        @if let Some(example) = schema["examples"].get(0) {
            pre tabindex="0" { (format!("{example:#}")) }
        }
    }
}

/// Renders a row for each field of an object, and of the unnamed objects that it is made of.
fn field_rows(schema: &Value) -> Markup {
    let required = elements(&schema["required"]);
    html! {
        @for (name, field) in entries(&schema["properties"]) {
            tr {
                td { code { (name) } (required_mark(required.contains(&name.as_str().into()))) }
                td { (type_name(field)) }
                td { (description(field)) }
            }
        }
        @for part in elements(&schema["allOf"]) { (field_rows(part)) }
    }
}

/// Says in a few words what values a schema takes, with links to the named types.
fn type_name(schema: &Value) -> Markup {
    if let Some(name) = referred_name(schema) {
        return html! { a href={ "#" (name) } { (name) } };
    }
    for (keyword, conjunction) in [("anyOf", " or "), ("oneOf", " or "), ("allOf", " with ")] {
        if let Some(parts) = schema[keyword].as_array() {
            return joined(parts.iter().map(type_name), conjunction);
        }
    }
    if let Some(values) = schema["enum"].as_array() {
        return joined(values.iter().map(|value| html! { code { (value) } }), ", ");
    }

    match &schema["type"] {
        Value::Null => html! { "any JSON" },
        Value::Array(types) => joined(types.iter().map(|one| plain_type(one, schema)), " or "),
        only => plain_type(only, schema),
    }
}

/// Names one of a schema's JSON types.
fn plain_type(json_type: &Value, schema: &Value) -> Markup {
    let values = &schema["additionalProperties"];
    let fields = entries(&schema["properties"]).map(|(name, _)| html! { code { (name) } });
    match text(json_type) {
        "array" => html! { "list of " (type_name(&schema["items"])) },
        "object" if values.is_object() => html! { "map to " (type_name(values)) },
        "object" if schema["properties"].is_object() => html! { "{ " (joined(fields, ", ")) " }" },
        "string" if schema["format"].is_string() => html! { (text(&schema["format"])) },
        other => html! { (other) },
    }
}

/// Returns the schema that a body refers to, even if the body is optional.
fn resolved<'a>(schema: &'a Value, schemas: &'a Value) -> &'a Value {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    referred_name(schema).map_or(schema, |name| &schemas[name])
}

/// An optional field has its description on the choice that isn't null.
fn description(described: &Value) -> Markup {
    let inner = text(&described["anyOf"][0]["description"]);
    html! { (prose(inner)) " " (prose(text(&described["description"]))) }
}

/// Renders a text whose only markup is `code`.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn required_mark(is_required: bool) -> Markup {
    html! { @if is_required { " " small.muted { "required" } } }
}

fn joined(parts: impl Iterator<Item = Markup>, separator: &str) -> Markup {
    html! {
        @for (index, part) in parts.enumerate() {
            @if index > 0 { (separator) }
            (part)
        }
    }
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-")
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
