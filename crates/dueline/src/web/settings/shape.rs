//! The shape of each sort of record, read from its schema. A new setting so gets its form without any work here.

use std::{collections::HashMap, sync::LazyLock};

use dueline_domain::{
    Amount,
    office::{Collection, Settings},
};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Ref, RefOr, Schema, Type,
        schema::{AdditionalProperties, ArrayItems, Object, SchemaType},
    },
};

#[derive(Debug, Clone)]
pub(super) enum Shape {
    /// With an example.
    Text(Option<String>),
    Number,
    Flag,
    Choice(Vec<String>),
    Json,
    Table(Vec<Member>),
    List(Box<Shape>),
    /// A list whose order and repeats mean nothing.
    Set(Box<Shape>),
    Map(Box<Shape>),
}

#[derive(Debug, Clone)]
pub(super) struct Member {
    pub name: String,
    pub help: Option<String>,
    pub required: bool,
    /// Whether its text is a sum of money.
    pub is_amount: bool,
    pub shape: Shape,
}

static OFFICE: LazyLock<Shape> = LazyLock::new(|| {
    let mut named = Vec::new();
    Settings::schemas(&mut named);
    Schemas(named.into_iter().collect()).shape(&Settings::schema())
});

impl Shape {
    pub fn of(collection: Collection) -> &'static Self {
        let table = OFFICE
            .members()
            .iter()
            .find(|member| member.name == <&str>::from(collection));
        match &table
            .expect("each collection is a field of the settings")
            .shape
        {
            Self::Map(record) => record,
            record => record,
        }
    }

    pub fn members(&self) -> &[Member] {
        if let Self::Table(members) = self {
            members
        } else {
            &[]
        }
    }

    pub fn is_nested(&self) -> bool {
        match self {
            Self::List(entry) => entry.is_nested(),
            shape => matches!(shape, Self::Table(_) | Self::Map(_)),
        }
    }
}

struct Schemas(HashMap<String, RefOr<Schema>>);

impl Schemas {
    fn shape(&self, schema: &RefOr<Schema>) -> Shape {
        match schema {
            RefOr::Ref(reference) => self.shape(&self.0[schema_name(reference)]),
            RefOr::T(Schema::OneOf(choice)) => choice
                .items
                .iter()
                .find(|item| !is_null(item))
                .map_or(Shape::Json, |item| self.shape(item)),
            RefOr::T(Schema::Array(list)) => match &list.items {
                ArrayItems::RefOrSchema(entry) if list.unique_items => {
                    Shape::Set(self.shape(entry).into())
                }
                ArrayItems::RefOrSchema(entry) => Shape::List(self.shape(entry).into()),
                ArrayItems::False => Shape::Json,
            },
            RefOr::T(Schema::Object(object)) => self.object(object),
            RefOr::T(_) => Shape::Json,
        }
    }

    fn object(&self, object: &Object) -> Shape {
        let texts = |values: &[serde_json::Value]| {
            values
                .iter()
                .filter_map(|value| value.as_str().map(str::to_owned))
                .collect::<Vec<_>>()
        };
        let member = |(name, schema): (&String, _)| Member {
            name: name.clone(),
            help: help(schema),
            required: object.required.contains(name),
            is_amount: is_amount(schema),
            shape: self.shape(schema),
        };
        match (&object.enum_values, object.additional_properties.as_deref()) {
            (Some(values), _) => Shape::Choice(texts(values)),
            (_, Some(AdditionalProperties::RefOr(entry))) => Shape::Map(self.shape(entry).into()),
            _ if !object.properties.is_empty() => {
                Shape::Table(object.properties.iter().map(member).collect())
            }
            _ if is(object, &Type::String) => Shape::Text(texts(&object.examples).pop()),
            _ if is(object, &Type::Integer) => Shape::Number,
            _ if is(object, &Type::Boolean) => Shape::Flag,
            _ => Shape::Json,
        }
    }
}

fn is(object: &Object, wanted: &Type) -> bool {
    match &object.schema_type {
        SchemaType::Type(own) => own == wanted,
        SchemaType::Array(own) => own.contains(wanted),
        SchemaType::AnyValue => false,
    }
}

fn is_amount(schema: &RefOr<Schema>) -> bool {
    match schema {
        RefOr::Ref(reference) => schema_name(reference) == Amount::name(),
        RefOr::T(Schema::OneOf(choice)) => choice.items.iter().any(is_amount),
        RefOr::T(_) => false,
    }
}

fn schema_name(reference: &Ref) -> &str {
    reference
        .ref_location
        .rsplit('/')
        .next()
        .unwrap_or_default()
}

fn is_null(schema: &RefOr<Schema>) -> bool {
    matches!(schema, RefOr::T(Schema::Object(object)) if object.schema_type == Type::Null.into())
}

fn help(schema: &RefOr<Schema>) -> Option<String> {
    let text = match schema {
        RefOr::Ref(reference) => Some(reference.description.clone()),
        RefOr::T(Schema::OneOf(choice)) => choice
            .description
            .clone()
            .or_else(|| choice.items.iter().find_map(help)),
        RefOr::T(Schema::Array(list)) => list.description.clone(),
        RefOr::T(Schema::Object(object)) => object.description.clone(),
        RefOr::T(_) => None,
    };
    text.filter(|text| !text.is_empty())
        .map(|text| text.replace('`', ""))
}
