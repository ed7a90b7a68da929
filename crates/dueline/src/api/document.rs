//! What the OpenAPI document says of every route, so that no handler has to.

use dueline_calendar::Moment;
use dueline_domain::{
    Key,
    dispatch::{ExecutionState, GroupState},
    queue::RequestState,
    worklist::{State, Urgency},
};
use utoipa::{
    OpenApi, PartialSchema,
    openapi::{
        Content, Ref, Required, ResponseBuilder,
        path::{Operation, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{ProblemDetails, Routes};

#[derive(OpenApi)]
#[openapi(
    info(title = "Dueline", description = "One ranked list of all that needs a person."),
    servers((url = "/api/v1")),
    security(("token" = [])),
    components(schemas(ProblemDetails, State, Urgency, Moment, RequestState, GroupState, ExecutionState,
        crate::export::FileFormat, dueline_table::DateOrder, dueline_table::DecimalSign,
        dueline_engine::imports::Importable))
)]
struct Document;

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

pub(super) fn as_json(document: &utoipa::openapi::OpenApi) -> String {
    let mut json = serde_json::json!(document);
    open_parts(&mut json, &serde_json::json!(document));
    json.to_string()
}

/// An answer can join a record, which refuses unknown fields, with fields of its own. There the record must allow them.
fn open_parts(schema: &mut serde_json::Value, document: &serde_json::Value) {
    for part in schema
        .get_mut("allOf")
        .and_then(|parts| parts.as_array_mut())
        .into_iter()
        .flatten()
    {
        let named = part["$ref"]
            .as_str()
            .and_then(|reference| document.pointer(&reference[1..]));
        if let Some(named) = named.filter(|named| named["additionalProperties"] == false) {
            *part = named.clone();
        }
        part.as_object_mut()
            .map(|fields| fields.remove("additionalProperties"));
    }
    match schema {
        serde_json::Value::Object(fields) => fields
            .values_mut()
            .for_each(|inner| open_parts(inner, document)),
        serde_json::Value::Array(entries) => entries
            .iter_mut()
            .for_each(|inner| open_parts(inner, document)),
        _ => {}
    }
}

pub(super) fn tagged(mut routes: Routes, tag: &str) -> Routes {
    for (path, item) in &mut routes.get_openapi_mut().paths.paths {
        let methods = [
            ("get", &mut item.get),
            ("put", &mut item.put),
            ("post", &mut item.post),
            ("patch", &mut item.patch),
            ("delete", &mut item.delete),
        ];
        for (method, operation) in methods {
            operation
                .iter_mut()
                .for_each(|operation| complete(operation, method, path, tag));
        }
    }
    routes
}

fn complete(operation: &mut Operation, method: &str, path: &str, tag: &str) {
    operation.tags = Some(vec![tag.to_owned()]);
    operation.operation_id = Some(format!(
        "{method}{}",
        path.replace(['/', '-'], "_")
            .replace('{', "by_")
            .replace('}', "")
    ));
    let creates =
        method == "post" && operation.responses.responses.contains_key("201") && tag != "Imports";
    let changes_item =
        method != "get" && (path.starts_with("/items/{id}") || path.starts_with("/subjects/"));
    let headers = [
        (
            "Dueline-Entity",
            "The active entity. The user's first, unless given.",
            Key::schema(),
            tag != "Settings" || path.starts_with("/jobs"),
        ),
        (
            "Dueline-On-Behalf-Of",
            "The clerk for whom a service calls.",
            Key::schema(),
            tag == "Working on items",
        ),
        (
            "Idempotency-Key",
            "Makes the creation happen once within 24 hours.",
            String::schema(),
            creates,
        ),
        (
            "If-Match",
            "The version that the change starts from.",
            String::schema(),
            changes_item || (tag == "Settings" && matches!(method, "put" | "delete")),
        ),
    ];
    for (name, description, schema, _) in headers.into_iter().filter(|(.., applies)| *applies) {
        let header = ParameterBuilder::new()
            .name(name)
            .parameter_in(ParameterIn::Header)
            .required(Required::False);
        operation.parameters.get_or_insert_default().push(
            header
                .description(Some(description))
                .schema(Some(schema))
                .build()
                .into(),
        );
    }
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let refused = ResponseBuilder::new()
        .description("The call failed. Unless the code is `unavailable`, it changed nothing.");
    operation.responses.responses.insert(
        "default".into(),
        refused.content("application/problem+json", problem).into(),
    );
}
