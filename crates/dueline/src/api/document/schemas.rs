//! Rewrites the schemas that utoipa derives, where a validator or a generator of clients would read
//! them in another way than they are meant.

use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

pub(super) fn make_exact(document: &mut Value) {
    let named = document["components"]["schemas"].clone();
    for_each_schema(document, &|schema| refer_to_listed_type(schema, &named));
    for_each_schema(document, &|schema| {
        allow_extra_fields_in_all_of(schema, &named)
    });

    for_each_schema(document, &|schema| {
        allow_any_fields_in_free_object(schema);
        allow_null_twice(schema);
        describe_default(schema);
    });
}

/// Calls `rewrite` on each object that may be a schema. The keys of `properties` are the names of
/// fields, so that object is not one.
fn for_each_schema(value: &mut Value, rewrite: &dyn Fn(&mut Schema)) {
    match value {
        Value::Object(schema) => {
            rewrite(schema);
            for (keyword, inner) in schema {
                match (keyword.as_str(), inner) {
                    ("properties" | "responses", Value::Object(by_name)) => {
                        for inner in by_name.values_mut() {
                            for_each_schema(inner, rewrite);
                        }
                    }
                    (_, inner) => for_each_schema(inner, rewrite),
                }
            }
        }
        Value::Array(entries) => {
            for entry in entries {
                for_each_schema(entry, rewrite);
            }
        }
        _ => {}
    }
}

/// A generic type such as a page has a copy of its rows' schema, for which a client would get a
/// second type. This puts a reference in its place.
fn refer_to_listed_type(schema: &mut Schema, named: &Value) {
    let Some(row) = schema.get_mut("items") else {
        return;
    };
    let mut all_named = named.as_object().into_iter().flatten();
    if let Some((name, _)) = all_named.find(|(_, other)| *other == row) {
        *row = json!({ "$ref": format!("#/components/schemas/{name}") });
    }
}

/// A response can join a record, which refuses unknown fields, with fields of its own. No value
/// could match such a schema unless the record allows those fields there.
fn allow_extra_fields_in_all_of(schema: &mut Schema, named: &Value) {
    let Some(Value::Array(parts)) = schema.get_mut("allOf") else {
        return;
    };
    for part in parts {
        // A named schema stays strict for its other uses, so this place gets a copy of it.
        if let Some(name) = referred_name(part)
            && named[name]["additionalProperties"] == false
        {
            *part = named[name].clone();
        }
        if let Some(fields) = part.as_object_mut() {
            fields.remove("additionalProperties");
        }
    }
}

/// Generators take an object without any listed field for one that is always empty.
fn allow_any_fields_in_free_object(schema: &mut Schema) {
    let is_object = match schema.get("type") {
        Some(Value::Array(types)) => types.contains(&json!("object")),
        Some(only) => only == "object",
        None => false,
    };
    if is_object && !schema.contains_key("properties") {
        schema.entry("additionalProperties").or_insert(true.into());
    }
}

/// An optional value is derived as one of its type and null. Where the type allows null too, as
/// free JSON does, null would match both, and so be invalid.
fn allow_null_twice(schema: &mut Schema) {
    let choices = schema.get("oneOf").and_then(Value::as_array);
    let is_optional = choices.is_some_and(|choices| choices.contains(&json!({ "type": "null" })));
    if is_optional && let Some(choices) = schema.remove("oneOf") {
        schema.insert("anyOf".to_owned(), choices);
    }
}

/// Generators make a field with a default required, or send the default themselves. So the default
/// is only told in the description.
fn describe_default(schema: &mut Schema) {
    let Some(default) = schema
        .remove("default")
        .filter(|default| !default.is_null())
    else {
        return;
    };
    let description = schema.get("description").and_then(Value::as_str);
    let description = format!("{} Default: `{default}`.", description.unwrap_or_default());
    schema.insert("description".to_owned(), description.trim_start().into());
}

/// Returns the name of the schema that a reference points to.
pub(super) fn referred_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}
