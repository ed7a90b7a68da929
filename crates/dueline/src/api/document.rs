//! Builds the OpenAPI document. It adds what many routes have in common, such as their headers and
//! their error response, so that no handler has to declare it.

pub(super) mod reference;
mod schemas;
mod webhooks;

use dueline_calendar::Moment;
use dueline_domain::{
    Key,
    dispatch::{ExecutionState, GroupState},
    queue::RequestState,
    worklist::{State, Urgency},
};
use serde_json::{Map, Value};
use utoipa::{
    OpenApi, PartialSchema,
    openapi::{
        Content, Ref, RefOr, Required, ResponseBuilder, Schema,
        path::{Operation, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{ProblemDetails, Routes};

#[derive(OpenApi)]
#[openapi(
    info(title = "Dueline"),
    servers((url = "/api/v1")),
    security(("token" = [])),
    components(schemas(
        ProblemDetails,
        State,
        Urgency,
        Moment,
        RequestState,
        GroupState,
        ExecutionState,
        crate::export::FileFormat,
        dueline_engine::imports::MatchOn,
        dueline_table::DateOrder,
        dueline_table::DecimalSign,
        dueline_engine::imports::Importable,
    ))
)]
struct Document;

/// Returns a router without routes, whose document has the title and the shared components.
pub(super) fn empty() -> Routes {
    let mut document = Document::openapi();
    document.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", bearer);
    Routes::with_openapi(document)
}

/// Returns the finished document.
pub(super) fn to_json(document: &utoipa::openapi::OpenApi) -> Value {
    let mut json = serde_json::json!(document);
    json["info"]["description"] = include_str!("document/introduction.md").into();
    webhooks::describe(&mut json);
    schemas::make_exact(&mut json);

    let examples: Map<String, Value> = serde_json::from_str(include_str!("document/examples.json"))
        .expect("the examples are JSON");
    for (name, example) in examples {
        json["components"]["schemas"][name]["examples"] = Value::Array(vec![example]);
    }
    json
}

/// Puts a group of routes under a tag, and completes their descriptions.
pub(super) fn with_tag(mut routes: Routes, tag: &str) -> Routes {
    for (path, item) in &mut routes.get_openapi_mut().paths.paths {
        let methods = [
            ("get", &mut item.get),
            ("put", &mut item.put),
            ("post", &mut item.post),
            ("patch", &mut item.patch),
            ("delete", &mut item.delete),
        ];
        for (method, operation) in methods {
            let Some(operation) = operation else {
                continue;
            };
            operation.tags = Some(vec![tag.to_owned()]);
            operation.operation_id = Some(operation_id(method, path));
            add_common_headers(operation, method, path, tag);
            describe_responses(operation);
            add_error_response(operation);
        }
    }
    routes
}

/// Returns an id such as `post_items_by_id_claim`. Generated clients name their functions after it.
fn operation_id(method: &str, path: &str) -> String {
    let name = path
        .replace(['/', '-'], "_")
        .replace('{', "by_")
        .replace('}', "");
    format!("{method}{name}")
}

fn add_common_headers(operation: &mut Operation, method: &str, path: &str, tag: &str) {
    if tag != "Settings" || path.starts_with("/jobs") {
        let description = "The active entity. It defaults to the user's first.";
        add_header(operation, "Dueline-Entity", description, Key::schema());
    }

    if matches!(tag, "Working on items" | "Working together") {
        let description = "The clerk for whom a service calls.";
        add_header(
            operation,
            "Dueline-On-Behalf-Of",
            description,
            Key::schema(),
        );
    }

    let creates = method == "post" && operation.responses.responses.contains_key("201");
    // A repeated upload is known by its content.
    let is_upload = tag == "Imports" || tag == "Documents" || path.starts_with("/mailboxes");
    if creates && !is_upload {
        let description = "Makes the creation happen once within 24 hours.";
        add_header(operation, "Idempotency-Key", description, String::schema());
    }

    let names_item = path.starts_with("/items/{id}") || path.starts_with("/subjects/");
    let changes_item = names_item && method != "get";
    let changes_setting = tag == "Settings" && matches!(method, "put" | "delete");
    if changes_item || changes_setting {
        let description = "The version that the change starts from.";
        add_header(operation, "If-Match", description, String::schema());
    }
}

fn add_header(operation: &mut Operation, name: &str, description: &str, schema: RefOr<Schema>) {
    let header = ParameterBuilder::new()
        .name(name)
        .parameter_in(ParameterIn::Header)
        .required(Required::False)
        .description(Some(description))
        .schema(Some(schema))
        .build();
    let parameters = operation.parameters.get_or_insert_default();
    parameters.push(header.into());
}

/// Gives each response that has no description the usual one for its status.
fn describe_responses(operation: &mut Operation) {
    for (status, response) in &mut operation.responses.responses {
        let RefOr::T(response) = response else {
            continue;
        };
        let usual = match status.as_str() {
            "201" => "It was created.",
            "202" => "It was accepted, and is not done yet.",
            "204" => "The call succeeded, and has nothing to return.",
            _ => "The call succeeded.",
        };
        if response.description.is_empty() {
            response.description = usual.to_owned();
        }
    }
}

fn add_error_response(operation: &mut Operation) {
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let response = ResponseBuilder::new()
        .description("The call failed. Unless the code is `unavailable`, it changed nothing.")
        .content("application/problem+json", problem);
    let responses = &mut operation.responses.responses;
    responses.insert("default".into(), response.into());
}
