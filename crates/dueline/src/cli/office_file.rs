//! Reads an office file, which holds an organisation's settings in TOML.
//!
//! The engine checks settings as JSON, and names each problem by the path of its field. This module
//! converts the file to JSON and remembers each field's line, so that errors can name it.

mod size;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use dueline_domain::{
    Key, Problem, Refusal,
    limits::BULK_BYTES,
    office::{Office, Settings, records_of_document},
};
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::output::refused_file;

/// The longest path whose line is remembered. A field with a longer path is given the line of the
/// table around it.
const MAX_PATH_BYTES: usize = 200;

/// How many problems are looked up in the file. Each lookup goes through all the fields.
const MAX_LOCATED_PROBLEMS: usize = 1_000;

/// An office file that is valid TOML. Its settings have not been checked.
pub(super) struct OfficeFile {
    /// The file's content as JSON.
    pub document: Value,
    path: PathBuf,
    fields: Vec<FieldLine>,
}

/// Where a field stands in the file.
struct FieldLine {
    /// The field's path, such as `users.ann.roles[0]`.
    path: String,
    line: u64,
}

impl OfficeFile {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let name = path.display();

        // One byte beyond the limit is enough to show that the file is too large.
        let mut text = String::new();
        File::open(path)
            .and_then(|file| file.take(BULK_BYTES as u64 + 1).read_to_string(&mut text))
            .with_context(|| format!("{name} can't be read as UTF-8 text"))?;
        ensure!(
            text.len() <= BULK_BYTES,
            "{name} is larger than the limit of 32 MiB"
        );

        Self::parse(path, &text)
    }

    /// Parses the text of an office file. `path` is only used in errors.
    pub fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        size::check(text).with_context(|| format!("{} is too large", path.display()))?;

        let mut converter = JsonConverter::new(text);
        let table = DeTable::parse(text).map_err(|error| {
            let problem = Problem {
                line: error.span().map(|span| converter.line_at(span.start)),
                ..Problem::new("", error.message())
            };
            refused_file(path, &[problem])
        })?;

        let document = converter.convert("", &DeValue::Table(table.into_inner()));
        Ok(Self {
            document,
            path: path.to_owned(),
            fields: converter.fields,
        })
    }

    /// Returns the keys of the entities, in the order in which the file has them.
    pub fn entities(&self) -> Vec<Key> {
        let Some(entities) = self.document["entities"].as_object() else {
            return Vec::new();
        };

        let mut keys: Vec<Key> = entities.keys().filter_map(|key| key.parse().ok()).collect();
        keys.sort_by_cached_key(|key| self.line_of(&format!("entities.{key}")));
        keys
    }

    /// Checks the settings without a server, and returns the office that they describe.
    pub fn office(&self) -> anyhow::Result<Office> {
        checked_office(self.document.clone())
            .map_err(|refusal| self.refused(&refusal.into_problems()))
    }

    /// Creates an error that names the file, and the line and field of each problem.
    pub fn refused(&self, problems: &[Problem]) -> anyhow::Error {
        let mut located = Vec::new();
        for problem in problems.iter().take(MAX_LOCATED_PROBLEMS) {
            located.push(Problem {
                line: self.line_of(&problem.field),
                ..problem.clone()
            });
        }

        located.sort_by_key(|problem| problem.line);
        refused_file(&self.path, &located)
    }

    /// Returns the line of a field. If the file lacks it, that is the line of the nearest table
    /// around it.
    fn line_of(&self, path: &str) -> Option<u64> {
        let nearest = self
            .fields
            .iter()
            .filter(|field| field.contains(path))
            .max_by_key(|field| field.path.len())?;
        Some(nearest.line)
    }
}

impl FieldLine {
    /// Returns whether `path` names this field, or something inside it.
    fn contains(&self, path: &str) -> bool {
        match path.strip_prefix(&self.path) {
            Some(rest) => rest.is_empty() || rest.starts_with(['.', '[']),
            None => false,
        }
    }
}

fn checked_office(document: Value) -> Result<Office, Refusal> {
    let records = records_of_document(document)?;
    let office = Office::new(Settings::from_records(&records)?);
    office.check()?;
    Ok(office)
}

/// Parses the `FIELD = VALUE` arguments of a command as the lines of one TOML table.
pub(super) fn parse_fields(lines: &[String]) -> anyhow::Result<Value> {
    let file = OfficeFile::parse(Path::new("the list of fields"), &lines.join("\n"))?;
    Ok(file.document)
}

/// Converts TOML to JSON, and records the line of each field that it passes.
struct JsonConverter {
    /// The byte offset of each newline in the text.
    newlines: Vec<usize>,
    fields: Vec<FieldLine>,
}

impl JsonConverter {
    fn new(text: &str) -> Self {
        Self {
            newlines: text.match_indices('\n').map(|(offset, _)| offset).collect(),
            fields: Vec::new(),
        }
    }

    /// Returns the line that a byte offset is on, counting from 1.
    fn line_at(&self, offset: usize) -> u64 {
        let newlines_before = self.newlines.partition_point(|newline| *newline < offset);
        newlines_before as u64 + 1
    }

    /// Converts the value at `path`. Dates and decimal numbers become the text that they were
    /// written as, so the quotes around them may be left out.
    fn convert(&mut self, path: &str, value: &DeValue) -> Value {
        match value {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Float(number) => number.as_str().into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Integer(number) => {
                match i64::from_str_radix(number.as_str(), number.radix()) {
                    Ok(integer) => integer.into(),
                    Err(_) => number.as_str().into(),
                }
            }
            DeValue::Array(entries) => {
                let mut array = Vec::new();
                for (index, entry) in entries.iter().enumerate() {
                    let entry_path = format!("{path}[{index}]");
                    array.push(self.convert_field(entry_path, entry.span().start, entry.get_ref()));
                }
                Value::Array(array)
            }
            DeValue::Table(fields) => {
                let dot = if path.is_empty() { "" } else { "." };
                let mut object = serde_json::Map::new();
                for (key, value) in fields {
                    let name = key.get_ref().to_string();
                    let field_path = format!("{path}{dot}{name}");
                    let json = self.convert_field(field_path, key.span().start, value.get_ref());
                    object.insert(name, json);
                }
                Value::Object(object)
            }
        }
    }

    /// Converts a field that starts at this byte offset, and records its line.
    fn convert_field(&mut self, path: String, offset: usize, value: &DeValue) -> Value {
        if path.len() > MAX_PATH_BYTES {
            // The path is cut, so that a long one isn't copied for every field inside this one.
            let end = path.ceil_char_boundary(MAX_PATH_BYTES);
            return self.convert(&path[..end], value);
        }

        let json = self.convert(&path, value);
        let line = self.line_at(offset);
        self.fields.push(FieldLine { path, line });
        json
    }
}
