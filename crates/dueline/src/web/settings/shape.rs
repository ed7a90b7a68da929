//! Describes the fields of each sort of record, as far as a form needs to know them.
//!
//! The description is read from the OpenAPI schema of [`Settings`]. So a new setting gets its
//! control without any work here, and its doc comment becomes that control's help unless
//! [`super::help`] has a text for it.

use std::{collections::HashMap, sync::LazyLock};

use dueline_domain::{
    Amount,
    office::{Collection, Settings},
};
use serde_json::Value;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Ref, RefOr, Schema, Type,
        schema::{AdditionalProperties, ArrayItems, Object, SchemaType},
    },
};

/// The type of a value, which decides its control.
#[derive(Debug, Clone)]
pub(super) enum Shape {
    Text {
        example: Option<String>,
    },
    Number,
    Flag,
    /// One of these values.
    Choice(Vec<String>),
    /// Any other value, which is typed as JSON.
    Json,
    /// An object with a fixed set of fields.
    Object(Vec<Member>),
    List(Box<Shape>),
    /// A list whose order and repeats mean nothing.
    Set(Box<Shape>),
    /// An object whose keys the admin chooses, and whose values all have this shape.
    Map(Box<Shape>),
}

/// One field of an object.
#[derive(Debug, Clone)]
pub(super) struct Member {
    pub name: String,
    pub help: Option<String>,
    pub required: bool,
    /// Whether its text is a sum of money.
    pub is_amount: bool,
    pub shape: Shape,
}

/// The shape of all the settings, which has one member for each collection.
static SETTINGS: LazyLock<Shape> = LazyLock::new(|| {
    let mut named = Vec::new();
    Settings::schemas(&mut named);
    let schemas = Schemas(named.into_iter().collect());
    schemas.shape(&Settings::schema())
});

impl Shape {
    /// Returns the shape of one record of a collection.
    pub fn of(collection: Collection) -> &'static Self {
        let name: &str = collection.into();
        let member = SETTINGS
            .members()
            .iter()
            .find(|member| member.name == name)
            .expect("each collection is a field of the settings");
        match &member.shape {
            Self::Map(keyed_record) => keyed_record,
            single_record => single_record,
        }
    }

    /// Returns an object's fields. Any other shape has none.
    pub fn members(&self) -> &[Member] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    /// Returns whether a value of this shape takes a group of controls, rather than one.
    pub fn is_nested(&self) -> bool {
        match self {
            Self::Object(_) | Self::Map(_) => true,
            Self::List(entry) => entry.is_nested(),
            _ => false,
        }
    }
}

/// The schemas that others refer to, by their names.
struct Schemas(HashMap<String, RefOr<Schema>>);

impl Schemas {
    fn shape(&self, schema: &RefOr<Schema>) -> Shape {
        match schema {
            RefOr::Ref(reference) => self.shape_of_type(schema_name(reference)),
            // An optional value is either null or something else, and has the shape of the latter.
            RefOr::T(Schema::OneOf(one_of)) => {
                let not_null = one_of.items.iter().find(|item| !is_null(item));
                not_null.map_or(Shape::Json, |item| self.shape(item))
            }
            RefOr::T(Schema::Array(list)) => match &list.items {
                ArrayItems::RefOrSchema(entry) if list.unique_items => {
                    Shape::Set(self.shape(entry).into())
                }
                ArrayItems::RefOrSchema(entry) => Shape::List(self.shape(entry).into()),
                ArrayItems::False => Shape::Json,
            },
            RefOr::T(Schema::Object(object)) => self.shape_of_object(object),
            RefOr::T(_) => Shape::Json,
        }
    }

    /// Returns the shape of a named type, with the help that is written for its fields.
    fn shape_of_type(&self, name: &str) -> Shape {
        let mut shape = self.shape(&self.0[name]);
        if let Shape::Object(members) = &mut shape {
            for member in members {
                if let Some(text) = super::help::for_field(name, &member.name) {
                    member.help = Some(text.to_owned());
                }
            }
        }
        shape
    }

    /// In utoipa, an `Object` is also the schema of a string, a number or a boolean.
    fn shape_of_object(&self, object: &Object) -> Shape {
        if let Some(values) = &object.enum_values {
            return Shape::Choice(strings(values));
        }
        if let Some(AdditionalProperties::RefOr(entry)) = object.additional_properties.as_deref() {
            return Shape::Map(self.shape(entry).into());
        }
        if !object.properties.is_empty() {
            return Shape::Object(self.members(object));
        }

        if has_type(object, &Type::String) {
            let example = strings(&object.examples).pop();
            Shape::Text { example }
        } else if has_type(object, &Type::Integer) {
            Shape::Number
        } else if has_type(object, &Type::Boolean) {
            Shape::Flag
        } else {
            Shape::Json
        }
    }

    fn members(&self, object: &Object) -> Vec<Member> {
        let mut members = Vec::new();
        for (name, schema) in &object.properties {
            members.push(Member {
                name: name.clone(),
                help: help(schema),
                required: object.required.contains(name),
                is_amount: is_amount(schema),
                shape: self.shape(schema),
            });
        }
        members
    }
}

fn strings(values: &[Value]) -> Vec<String> {
    let strings = values.iter().filter_map(Value::as_str);
    strings.map(str::to_owned).collect()
}

fn has_type(object: &Object, wanted: &Type) -> bool {
    match &object.schema_type {
        SchemaType::Type(only) => only == wanted,
        SchemaType::Array(types) => types.contains(wanted),
        SchemaType::AnyValue => false,
    }
}

fn is_amount(schema: &RefOr<Schema>) -> bool {
    match schema {
        RefOr::Ref(reference) => schema_name(reference) == Amount::name(),
        RefOr::T(Schema::OneOf(one_of)) => one_of.items.iter().any(is_amount),
        RefOr::T(_) => false,
    }
}

/// Returns the last segment of a reference such as `#/components/schemas/Amount`.
fn schema_name(reference: &Ref) -> &str {
    reference
        .ref_location
        .rsplit('/')
        .next()
        .unwrap_or_default()
}

fn is_null(schema: &RefOr<Schema>) -> bool {
    match schema {
        RefOr::T(Schema::Object(object)) => object.schema_type == Type::Null.into(),
        _ => false,
    }
}

/// Returns a field's description, without the backticks of its Markdown.
fn help(schema: &RefOr<Schema>) -> Option<String> {
    let text = match schema {
        RefOr::Ref(reference) => Some(reference.description.clone()),
        RefOr::T(Schema::OneOf(one_of)) => one_of
            .description
            .clone()
            .or_else(|| one_of.items.iter().find_map(help)),
        RefOr::T(Schema::Array(list)) => list.description.clone(),
        RefOr::T(Schema::Object(object)) => object.description.clone(),
        RefOr::T(_) => None,
    };
    text.filter(|text| !text.is_empty())
        .map(|text| text.replace('`', ""))
}
